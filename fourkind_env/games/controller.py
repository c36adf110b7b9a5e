"""The Controller: runs one game between a person and bots."""

import time
import warnings
from dataclasses import replace
from typing import Literal

import numpy as np

from ..batch.seats import Seat
from ..layout import Masks, Observations
from ..model.game import Game
from ..model.move import Decision, Kind, SeenMove, play_move, repeat_move, reshuffled_like
from ..model.scene import Scene
from ..support.errors import AgentError, IllegalMove
from ..support.interrupts import defer_interrupts
from ..support.seeds import derive_seed
from ..support.text import escape_controls
from . import phrases
from .deadlock import blocked_groups
from .provider import BotProvider
from .record_file import RecordFile, SaveProblem
from .records import PERSON, Record, TakenBack
from .results import GameResult, result_of
from .skipping import is_eventful, skippable_move

# The seconds that a move took, or None if nobody knows. "measure" takes the time since the last
# change, which is true only where a position is shown at once and stays on show.
ThinkingTime = float | Literal["measure"] | None


def dismiss_bot(bot: Seat) -> None:
    """Tell a bot that its game is over. If it fails now, no game depends on that."""
    try:
        bot.leave()
    except AgentError as error:
        warnings.warn(escape_controls(str(error)), stacklevel=1)


class Controller:
    """The game of a record, from its last position on.

    ``play`` takes the person's moves and ``play_computer`` makes the others. Out of turn, or after
    the end, both raise ``IllegalMove``. With a file, the record is saved after every change.
    """

    def __init__(
        self, record: Record, provider: BotProvider, file: RecordFile | None = None
    ) -> None:
        self.record, self.file, self._provider = record, file, provider
        self.coach = provider.coach_against(record.opponents)
        self.names = record.seat_names
        self.save_problem: SaveProblem | None = None  # at the last save
        self._bots: dict[int, Seat] = {}  # by seat
        self._game, self._asked_at = record.last_position(), time.monotonic()
        if file and not file.is_current:
            self.seat_bots()  # A game that cannot be played leaves no file.
            file.save(record)

    @property
    def scene(self) -> Scene:
        """The table as the person sees it."""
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
        """The moves so far, as the person saw them."""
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

    @property
    def can_undo(self) -> bool:
        moves = self.record.moves
        if self.is_tied or any(move.seat == PERSON and move.kind is Kind.DISCARD for move in moves):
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
        return self._make_move(self._bots[self._game.current_player].ask_in(self._game))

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
        return phrases.deadlock_lines(blocked, self.names) if blocked else []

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
        if self._bots:
            return
        record, bots = self.record, {}
        for seat, spec in enumerate(record.opponents, start=1):
            seed = derive_seed(record.seed, f"seat {seat}")
            bots[seat] = Seat(self._provider.load_bot(spec, record.num_players, seed))
        game = record.deal()
        for move in record.moves:
            if move.seat != PERSON:
                bots[move.seat].ask_in(game)
            repeat_move(game, move)
        self._bots = bots

    def dismiss_bots(self) -> None:
        """Let the bots go. Should the game go on, fresh ones are seated."""
        bots, self._bots = self._bots, {}
        for bot in bots.values():
            dismiss_bot(bot)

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
        return move.seen_by(PERSON)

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
        before, self.save_problem = self.save_problem, self.file.try_to_save(self.record)
        if self.save_problem and self.save_problem != before:
            warnings.warn(phrases.describe_save_problem(self.save_problem), stacklevel=1)
