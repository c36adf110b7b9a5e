"""What a visitor has open at an address: a game, a replay, or a review that is not ready yet."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from fourkind_env.games.records import Record
from fourkind_env.presenting.display import Command, Display
from fourkind_env.presenting.game import GamePage
from fourkind_env.presenting.presenter import Page, Presenter, offer_of
from fourkind_env.support.errors import AgentError, InputError

from .coach_pool import ReviewJob
from .errors import BadRequest, tell_host
from .messages import PageState, Press, Step

LOG_LINES = 150
BOT_FAILED = "A bot has failed, so this game cannot go on."


class PendingReview:
    """A review that the coach is still working on. A ``ReplaySession`` then takes its place."""

    def __init__(self, title: str, record: Record, job: ReviewJob) -> None:
        self.title, self.record, self.job = title, record, job

    def close(self) -> bool:
        self.job.cancel()
        return True


class _PresenterSession:
    """Turns presses into a presenter's calls, and notes the moves that they bring about."""

    def __init__(self, title: str, record: Record, page: Page) -> None:
        self.title, self.record, self._presenter = title, record, Presenter(page)

    def offers(self, command: Command) -> bool:
        return any(it.command is command and it.enabled for it in self._display().offers)

    def close(self) -> bool:
        """Let go of it, unless something would be lost by that. Return whether it is closed."""
        return True

    def _display(self) -> Display:
        display = self._presenter.display
        return replace(display, log=display.log[-LOG_LINES:])

    def _use(self, press: Press | None) -> list[Step]:
        """Carry out a press, unless it was meant for another display."""
        if press is None or press.stamp != self._presenter.display.stamp:
            return []
        return self._steps_of(lambda: self._carry_out(press))

    def _carry_out(self, press: Press) -> None:
        presenter = self._presenter
        if press.choice is not None:
            if press.choice >= len(presenter.display.choices):
                raise BadRequest("That move is not on offer.")
            presenter.choose(presenter.display.choices[press.choice])
        elif press.command is not None:
            if press.command is not Command.LEAVE or self.offers(Command.LEAVE):
                presenter.do(press.command)
        elif press.go_to is None:
            presenter.advance()
        elif not press.stamp:
            presenter.go_to(press.go_to)

    def _steps_of(self, change: Callable[[], None]) -> list[Step]:
        """Make a change, and return the step that shows it if it moved any card."""
        before = self._presenter.display
        change()
        after = self._presenter.display
        if after is before or not after.news:
            return []
        return [Step(after.scene, after.news, after.log[len(before.log) :])]


class ReplaySession(_PresenterSession):
    """A review with its practice, or a game among bots. It lives only in memory."""

    def respond(self, press: Press | None, download: str | None) -> PageState:
        steps = self._use(press)
        return PageState(self.title, (), self._display(), tuple(steps), download)


class GameSession(_PresenterSession):
    """A visitor's game against bots."""

    def __init__(self, title: str, captions: tuple[str, ...], page: GamePage) -> None:
        self._game, self._captions, self._has_failed = page.series.controller, captions, False
        super().__init__(title, self._game.record, page)

    def respond(self, press: Press | None, download: str | None) -> PageState:
        """The state after a press, and after all the bots' replies."""
        steps: list[Step] = []
        try:
            with self._game.saving_once():
                if not self._has_failed:
                    steps += self._use(press)
                while self._display().is_waiting:
                    steps += self._steps_of(self._presenter.advance)
        except (AgentError, InputError) as error:
            tell_host(error)
            self._has_failed = True
        download = download if self._game.is_over else None
        return PageState(self.title, self._captions, self._display(), tuple(steps), download)

    def close(self) -> bool:
        if not ((self._game.file and self._game.file.is_current) or self._game.save_for_good()):
            return False
        with contextlib.suppress(AgentError):
            self._game.dismiss_bots()
        return True

    def _display(self) -> Display:
        display = super()._display()
        if self._game.file:  # The save comes after the presenter's last look.
            trouble = self._game.trouble.replace(f" in {self._game.file.path}", "")
            display = replace(display, trouble=trouble)
        if not self._has_failed:
            return display
        again = (offer_of(Command.AGAIN),)
        return replace(
            display, status=BOT_FAILED, choices=(), offers=again, is_waiting=False, is_over=True
        )
