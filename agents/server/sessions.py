"""What a visitor has open at an address: a game, a replay, or a review that is not ready yet."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from fourkind_env.games.records import Record
from fourkind_env.presenting.commands import Command, Offer
from fourkind_env.presenting.display import Display
from fourkind_env.presenting.presenter import Page, Presenter
from fourkind_env.support.errors import AgentError, InputError

from .catalog import OfferedBot
from .coach_pool import ReviewJob
from .errors import BadRequest, Refusal, tell_host
from .messages import PageState, Press, Step
from .store import GameFile

LOG_LINES = 150
BOT_FAILED = "A bot has failed, so this game cannot go on."
DOES_NOT_COUNT = "This game does not count."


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

    def would_do(self, press: Press | None, command: Command) -> bool:
        """Whether a press is this command, on a display that offers it."""
        if press is None or press.command is not command or self._is_stale(press):
            return False
        return any(it.command is command and it.enabled for it in self._display().offers)

    def close(self) -> bool:
        """Let go of it, unless something would be lost by that. Return whether it is closed."""
        self._presenter.close()
        return True

    def _display(self) -> Display:
        display = self._presenter.display
        stamp = f"{display.stamp}@{display.number}"  # A replay's displays have none of their own.
        return replace(display, stamp=stamp, log=display.log[-LOG_LINES:])

    def _is_stale(self, press: Press | None) -> bool:
        """Whether a press was meant for another display than this."""
        return press is not None and press.stamp != self._display().stamp

    def _carry_out(self, press: Press) -> None:
        presenter, display = self._presenter, self._presenter.display
        if press.choice is not None:
            if press.choice >= len(display.choices):
                raise BadRequest("That move is not on offer.")
            seconds = None if press.seconds is None else round(press.seconds, 1)
            presenter.choose(display.choices[press.choice], seconds=seconds)
        elif press.command is not None:
            if not presenter.offers(press.command):
                raise BadRequest("That cannot be done now.")
            presenter.do(press.command)
        elif press.go_to is None:
            presenter.advance()
        elif display.length:
            presenter.go_to(press.go_to)
        else:
            raise BadRequest("There is nothing to step through here.")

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

    def __init__(self, title: str, record: Record, make_page: Callable[[], Page]) -> None:
        super().__init__(title, record, make_page())
        self._make_page = make_page

    def rewind(self) -> None:
        """Be as it was when it was first opened."""
        self._presenter = Presenter(self._make_page())

    def respond(self, press: Press | None, download: str | None) -> PageState:
        was_stale = self._is_stale(press)
        steps = self._steps_of(lambda: self._carry_out(press)) if press and not was_stale else []
        return PageState(self.title, self._display(), tuple(steps), download, was_stale)


class GameSetup(NamedTuple):
    """What the mode and the bots on offer decide about a game, beyond its page."""

    bots: tuple[OfferedBot, ...] | None  # None if they are no longer on offer
    captions: tuple[str, ...]  # beside each seat's name
    offers_if_spoiled: tuple[Offer, ...]


class GameSession(_PresenterSession):
    """A visitor's game against bots. It is saved before each answer."""

    def __init__(
        self, title: str, record: Record, page: Page, file: GameFile, setup: GameSetup
    ) -> None:
        super().__init__(title, record, page)
        self.file, self.setup = file, setup
        self.is_new = False  # whether it was dealt just now, and no page has shown it yet
        self._is_spoiled = file.is_spoiled
        self._save_error: str | None = None  # why the last save failed

    def respond(self, press: Press | None, download: str | None) -> PageState:
        """The state after a press, and after all the bots' replies."""
        was_stale, steps = self._is_stale(press), list[Step]()
        try:
            if press and not was_stale and not self._is_spoiled:
                steps += self._steps_of(lambda: self._carry_out(press))
            while self._presenter.display.is_waiting and not self._is_spoiled:
                steps += self._steps_of(self._presenter.advance)
        except (AgentError, InputError, MemoryError) as error:
            if isinstance(error.__cause__, Refusal):  # It came through the bot, but not from it.
                raise error.__cause__ from None
            tell_host(error.__cause__ if isinstance(error.__cause__, AgentError) else error)
            self._is_spoiled = True
        finally:
            self._save()
        is_new, self.is_new = self.is_new, False
        return PageState(
            self.title,
            self._display(),
            tuple(steps),
            download if self._presenter.display.is_over else None,
            was_stale,
            captions=self.setup.captions,
            is_game=True,
            is_new=is_new,
        )

    def close(self) -> bool:
        if self._save_error and not self.file.was_replaced():
            self._save()
            if self._save_error:
                return False
        return super().close()

    def _save(self) -> None:
        try:
            self.file.save(self.record)
            if self._is_spoiled and not self.file.is_spoiled:
                self.file.mark_spoiled()
            self._save_error = None
        except (OSError, InputError) as error:
            if not self._save_error:
                tell_host(error)
            self._save_error = getattr(error, "strerror", None) or str(error)

    def _display(self) -> Display:
        display = super()._display()
        if self._save_error:
            display = replace(display, trouble=f"This move could not be saved: {self._save_error}.")
        if not self._is_spoiled:
            return display
        return replace(
            display,
            status=BOT_FAILED,
            stamp="spoiled",
            choices=(),
            offers=self.setup.offers_if_spoiled,
            is_waiting=False,
            is_over=True,
            remark=(DOES_NOT_COUNT,),
            tip="",
        )
