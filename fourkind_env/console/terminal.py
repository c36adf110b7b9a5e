"""Lines in and out, with suits and colour only where a person is at a terminal that has them."""

import os
import re
import shutil
import sys
import textwrap
from typing import TextIO

from ..model.cards import DECK, MAX_TEXT, RED_SUITS, SUIT_SYMBOLS

_CARDS = {str(card): card for card in DECK}
_CARD_NAME = re.compile("|".join(_CARDS))
_ROOM_FOR_SUITS = 6
RED, BOLD, FAINT, CYAN = "1;31", "1", "2", "36"


class Terminal:
    def __init__(self, source: TextIO | None = None, sink: TextIO | None = None) -> None:
        self._source, self._sink = source or sys.stdin, sink or sys.stdout
        self.interactive = (
            self._source is not None and self._source.isatty() and self._sink.isatty()
        )
        self._colour = self.interactive and _wants_colour()
        self._symbols = self.interactive and _can_encode(SUIT_SYMBOLS, self._sink)

    def say(self, line: str = "", style: str = "") -> None:
        # Unwrapped, a terminal would break a long line in the middle of a word.
        width = max(40, shutil.get_terminal_size().columns - _ROOM_FOR_SUITS)
        for part in textwrap.wrap(line, width) if self.interactive and line else [line]:
            self._sink.write(self._decorated(part, style) + "\n")

    def ask(self, question: str) -> str:
        """One line of input; raises EOFError at the end. A huge line is dropped as it is read."""
        self._sink.write(self._decorated(question, CYAN) + (" " if self.interactive else "\n"))
        self._sink.flush()
        line = rest = self._source.readline(MAX_TEXT + 1) if self._source else ""
        if not line:
            raise EOFError
        while rest and not rest.endswith("\n"):
            rest = self._source.readline(1 << 16) if len(line) > MAX_TEXT else ""
        return line

    def _decorated(self, line: str, style: str) -> str:
        def card_with_suit(match: re.Match[str]) -> str:
            suit = _CARDS[match[0]].suit
            name = f"{match[0]} {SUIT_SYMBOLS[suit]}" if self._symbols else match[0]
            # Black suits keep the terminal's own colour, which shows on any background.
            return self._style(RED if suit in RED_SUITS else BOLD) + name + self._style(style)

        text = _CARD_NAME.sub(card_with_suit, line)
        return self._style(style) + text + self._style("") if style else text

    def _style(self, style: str) -> str:
        return f"\x1b[0{';' if style else ''}{style}m" if self._colour else ""


def _wants_colour() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    # The old Windows console prints escape codes as they are; its successors set one of these.
    return os.name != "nt" or any(
        name in os.environ for name in ("WT_SESSION", "TERM_PROGRAM", "TERM")
    )


def _can_encode(text: str, stream: TextIO) -> bool:
    return (
        text.encode(stream.encoding or "ascii", "ignore").decode(stream.encoding or "ascii") == text
    )
