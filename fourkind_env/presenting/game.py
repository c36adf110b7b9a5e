"""A game that a person is playing."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..games.controller import Controller
from ..games.records import PERSON
from ..games.review import review_record
from ..games.series import GameSeries
from ..model.move import Kind, SeenMove
from . import narration
from .choices import advised, choices_in
from .display import Choice, Command, Display, Line, Mark
from .presenter import Handlers, Page
from .review import ReviewPage

NOTHING_TO_UNDO = "You have made no choice yet that could be taken back."
NOTHING_TO_SKIP = "There is a choice to make here, so nothing was skipped."
UNDONE = "Your last move is taken back."


class GamePage(Page):
    """The commands in ``without`` are not to be had. Without hints, the coach reads no hands."""

    def __init__(self, series: GameSeries, without: Collection[Command] = ()) -> None:
        self.series, self._without = series, without
        self._begin()

    @property
    def _game(self) -> Controller:
        return self.series.controller

    def display(self) -> Display:
        game, scene, record = self._game, self._game.scene, self._game.record
        self._log_new_moves()
        over = game.is_over
        return Display(
            scene,
            narration.ending(scene, game.is_tied, True) if over else narration.whose_move(scene),
            number=len(record.moves),
            stamp=f"{len(record.moves)}-{len(record.taken_back)}-{over:d}",
            choices=self._choices(),
            marks=self._marks,
            is_waiting=not (over or game.persons_turn),
            is_over=over,
            log=tuple(self._log),
            remark=(self.series.score(),) if over else tuple(game.deadlock()),
            trouble=game.trouble,
        )

    def handlers(self) -> Handlers:
        game, my_turn = self._game, self._game.persons_turn
        handlers: Handlers = {Command.REVIEW: self._review, Command.AGAIN: self.play_again}
        if not game.is_over:
            handlers = {
                Command.HINT: self._hint if my_turn else None,
                Command.CARDS: self._cards,
                Command.SKIP: self._skip if my_turn else None,
            } | ({Command.TIE: self._tie} if game.deadlock() else {})
        handlers = {**handlers, Command.UNDO: self._undo}
        return {command: act for command, act in handlers.items() if command not in self._without}

    def choose(self, choice: Choice) -> None:
        card = choice.card if choice.kind is Kind.DISCARD else None
        self._moved([self._game.play(card or choice.action)])

    def advance(self) -> None:
        self._moved([self._game.play_computer()])

    def play_again(self, opponents: tuple[str, ...] | None = None) -> None:
        self.series.play_again(opponents)
        self._begin()

    def _begin(self) -> None:
        self._marks: tuple[Mark, ...] = ()
        self._log, self._logged = [Line(narration.GOAL)], 0

    def _log_new_moves(self) -> None:
        moves, names = self._game.record.moves, ("You", *self._game.names[1:])
        for move in moves[self._logged :]:
            self._log += narration.log_lines(move.seen_by(PERSON), names)
        self._logged = len(moves)

    def _choices(self) -> tuple[Choice, ...]:
        return choices_in(self._game.position()) if self._game.persons_turn else ()

    def _moved(self, moves: Sequence[SeenMove]) -> None:
        self.news, self._marks = moves, ()

    def _readings(self) -> list[str]:
        game = self._game
        if Command.HINT in self._without or not game.persons_turn:
            return []
        hands = game.coach.read_hands(game.observation)
        return list(narration.readings(hands, game.observation, game.names))

    def _hint(self) -> None:
        action, (verdict, outlooks) = self._game.hint()
        unsaid = [line for line in self._readings() if line.removesuffix(".") not in verdict]
        self.note = [verdict, *unsaid, outlooks]
        self._marks = (advised(action, self._choices(), "best"),)

    def _cards(self) -> None:
        seen = narration.what_the_table_has_seen(self._game.scene, self._game.observation)
        self.note = seen + self._readings()

    def _skip(self) -> None:
        self._moved(self._game.skip())
        self.note = () if self.news else [NOTHING_TO_SKIP]

    def _tie(self) -> None:
        self._game.call_it_a_tie()
        self._moved([])

    def _undo(self) -> None:
        self.note = [UNDONE if self._game.undo() else NOTHING_TO_UNDO]
        self._begin()

    def _review(self) -> Page:
        record = replace(self._game.record, moves=list(self._game.record.moves))
        return ReviewPage(review_record(record, self._game.coach, self.on_progress))
