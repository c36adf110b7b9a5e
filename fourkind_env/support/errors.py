"""The errors that bad input causes, and the checks that many callers share."""

import importlib.util
import operator
from pathlib import Path
from typing import Any

from .text import quoted


class InputError(ValueError):
    """An argument, an answer or a file is wrong. The message names the cause in one line."""


class IllegalMove(InputError):
    """The rules forbid this move now. The game is as it was."""


class AgentError(RuntimeError):
    """A bot raised an error or did not answer with a legal move. The message names the bot."""


class MissingExtra(ImportError):
    """An optional part of fourkind is not installed."""


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    """The value as an int, if it is a whole number from ``low`` to ``high``."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < low or (high is not None and number > high):
        span = f"of {low} or more" if high is None else f"from {low} to {high:,}"
        shown = quoted(value if number is None else number)
        raise InputError(f"{name} must be a whole number {span}, not {shown}")
    return number


def require_extra(extra: str, *modules: str) -> None:
    """Raise one line with the install command unless all the modules can be imported."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            in_checkout = (Path(__file__).parents[2] / "constraints.txt").exists()
            what = f'-c constraints.txt -e ".[{extra}]"' if in_checkout else f'"fourkind[{extra}]"'
            raise MissingExtra(f"this needs {module}, from the '{extra}' extra: pip install {what}")


def require_pygame() -> None:
    """Raise unless pygame-ce is installed. Upstream pygame lacks what we draw with."""
    require_extra("gui", "pygame")
    if not hasattr(importlib.import_module("pygame"), "IS_CE"):
        raise MissingExtra(
            "this needs pygame-ce in place of pygame: pip uninstall pygame, "
            "then pip install --force-reinstall pygame-ce"
        )
