"""The pages of a game that a person is playing."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fourkind_env.game import Game, Kind, Scene, SeenMove
from fourkind_env.layout import MAX_PLAYERS, OWN_SEAT
from fourkind_env.records import Record

from ..bots.built_in import DEFAULT_OPPONENT, LADDER, ladder_label
from ..coach.review import review_record
from . import narration
from .controller import Controller, GameSeries, ThinkingTime
from .display import (
    Choice,
    Command,
    Display,
    Line,
    Mark,
    Offer,
    Option,
    OptionRow,
    advice_mark,
    choices_in,
)
from .presenter import Handler, Handlers, Page
from .review_pages import ReviewPage

_REFUSALS = {
    Command.SKIP: "There is a choice to make here, so nothing was skipped.",
    Command.TIE: "A tie is for the start of a turn at which everybody is blocked.",
    Command.UNDO: "You have made no choice yet that could be taken back.",
}


@dataclass(frozen=True)
class GameOptions:
    """What a view or a study changes about a game's page."""

    without: Collection[Command] = ()  # Without hints, the coach is never asked.
    labels: Mapping[Command, str] = field(default_factory=dict)  # for buttons with other words
    choose_opponents: bool = False  # for a view that can show a display's options
    tips: bool = False  # whether the first game teaches the table
    ending_is_final: bool = False  # for a view that keeps a score, from which Undo would take it


class GamePage(Page):
    """The current game of a series."""

    def __init__(self, series: GameSeries, options: GameOptions | None = None) -> None:
        self._series, self._options = series, options or GameOptions()
        self._gives_tips = self._options.tips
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
            remark=(self._series.score(),) if over else tuple(game.deadlock()),
            tip=self._tip(scene),
            trouble=game.save_problem,
        )

    def handlers(self) -> Handlers:
        game, handlers = self._game, dict[Command, Handler | None]()
        if game.is_over:
            handlers[Command.REVIEW] = self._review
            handlers[Command.AGAIN] = self._play_again
        else:
            handlers[Command.HINT] = self._hint if game.persons_turn else None
            handlers[Command.CARDS] = self._tell_cards
            handlers[Command.SKIP] = self._skip if game.can_skip(self._has_coach) else None
        if game.deadlock():
            handlers[Command.TIE] = self._tie
        if not (game.is_over and self._options.ending_is_final):
            handlers[Command.UNDO] = self._undo if game.can_undo else None
        if self._options.choose_opponents:
            handlers[Command.OPPONENTS] = self._choose_opponents
        return {
            command: handler
            for command, handler in handlers.items()
            if command not in self._options.without
        }

    def primary(self) -> Command | None:
        return Command.AGAIN if self._game.is_over else Command.TIE

    def refusal(self, command: Command) -> str:
        if self._game.persons_turn and command not in self._options.without:
            return _REFUSALS.get(command, super().refusal(command))
        return super().refusal(command)

    def offer(self, command: Command, enabled: bool) -> Offer:
        offer = super().offer(command, enabled)
        return replace(offer, label=self._options.labels.get(command, offer.label))

    def choose(self, choice: Choice, seconds: ThinkingTime) -> None:
        card = choice.card if choice.kind is Kind.DISCARD else None
        self._show_moves([self._game.play(card or choice.action, seconds)])

    def advance(self) -> None:
        self._show_moves([self._game.play_computer()])

    @property
    def _game(self) -> Controller:
        return self._series.controller

    @property
    def _has_coach(self) -> bool:
        return Command.HINT not in self._options.without

    def _tip(self, scene: Scene) -> str:
        if not (self._gives_tips and self._game.persons_turn):
            return ""
        usable = [command for command, handler in self.handlers().items() if handler]
        return narration.tip_for(scene, self._game.record.moves, usable)

    def _reset(self) -> None:
        self._marks: tuple[Mark, ...] = ()
        self._log, self._moves_logged = [Line(narration.GOAL)], 0

    def _log_new_moves(self) -> None:
        moves, names = self._game.record.moves, ("You", *self._game.names[1:])
        for move in moves[self._moves_logged :]:
            self._log += narration.log_lines(move.seen_by(OWN_SEAT), names)
        self._moves_logged = len(moves)

    def _choices(self) -> tuple[Choice, ...]:
        return choices_in(self._game.position()) if self._game.persons_turn else ()

    def _show_moves(self, moves: Sequence[SeenMove]) -> None:
        self.news, self._marks = moves, ()

    def _likely_groups(self) -> list[str]:
        game = self._game
        if not (self._has_coach and game.persons_turn):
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
        self._show_moves(self._game.skip(self._has_coach))

    def _tie(self) -> None:
        self._game.call_it_a_tie()
        self._show_moves([])

    def _undo(self) -> None:
        before = self._game.moves
        self._game.undo()
        self.note = [narration.describe_undo(before[len(self._game.record.moves) :])]
        self._reset()

    def _review(self) -> Page:
        record = replace(self._game.record, moves=list(self._game.record.moves))
        return ReviewPage(review_record(record, self.on_progress, self._game.coach))

    def _play_again(self, opponents: tuple[str, ...] | None = None) -> None:
        self._series.play_again(opponents)
        self._gives_tips = False
        self._reset()

    def _choose_opponents(self) -> Page:
        return OpponentsPage(self._game.record, self._play_again)


class OpponentsPage(Page):
    """A choice of bot and table size, with the table that it would give. ``deal`` gets specs."""

    def __init__(self, last: Record, deal: Callable[[tuple[str, ...]], None]) -> None:
        self._name, self._on_deal = last.name, deal
        self._spec = next(iter(last.opponents), DEFAULT_OPPONENT)
        self._players = last.num_players

    def display(self) -> Display:
        record = Record.of_deal(
            Game(self._players, 0, first_player=OWN_SEAT), 0, self._name, self._opponents
        )
        ladder = list(map(self._bot_option, LADDER))
        levels = tuple(option for option in ladder if option.label.isdigit())
        sizes = range(1, MAX_PLAYERS + 1)
        return Display(
            Scene.of(record.deal(), OWN_SEAT, record.seat_names),
            "Choose your opponents",
            remark=("A new deal ends the game in play.",),
            option_rows=(
                OptionRow("Opponent, from the easiest", levels),
                OptionRow("to the strongest", tuple(ladder[len(levels) :])),
                OptionRow("Players", tuple(map(self._size_option, sizes))),
            ),
        )

    def handlers(self) -> Handlers:
        return {Command.DEAL: self._deal, Command.LEAVE: self.leave}

    def primary(self) -> Command | None:
        return Command.DEAL

    def offer(self, command: Command, enabled: bool) -> Offer:
        offer = super().offer(command, enabled)
        return replace(offer, label="Back") if command is Command.LEAVE else offer

    def select(self, option: Option) -> None:
        if isinstance(option.value, int):
            self._players = option.value
        else:
            self._spec = option.value

    @property
    def _opponents(self) -> tuple[str, ...]:
        return (self._spec,) * (self._players - 1)

    def _bot_option(self, spec: str) -> Option:
        label = ladder_label(spec).removeprefix("Level ")
        return Option(spec, label, label[0], spec == self._spec, enabled=self._players > 1)

    def _size_option(self, players: int) -> Option:
        key = {-1: "Left", 1: "Right"}.get(players - self._players, "")
        return Option(
            players, str(players) if players > 1 else "Alone", key, players == self._players
        )

    def _deal(self) -> None:
        self._on_deal(self._opponents)
        self.leave()
