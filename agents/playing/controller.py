"""What happens in a game with a person in it: the moves, skips, ties, and the next game."""

import errno
import secrets
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import numpy as np

from fourkind_env.batch.seats import Seat
from fourkind_env.cards import CardList
from fourkind_env.engine.rng import derive_seed
from fourkind_env.game import (
    Decision,
    Game,
    Kind,
    Scene,
    SeenMove,
    play_move,
    repeat_move,
    reshuffled_like,
)
from fourkind_env.layout import (
    OWN_SEAT,
    Masks,
    Observations,
)
from fourkind_env.records import (
    GameResult,
    Record,
    TakenBack,
    parse_record,
    read_record,
    result_of,
    serialize_record,
    short_name,
)
from fourkind_env.support.errors import IllegalMove, InputError
from fourkind_env.support.files import free_paths, write_atomically
from fourkind_env.support.interrupts import defer_interrupts
from fourkind_env.support.text import escape_controls

from ..bots.specs import Bot
from ..coach import phrases
from ..coach.judging import Coach
from .dull_turns import blocked_groups, deadlock_lines, is_eventful, skippable_move
from .narration import describe_results

# The seconds that a move took, or None if nobody knows. "measure" takes the time since the last
# change, which is true only where a position is shown at once and stays on show.
ThinkingTime = float | Literal["measure"] | None


class RecordFile:
    """A record's file. It replaces only what it has read or written, or else takes a new name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_current = False  # whether the last change has reached the disk
        self._content: bytes | None = None

    def read(self) -> Record:
        self._content, self.is_current = read_record(self.path), True
        return parse_record(self._content, self.path)

    def save(self, record: Record) -> None:
        self.is_current = False
        content = serialize_record(record)
        while not self.is_current:
            try:
                write_atomically(self.path, content, self._require_unchanged)
                self._content, self.is_current = content, True
            except FileExistsError:
                self.path, self._content = next(free_paths(self.path)), None

    def holds_the_game(self) -> bool:
        """Whether the last change was saved, and is still on the disk."""
        return self.is_current and self.path.is_file() and self.path.read_bytes() == self._content

    def _require_unchanged(self) -> None:
        if self.path.exists() and self.path.read_bytes() != self._content:
            raise FileExistsError(errno.EEXIST, "another program has changed it")


class Controller:
    """The game of a record, from its last position on.

    ``play`` takes the person's moves and ``play_computer`` makes the others. Out of turn, or after
    the end, both raise ``IllegalMove``. With a file, the record is saved after every change.
    """

    def __init__(
        self,
        record: Record,
        bots: Mapping[str, Bot],
        file: RecordFile | None = None,
        coach: Coach | None = None,
    ) -> None:
        self.record, self.bots, self.file = record, bots, file
        self.coach = coach or Coach(record.opponents)
        self.names = record.seat_names
        self.save_problem = ""  # what went wrong with the last save, in a sentence
        self._seats: dict[int, Seat] = {}  # by seat
        self._game, self._asked_at = record.last_position(), time.monotonic()
        if file and not file.is_current:
            self.seat_bots()  # A game that cannot be played leaves no file.
            file.save(record)

    @property
    def scene(self) -> Scene:
        """The table as the person sees it."""
        return Scene.of(self._game, OWN_SEAT, self.names)

    @property
    def observation(self) -> Observations:
        return self._game.observation(OWN_SEAT)

    @property
    def mask(self) -> Masks:
        """The person's legal actions. A rival's would give its cards away."""
        return self._game.action_mask() * np.int8(self.persons_turn)

    @property
    def moves(self) -> list[SeenMove]:
        """The moves so far, as the person saw them."""
        return [move.seen_by(OWN_SEAT) for move in self.record.moves]

    @property
    def is_tied(self) -> bool:
        return self.record.tie

    @property
    def is_over(self) -> bool:
        return self.is_tied or self._game.winner is not None

    @property
    def persons_turn(self) -> bool:
        return not self.is_over and self._game.current_player == OWN_SEAT

    @property
    def can_undo(self) -> bool:
        moves = self.record.moves
        if self.is_tied or any(
            move.seat == OWN_SEAT and move.kind is Kind.DISCARD for move in moves
        ):
            return True  # This spares each display a replay.
        return bool(self.record.choices_made())

    @property
    def result(self) -> GameResult:
        return result_of(self.record, self._game)

    def position(self) -> Game:
        """A copy of the game. This and ``record`` hold the hidden cards, and are not for views."""
        return self._game.copy()

    def play(self, choice: Decision, seconds: ThinkingTime = "measure") -> SeenMove:
        """Make the person's move: an action, or one particular card to discard."""
        self._require_turn(of_person=True)
        if seconds == "measure":
            seconds = time.monotonic() - self._asked_at
        return self._make_move(choice, seconds=None if seconds is None else round(seconds, 1))

    def play_computer(self) -> SeenMove:
        """Let the bot whose turn it is make one move."""
        self._require_turn(of_person=False)
        self.seat_bots()
        return self._make_move(self._seats[self._game.current_player].ask_in(self._game))

    def hint(self) -> tuple[int, list[str]]:
        """The coach's move for the person, and what it has to say."""
        self._require_turn(of_person=True)
        advice = self.coach.advise(self.observation, self.mask)
        if not self.record.hint_given:
            self.record.hint_given = True
            self._save()
        return advice.best, phrases.hint_lines(advice, self.scene.within_reach, self.names)

    def undo(self) -> bool:
        """Take back a tie, or else the person's last choice and all that followed.

        Return whether there was anything to take back.
        """
        if not self.can_undo:
            return False
        with defer_interrupts():
            if self.record.tie:
                self.record.tie, self.record.tie_taken_back = False, True
            else:
                self._take_back_moves(self.record.choices_made()[-1])
            self._save()
        self._asked_at = time.monotonic()
        return True

    def can_skip(self, ask_coach: bool = True) -> bool:
        """Whether ``skip`` would make a move."""
        return self._skippable_move(ask_coach) is not None

    def skip(self, ask_coach: bool = True) -> list[SeenMove]:
        """Draw and throw back useless cards until the person has a choice. Return all the moves.

        With ``ask_coach`` it also stops at a card that a rival's hidden hand may well need.
        """
        made: list[SeenMove] = []
        while (decision := self._skippable_move(ask_coach)) is not None:
            made.append(self._make_move(decision, skipped=True))
            while not (self.persons_turn or self.is_over):
                made.append(self.play_computer())
            if is_eventful(self.record.moves):
                break
        return made

    def deadlock(self) -> list[str]:
        """Lines that explain a deadlock, if the person can tell that everybody is blocked."""
        between_turns = self.persons_turn and not self._game.discards_owed
        blocked = blocked_groups(self.observation) if between_turns else []
        return deadlock_lines(blocked, self.names) if blocked else []

    def call_it_a_tie(self) -> bool:
        """End the game as a tie if there is a deadlock. Return whether it is one."""
        if self.deadlock():
            self.record.tie = True
            self._save()
            self.dismiss_bots()
        return self.is_tied

    def ensure_saved(self) -> bool:
        """Save again if the file was lost or changed, and return whether the game is on disk."""
        if self.file and not self.file.holds_the_game():
            self._save()
        return bool(self.file and self.file.is_current)

    def seat_bots(self) -> None:
        """Load the bots unless they are seated. This happens by itself when one is to move.

        They are taken through the record, so that their memory and their chance are as they were.
        """
        if self._seats:
            return
        record, seats = self.record, {}
        for seat, spec in enumerate(record.opponents, start=1):
            seed = derive_seed(record.seed, f"seat {seat}")
            seats[seat] = Seat(self.bots[spec].load(seed, players=record.num_players))
        game = record.deal()
        for move in record.moves:
            if move.seat != OWN_SEAT:
                seats[move.seat].ask_in(game)
            repeat_move(game, move)
        self._seats = seats

    def dismiss_bots(self) -> None:
        """Let the bots go. Should the game go on, fresh ones are seated."""
        seats, self._seats = self._seats, {}
        for seat in seats.values():
            seat.dismiss()

    def _require_turn(self, of_person: bool) -> None:
        if self.is_over:
            raise IllegalMove("the game is over")
        if self.persons_turn != of_person:
            raise IllegalMove(f"it is {self.names[self._game.current_player]}'s turn")

    def _make_move(
        self, decision: Decision, seconds: float | None = None, skipped: bool = False
    ) -> SeenMove:
        record, hinted = self.record, self.persons_turn and self.record.hint_given
        with defer_interrupts():  # The game, its record and its file change together.
            move = play_move(self._game, decision)
            move = replace(move, seconds=seconds, skipped=skipped, hinted=hinted)
            if move.reshuffle and record.reshuffles_ahead:
                move = reshuffled_like(self._game, move, record.reshuffles_ahead.pop(0))
            record.moves.append(move)
            record.hint_given = False
            self._save()
        self._asked_at = time.monotonic()
        if self.is_over:
            self.dismiss_bots()
        return move.seen_by(OWN_SEAT)

    def _take_back_moves(self, kept: int) -> None:
        record = self.record
        record.moves, undone = record.moves[:kept], record.moves[kept:]
        record.taken_back.append(TakenBack(kept + 1, undone[0].kind, undone[0].cards))
        record.reshuffles_ahead[:0] = [move.reshuffle for move in undone if move.reshuffle]
        record.hint_given = undone[0].hinted
        self._game = record.last_position()
        self.dismiss_bots()

    def _skippable_move(self, ask_coach: bool) -> Decision | None:
        if not self.persons_turn:
            return None
        return skippable_move(self._game, self.record.moves, self.coach if ask_coach else None)

    def _save(self) -> None:
        """Save the record. A game goes on whatever happens to its file."""
        if not self.file:
            return
        file, path, problem = self.file, self.file.path, ""
        try:
            file.save(self.record)
            if file.path != path:
                problem = f"Another program changed {path}: saving in {file.path} now."
        except (OSError, InputError) as error:
            cause = getattr(error, "strerror", error)
            problem = f"This move could not be saved in {file.path}: {cause}."
        before, self.save_problem = self.save_problem, escape_controls(problem)
        if problem and self.save_problem != before:
            warnings.warn(self.save_problem, stacklevel=1)


# Dealing games, and playing several in a row with a running score.


def deal_record(
    bots: Mapping[str, Bot],
    opponents: tuple[str, ...],
    name: str | None = None,
    seed: int | None = None,
    deck: CardList | None = None,
    first: int | None = None,
) -> Record:
    """The record of a new game that starts now."""
    seed = secrets.randbits(63) if seed is None else seed
    record = Record.of_deal(Game(len(opponents) + 1, seed, deck, first), seed, name, opponents)
    record.started = datetime.now(UTC)
    set_opponents(record, opponents, bots)
    return record


def set_opponents(record: Record, opponents: tuple[str, ...], bots: Mapping[str, Bot]) -> None:
    """Write into a record which bots have its other seats."""
    record.opponents = opponents
    record.rivals = tuple(short_name(bots[spec].name) for spec in opponents)
    first_seat = record.fingerprints[0] if record.fingerprints else ""
    record.fingerprints = first_seat, *(bots[spec].fingerprint for spec in opponents)


class GameSeries:
    """A person's games in a row. ``controller`` runs the current one.

    If the first game has a file, so has each later one. ``other_results`` gives games that are
    played elsewhere, and belong in the running score.
    """

    def __init__(
        self, first: Controller, other_results: Callable[[], Iterable[GameResult]] = tuple
    ) -> None:
        self.controller = first
        self._first_path, self._other_results = first.file and first.file.path, other_results
        self._earlier: list[GameResult] = []

    def play_again(self, opponents: tuple[str, ...] | None = None) -> None:
        """Deal a new game. Against other opponents, the score starts afresh."""
        last = self.controller
        last.ensure_saved()
        last.dismiss_bots()
        opponents = last.record.opponents if opponents is None else opponents
        record = deal_record(last.bots, opponents, None if last.record.bot else last.record.name)
        file = RecordFile(next(free_paths(self._first_path))) if self._first_path else None
        self.controller = Controller(record, last.bots, file)
        self._earlier = [*self._earlier, last.result] if opponents == last.record.opponents else []

    def score(self) -> str:
        """The games against these opponents so far, as a sentence."""
        results = [*self._other_results(), *self._earlier, self.controller.result]
        return describe_results(results, alone=not self.controller.record.opponents)
