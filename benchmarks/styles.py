"""Styles of play that the shipped bots never meet in training."""

import numpy as np

from fourkind_agents import load_agent
from fourkind_env.layout import DISCARD, DRAW, HELD, REACH, Actions, Masks, Observations, rank_rows
from fourkind_env.model.positions import sure_moves


class RandomPicker:
    """Takes at random, unless it can win. It discards as greedy does."""

    name = "picks up at random"

    def __init__(self, seed: int = 0) -> None:
        self._greedy, self._random = load_agent("greedy", seed), load_agent("random", seed)

    def act(self, observations: Observations, masks: Masks) -> Actions:
        careless = (masks[:, DRAW] == 1) & ~sure_moves(observations, masks)[0].any(axis=1)
        choices = (bot.act(observations, masks) for bot in (self._random, self._greedy))
        return np.asarray(np.where(careless, *choices))


class Clinger:
    """Collects the rank of which it has most, the highest of them, whatever it sees."""

    name = "clings to one rank"

    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Observations, masks: Masks) -> Actions:
        rows, positions = rank_rows(observations), np.arange(len(masks))
        favourite = (rows[:, :, HELD] + np.linspace(0, 0.5, rows.shape[1])).argmax(axis=1)
        scores = self._rng.random(masks.shape)
        scores[:, DRAW] = 1
        scores[:, DRAW + 1 : DISCARD] = rows[positions, favourite][:, REACH] * (2, 3, 4)
        scores[positions, DISCARD + favourite] = -1
        return np.asarray(np.where(masks, scores, -2).argmax(axis=1))


class Hider:
    """Plays as blocker, but shows nothing: it picks up only to win."""

    name = "blocks and never shows"

    def __init__(self, seed: int = 0) -> None:
        self._blocker = load_agent("blocker", seed)

    def act(self, observations: Observations, masks: Masks) -> Actions:
        actions = self._blocker.act(observations, masks)
        shows = (actions < DISCARD) & ~sure_moves(observations, masks)[0].any(axis=1)
        return np.asarray(np.where(shows, DRAW, actions))
