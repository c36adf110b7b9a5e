"""Lines in and out. A pipe gets plain text; for a person at a terminal, rich decides the looks."""

import re
import sys
from typing import TYPE_CHECKING, TextIO

from ..model.cards import DECK, MAX_TEXT, RED_SUITS, SUIT_SYMBOLS

if TYPE_CHECKING:
    from rich.text import Text

_CARDS = {str(card): card for card in DECK}
_CARD_NAME = re.compile(f"({'|'.join(_CARDS)})")
BOLD, FAINT, CYAN = "bold", "dim", "cyan"


class Terminal:
    def __init__(self, source: TextIO | None = None, sink: TextIO | None = None) -> None:
        self._source, self._sink = source or sys.stdin, sink or sys.stdout
        self.interactive = self._source.isatty() and self._sink.isatty()
        self.has_symbols = False
        if self.interactive:
            from rich.console import Console

            self._console = Console(file=self._sink)
            self.has_symbols = not self._console.options.ascii_only

    def say(self, line: str = "", style: str = "") -> None:
        if not self.interactive:
            self._sink.write(line + "\n")
            return
        from rich.padding import Padding

        text = line.lstrip(" ")  # A long line keeps its indent where it is wrapped.
        indented = Padding.indent(self._decorated(text, style), len(line) - len(text))
        self._console.print(
            indented if len(line) > self._console.width else self._decorated(line, style)
        )

    def ask(self, question: str) -> str:
        """One line of input; raises EOFError at the end. A huge line is dropped as it is read."""
        if self.interactive:
            self._console.print(self._decorated(question, CYAN), end=" ")
        else:
            self.say(question)
        self._sink.flush()
        line = rest = self._source.readline(MAX_TEXT + 1)
        if not line:
            raise EOFError
        while rest and not rest.endswith("\n"):
            rest = self._source.readline(1 << 16) if len(line) > MAX_TEXT else ""
        return line

    def _decorated(self, line: str, style: str) -> "Text":
        from rich.text import Text

        text = Text(style=style)
        for part in _CARD_NAME.split(line):
            if card := _CARDS.get(part):
                name = f"{part} {SUIT_SYMBOLS[card.suit]}" if self.has_symbols else part
                # Black suits keep the terminal's own colour, which shows on any background.
                text.append(name, "bold red" if card.suit in RED_SUITS else "bold default")
            else:
                text.append(part)
        return text
