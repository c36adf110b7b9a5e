"""What visitors have open: games, reviews and viewings, each with its presenter."""

import contextlib
import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from http import HTTPStatus

from fourkind_env.games.controller import Controller
from fourkind_env.games.records import Record
from fourkind_env.presenting.display import Command, Display
from fourkind_env.presenting.game import GamePage
from fourkind_env.presenting.presenter import Page, Presenter, offer_of
from fourkind_env.support.errors import AgentError, InputError
from fourkind_env.support.text import escape_controls

from .coach_pool import Reviewing
from .messages import Input, Place, Refusal, Step, View

# By kind: how many may be open, and for how long one is kept unused. A game comes back from disk.
MAX_OPEN = {"games": 2_000, "reviews": 200, "viewings": 200}
IDLE_SECONDS = {"games": 300, "reviews": 1_800, "viewings": 1_800}
IN_USE_SECONDS = 60  # One that was used so lately does not make way for another.
LOG_LINES = 150
BOT_FAILED = "A bot has failed, so this game cannot go on."


def tell_host(error: Exception) -> None:
    """A bot's error may name files, and even its cards, so it is not for visitors."""
    logging.getLogger("fourkind").error(escape_controls(str(error)))


class Table:
    """It has a page once ``show`` is called. Until then it waits for ``reviewing``."""

    def __init__(self, title: str, record: Record, captions: tuple[str, ...] = ()) -> None:
        self.title, self.record, self.captions = title, record, captions
        self.reviewing: Reviewing | None = None
        self.game: Controller | None = None
        self.used_at, self._has_failed = time.monotonic(), False

    def show(self, page: Page) -> None:
        self._presenter, self.reviewing = Presenter(page), None
        self.game = page.series.controller if isinstance(page, GamePage) else None

    @property
    def display(self) -> Display:
        display = self._presenter.display
        if self.game and self.game.file:  # The save comes after the presenter's last look.
            trouble = self.game.trouble.replace(f" in {self.game.file.path}", "")
            display = replace(display, trouble=trouble)
        if self._has_failed:
            again = (offer_of(Command.AGAIN),)
            return replace(
                display, status=BOT_FAILED, choices=(), offers=again, is_waiting=False, is_over=True
            )
        return replace(display, log=display.log[-LOG_LINES:])

    def offers(self, command: Command) -> bool:
        return any(it.command is command and it.enabled for it in self.display.offers)

    def view(self, given: Input | None, download: str | None) -> View:
        """After the input, and in a game after all the bots' replies. A stale input is ignored."""
        steps: list[Step] = []
        try:
            with self.game.saving_once() if self.game else contextlib.nullcontext():
                if given and given.stamp == self._presenter.display.stamp and not self._has_failed:
                    self._note(steps, lambda: self._take(given))
                while self.game and self._presenter.display.is_waiting and not self._has_failed:
                    self._note(steps, self._presenter.advance)
        except (AgentError, InputError) as error:
            tell_host(error)
            self._has_failed = True
        finished = self.game is None or self.game.is_over
        return View(
            self.title, self.captions, self.display, tuple(steps), download if finished else None
        )

    def close(self) -> bool:
        """Return whether nothing is lost by that."""
        if self.reviewing:
            self.reviewing.is_wanted = False
        if self.game and not (
            (self.game.file and self.game.file.is_current) or self.game.save_for_good()
        ):
            return False
        with contextlib.suppress(AgentError):
            if self.game:
                self.game.dismiss_bots()
        return True

    def _take(self, given: Input) -> None:
        presenter = self._presenter
        if given.choice is not None:
            if given.choice >= len(presenter.display.choices):
                raise Refusal(HTTPStatus.BAD_REQUEST, "That move is not on offer.")
            presenter.choose(presenter.display.choices[given.choice])
        elif given.command is not None:
            if given.command is not Command.LEAVE or self.offers(Command.LEAVE):
                presenter.do(given.command)
        elif given.go_to is None:
            presenter.advance()
        elif not given.stamp:
            presenter.go_to(given.go_to)

    def _note(self, steps: list[Step], change: Callable[[], None]) -> None:
        before = self._presenter.display
        change()
        if (now := self._presenter.display) is not before and now.news:
            steps.append(Step(now.scene, now.news, now.log[len(before.log) :]))


class OpenTables:
    def __init__(self) -> None:
        self._by_kind: dict[str, OrderedDict[Place, Table]] = {k: OrderedDict() for k in MAX_OPEN}
        self._lock = threading.Lock()

    def get(self, place: Place) -> Table | None:
        with self._lock:
            if table := (tables := self._by_kind[place.kind]).get(place):
                tables.move_to_end(place)
                table.used_at = time.monotonic()
            return table

    def make_room(self, kind: str) -> None:
        if len(self._by_kind[kind]) >= MAX_OPEN[kind]:
            self._close_unused(kind, IN_USE_SECONDS, most=1)
        if len(self._by_kind[kind]) >= MAX_OPEN[kind]:
            message = f"All {MAX_OPEN[kind]:,} places for {kind} are taken: try again in a minute."
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, message)

    def add(self, place: Place, table: Table) -> Table:
        with self._lock:
            return self._by_kind[place.kind].setdefault(place, table)

    def of(self, visitor: str, kind: str) -> list[Place]:
        """The least lately used first."""
        with self._lock:
            return [place for place in self._by_kind[kind] if place.visitor == visitor]

    def drop(self, place: Place) -> None:
        with self._lock:
            table = self._by_kind[place.kind].pop(place, None)
        if table:
            table.close()

    def tidy(self) -> None:
        for kind, seconds in IDLE_SECONDS.items():
            self._close_unused(kind, seconds)

    def close(self) -> None:
        for kind in IDLE_SECONDS:
            self._close_unused(kind, 0)

    def _close_unused(self, kind: str, seconds: float, most: int | None = None) -> None:
        """A game that could not be saved stays, and is tried again the next time."""
        with self._lock:
            tables, since = self._by_kind[kind], time.monotonic() - seconds
            unused = [place for place, table in tables.items() if table.used_at <= since]
            for place in unused[:most]:
                if tables[place].close():
                    del tables[place]
