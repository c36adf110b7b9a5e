"""The game for OpenSpiel. Importing this registers it: ``pyspiel.load_game("fourkind")``.

Its parameters are ``players``, 1 to 4, and ``max_rounds``. docs/own-training.md has the reference.
"""

import functools
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from . import layout
from .batch.agent import Agent
from .batch.seats import Seat
from .engine.rewards import WIN, lone_reward, loss_reward
from .layout import DECK_SIZE, DISCARD, DRAW, MAX_PLAYERS, OBSERVATION_SIZE
from .model.cards import DECK, RANK_CODES, card_number
from .model.chance_game import (
    HIDDEN,
    NUM_MOVES,
    SHOW,
    ChanceGame,
    Event,
    EventKind,
    max_lengths,
    resample,
)
from .model.game import checked_players
from .model.move import play_move
from .support.errors import InputError, require_extra, whole_number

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
