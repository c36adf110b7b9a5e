"""Values as text for people: safe for a terminal, and worded the same way everywhere."""

import os
import re
import reprlib
import shlex
import subprocess
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

# Other spaces, and the joiners that Persian and emoji need.
_HARMLESS = "\u00a0\u3000\u200c\u200d"
_quoter = reprlib.Repr()
_quoter.maxstring = _quoter.maxother = 60


def escape_controls(text: str) -> str:
    """The text, with every character that could steer a terminal spelled out as an escape."""
    return "".join(c if c.isprintable() or c in _HARMLESS else ascii(c)[1:-1] for c in text)


def quoted(value: object) -> str:
    """A user's value for an error message: short, on one line, with control codes escaped."""
    try:
        return escape_controls(_quoter.repr(value))
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"


def shell_line(words: Sequence[str | Path]) -> str:
    """A command for a message, quoted for this system's shell. No Path reads as a flag or as ~."""
    texts = [
        f"{os.curdir}{os.sep}{word}"
        if isinstance(word, Path) and str(word).startswith(("-", "~"))
        else str(word)
        for word in words
    ]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def join_words(items: Sequence[str], last_word: str = "and") -> str:
    """The items as a list in a sentence: "a, b and c"."""
    return f"{', '.join(items[:-1])} {last_word} {items[-1]}" if len(items) > 1 else "".join(items)


def pluralize(number: int, noun: str) -> str:
    """The number with its noun: "1 game", "2,000 games"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def percent(chance: float) -> str:
    """A chance in whole per cent. Only what is certain reads as 0% or 100%."""
    if 0 < chance < 0.01:
        return "<1%"
    if 0.99 < chance < 1:
        return ">99%"
    return f"{chance:.0%}"


def parse_count(text: str) -> int | None:
    """A whole number as people write large ones: 20000, 20,000, 20_000, 2e4, 20k or 0.02M."""
    spelled = text.strip().lower().replace("_", "")
    if re.fullmatch(r"\d{1,3}(,\d{3})+", spelled):
        spelled = spelled.replace(",", "")
    if match := re.fullmatch(r"(-?\d{1,40}(?:\.\d{1,9})?(?:e\d\d?)?)([km]?)", spelled):
        number = Fraction(match[1]) * {"": 1, "k": 1_000, "m": 1_000_000}[match[2]]
        if number.denominator == 1:
            return int(number)
    return None


def shorten_list(names: Sequence[str], most: int = 5, last_word: str = "and") -> str:
    """The first few names as a list in a sentence, with the number of the rest."""
    rest = [f"{len(names) - most:,} more"] if len(names) > most else []
    return join_words([*names[:most], *rest], last_word)
