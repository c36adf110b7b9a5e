"""The presenter: commands go in, and a ``Display`` comes out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from fourkind_env.game import SeenMove
from fourkind_env.support.errors import IllegalMove

from ..progress import Progress, ignore_progress
from .controller import ThinkingTime
from .display import Choice, Command, Display, Offer, Option, offer_of

Handler = Callable[[], "Page | None"]  # A page that it returns stands in front until it is left.
Handlers = Mapping[Command, Handler | None]


class Page(ABC):
    """One thing that a person can be at: a game, a replay, a review or practice."""

    is_open = True
    # The presenter resets these three at each input.
    note: Sequence[str] = ()
    news: Sequence[SeenMove] = ()
    on_progress: Progress = staticmethod(ignore_progress)

    @abstractmethod
    def display(self) -> Display:
        """What the page shows, without the offers, the note and the news."""

    @abstractmethod
    def handlers(self) -> Handlers:
        """The commands on show, with None for those that cannot be used now."""

    def primary(self) -> Command | None:
        """The command that is likeliest to be wanted now, if one is."""
        return None

    def offer(self, command: Command, enabled: bool) -> Offer:
        """The button for one of its commands."""
        return offer_of(command, enabled, primary=enabled and command is self.primary())

    def refusal(self, command: Command) -> str:
        """The answer to a command that cannot be used now."""
        return f"'{command}' cannot be used now."

    def choose(self, choice: Choice, seconds: ThinkingTime) -> None:
        """Carry out one of the display's choices."""
        raise NotImplementedError

    def advance(self) -> None:
        """Make the move for which the display is waiting."""
        raise NotImplementedError

    def go_to(self, number: int) -> None:
        """Show the position after so many moves."""
        raise IllegalMove("there is nothing to step through here")

    def select(self, option: Option) -> None:
        """Choose one of the display's options."""
        raise NotImplementedError

    def leave(self) -> None:
        self.is_open = False


class Presenter:
    """All that a view knows of a game, a replay or a review.

    A view draws ``display``, turns input into ``do``, ``choose`` and ``go_to``, and while the
    display ``is_waiting`` calls ``advance`` at its own pace.
    """

    def __init__(self, page: Page) -> None:
        self._pages = [page]  # the one in front last
        self.refresh()

    @property
    def page(self) -> Page:
        """The one in front."""
        return self._pages[-1]

    @property
    def is_open(self) -> bool:
        """Whether the person has not yet left the first page."""
        return self._pages[0].is_open

    def offers(self, command: Command) -> bool:
        """Whether the command can be used now."""
        return any(offer.command is command and offer.enabled for offer in self.display.offers)

    def do(self, command: Command, on_progress: Progress = ignore_progress) -> None:
        """Carry out a command, or say in the note why not. ``on_progress`` may raise to stop."""
        page = self.page
        handler = page.leave if command is Command.LEAVE else page.handlers().get(command)

        def refuse() -> None:
            page.note = [page.refusal(command)]

        self._change(handler or refuse, on_progress)

    def choose(self, choice: Choice, seconds: ThinkingTime = "measure") -> None:
        """Carry out one of the display's choices. A view may say how long the person took."""
        if choice not in self.display.choices:
            raise IllegalMove(f"'{choice.label}' is not among the moves on offer")
        self._change(lambda: self.page.choose(choice, seconds))

    def advance(self) -> None:
        """Let the next move of a bot or a running replay happen, if one is due."""
        if self.display.is_waiting:
            self._change(self.page.advance)

    def go_to(self, number: int) -> None:
        """Show a replay after so many moves."""
        self._change(lambda: self.page.go_to(number))

    def select(self, option: Option) -> None:
        """Choose one of the display's options."""
        self._change(lambda: self.page.select(option))

    def _change(self, handler: Handler, on_progress: Progress = ignore_progress) -> None:
        """Take one input. They all come through here, so that the display always follows."""
        page = self.page
        page.note, page.news, page.on_progress = (), (), on_progress
        try:
            if opened := handler():
                self._pages.append(opened)
            elif not page.is_open and len(self._pages) > 1:
                self._pages.pop()
        finally:
            page.on_progress = ignore_progress
            self.refresh()

    def refresh(self) -> None:
        page = self.page
        offers = (page.offer(command, bool(act)) for command, act in page.handlers().items())
        self.display = replace(
            page.display(),
            offers=tuple(offers),
            note=tuple(page.note),
            news=tuple(page.news),
        )
