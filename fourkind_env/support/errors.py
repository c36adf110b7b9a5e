"""The errors that bad input causes, and the checks that many callers share."""

import importlib.util
import operator
import os
import reprlib
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any


class InputError(ValueError):
    """An argument, an answer or a file is wrong. The message names the cause in one line."""


class IllegalMove(InputError):
    """The rules forbid this move now. The game is as it was."""


class AgentError(RuntimeError):
    """A bot raised an error or did not answer with a legal move. The message names the bot."""


class MissingExtra(ImportError):
    """An optional part of fourkind is not installed."""


# Other spaces, and the joiners that Persian and emoji need.
_HARMLESS = "\u00a0\u3000\u200c\u200d"
_quoter = reprlib.Repr()
_quoter.maxstring = _quoter.maxother = 60


def quoted(value: object) -> str:
    """A user's value for an error message: short, on one line, with control codes escaped."""
    try:
        return plain(_quoter.repr(value))
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"


def plain(text: str) -> str:
    """The text with whatever could steer a terminal spelled out as an escape."""
    return "".join(c if c.isprintable() or c in _HARMLESS else ascii(c)[1:-1] for c in text)


def shell_line(words: Sequence[str | Path]) -> str:
    """A command for a message, quoted for this system's shell. No Path reads as a flag or as ~."""
    texts = [
        f"{os.curdir}{os.sep}{word}"
        if isinstance(word, Path) and str(word).startswith(("-", "~"))
        else str(word)
        for word in words
    ]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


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
    """Upstream pygame has the same import name as pygame-ce, and lacks what we draw with."""
    require_extra("gui", "pygame")
    if not hasattr(importlib.import_module("pygame"), "IS_CE"):
        raise MissingExtra(
            "this needs pygame-ce in place of pygame: pip uninstall pygame, "
            "then pip install --force-reinstall pygame-ce"
        )
