"""The presenter: commands go in, and a ``Display`` comes out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..games.review import Progress
from ..model.move import SeenMove
from ..support.errors import IllegalMove
from .display import Choice, Command, Display, Offer

_BUTTONS = {
    Command.HINT: ("Hint", "H"),
    Command.CARDS: ("Cards", "C"),
    Command.SKIP: ("Skip", "S"),
    Command.TIE: ("Call it a tie", "T"),
    Command.UNDO: ("Undo", "U"),
    Command.REVIEW: ("Review", "R"),
    Command.AGAIN: ("Play again", "N"),
    Command.SUMMARY: ("Summary", "S"),
    Command.MISTAKE: ("Mistake", "M"),
    Command.PRACTISE: ("Practise", "P"),
    Command.BACK: ("Back", "Left"),
    Command.PLAY: ("Play", "Space"),
    Command.PAUSE: ("Pause", "Space"),
    Command.NEXT: ("Next", "Right"),
    Command.ANSWER: ("Show me", "A"),
    Command.ANOTHER: ("Next mistake", "N"),
    Command.LEAVE: ("Done", "Escape"),
}
_REFUSALS = {Command.TIE: "A tie is for the start of a turn at which everybody is blocked."}

Handlers = Mapping[Command, Callable[[], "Page | None"] | None]


def offer_of(command: Command, enabled: bool = True) -> Offer:
    return Offer(command, *_BUTTONS[command], enabled)


class Page(ABC):
    """One thing that a person can be at: a game, a replay, a review or practice."""

    # These three last until the next input.
    note: Sequence[str] = ()
    news: Sequence[SeenMove] = ()
    on_progress: Progress | None = None
    is_open = True

    @abstractmethod
    def display(self) -> Display:
        """Without the offers, the note and the news."""

    @abstractmethod
    def handlers(self) -> Handlers:
        """The commands on show, with None for those that cannot be used now.

        A handler may return a page, which then stands in front until it is left.
        """

    def choose(self, choice: Choice) -> None:
        raise NotImplementedError

    def advance(self) -> None:
        raise NotImplementedError

    def go_to(self, number: int) -> None:
        raise IllegalMove("there is nothing to step through here")

    def leave(self) -> None:
        self.is_open = False


class Presenter:
    """A view draws ``display``, turns input into these calls, and calls ``advance`` at its pace."""

    def __init__(self, page: Page) -> None:
        self._pages = [page]
        self.display = self._display()

    @property
    def is_open(self) -> bool:
        return self._pages[0].is_open

    @property
    def page(self) -> Page:
        """The one in front."""
        return self._pages[-1]

    def do(self, command: Command, on_progress: Progress | None = None) -> None:
        """One that cannot be used now gets a note. ``on_progress`` may raise, to give up."""
        page = self.page
        handler = page.leave if command is Command.LEAVE else page.handlers().get(command)

        def refuse() -> None:
            page.note = [_REFUSALS.get(command, f"'{command}' cannot be used now.")]

        self.change(handler or refuse, on_progress)

    def choose(self, choice: Choice) -> None:
        if choice not in self.display.choices:
            raise IllegalMove(f"'{choice.label}' is not among the moves on offer")
        self.change(lambda: self.page.choose(choice))

    def advance(self) -> None:
        """Let the next move of a bot or a running replay happen, if one is due."""
        if self.display.is_waiting:
            self.change(self.page.advance)

    def go_to(self, number: int) -> None:
        """Show a replay after so many moves."""
        self.change(lambda: self.page.go_to(number))

    def change(self, act: Callable[[], Page | None], on_progress: Progress | None = None) -> None:
        """Every input comes through here, so that the display always follows."""
        page = self.page
        page.note, page.news, page.on_progress = (), (), on_progress
        try:
            if visitor := act():
                self._pages.append(visitor)
            elif not page.is_open and len(self._pages) > 1:
                self._pages.pop()
        finally:
            page.on_progress, self.display = None, self._display()

    def _display(self) -> Display:
        page = self.page
        offers = (offer_of(command, bool(act)) for command, act in page.handlers().items())
        return replace(
            page.display(), offers=tuple(offers), note=tuple(page.note), news=tuple(page.news)
        )
