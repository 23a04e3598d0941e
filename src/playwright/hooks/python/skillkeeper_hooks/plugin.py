"""A plugin for pytest, which selects tests and tells skillkeeper of each one and its result."""

import functools
import inspect
import json
import os
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from . import install, observer
from .channel import RUN_FOLDER, Channel, Message
from .locators import is_users_file

# Markers that tell pytest how to run a test, and are no tags.
BUILT_IN_MARKERS = {"asyncio", "filterwarnings", "parametrize", "skip", "skipif", "usefixtures", "xfail"}

PLAYWRIGHT_FIXTURES = {"browser", "page", "playwright"}

# An `assert` leaves no trace when it holds, so it is looked for in the test's source.
ASSERTION = re.compile(r"assert|expect|verify|raises")


class Reporter:
    def __init__(self) -> None:
        self.channel = Channel()
        self.channel.send({"type": "reporter"})
        self.result: Message = {}
        self.known_traces: set[Path] = set()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        selection = Path(RUN_FOLDER, "selection.json")
        if selection.exists():
            keys = set(json.loads(selection.read_bytes()))
            # A test is collected twice if the contract's arguments name its folder too.
            items[:] = {item.nodeid: item for item in items if item.nodeid in keys}.values()
        else:
            items[:] = filter(uses_playwright, items)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.channel.send({"type": "listed", "tests": [describe_test(item) for item in session.items]})

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            lines = [line[1:].strip() for line in report.longreprtext.splitlines() if line.startswith("E ")]
            message = "\n".join([*lines[-1:], *lines[:-1]]) or report.longreprtext
            self.channel.send({"type": "error", "message": f"{report.nodeid}: {message}"})

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.result = {"type": "ended", "key": item.nodeid, "status": "passed", "errors": [], "durationMs": 0}
        self.channel.send({"type": "began", "key": item.nodeid})
        observer.begin_test(item.nodeid)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        self.result["durationMs"] += round(report.duration * 1000)

        if report.failed:
            self.result["status"] = "failed"
            self.result["errors"].append(describe_error(call, report))
            observer.note_failure(self.result["errors"][0])
        elif report.skipped and not hasattr(report, "wasxfail"):
            self.result["status"] = "skipped"
            self.result["errors"].append({"message": report.longrepr[-1].removeprefix("Skipped: ")})

        if report.when == "teardown":
            self.finish_test(item, report)

    def finish_test(self, item: pytest.Item, report: pytest.TestReport) -> None:
        has_expected = observer.end_test()
        new_traces = set(Path(RUN_FOLDER, "output").rglob("trace*.zip")) - self.known_traces
        self.known_traces |= new_traces

        self.result["hasAssertion"] = has_expected or bool(ASSERTION.search(source_of(item)))
        self.result["trace"] = str(min(new_traces)) if new_traces else None
        self.result["stdout"] = report.capstdout
        self.result["stderr"] = report.capstderr
        self.channel.send(self.result)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    # The workers of pytest-xdist would not have this plugin, and would run tests that were not selected.
    config.option.numprocesses = 0
    config.option.dist = "no"

    # A failure is confirmed by skillkeeper, and not by pytest-rerunfailures.
    config.option.reruns = 0
    yield


def pytest_configure(config: pytest.Config) -> None:
    install.wrap_library()
    config.pluginmanager.register(Reporter())

    # A test may run pytest itself.
    os.environ.pop("PYTEST_PLUGINS", None)


def uses_playwright(item: pytest.Item) -> bool:
    """Tells the tests of a site from the project's other tests."""
    fixtures = getattr(item, "fixturenames", [])
    return not PLAYWRIGHT_FIXTURES.isdisjoint(fixtures) or imports_playwright(item.path)


@functools.cache
def imports_playwright(path: Path) -> bool:
    return re.search(rb"(from|import) playwright", path.read_bytes()) is not None


def describe_test(item: pytest.Item) -> Message:
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    browser = parameters.get("browser_name") or "chromium"
    return {
        "key": item.nodeid,
        "project": browser,
        "file": str(item.path),
        "line": (item.location[1] or 0) + 1,
        "title": without_browser(item.name, browser),
        "groups": [node.name for node in item.listchain() if isinstance(node, pytest.Class)],
        "tags": sorted({marker.name for marker in item.iter_markers()} - BUILT_IN_MARKERS),
        "browser": browser,
        "baseUrl": item.config.getoption("base_url", None),
    }


def without_browser(name: str, browser: str) -> str:
    """Turns `test_buy[chromium-anvil]` into `test_buy[anvil]`."""
    return re.sub(rf"\[{browser}\]|(?<=\[){browser}-|-{browser}(?=[-\]])", "", name, count=1)


def describe_error(call: pytest.CallInfo[None], report: pytest.TestReport) -> Message:
    if call.excinfo is None:
        return {"message": report.longreprtext}

    position = None
    for entry in call.excinfo.traceback:
        if is_users_file(str(entry.path)):
            position = {"file": str(entry.path), "line": entry.lineno + 1, "column": 0}
    return {"message": f"{call.excinfo.typename}: {call.excinfo.value}", "position": position}


def source_of(item: pytest.Item) -> str:
    if not isinstance(item, pytest.Function):
        return ""
    try:
        return inspect.getsource(item.function)
    except (OSError, TypeError):
        return ""
