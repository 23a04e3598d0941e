"""Holds each of a test's calls, and does with it what skillkeeper says.

`../../../protocol.rs` describes the messages.

The same coroutines serve both of Playwright's APIs. With the synchronous one they never suspend, and
`run_to_end` drives them.
"""

import asyncio
import inspect
import os
import weakref
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from .channel import RUN_FOLDER, Channel, Message
from .locators import build_locator, call_method

# Playwright's driver is a Node program, and opens this socket when it starts a browser.
BROWSER_SOCKET = os.path.join(RUN_FOLDER, f"browser-{os.getpid()}.sock")

MARK_MATCHES = "(elements, name) => elements.forEach((item) => item.dispatchEvent(new Event(name, { composed: true })))"

pages_with_handlers: "weakref.WeakSet[Any]" = weakref.WeakSet()
tab_ids: "weakref.WeakKeyDictionary[Any, str | None]" = weakref.WeakKeyDictionary()


class StoppedError(Exception):
    """skillkeeper has stopped this test."""


@dataclass
class Call:
    """One call that a test has made."""

    # What skillkeeper is told.
    description: Message

    # The object whose method was called.
    receiver: Any

    # Makes the call, with another locator if given one.
    perform: Callable[[Any], Any]

    root: Any = None
    locator: Any = None
    timeout: Any = None

    # Whether it is a request that may change something.
    is_write: bool = False


@dataclass
class Outcome:
    value: Any = None
    error: "Exception | None" = None


class Observer:
    """The connection of one test. It is opened at the test's first call."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.channel: Channel | None = None
        self.mode = "unknown" if os.environ.get("SKILLKEEPER_OBSERVES") else "ignore"

        # Whether a call is held. A call that is made meanwhile is not, or the two could wait for each other.
        self.is_busy = False

        self.has_expected = False
        self.error: Message | None = None
        self.has_reported_failure = False
        self.latest_call: Call | None = None
        self.latest_root: Any = None

    async def observe(self, call: Call) -> Any:
        self.has_expected |= call.description["method"] == "expect"
        self.connect()
        if self.mode == "refuse" or (self.is_busy and self.mode == "trial" and call.is_write):
            raise StoppedError
        if self.error:
            await self.report_closing(call.receiver)

        outcome = None
        if self.mode != "ignore" and not self.is_busy:
            self.is_busy = True
            try:
                outcome = await self.hold(call)
            finally:
                self.is_busy = False

        if outcome is None:
            return await resolved(call.perform(None))
        if outcome.error:
            raise outcome.error
        return outcome.value

    def connect(self) -> None:
        if self.mode == "unknown":
            self.channel = Channel()
            self.channel.send({"type": "test", "key": self.key})
            reply = self.channel.receive()
            self.mode = reply["mode"] if reply else "ignore"

    def send(self, message: Message) -> None:
        if self.channel:
            self.channel.send(message)

    async def hold(self, call: Call) -> "Outcome | None":
        """Returns what came of a call, or None if skillkeeper has left it to the test."""
        self.latest_call = call
        self.latest_root = call.root or self.latest_root

        tab = await tab_id_of(page_of(call.root)) if call.root else None
        self.send({"type": "call", **call.description, "tab": tab, "browser": BROWSER_SOCKET})
        return await self.obey(call, call.receiver)

    async def report_closing(self, receiver: Any) -> None:
        """Gives skillkeeper a last look at the page, before it is closed or after the test has failed."""
        if self.mode not in ("check", "trial") or self.has_reported_failure or self.is_busy:
            return

        self.has_reported_failure = self.error is not None
        self.send({"type": "closing", "hasFailed": self.has_reported_failure, "error": self.error})
        self.is_busy = True
        try:
            await self.obey(self.latest_call, receiver)
        finally:
            self.is_busy = False

    async def obey(self, call: "Call | None", receiver: Any) -> "Outcome | None":
        """Follows skillkeeper's commands until one lets the test go on."""
        outcome = None
        while True:
            command = await self.receive(receiver)
            if command is None and self.mode != "trial":
                self.mode = "ignore"
                return outcome
            if command is None or command["type"] == "abort":
                raise StoppedError
            if command["type"] == "resume":
                return outcome or Outcome()

            try:
                result = Outcome(value=await self.execute(command, call))
            except Exception as error:  # noqa: BLE001 (the test gets it, as if it had made the call itself)
                result = Outcome(error=error)
            if command["type"] == "perform" or (command["type"] == "wait" and result.error):
                outcome = result

            message = str(result.error) if result.error else None
            self.send({"type": "done", "error": message, "status": getattr(result.value, "status", None)})

    async def receive(self, receiver: Any) -> "Message | None":
        """Waits for a command while Playwright goes on handling events, such as dialogs and routes."""
        channel = self.channel
        assert channel is not None

        async def receive_in_thread() -> "Message | None":
            return await asyncio.get_running_loop().run_in_executor(None, channel.receive)

        run_synchronously = getattr(receiver, "_sync", None)
        return run_synchronously(receive_in_thread()) if run_synchronously else await receive_in_thread()

    async def execute(self, command: Message, call: "Call | None") -> Any:
        assert call is not None
        other = build_locator(self.latest_root, command["links"]) if command.get("links") else None

        if command["type"] == "perform":
            return await resolved(call.perform(other))
        if command["type"] == "wait":
            return await resolved(call.locator.first.wait_for(state="attached", timeout=call.timeout))

        page = page_of(self.latest_root)
        if command["type"] == "find":
            # Playwright runs its handlers for overlays before it waits for something.
            if page in pages_with_handlers:
                await resolved(page.locator(":root").wait_for(state="attached"))
            return await resolved((other or call.locator).evaluate_all(MARK_MATCHES, command["event"]))

        receiver = page.keyboard if command["isKeyboard"] else other or page
        return await resolved(call_method(receiver, command["method"], command["arguments"]))


current: "Observer | None" = None


def begin_test(key: str) -> None:
    global current
    current = Observer(key)


def note_failure(error: Message) -> None:
    if current:
        current.error = error


def end_test() -> bool:
    """Returns whether the test has used `expect`."""
    global current
    ended, current = current, None
    if ended and ended.channel:
        ended.channel.close()
    return ended is not None and ended.has_expected


async def resolved(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


def run_to_end(coroutine: Coroutine[Any, Any, Any]) -> Any:
    try:
        coroutine.send(None)
    except StopIteration as end:
        return end.value
    raise RuntimeError("a synchronous call was suspended")


def page_of(root: Any) -> Any:
    return getattr(root, "page", root)


async def tab_id_of(page: Any) -> "str | None":
    """Returns Chromium's id for a page. Other browsers have none."""
    if page not in tab_ids:
        try:
            session = await resolved(page.context.new_cdp_session(page))
            info = await resolved(session.send("Target.getTargetInfo"))
            await resolved(session.detach())
            tab_ids[page] = info["targetInfo"]["targetId"]
        except Exception:  # noqa: BLE001 (another browser, or a page that has closed)
            tab_ids[page] = None
    return tab_ids[page]
