"""Remembers how each locator was built, and builds those that skillkeeper asks for.

Messages name methods and options as JavaScript does.
"""

import inspect
import itertools
import os
import re
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

from .channel import Message

HOOKS_FOLDER = os.path.dirname(__file__)

# The attribute that holds the chain. It is set on the inner object, which an assertion keeps too.
CHAIN_ATTRIBUTE = "_skillkeeper_chain"

# These are methods in JavaScript.
PROPERTIES = {"content_frame", "first", "last", "owner"}


class Chain(NamedTuple):
    """The calls that lead from a page or a frame to a locator."""

    root: Any
    links: list[Message]
    locator: Any


def chain_of(owner: Any) -> Chain:
    """Returns the chain of a locator. That of a page or a frame is empty."""
    return getattr(owner._impl_obj, CHAIN_ATTRIBUTE, Chain(owner, [], None))


def tracking(original: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Returns a builder that remembers the chain of each locator that it builds."""

    def build(self: Any, *values: Any, **options: Any) -> Any:
        locator = original(self, *values, **options)
        parent = chain_of(self)
        link = {
            "method": camel_case(name),
            "arguments": describe_arguments(original, values, options),
            "position": caller_position(),
            "selector": getattr(locator._impl_obj, "_selector", None),
        }
        setattr(locator._impl_obj, CHAIN_ATTRIBUTE, Chain(parent.root, [*parent.links, link], locator))
        return locator

    return build


def build_locator(root: Any, links: list[Message]) -> Any:
    locator = root
    for link in links:
        locator = call_method(locator, link["method"], link["arguments"])
    return locator


def call_method(receiver: Any, method: str, arguments: list[Any]) -> Any:
    name = snake_case(method)
    if name in PROPERTIES:
        return getattr(receiver, name)

    values = []
    options = {}
    for argument in arguments:
        if isinstance(argument, dict) and "pattern" not in argument:
            options = {snake_case(key): revive_value(value) for key, value in argument.items()}
        else:
            values.append(revive_value(argument))
    return getattr(receiver, name)(*values, **options)


def describe_arguments(function: Callable[..., Any], values: tuple[Any, ...], options: Message) -> list[Any]:
    """Returns the arguments as JavaScript would take them: the options come last, as one object."""
    bound = inspect.signature(function).bind(None, *values, **options)
    described = [describe_value(value) for value in bound.args[1:]]
    keywords = {camel_case(key): describe_value(value) for key, value in bound.kwargs.items() if value is not None}
    return [*described, keywords] if keywords else described


def describe_value(value: Any) -> Any:
    """Returns an argument as JSON. Whatever is not plain data becomes True."""
    if isinstance(value, re.Pattern):
        return {"pattern": value.pattern, "ignoreCase": bool(value.flags & re.IGNORECASE)}
    if isinstance(value, (list, tuple)):
        return [describe_value(item) for item in value]
    if value is None or isinstance(value, (str, int, float)):
        return value
    return True


def revive_value(value: Any) -> Any:
    if isinstance(value, dict):
        return re.compile(value["pattern"], re.IGNORECASE if value["ignoreCase"] else 0)
    return value


def is_users_file(path: str) -> bool:
    return "/site-packages/" not in path and not path.startswith((HOOKS_FOLDER, os.path.dirname(os.__file__), "<"))


def caller_position() -> "Message | None":
    """Returns the place in the user's code from which Playwright is being called.

    The column is where the call ends. Python knows that from version 3.11.
    """
    frame: FrameType | None = sys._getframe()
    while frame and not is_users_file(frame.f_code.co_filename):
        frame = frame.f_back
    if frame is None:
        return None

    column = 0
    if sys.version_info >= (3, 11):
        positions = frame.f_code.co_positions()
        _, _, _, end_column = next(itertools.islice(positions, frame.f_lasti // 2, None))
        column = end_column or 0
    return {"file": os.path.abspath(frame.f_code.co_filename), "line": frame.f_lineno, "column": column}


def camel_case(name: str) -> str:
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), name.rstrip("_"))


def snake_case(name: str) -> str:
    return re.sub(r"[A-Z]", lambda match: f"_{match[0].lower()}", name)
