"""A game that a person is playing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..games import phrases
from ..games.controller import Controller
from ..games.records import PERSON
from ..games.review import review_record
from ..games.series import GameSeries
from ..model.move import Kind, SeenMove
from . import narration
from .choices import advice_mark, choices_in
from .commands import Command, Offer
from .display import Choice, Display, Line, Mark
from .opponents import OpponentsPage
from .presenter import Handler, Handlers, Page
from .review import ReviewPage

NOTHING_TO_UNDO = "You have made no choice yet that could be taken back."
NOTHING_TO_SKIP = "There is a choice to make here, so nothing was skipped."
UNDONE = "Your last move is taken back."


@dataclass(frozen=True)
class GameOptions:
    """What a view or a study changes about a game's page."""

    without: Collection[Command] = ()  # Without hints, the coach reads no hands either.
    labels: Mapping[Command, str] = field(default_factory=dict)  # for buttons with other words
    choose_opponents: bool = False  # for a view that can show a display's settings


class GamePage(Page):
    """The current game of a series."""

    def __init__(
        self, series: GameSeries, options: GameOptions | tuple[Command, ...] | None = None
    ) -> None:
        if isinstance(options, tuple):
            options = GameOptions(options)
        self.series, self._options = series, options or GameOptions()
        self._reset()

    def display(self) -> Display:
        game, scene, record = self._game, self._game.scene, self._game.record
        self._log_new_moves()
        over = game.is_over
        return Display(
            scene,
            narration.ending(scene, game.is_tied, as_you=True) if over else narration.prompt(scene),
            number=len(record.moves),
            stamp=f"{len(record.moves)}-{len(record.taken_back)}-{over:d}",
            choices=self._choices(),
            marks=self._marks,
            is_waiting=not (over or game.persons_turn),
            is_over=over,
            log=tuple(self._log),
            remark=(self.series.score(),) if over else tuple(game.deadlock()),
            trouble=phrases.describe_save_problem(game.save_problem) if game.save_problem else "",
        )

    def handlers(self) -> Handlers:
        game, handlers = self._game, dict[Command, Handler | None]()
        if game.is_over:
            handlers[Command.REVIEW] = self._review
            handlers[Command.AGAIN] = self._play_again
        else:
            handlers[Command.HINT] = self._hint if game.persons_turn else None
            handlers[Command.CARDS] = self._tell_cards
            handlers[Command.SKIP] = self._skip if game.persons_turn else None
        if game.deadlock():
            handlers[Command.TIE] = self._tie
        handlers[Command.UNDO] = self._undo
        if self._options.choose_opponents:
            handlers[Command.OPPONENTS] = self._choose_opponents
        return {
            command: handler
            for command, handler in handlers.items()
            if command not in self._options.without
        }

    def offer(self, command: Command, enabled: bool) -> Offer:
        offer = super().offer(command, enabled)
        return replace(offer, label=self._options.labels.get(command, offer.label))

    def choose(self, choice: Choice) -> None:
        card = choice.card if choice.kind is Kind.DISCARD else None
        self._show_moves([self._game.play(card or choice.action)])

    def advance(self) -> None:
        self._show_moves([self._game.play_computer()])

    def close(self) -> None:
        self._game.dismiss_bots()

    @property
    def _game(self) -> Controller:
        return self.series.controller

    def _reset(self) -> None:
        self._marks: tuple[Mark, ...] = ()
        self._log, self._moves_logged = [Line(narration.GOAL)], 0

    def _log_new_moves(self) -> None:
        moves, names = self._game.record.moves, ("You", *self._game.names[1:])
        for move in moves[self._moves_logged :]:
            self._log += narration.log_lines(move.seen_by(PERSON), names)
        self._moves_logged = len(moves)

    def _choices(self) -> tuple[Choice, ...]:
        return choices_in(self._game.position()) if self._game.persons_turn else ()

    def _show_moves(self, moves: Sequence[SeenMove]) -> None:
        self.news, self._marks = moves, ()

    def _likely_groups(self) -> list[str]:
        game = self._game
        if Command.HINT in self._options.without or not game.persons_turn:
            return []
        hands = game.coach.read_hands(game.observation)
        return narration.likely_groups(hands, game.observation, game.names)

    def _hint(self) -> None:
        action, (advice, outlooks) = self._game.hint()
        unsaid = [line for line in self._likely_groups() if line.removesuffix(".") not in advice]
        self.note = [advice, *unsaid, outlooks]
        self._marks = (advice_mark(action, self._choices(), "best"),)

    def _tell_cards(self) -> None:
        known = narration.known_cards(self._game.scene, self._game.observation)
        self.note = known + self._likely_groups()

    def _skip(self) -> None:
        self._show_moves(self._game.skip())
        self.note = () if self.news else [NOTHING_TO_SKIP]

    def _tie(self) -> None:
        self._game.call_it_a_tie()
        self._show_moves([])

    def _undo(self) -> None:
        self.note = [UNDONE if self._game.undo() else NOTHING_TO_UNDO]
        self._reset()

    def _review(self) -> Page:
        record = replace(self._game.record, moves=list(self._game.record.moves))
        return ReviewPage(review_record(record, self._game.coach, self.on_progress))

    def _play_again(self, opponents: tuple[str, ...] | None = None) -> None:
        self.series.play_again(opponents)
        self._reset()

    def _choose_opponents(self) -> Page:
        return OpponentsPage(self.series.provider, self._game.record, self._play_again)
