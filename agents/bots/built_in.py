"""The bots that have names: the shipped networks, the levels and the named styles."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.opponents import ANY_STYLE, AnyStyleAgent, HeuristicAgent
from fourkind_env.engine.heuristics import HEURISTICS
from fourkind_env.engine.knowledge import FULL_MEMORY
from fourkind_env.engine.networks import CompiledNetwork
from fourkind_env.layout import (
    DISCARD,
    DRAW,
    HELD,
    REACH,
    Actions,
    Flags,
    Floats,
    Masks,
    Observations,
    rank_rows,
)
from fourkind_env.observations import (
    checked_batch,
    checked_observations,
    remembered,
    sure_moves,
    table_sizes,
)

from .networks import Network, by_table_size, load_policy
from .sampling_agents import SamplingAgent
from .solver import OPTIMAL, OptimalAgent

SHIPPED = CHAMPION, MASTER, GRANDMASTER, LEGEND = ("champion", "master", "grandmaster", "legend")
WEIGHTS = Path(__file__).with_name("weights")  # a policy file for each name and table size
_SHARED = dict.fromkeys(["grandmaster1", "legend1"], "master1")  # Alone, it is all but perfect.


class Weakness(NamedTuple):
    """How a level falls short of ``master``."""

    memory: int  # for how many turns it remembers what was picked up, thrown and passed over
    temperature: float  # its logits are divided by this
    pick_up_penalty: float  # taken off the logit of picking up


WEAKNESSES = {
    "level1": Weakness(memory=0, temperature=2.0, pick_up_penalty=2.0),
    "level2": Weakness(memory=3, temperature=1.3, pick_up_penalty=0.5),
    "level3": Weakness(memory=12, temperature=1.1, pick_up_penalty=0.0),
    "level4": Weakness(memory=15, temperature=1.2, pick_up_penalty=0.0),
    "level5": Weakness(memory=FULL_MEMORY, temperature=1.0, pick_up_penalty=0.0),
}


class Shipped(SamplingAgent):
    """A trained bot, with a network for each table size. The levels are ``master``, weakened.

    It takes a sure win, and otherwise samples. All but ``champion`` also hand over no sure loss if
    they can help it.
    """

    takes_sure_wins = True

    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__(name, seed)
        self._spec = name  # A caller may change ``name``.
        self.avoids_sure_losses = name != CHAMPION
        if name in WEAKNESSES:
            self.memory = WEAKNESSES[name].memory

    def logits(self, observations: Observations) -> Floats:
        return by_table_size(lambda size, seen: self._network(size).logits(seen), observations)

    def values(self, observations: Observations) -> Floats | None:
        observations = remembered(checked_observations(observations), self.memory)
        if not all(self._network(it).has_values for it in set(table_sizes(observations).tolist())):
            return None
        return by_table_size(lambda size, seen: self._network(size).values(seen), observations)

    def network_for(self, players: int) -> CompiledNetwork:
        return self._network(players).compiled

    def _network(self, players: int) -> Network:
        return shipped_network(self._spec, players)


def shipped_file(name: str, players: int) -> Path:
    stem = f"{name}{players}"
    return WEIGHTS / f"{_SHARED.get(stem, stem)}.npz"


@functools.cache
def shipped_network(name: str, players: int) -> Network:
    policy = load_policy(shipped_file(MASTER if name in WEAKNESSES else name, players))
    if weakness := WEAKNESSES.get(name):
        weight, bias = policy.weights["outputs.weight"], policy.weights["outputs.bias"]
        weight[:-1] /= weakness.temperature  # The last output is the value.
        bias[:-1] /= weakness.temperature
        bias[DRAW + 1 : players] -= weakness.pick_up_penalty
    return Network(policy)


# Three players whose habits no member of the family of styles has. Their moves never change.


class _NamedStyle(ABC):
    name: str
    habit: str

    def __init__(self, seed: int | None = None) -> None:
        self.reseed(seed)

    def act(self, observations: Observations, masks: Masks) -> Actions:
        return np.asarray(self._choose(*checked_batch(observations, masks)))

    def describe(self) -> str:
        """How it plays, in a sentence."""
        return self.habit

    @abstractmethod
    def reseed(self, seed: int | None) -> None: ...

    @abstractmethod
    def _choose(self, observations: Observations, masks: Masks) -> Actions: ...


class Picker(_NamedStyle):
    name = "style:picker"
    habit = "It draws or picks up at random unless it can win, and discards as greedy does."

    def reseed(self, seed: int | None) -> None:
        self._greedy, self._random = HeuristicAgent("greedy", seed), HeuristicAgent("random", seed)

    def _choose(self, observations: Observations, masks: Masks) -> Actions:
        at_random = (masks[:, DRAW] == 1) & ~_can_win(observations, masks)
        random, greedy = (
            self._random.act(observations, masks),
            self._greedy.act(observations, masks),
        )
        return np.where(at_random, random, greedy)


class Clinger(_NamedStyle):
    name = "style:clinger"
    habit = "It collects the rank of which it has most, the highest of them, whatever it sees."

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)

    def _choose(self, observations: Observations, masks: Masks) -> Actions:
        rows, positions = rank_rows(observations), np.arange(len(masks))
        favourite = (rows[:, :, HELD] + np.linspace(0, 0.5, rows.shape[1])).argmax(axis=1)
        # It picks up to the deepest favourite within reach, and discards any other rank.
        liking = self._rng.random(masks.shape)
        liking[:, DRAW] = 1
        liking[:, DRAW + 1 : DISCARD] = rows[positions, favourite][:, REACH] * (2, 3, 4)
        liking[positions, DISCARD + favourite] = -1
        return np.asarray(np.where(masks, liking, -2).argmax(axis=1))


class Hider(_NamedStyle):
    name = "style:hider"
    habit = "It plays as blocker does, but shows nothing: it picks up only to win."

    def reseed(self, seed: int | None) -> None:
        self._blocker = HeuristicAgent("blocker", seed)

    def _choose(self, observations: Observations, masks: Masks) -> Actions:
        actions = self._blocker.act(observations, masks)
        return np.where((actions < DISCARD) & ~_can_win(observations, masks), DRAW, actions)


def _can_win(observations: Observations, masks: Masks) -> Flags:
    winning, _ = sure_moves(observations, masks)
    return np.asarray(winning.any(axis=1))


# The registry.


LEVELS = tuple(WEAKNESSES)  # from the weakest
LADDER = (*LEVELS, GRANDMASTER, LEGEND)  # what a person is offered, from the easiest
DEFAULT_OPPONENT = GRANDMASTER  # of a person

# What makes each name's bot from a seed.
BUILT_IN: dict[str, Callable[[int | None], Agent]] = {
    **{name: partial(HeuristicAgent, name) for name in HEURISTICS},
    **{name: partial(Shipped, name) for name in (*LEVELS, *SHIPPED)},
    OPTIMAL: OptimalAgent,
    ANY_STYLE: AnyStyleAgent,
    **{style.name: style for style in (Hider, Clinger, Picker)},
}


def ladder_label(spec: str) -> str:
    """What a picker calls a bot of the ladder."""
    return f"Level {LEVELS.index(spec) + 1}" if spec in LEVELS else spec.capitalize()
