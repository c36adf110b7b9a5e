"""The game for OpenSpiel. Importing this registers it: ``pyspiel.load_game("fourkind")``.

Its parameters are ``players``, 1 to 4, and ``max_rounds``. docs/own-training.md has the reference.
"""

import copy
import functools
import itertools
import random
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np

from . import layout
from .batch.agent import Agent
from .batch.seats import Seat
from .cards import DECK, RANK_CODES, card_number
from .engine.rules import WIN, lone_reward, loss_reward
from .game import Game, bring_to_front, checked_players, draw_pile_numbers, hand_numbers, play_move
from .layout import DECK_SIZE, DISCARD, DRAW, HAND_SIZE, MAX_PLAYERS, OBSERVATION_SIZE
from .support.errors import IllegalMove, InputError, require_extra, whole_number
from .support.text import quoted

# A game in which chance makes its moves one by one, so that no card is settled before it is taken.
#
# A move is a number: a take as in `FourKind-v0`, or `DISCARD` plus a card's number. Discarding by
# rank would tell of hidden cards, since the engine then chooses the copy. Chance names the first
# player, and then a card's number for each that is dealt or drawn.


NUM_MOVES = DISCARD + DECK_SIZE
HIDDEN = -1  # in place of a card that a rival was dealt or drew
# The one move of a seat that is dealt four of a kind. Learners expect a game to have a move.
SHOW = DRAW

Cards = tuple[int, ...]


class EventKind(IntEnum):
    FIRST = 0  # Chance names the first player.
    CARD = 1  # Chance gives a seat a card.
    MOVE = 2
    SHOW = 3


class Event(NamedTuple):
    """One action of a seat or of chance."""

    kind: EventKind
    seat: int  # that starts, gets the card or moves
    number: int  # the action
    pile: int  # how many reshuffles came before


class InformationState(NamedTuple):
    """All that one seat has seen of a game."""

    players: int
    max_rounds: int
    events: tuple[Event, ...]
    piles: tuple[Cards, ...]  # what each draw pile began with, sorted
    winner: int | None
    winning_hand: Cards  # which is shown


class MaxLengths(NamedTuple):
    """The most that one game can have of each."""

    moves: int
    chance_outcomes: int
    events: int


class ChanceGame:
    """A game and its history, with chance as a player.

    ``game`` is None until the deal is complete. The order of its draw pile means nothing.
    """

    def __init__(self, players: int, max_rounds: int) -> None:
        self.players = checked_players(players)
        self.max_rounds = whole_number("max_rounds", max_rounds, 1)
        self.game: Game | None = None
        self.seat_to_move: int | None = None  # None at chance's turn, and after the end
        self.is_over = False
        self.events: tuple[Event, ...] = ()
        # The legal moves, or the outcomes of chance, which are equally likely. In order.
        self.legal_actions = list(range(self.players))
        self._seen: list[tuple[Event, ...]] = [()] * self.players  # by each seat
        self._piles: tuple[Cards, ...] = (tuple(range(DECK_SIZE)),)

    def __deepcopy__(self, memo: Any) -> Self:
        """Searches copy all the time, and only the game ever changes in place."""
        twin = copy.copy(self)
        twin.game = copy.copy(self.game)
        return twin

    @property
    def winner(self) -> int | None:
        return self.game.winner if self.game else None

    @property
    def owes_show(self) -> bool:
        """Whether the deal has won the game, and the winner has yet to show it."""
        return not self.is_over and self.winner is not None

    def hand(self, seat: int) -> Cards:
        if self.game is None:
            return tuple(sorted(event.number for event in self.events[1:] if event.seat == seat))
        return tuple(sorted(hand_numbers(self.game, seat)))

    def apply(self, number: int) -> None:
        """Make a move, or let chance have this outcome."""
        if number not in self.legal_actions:
            raise IllegalMove(
                f"{quoted(number)} is not among the actions here: {self.legal_actions}"
            )
        self._advance(int(number))
        self.legal_actions = self._list_legal_actions()

    def returns(self) -> list[float]:
        """All that each seat earns in ``FourKind-v0``, once the game is over."""
        if self.game and self.is_over and self.players == 1:
            return [lone_reward(self.winner is not None, self.game.turns)]
        if self.winner is None or not self.is_over:
            return [0.0] * self.players
        loss = loss_reward(self.players)
        return [WIN if seat == self.winner else loss for seat in range(self.players)]

    def information_state(self, seat: int) -> InformationState:
        seat = whole_number("the seat", seat, 0, self.players - 1)
        events = self._seen[seat]
        shown = () if self.winner is None else self.hand(self.winner)
        return InformationState(
            self.players, self.max_rounds, events, self._piles, self.winner, shown
        )

    def _advance(self, number: int) -> None:
        if self.game is None:
            self._deal(number)
            if self.winner is not None:
                self.seat_to_move = self.winner
                return
        elif self.winner is not None:
            self._add_event(EventKind.SHOW, self.winner, number)
        elif self.seat_to_move is None:
            self._add_event(EventKind.CARD, self.game.current_player, number)
            bring_to_front(self.game, DECK[number])
            self.game.draw()
        else:
            self._add_event(EventKind.MOVE, self.seat_to_move, number)
            if number == DRAW:
                self.seat_to_move = None
                return
            self._move(self.game, number)
        if game := self.game:
            self.is_over = game.winner is not None or game.turns >= self.max_rounds * self.players
            self.seat_to_move = None if self.is_over else game.current_player

    def _list_legal_actions(self) -> list[int]:
        if self.is_over:
            return []
        if self.owes_show:
            return [SHOW]
        if self.game is None:
            return sorted(set(range(DECK_SIZE)) - {event.number for event in self.events[1:]})
        if self.seat_to_move is None:
            return sorted(draw_pile_numbers(self.game))
        if self.game.discards_owed:
            return [DISCARD + card for card in self.hand(self.seat_to_move)]
        return [
            take for take, legal in enumerate(self.game.action_mask().tolist()[:DISCARD]) if legal
        ]

    def _add_event(self, kind: EventKind, seat: int, number: int) -> None:
        event = Event(kind, seat, number, len(self._piles) - 1)
        public = Event(kind, seat, HIDDEN, event.pile) if kind is EventKind.CARD else event
        self.events += (event,)
        self._seen = [
            (*seen, event if it == seat else public) for it, seen in enumerate(self._seen)
        ]

    def _deal(self, number: int) -> None:
        if not self.events:
            self._add_event(EventKind.FIRST, number, number)
            return
        self._add_event(EventKind.CARD, (len(self.events) - 1) // HAND_SIZE, number)
        first, *dealt = self.events
        if len(dealt) == HAND_SIZE * self.players:
            self.game = Game(self.players, 0, [DECK[event.number] for event in dealt], first.seat)

    def _move(self, game: Game, number: int) -> None:
        if number < DISCARD:
            game.pick_up(number)
        else:
            game.discard(DECK[number - DISCARD])
        if game.reshuffles == len(self._piles):
            self._piles += (tuple(sorted(draw_pile_numbers(game))),)


def max_lengths(players: int, max_rounds: int) -> MaxLengths:
    turns, deal = players * max_rounds, 1 + HAND_SIZE * players
    return MaxLengths(turns * max(2, players), deal + turns, deal + turns * max(3, players))


def resample(known: InformationState, rng: random.Random) -> ChanceGame:
    """A whole game that gives a seat this information state. All such games are equally likely."""
    while True:
        sampled = ChanceGame(known.players, known.max_rounds)
        for number in _fill_hidden_cards(known, rng):
            if sampled.is_over:  # These cards would have won earlier.
                break
            sampled.apply(number)
        else:
            if sampled.winner == known.winner:
                return sampled


def _fill_hidden_cards(known: InformationState, rng: random.Random) -> list[int]:
    """The events' numbers, with a card for each hidden one from the pile out of which it came."""
    numbers = [event.number for event in known.events]
    pile_of: dict[int, int] = {}  # for each card that nobody has seen since it was in that pile
    blanks: list[int] = []  # the events so far whose card is still to be chosen
    piles = iter(enumerate(known.piles))
    pile = -1
    for time, event in enumerate(itertools.chain(known.events, _winning_hand_as_discards(known))):
        if event.pile > pile:
            pile, cards = next(piles)
            pile_of |= dict.fromkeys(cards, pile)
        if event.number == HIDDEN:
            blanks.append(time)
        elif event.kind is EventKind.CARD:
            del pile_of[event.number]
        elif event.kind is EventKind.MOVE and (card := event.number - DISCARD) in pile_of:
            # A rival shows a card, so it took that one at some time before.
            taken = Event(EventKind.CARD, event.seat, HIDDEN, pile_of.pop(card))
            blank = rng.choice([blank for blank in blanks if known.events[blank] == taken])
            blanks.remove(blank)
            numbers[blank] = card
    for blank in blanks:
        unseen = [card for card, origin in pile_of.items() if origin == known.events[blank].pile]
        numbers[blank] = rng.choice(unseen)
        del pile_of[numbers[blank]]
    return numbers


def _winning_hand_as_discards(known: InformationState) -> Iterator[Event]:
    """The winning hand as events, since showing it tells as much as discarding it would."""
    for card in known.winning_hand:
        assert known.winner is not None
        yield Event(EventKind.MOVE, known.winner, DISCARD + card, len(known.piles) - 1)


# OpenSpiel's classes.


require_extra("openspiel", "pyspiel")

import pyspiel  # noqa: E402

__all__ = ["AgentBot"]

MAX_ROUNDS = 10_000  # An information state's tensor has room for every move.
# MCCFR divides by the chance of a whole game, which over more turns is below the smallest float.
_DEFAULT_TURNS = 100
_BY_TABLE_SIZE = -1  # OpenSpiel wants one default for each parameter.
_DEFAULTS = {"players": 2, "max_rounds": _BY_TABLE_SIZE}


def _game_type(players: int) -> Any:
    kinds = pyspiel.GameType
    return kinds(
        short_name="fourkind",
        long_name="First to Four of a Kind",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM if players > 1 else kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=1,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_DEFAULTS,
    )


class FourKindGame(pyspiel.Game):  # type: ignore[misc]
    """OpenSpiel's ``Game``. It keeps only its parameters, since OpenSpiel pickles no more."""

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        params = _DEFAULTS | (params or {})
        players = checked_players(params["players"])
        if params["max_rounds"] == _BY_TABLE_SIZE:
            params["max_rounds"] = _DEFAULT_TURNS // players
        max_rounds = whole_number("max_rounds", params["max_rounds"], 1, MAX_ROUNDS)
        info = pyspiel.GameInfo(
            num_distinct_actions=NUM_MOVES,
            max_chance_outcomes=DECK_SIZE,
            num_players=players,
            min_utility=loss_reward(players) if players > 1 else lone_reward(False, max_rounds),
            max_utility=WIN,
            utility_sum=0.0 if players > 1 else None,
            max_game_length=max_lengths(players, max_rounds).moves,
        )
        super().__init__(_game_type(players), info, params)

    def new_initial_state(self) -> "FourKindState":
        return FourKindState(self)

    def max_chance_nodes_in_history(self) -> int:
        return max_lengths(**self.get_parameters()).chance_outcomes

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "Observer | None":
        """An observer of one seat's view, or None for any other kind, as OpenSpiel expects."""
        if params:
            raise InputError("fourkind's observers take no parameters")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return None
        return Observer(kind.perfect_recall, **self.get_parameters())


class FourKindState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel's ``State``, which leaves the rules to a ``ChanceGame``."""

    def __init__(self, game: FourKindGame) -> None:
        super().__init__(game)
        self.chance_game = ChanceGame(**game.get_parameters())

    def current_player(self) -> int:
        if self.chance_game.seat_to_move is not None:
            return self.chance_game.seat_to_move
        return int(pyspiel.PlayerId.TERMINAL if self.is_terminal() else pyspiel.PlayerId.CHANCE)

    def is_terminal(self) -> bool:
        return self.chance_game.is_over

    def returns(self) -> list[float]:
        return self.chance_game.returns()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        outcomes = self.chance_game.legal_actions if self.chance_game.seat_to_move is None else []
        return [(outcome, 1 / len(outcomes)) for outcome in outcomes]

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "FourKindState":
        """A state with a whole history that ``player`` cannot tell from this one's."""
        state, known = FourKindState(self.get_game()), self.chance_game.information_state(player)
        for event in resample(known, random.Random(sampler())).events:
            state.apply_action(event.number)
        return state

    def _legal_actions(self, player: int) -> list[int]:
        return list(self.chance_game.legal_actions)

    def _apply_action(self, action: int) -> None:
        self.chance_game.apply(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != pyspiel.PlayerId.CHANCE:
            return "show" if self.chance_game.owes_show else _move_text(action)
        is_seat = not self.chance_game.events and action < self.chance_game.players
        return f"seat {action} starts" if is_seat else DECK[action].code

    def __str__(self) -> str:
        return _history_text(self.chance_game.events)


class Observer:
    """One seat's observation or, with ``recall``, its information state."""

    def __init__(self, recall: bool, players: int, max_rounds: int) -> None:
        sizes = {"view": OBSERVATION_SIZE, "hand": DECK_SIZE}
        sizes |= dict.fromkeys(("seat", "to_move", "winner"), players)
        if recall:
            sizes |= {"winning_hand": DECK_SIZE, "history": max_lengths(players, max_rounds).events}
        self.tensor = np.zeros(sum(sizes.values()), dtype=np.float32)
        parts = np.split(self.tensor, np.cumsum(list(sizes.values()))[:-1])
        self.dict = dict(zip(sizes, parts, strict=True))
        self._recall = recall

    def set_from(self, state: FourKindState, player: int) -> None:
        chance_game, parts = state.chance_game, self.dict
        self.tensor.fill(0)
        if chance_game.game:
            parts["view"][:] = chance_game.game.observation(player)
        for card in chance_game.hand(player):
            parts["hand"][card] = 1
        seats = {"seat": player, "to_move": chance_game.seat_to_move, "winner": chance_game.winner}
        for name, seat in seats.items():
            if seat is not None:
                parts[name][seat] = 1
        if self._recall:
            known = chance_game.information_state(player)
            parts["winning_hand"][list(known.winning_hand)] = 1
            numbers = np.array([event.number for event in known.events])
            parts["history"][: len(numbers)] = (numbers - HIDDEN + 1) / (NUM_MOVES - HIDDEN)

    def string_from(self, state: FourKindState, player: int) -> str:
        chance_game = state.chance_game
        lines = [f"seat {player} holds {_codes(chance_game.hand(player))}"]
        if chance_game.seat_to_move is not None:
            lines.append(f"seat {chance_game.seat_to_move} is to move")
        if chance_game.winner is not None:
            shown = f" with {_codes(chance_game.hand(chance_game.winner))}" if self._recall else ""
            lines.append(f"seat {chance_game.winner} has won{shown}")
        if self._recall:
            lines.append(_history_text(chance_game.information_state(player).events))
        elif chance_game.game:
            lines += _view_lines(chance_game.game.observation(player))
        return "\n".join(lines)


class AgentBot(pyspiel.Bot):  # type: ignore[misc]
    """Any Agent, such as ``load_agent("master")``, as an OpenSpiel bot for one game at a time."""

    def __init__(self, agent: Agent) -> None:
        super().__init__()
        if not isinstance(agent, Agent):
            raise InputError("AgentBot takes an Agent, such as fourkind_agents.load_agent(spec)")
        self._seat = Seat(agent)

    def restart(self) -> None:
        self._seat.leave()

    def restart_at(self, state: FourKindState) -> None:
        self._seat.leave()

    def step(self, state: FourKindState) -> int:
        game, seat = state.chance_game.game, state.chance_game.seat_to_move
        if game is None or seat is None:
            raise InputError("no seat is to move in this state")
        if state.chance_game.owes_show:
            return SHOW
        action = self._seat.ask_in(game)
        if action < DISCARD:
            return action
        return DISCARD + card_number(play_move(game.copy(), action).cards[0])


def _codes(cards: tuple[int, ...]) -> str:
    return " ".join(DECK[card].code for card in cards) or "nothing"


def _move_text(move: int) -> str:
    if move >= DISCARD:
        return f"discard {DECK[move - DISCARD].code}"
    return "draw" if move == DRAW else f"pick up {move}"


def _history_text(events: tuple[Event, ...]) -> str:
    return ", ".join(map(_event_text, events))


@functools.lru_cache(4096)
def _event_text(event: Event) -> str:
    if event.kind is EventKind.CARD:
        text = "?" if event.number == HIDDEN else DECK[event.number].code
    elif event.kind is EventKind.MOVE:
        text = _move_text(event.number)
    else:
        text = "starts" if event.kind is EventKind.FIRST else "shows"
    return f"{event.seat}: {text}"


def _view_lines(observation: layout.Observations) -> list[str]:
    """Each row's numbers that are not 0, by the index that ``layout`` names."""
    rows = [*layout.rank_rows(observation).tolist(), layout.table_features(observation).tolist()]
    return [
        f"{name}: " + " ".join(f"{index}={value:.3g}" for index, value in enumerate(row) if value)
        for name, row in zip([*RANK_CODES, "table"], rows, strict=True)
    ]


pyspiel.register_game(_game_type(_DEFAULTS["players"]), FourKindGame)
