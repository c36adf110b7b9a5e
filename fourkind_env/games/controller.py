"""The Controller: runs one game between a person and bots, for any view."""

import warnings
from collections.abc import Callable

import numpy as np

from ..batch.agent import Agent, Guest
from ..layout import DISCARD, DRAW, Masks, Observations
from ..model.game import Game
from ..model.move import Decision, SeenMove, play_move, repeat_move
from ..model.scene import Scene
from ..support.errors import InputError, plain
from ..support.interrupts import interrupts_held
from ..support.seeds import state_for
from . import routine, words
from .advice import Coach
from .record_file import RecordFile
from .records import PERSON, Record

LoadBot = Callable[[str, int, int], Agent]  # from a spec, the table's size and a seed

_ONLY_SEAT = (np.zeros(1, dtype=np.int64),) * 2


class Controller:
    """The game of a record, from its last position on. All that it shows is the person's to see.

    A view calls ``play`` with the person's choices and ``play_computer`` for the rest, at its own
    pace. With a file, the record is saved after every change.
    """

    def __init__(
        self, record: Record, load_bot: LoadBot, coach: Coach, file: RecordFile | None = None
    ) -> None:
        self.record, self.coach, self.file = record, coach, file
        self.names = record.names
        self.is_drawn = False
        self.notify: Callable[[str], None] = warnings.warn  # hears of trouble with the file
        self._load_bot = load_bot
        self._guests: list[Guest] = []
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
    def is_over(self) -> bool:
        return self.is_drawn or self._game.winner is not None

    @property
    def persons_turn(self) -> bool:
        return not self.is_over and self._game.current_player == PERSON

    def play(self, choice: Decision) -> SeenMove:
        with interrupts_held():  # The game, its record and its file change together.
            move = play_move(self._game, choice)
            self.record.moves.append(move)
            self._save()
        if self.is_over:
            self.dismiss_bots()
        return move.seen_by(PERSON)

    def play_computer(self) -> SeenMove:
        return self.play(self._ask_bot(self._game))

    def hint(self) -> tuple[int, list[str]]:
        """The coach's move for the person, and what it has to say."""
        advice = self.coach.advise(self.observation, self.mask)
        worse = advice.clearly_worse
        reason = worse and self.coach.reason(advice.best, worse[0], self.observation, self.names)
        return advice.best, words.hint_lines(advice, reason or "", self.scene.within_reach)

    def undo(self) -> bool:
        """Take back the person's last choice and all that followed. Return whether there is one."""
        steps = zip(self.record.moves, self.record.positions(), strict=False)
        choices = [
            number
            for number, (move, before) in enumerate(steps)
            if move.seat == PERSON and (move.action >= DISCARD or before.action_mask()[DRAW + 1])
        ]
        if choices:
            with interrupts_held():
                del self.record.moves[choices[-1] :]
                self.is_drawn = False
                self._catch_up()
                self._save()
        return bool(choices)

    def skip(self) -> list[SeenMove]:
        """Draw and throw back useless cards until the person has a choice. Return all the moves."""
        made: list[SeenMove] = []
        while self.persons_turn:
            last = [move.seen_by(PERSON) for move in self.record.moves[-routine.MOVES_IN_A_ROUND :]]
            choice = routine.routine_move(self.scene, last, self.observation, self.mask)
            if choice is None or (made and routine.has_news(last)):
                break
            made.append(self.play(choice))
            while not (self.persons_turn or self.is_over):
                made.append(self.play_computer())
        return made

    def deadlock(self) -> list[str]:
        """Lines that explain it, if the person can tell that everybody is blocked."""
        between_turns = self.persons_turn and not self._game.discards_owed
        blocked = routine.blocked_ranks(self.observation) if between_turns else []
        return words.deadlock_lines(blocked, self.names) if blocked else []

    def call_it_a_draw(self) -> bool:
        """Return whether the game has ended so, which takes a deadlock. Its record stays open."""
        if self.deadlock():
            self.is_drawn = True
            self.dismiss_bots()
        return self.is_drawn

    def save_for_good(self) -> bool:
        """Save again if the file was lost or changed, and return whether the game is on disk."""
        if self.file and not self.file.holds_the_game():
            self._save()
        return bool(self.file and self.file.is_current)

    def dismiss_bots(self) -> None:
        for guest in self._guests:
            guest.leave()

    def _catch_up(self) -> None:
        """Go through the record with fresh bots, so that their memory and chance are as then."""
        record = self.record
        self.dismiss_bots()
        self._guests = [
            Guest(
                self._load_bot(spec, record.num_players, state_for(record.seed, f"seat {n}")), 1, 1
            )
            for n, spec in enumerate(record.opponents, start=1)
        ]
        game = record.deal()
        for move in record.moves:
            if move.seat != PERSON:
                self._ask_bot(game)
            repeat_move(game, move)
        self._game = game

    def _ask_bot(self, game: Game) -> int:
        guest = self._guests[game.current_player - 1]
        return int(guest.ask(game.observation()[None], game.action_mask()[None], _ONLY_SEAT)[0])

    def _save(self) -> None:
        """A game goes on whatever happens to its file."""
        if not self.file:
            return
        path, was_current = self.file.path, self.file.is_current
        try:
            self.file.save(self.record)
        except (OSError, InputError) as error:
            if was_current:
                cause = getattr(error, "strerror", error)
                self.notify(plain(f"This move could not be saved in {path}: {cause}."))
        if self.file.path != path:
            self.notify(plain(f"Another program changed {path}: saving in {self.file.path} now."))
