"""Lines in and out. A pipe gets plain text; for a person at a terminal, rich decides the looks."""

import re
import sys
from typing import TYPE_CHECKING

from ..model.cards import DECK, RED_SUITS, SUIT_SYMBOLS
from ..presenting.display import Line, Tone

if TYPE_CHECKING:
    from rich.text import Text

_CARDS = {str(card): card for card in DECK}
_CARD_NAME = re.compile(f"({'|'.join(_CARDS)})")
BOLD, FAINT, CYAN = "bold", "dim", "cyan"
_MISTAKE_STYLES = {Tone.INACCURACY: "yellow", Tone.MISTAKE: "dark_orange", Tone.BLUNDER: "red"}
_STYLES = {Tone.HEADING: BOLD, Tone.ADVICE: CYAN} | _MISTAKE_STYLES


class Terminal:
    """The standard input and output. It is ``interactive`` if a person is at both."""

    def __init__(self) -> None:
        self._output = sys.stdout
        self.interactive = sys.stdin.isatty() and self._output.isatty()
        self.has_symbols = False
        if self.interactive:
            from rich.console import Console

            self._console = Console(file=self._output)
            self.has_symbols = not self._console.options.ascii_only

    def say(self, line: str = "", style: str = "") -> None:
        if not self.interactive:
            self._output.write(line + "\n")
            return
        from rich.padding import Padding

        text = line.lstrip(" ")  # A long line keeps its indent where it is wrapped.
        indented = Padding.indent(self._styled(text, style), len(line) - len(text))
        self._console.print(
            indented if len(line) > self._console.width else self._styled(line, style)
        )

    def say_line(self, line: Line, indent_mistakes: bool = False) -> None:
        indent = "  " if indent_mistakes and line.tone in _MISTAKE_STYLES else ""
        self.say(indent + line.text, _STYLES.get(line.tone, ""))

    def ask(self, question: str) -> str:
        """One line of input; raises EOFError at the end."""
        if self.interactive:
            self._console.print(self._styled(question, CYAN), end=" ")
        else:
            self.say(question)
        self._output.flush()
        return input()  # A notebook replaces this function, and leaves sys.stdin empty.

    def _styled(self, line: str, style: str) -> "Text":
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
