"""The bots that have names: the shipped networks, the levels and the named styles."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fourkind_env import layout
from fourkind_env.batch.agent import Agent
from fourkind_env.batch.heuristics import ANY_STYLE, AnyStyleAgent, HeuristicAgent
from fourkind_env.engine.heuristics import HEURISTICS
from fourkind_env.layout import (
    AMONG_RIVALS,
    DISCARD,
    DISCARDED,
    DRAW,
    HELD,
    NUM_RANKS,
    PASSED,
    PICKED,
    REACH,
    RECENCY_STEPS,
    ROW_SIZE,
    SHOWN,
    THROWN,
    TRACED,
    UNACCOUNTED,
    Actions,
    Flags,
    Floats,
    Masks,
    Observations,
    rank_rows,
)
from fourkind_env.model.positions import checked_batch, checked_observations, sure_moves
from fourkind_env.support.compiling import kernel_decorator

from .shipped import CHAMPION, GRANDMASTER, LEGEND, MASTER, Champion, Grandmaster, Legend, Master
from .solver import OPTIMAL, OptimalAgent
from .stochastic import prefer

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


# Levels 1 to 4: `master` with a person's weaknesses.


kernel = kernel_decorator([Path(__file__), Path(layout.__file__)])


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
}
_RECENCY_COLUMNS = (*PICKED, *THROWN, *PASSED)


class Level(Master):
    """A bot that forgets, judges roughly and overlooks the discard pile, but takes a sure win."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__(seed, name)
        self._weakness = WEAKNESSES[name]

    def logits(self, observations: Observations) -> Floats:
        logits = super().logits(remembered(observations, self._weakness.memory))
        logits /= self._weakness.temperature
        logits[:, DRAW + 1 : DISCARD] -= self._weakness.pick_up_penalty
        return logits

    def values(self, observations: Observations) -> Floats | None:
        return super().values(remembered(observations, self._weakness.memory))

    def candidates(self, observations: Observations, masks: Masks) -> Masks:
        known = super().candidates(remembered(observations, self._weakness.memory), masks)
        return prefer(known, sure_moves(observations, masks)[0])

    def compact_network(self, players: int) -> None:
        return None  # It changes what the network sees, and what that says.


def remembered(observations: Observations, turns: int) -> Observations:
    """The positions without what happened more than so many turns ago."""
    partial = checked_observations(observations).copy()
    _forget(partial, turns)
    return partial


@kernel
def _forget(observations: Observations, turns: int) -> None:
    for position in range(len(observations)):
        for rank in range(NUM_RANKS):
            row = observations[position, rank * ROW_SIZE :]
            for column in _RECENCY_COLUMNS:
                row[column] *= row[column] * RECENCY_STEPS > RECENCY_STEPS - turns + 0.5
            forgotten, row[AMONG_RIVALS], row[TRACED] = row[AMONG_RIVALS], 0, 0
            was_thrown = False
            for seat in range(len(SHOWN)):
                was_thrown |= row[THROWN[seat]] > 0
                if seat and not row[PICKED[seat]]:
                    forgotten, row[SHOWN[seat]] = forgotten + row[SHOWN[seat]], 0
            if not was_thrown:
                in_sight = row[REACH[0]] + row[REACH[1]] + row[REACH[2]]
                forgotten, row[DISCARDED] = forgotten + row[DISCARDED] - in_sight, in_sight
            row[UNACCOUNTED] += forgotten


# The registry of the bots that come with fourkind.


LEVELS = (*WEAKNESSES, "level5")  # from the weakest
LADDER = (*LEVELS, GRANDMASTER, LEGEND)  # what a person is offered, from the easiest
DEFAULT_RIVAL = GRANDMASTER  # of a person

# What makes each name's bot from a seed.
BUILT_IN: dict[str, Callable[[int | None], Agent]] = {
    **{name: partial(HeuristicAgent, name) for name in HEURISTICS},
    **{name: partial(Level, name) for name in WEAKNESSES},
    LEVELS[-1]: partial(Master, name=LEVELS[-1]),
    CHAMPION: Champion,
    MASTER: Master,
    GRANDMASTER: Grandmaster,
    LEGEND: Legend,
    OPTIMAL: OptimalAgent,
    ANY_STYLE: AnyStyleAgent,
    **{style.name: style for style in (Hider, Clinger, Picker)},
}


def ladder_label(spec: str) -> str:
    """What a picker calls a bot of the ladder."""
    return f"Level {LEVELS.index(spec) + 1}" if spec in LEVELS else spec.capitalize()
