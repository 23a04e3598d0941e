"""Observes a script that uses the Playwright library, as if it were one test."""

import importlib.util

from . import install, observer


def observe_script() -> None:
    # The script may start other Python programs, which need not have Playwright.
    if importlib.util.find_spec("playwright") is not None:
        install.wrap_library()
        observer.begin_test("")
