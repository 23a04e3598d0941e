"""Wraps Playwright's methods, so that each call of a test goes through its observer."""

import functools
import importlib
import json
import os
import weakref
from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import urlencode

from . import observer
from .channel import Message
from .locators import CHAIN_ATTRIBUTE, caller_position, camel_case, chain_of, describe_arguments, tracking
from .observer import Call, resolved, run_to_end

BUILDERS = [
    "and_",
    "content_frame",
    "describe",
    "filter",
    "first",
    "frame_locator",
    "get_by_alt_text",
    "get_by_label",
    "get_by_placeholder",
    "get_by_role",
    "get_by_test_id",
    "get_by_text",
    "get_by_title",
    "last",
    "locator",
    "nth",
    "or_",
    "owner",
]

# The methods of a locator. A page and a frame have them too, and take a selector first.
ELEMENT_METHODS = [
    "all",
    "all_inner_texts",
    "all_text_contents",
    "check",
    "clear",
    "click",
    "count",
    "dblclick",
    "fill",
    "get_attribute",
    "hover",
    "inner_text",
    "input_value",
    "is_hidden",
    "is_visible",
    "press",
    "press_sequentially",
    "select_option",
    "set_checked",
    "set_input_files",
    "tap",
    "text_content",
    "type",
    "uncheck",
    "wait_for",
    "wait_for_selector",
]

NAVIGATIONS = ["go_back", "go_forward", "goto", "reload"]
KEYBOARD_METHODS = ["insert_text", "press", "type"]
REQUEST_METHODS = ["delete", "fetch", "get", "head", "patch", "post", "put"]
READING_METHODS = {"GET", "HEAD", "OPTIONS"}

pages_by_keyboard: "weakref.WeakKeyDictionary[Any, Any]" = weakref.WeakKeyDictionary()


class Invocation:
    """A call of one of Playwright's methods, as the test wrote it."""

    def __init__(self, original: Callable[..., Any], receiver: Any, values: tuple[Any, ...], options: Message) -> None:
        self.original = original
        self.receiver = receiver
        self.values = values
        self.options = options
        self.name = original.__name__
        self.position = caller_position()

    def perform(self, receiver: Any = None) -> Any:
        return self.original(receiver or self.receiver, *self.values, **self.options)

    def arguments(self) -> list[Any]:
        return describe_arguments(self.original, self.values, self.options)

    def describe(self, arguments: list[Any], links: list[Message]) -> Message:
        return {"method": camel_case(self.name), "arguments": arguments, "links": links, "position": self.position}

    async def observe(self, description: Message, perform: Callable[[Any], Any], **details: Any) -> Any:
        if observer.current is None:
            return await resolved(perform(None))
        call = Call(description, self.receiver, perform, timeout=self.options.get("timeout"), **details)
        return await observer.current.observe(call)


Handler = Callable[[Invocation], Coroutine[Any, Any, Any]]


def wrap_library() -> None:
    os.environ["SKILLKEEPER_BROWSER_SOCKET"] = observer.BROWSER_SOCKET
    for name in ["sync_api", "async_api"]:
        api = importlib.import_module(f"playwright.{name}._generated")
        wrap_api(api, is_async=name == "async_api")


def wrap_api(api: Any, is_async: bool) -> None:
    matchers = [name for name in vars(api.LocatorAssertions) if name.startswith(("to_", "not_to_"))]
    handlers: list[tuple[list[Any], list[str], Handler]] = [
        ([api.LocatorAssertions], matchers, on_assertion),
        ([api.Locator], ELEMENT_METHODS, on_locator_call),
        ([api.Page, api.Frame], ELEMENT_METHODS, on_selector_call),
        ([api.Page, api.Frame], NAVIGATIONS, on_navigation),
        ([api.Keyboard], KEYBOARD_METHODS, on_keyboard_call),
        ([api.APIRequestContext], REQUEST_METHODS, on_request),
        ([api.Route], ["fetch"], on_routed_request),
        ([api.Page], ["add_locator_handler"], on_new_handler),
        ([api.Page, api.BrowserContext, api.Browser], ["close"], on_close),
    ]
    for classes, methods, handler in handlers:
        for owner in classes:
            for method in set(methods) & set(vars(owner)):
                setattr(owner, method, wrapped(getattr(owner, method), handler, is_async))

    for owner in [api.Page, api.Frame, api.Locator, api.FrameLocator]:
        track_builders(owner)
    track_keyboards(api.Page)


def wrapped(original: Callable[..., Any], handler: Handler, is_async: bool) -> Callable[..., Any]:
    @functools.wraps(original)
    def method(self: Any, *values: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        handling = handler(Invocation(original, self, values, options))
        return handling if is_async else run_to_end(handling)

    return method


def track_builders(owner: Any) -> None:
    for name in set(BUILDERS) & set(vars(owner)):
        original = getattr(owner, name)
        if isinstance(original, property) and original.fget:
            setattr(owner, name, property(tracking(original.fget, name)))
        else:
            setattr(owner, name, tracking(original, name))


def track_keyboards(page_class: Any) -> None:
    original = page_class.keyboard.fget

    def keyboard(page: Any) -> Any:
        pages_by_keyboard[original(page)] = page
        return original(page)

    page_class.keyboard = property(keyboard)


async def on_locator_call(call: Invocation) -> Any:
    root, links, _ = chain_of(call.receiver)
    if not links:
        return await resolved(call.perform())
    return await call.observe(call.describe(call.arguments(), links), call.perform, root=root, locator=call.receiver)


async def on_selector_call(call: Invocation) -> Any:
    if not call.values:
        return await resolved(call.perform())
    selector, *arguments = call.arguments()

    def perform(other: Any) -> Any:
        chosen = other._impl_obj._selector if other else selector
        return call.original(call.receiver, chosen, *call.values[1:], **call.options)

    links = [{"method": "locator", "arguments": [selector]}]
    description = {**call.describe(arguments, links), "takesSelector": True}
    return await call.observe(description, perform, root=call.receiver, locator=call.receiver.locator(selector))


async def on_assertion(call: Invocation) -> Any:
    assertion = call.receiver._impl_obj
    chain = getattr(getattr(assertion, "_actual_locator", None), CHAIN_ATTRIBUTE, None)
    if chain is None:
        return await resolved(call.perform())

    def perform(other: Any) -> Any:
        assertion._actual_locator = (other or chain.locator)._impl_obj
        return call.perform()

    description = {**call.describe([describe_assertion(call)], chain.links), "method": "expect"}
    return await call.observe(description, perform, root=chain.root, locator=chain.locator)


def describe_assertion(call: Invocation) -> Message:
    """Describes a matcher by the name that Playwright's protocol has for it."""
    matcher = call.name.removeprefix("not_").replace("_", ".")
    expected = next(iter(call.arguments()), None)
    expects_absence = call.options.get("visible") is False or call.options.get("attached") is False
    timeout = call.options.get("timeout")
    return {
        "matcher": f"{matcher}.array" if isinstance(expected, list) else matcher,
        "isNot": call.name.startswith("not_") or expects_absence,
        "count": expected if matcher == "to.have.count" else None,
        "attribute": expected if matcher == "to.have.attribute" else None,
        "timeout": timeout if isinstance(timeout, (int, float)) else None,
    }


async def on_navigation(call: Invocation) -> Any:
    return await call.observe(call.describe(call.arguments(), []), call.perform, root=call.receiver)


async def on_keyboard_call(call: Invocation) -> Any:
    page = pages_by_keyboard.get(call.receiver)
    return await call.observe(call.describe(call.arguments(), []), call.perform, root=page)


async def on_request(call: Invocation) -> Any:
    """The driver sends these requests, so the browser's guard does not see them."""
    request = describe_request(call)
    description = {**call.describe([request["url"]], []), "request": request}
    return await call.observe(description, call.perform, is_write=request["method"] not in READING_METHODS)


def describe_request(call: Invocation) -> Message:
    options = call.options
    target = call.values[0] if call.values else options.get("url") or options.get("url_or_request")
    method = call.name
    if method == "fetch":
        method = options.get("method") or getattr(target, "method", "GET")

    data = options.get("data")
    body: str | None = ""
    if isinstance(options.get("form"), dict):
        body = urlencode(options["form"])
    elif options.get("form") or options.get("multipart") or isinstance(data, bytes) or not isinstance(target, str):
        body = None
    elif data is not None:
        body = data if isinstance(data, str) else json.dumps(data, default=str)

    query = options.get("params") or ""
    return {
        "method": method.upper(),
        "url": getattr(target, "url", target),
        "query": query if isinstance(query, str) else urlencode(query),
        "body": body,
    }


async def on_routed_request(call: Invocation) -> Any:
    """A handler may have the driver send the page's request, and so go around the guard."""
    method = call.options.get("method") or call.receiver.request.method
    if observer.current and observer.current.mode == "trial" and method.upper() not in READING_METHODS:
        raise observer.StoppedError
    return await resolved(call.perform())


async def on_new_handler(call: Invocation) -> Any:
    observer.pages_with_handlers.add(call.receiver)
    return await resolved(call.perform())


async def on_close(call: Invocation) -> Any:
    if observer.current:
        await observer.current.report_closing(call.receiver)
    return await resolved(call.perform())
