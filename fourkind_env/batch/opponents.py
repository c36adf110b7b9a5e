"""What may take a seat: the heuristics, any Agent, and whatever a spec names."""

import copy
import os
import pkgutil
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..engine import kernels
from ..engine.heuristics import HEURISTICS
from ..layout import Actions, Masks, Observations
from ..model.positions import checked_batch, require_possible
from ..support.errors import InputError
from ..support.pickling import OwnsArrays
from ..support.seeds import derive_seed
from .agent import Agent, is_agent
from .fast_path import FastAgent

__all__ = ["HEURISTICS", "HeuristicAgent", "Opponents", "bots_for"]

Opponents: TypeAlias = Any  # a spec or an Agent, or a sequence with one for each other seat
Loaded = dict[tuple[Hashable, int], Agent]  # by a spec's identity, and its place in a list

# Bots are a layer above the game, which knows only this name for the specs that are not its own.
_SPEC_PARSER = "fourkind_agents.bots.specs:parse_spec"


class HeuristicAgent(OwnsArrays):
    """One of the four heuristics, playing from observations."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = name
        self.number = HEURISTICS.index(name)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.array([derive_seed(seed, "ties")], dtype=np.uint64)

    def act(self, observations: Observations, masks: Masks) -> Actions:
        observations, _ = checked_batch(observations, masks)
        actions = np.empty(len(observations), dtype=np.int64)
        require_possible(kernels.choose_actions(observations, self.number, self._rng, actions))
        return actions


def bots_for(
    opponents: Opponents, players: int, seed: int | None, loaded: Loaded | None = None
) -> list[Agent]:
    """A bot for each seat but the first. The seed is for those that have to be loaded.

    Equal specs share one bot, also with those in ``loaded``, to which the new ones are added.
    """
    loaded = {} if loaded is None else loaded
    if not _has_one_for_each(opponents):
        return [_bot(opponents, players, seed, loaded, 0)] * (players - 1)
    if len(opponents) != players - 1:
        raise InputError(
            f"a table of {players} needs {players - 1} opponents, not {len(opponents)}"
        )
    return [
        _bot(spec, players, derive_seed(seed, f"seat {place}"), loaded, place)
        for place, spec in enumerate(opponents)
    ]


def without_live_models(opponents: Opponents, bots: list[Agent]) -> Opponents:
    """With each model that is still in training, which cannot be pickled, replaced by its bot."""
    if _has_one_for_each(opponents):
        return [without_live_models(spec, [bot]) for spec, bot in zip(opponents, bots, strict=True)]
    if isinstance(opponents, str | os.PathLike | Agent):
        return opponents
    return bots[0] if bots else []


def _has_one_for_each(opponents: Opponents) -> bool:
    return isinstance(opponents, Sequence) and not isinstance(opponents, str)


def _bot(spec: object, players: int, seed: int | None, loaded: Loaded, place: int) -> Agent:
    if isinstance(spec, str) and spec in HEURISTICS:
        return HeuristicAgent(spec, seed)
    if is_agent(spec):
        return spec
    parsed = pkgutil.resolve_name(_SPEC_PARSER)(spec)
    identity = parsed.cache_key()
    if (identity, place) not in loaded:
        same = next((bot for (other, _), bot in loaded.items() if other == identity), None)
        bot = _for_another_place(same, seed)
        loaded[identity, place] = parsed.load(seed, players=players) if bot is None else bot
    return loaded[identity, place]


def _for_another_place(bot: Agent | None, seed: int | None) -> Agent | None:
    """The bot for a second place in a list of opponents, or None if it must be loaded again.

    Each place has a random stream of its own, on which seeded games depend.
    """
    if not hasattr(bot, "reseed"):
        return bot
    if not isinstance(bot, FastAgent):
        return None
    duplicate = copy.copy(bot)  # It shares the network.
    duplicate.reseed(seed)
    return duplicate
