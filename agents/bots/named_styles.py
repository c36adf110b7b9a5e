"""Three players whose habits no member of the family of styles has. Their moves never change."""

from abc import ABC, abstractmethod

import numpy as np

from fourkind_env.batch.heuristics import HeuristicAgent
from fourkind_env.layout import (
    DISCARD,
    DRAW,
    HELD,
    REACH,
    Actions,
    Flags,
    Masks,
    Observations,
    rank_rows,
)
from fourkind_env.model.positions import checked_batch, sure_moves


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
