"""What may take a seat: the heuristics, any Agent, and whatever a spec names."""

import pkgutil
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ..engine import kernels
from ..engine.heuristics import HEURISTICS
from ..layout import Actions, Masks, Observations
from ..model.positions import checked_batch, require_possible
from ..support.errors import InputError
from ..support.seeds import state_for
from .agent import Agent

__all__ = ["HEURISTICS", "HeuristicAgent", "Opponents", "bots_for"]

Opponents: TypeAlias = Any  # a spec or an Agent, or a sequence with one for each other seat

# Bots are a layer above the game. It knows their loader by name alone, for specs not its own.
_LOADER = "fourkind_agents.bots.loading:load_for_table"

LEVELS = tuple(f"level{number}" for number in range(1, 6))  # specs, from the weakest


class HeuristicAgent:
    """One of the four heuristics, playing from observations."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = name
        self.number = HEURISTICS.index(name)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.array([state_for(seed, "ties")], dtype=np.uint64)

    def act(self, observations: Observations, masks: Masks) -> Actions:
        observations, _ = checked_batch(observations, masks)
        actions = np.empty(len(observations), dtype=np.int64)
        require_possible(kernels.choose_actions(observations, self.number, self._rng, actions))
        return actions


def bots_for(opponents: Opponents, players: int, seed: int | None) -> list[Agent]:
    """A bot for each seat but the first. The seed is for those that have to be loaded."""
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        return [_bot(opponents, players, seed)] * (players - 1)
    if len(opponents) != players - 1:
        raise InputError(
            f"a table of {players} needs {players - 1} opponents, not {len(opponents)}"
        )
    return [_bot(spec, players, state_for(seed, f"seat {n}")) for n, spec in enumerate(opponents)]


def _bot(spec: object, players: int, seed: int | None) -> Agent:
    if isinstance(spec, str) and spec in HEURISTICS:
        return HeuristicAgent(spec, seed)
    if isinstance(spec, Agent) and not isinstance(spec, type):
        return spec
    agent: Agent = pkgutil.resolve_name(_LOADER)(spec, players, seed)
    return agent
