"""The Controller: runs one game between a person and bots."""

import contextlib
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..batch.agent import SeatedAgent
from ..layout import Masks, Observations
from ..model.game import Game
from ..model.move import Decision, Kind, SeenMove, play_move, repeat_move, reshuffled_like
from ..model.scene import Scene
from ..support.errors import IllegalMove, InputError
from ..support.interrupts import defer_interrupts
from ..support.seeds import derive_seed
from ..support.text import escape_controls
from . import routine, words
from .provider import BotProvider
from .record_file import RecordFile
from .records import PERSON, Record, TakenBack

_ONLY_SEAT = (np.zeros(1, dtype=np.int64),) * 2


def ask_bot(guest: SeatedAgent, game: Game) -> int:
    """For a guest that has one seat at one table."""
    return int(guest.ask(game.observation()[None], game.action_mask()[None], _ONLY_SEAT)[0])


class Controller:
    """The game of a record, from its last position on.

    ``play`` takes the person's moves and ``play_computer`` makes the others. Out of turn, or after
    the end, both raise ``IllegalMove``. With a file, the record is saved after every change.
    """

    def __init__(
        self, record: Record, provider: BotProvider, file: RecordFile | None = None
    ) -> None:
        self.record, self.file, self._roster = record, file, provider
        self.coach = provider.coach_against(record.opponents)
        self.names = record.seat_names
        self.trouble = ""  # with the file, at the last save
        self.notify: Callable[[str], None] = warnings.warn  # hears of it when it begins
        self._guests: list[SeatedAgent] = []
        self._saves_put_off: int | None = None
        self._catch_up()
        if file and not file.is_current:
            file.save(record)

    @property
    def scene(self) -> Scene:
        return Scene.of(self._game, PERSON, self.names)

    @property
    def observation(self) -> Observations:
        return self._game.observation(PERSON)

    @property
    def mask(self) -> Masks:
        """The person's legal actions. A rival's would give its cards away."""
        return self._game.action_mask() * np.int8(self.persons_turn)

    @property
    def moves(self) -> list[SeenMove]:
        return [move.seen_by(PERSON) for move in self.record.moves]

    @property
    def is_tied(self) -> bool:
        return self.record.tie

    @property
    def is_over(self) -> bool:
        return self.is_tied or self._game.winner is not None

    @property
    def persons_turn(self) -> bool:
        return not self.is_over and self._game.current_player == PERSON

    def position(self) -> Game:
        """A copy of the game. This and ``record`` hold the hidden cards, and are not for views."""
        return self._game.copy()

    def play(self, choice: Decision) -> SeenMove:
        self._require_turn(of_person=True)
        seconds = round(time.monotonic() - self._asked_at, 1)
        return self._make(choice, seconds, hinted=self.record.hint_given)

    def play_computer(self) -> SeenMove:
        self._require_turn(of_person=False)
        return self._make(self._ask_bot(self._game))

    def hint(self) -> tuple[int, list[str]]:
        """The coach's move for the person, and what it has to say."""
        self._require_turn(of_person=True)
        advice = self.coach.advise(self.observation, self.mask)
        if not self.record.hint_given:
            self.record.hint_given = True
            self._save()
        return advice.best, words.hint_lines(advice, self.scene.within_reach, self.names)

    def undo(self) -> bool:
        """Take back the person's last choice and all that followed. Return whether there is one."""
        record = self.record
        choices = [
            made
            for made, (move, before) in enumerate(
                zip(record.moves, record.positions(), strict=False)
            )
            if move.seat == PERSON and (move.kind is Kind.DISCARD or before.action_mask().sum() > 1)
        ]
        if choices:
            with defer_interrupts():
                record.moves, undone = record.moves[: choices[-1]], record.moves[choices[-1] :]
                record.taken_back.append(
                    TakenBack(choices[-1] + 1, undone[0].kind, undone[0].cards)
                )
                record.reshuffles_ahead[:0] = [move.reshuffle for move in undone if move.reshuffle]
                record.tie, record.hint_given = False, undone[0].hinted
                self._catch_up()
                self._save()
        return bool(choices)

    def skip(self) -> list[SeenMove]:
        """Draw and throw back useless cards until the person has a choice. Return all the moves."""
        made: list[SeenMove] = []
        while self.persons_turn:
            last = [move.seen_by(PERSON) for move in self.record.moves[-routine.MOVES_IN_A_ROUND :]]
            hands = self.coach.read_hands(self.observation)
            decision = routine.routine_move(self.scene, last, self.observation, self.mask, hands)
            if decision is None or (made and routine.has_news(last)):
                break
            made.append(self._make(decision, skipped=True, hinted=self.record.hint_given))
            while not (self.persons_turn or self.is_over):
                made.append(self.play_computer())
        return made

    def deadlock(self) -> list[str]:
        """Lines that explain it, if the person can tell that everybody is blocked."""
        between_turns = self.persons_turn and not self._game.discards_owed
        blocked = routine.blocked_ranks(self.observation) if between_turns else []
        return words.deadlock_lines(blocked, self.names) if blocked else []

    def call_it_a_tie(self) -> bool:
        """Return whether the game has ended so, which takes a deadlock."""
        if self.deadlock():
            self.record.tie = True
            self._save()
            self.dismiss_bots()
        return self.is_tied

    is_drawn, call_it_a_draw = is_tied, call_it_a_tie  # their released names

    def save_for_good(self) -> bool:
        """Save again if the file was lost or changed, and return whether the game is on disk."""
        if self.file and not self.file.holds_the_game():
            self._save()
        return bool(self.file and self.file.is_current)

    @contextlib.contextmanager
    def saving_once(self) -> Iterator[None]:
        """For changes that nobody sees before the last of them."""
        self._saves_put_off = 0
        try:
            yield
        finally:
            is_due, self._saves_put_off = self._saves_put_off, None
            if is_due:
                self._save()

    def dismiss_bots(self) -> None:
        for guest in self._guests:
            guest.leave()

    def _require_turn(self, of_person: bool) -> None:
        if self.is_over:
            raise IllegalMove("the game is over")
        if self.persons_turn != of_person:
            raise IllegalMove(f"it is {self.names[self._game.current_player]}'s turn")

    def _make(self, decision: Decision, seconds: float | None = None, **notes: bool) -> SeenMove:
        record = self.record
        with defer_interrupts():  # The game, its record and its file change together.
            move = replace(play_move(self._game, decision), seconds=seconds, **notes)  # type: ignore[arg-type]
            if move.reshuffle and record.reshuffles_ahead:
                move = reshuffled_like(self._game, move, record.reshuffles_ahead.pop(0))
            record.moves.append(move)
            record.hint_given = False
            self._save()
        self._asked_at = time.monotonic()
        if self.is_over:
            self.dismiss_bots()
        return move.seen_by(PERSON)

    def _catch_up(self) -> None:
        """Go through the record with fresh bots, so that their memory and chance are as then."""
        record = self.record
        self.dismiss_bots()
        bots = (
            self._roster.load_bot(
                spec, record.num_players, derive_seed(record.seed, f"seat {seat}")
            )
            for seat, spec in enumerate(record.opponents, start=1)
        )
        self._guests = [SeatedAgent(bot, 1, 1) for bot in bots]
        game = record.deal()
        for move in record.moves:
            if move.seat != PERSON:
                self._ask_bot(game)
            repeat_move(game, move)
        self._game, self._asked_at = game, time.monotonic()

    def _ask_bot(self, game: Game) -> int:
        return ask_bot(self._guests[game.current_player - 1], game)

    def _save(self) -> None:
        """A game goes on whatever happens to its file."""
        if not self.file:
            return
        if self._saves_put_off is not None:
            self._saves_put_off += 1
            self.file.is_current = False
            return
        path, before, self.trouble = self.file.path, self.trouble, ""
        try:
            self.file.save(self.record)
        except (OSError, InputError) as error:
            cause = getattr(error, "strerror", error)
            self.trouble = escape_controls(f"This move could not be saved in {path}: {cause}.")
        if self.file.path != path:
            self.trouble = escape_controls(
                f"Another program changed {path}: saving in {self.file.path} now."
            )
        if self.trouble not in ("", before):
            self.notify(self.trouble)
