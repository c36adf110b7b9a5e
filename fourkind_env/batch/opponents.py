"""What ``opponents`` may be: a spec, an Agent, a pool, or a list of these by seat."""

import copy
import math
import numbers
import os
import pkgutil
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ..layout import MAX_PLAYERS
from ..support.errors import InputError
from ..support.seeds import derive_seed
from ..support.text import quoted
from .agent import Agent, is_agent, name_of
from .fast_path import FastAgent
from .heuristic_agents import HEURISTICS, HeuristicAgent

Opponents: TypeAlias = Any
Loaded = dict[tuple[Hashable, int], Agent]  # by a spec's cache key, and its place in a list

SELF = "self"  # the caller, where it may take more seats than the first
MAX_POOL_SIZE = 100_000

# Bots are a layer above the game, which knows only this name for the specs that are not its own.
_SPEC_PARSER = "fourkind_agents.bots.specs:parse_spec"


class Rival(NamedTuple):
    """One of those who may take a seat."""

    spec: Any  # as it was given, but a live model is replaced by its bot, which can be pickled
    bot: Agent | None  # None for the caller
    weight: float = 1.0

    @property
    def label(self) -> str:
        is_text = isinstance(self.spec, str | os.PathLike)
        return os.fspath(self.spec) if is_text else name_of(self.bot)


class OpponentLoader:
    """Loads opponents for a table. Equal specs share a bot, also with those in ``loaded``."""

    def __init__(self, players: int, loaded: Loaded, allows_self: bool) -> None:
        self.loaded = loaded
        self._players, self._allows_self = players, allows_self

    def load(self, opponents: Opponents, seed: int | None) -> tuple[list[list[Rival]], Opponents]:
        """The rivals of each seat but the first, and the opponents in a picklable form."""
        seats = self._players - 1
        if isinstance(opponents, str) or not isinstance(opponents, Sequence):
            rivals, portable = self._load_seat(opponents, seed, place=0)
            return [rivals] * seats, portable
        if len(opponents) != seats:
            raise InputError(
                f"a table of {self._players} needs {seats} opponents, not {len(opponents)}"
            )
        by_seat = [
            self._load_seat(given, derive_seed(seed, f"seat {place}"), place)
            for place, given in enumerate(opponents)
        ]
        return [rivals for rivals, _ in by_seat], [portable for _, portable in by_seat]

    def _load_seat(self, given: Any, seed: int | None, place: int) -> tuple[list[Rival], Any]:
        if not isinstance(given, Mapping) or is_agent(given):
            rival = self._load_rival(given, seed, place)
            return [rival], rival.spec
        weights = _checked_weights(given)
        rivals = [
            self._load_rival(spec, derive_seed(seed, f"pool {index}"), place)._replace(
                weight=weight
            )
            for index, (spec, weight) in enumerate(weights.items())
        ]
        portable = {rival.spec: rival.weight for rival in rivals}
        return [rival for rival in rivals if rival.weight], portable

    def _load_rival(self, spec: Any, seed: int | None, place: int) -> Rival:
        if isinstance(spec, str) and spec == SELF and self._allows_self:
            return Rival(spec, None)
        if isinstance(spec, str) and spec in HEURISTICS:
            return Rival(spec, HeuristicAgent(spec, seed))
        if is_agent(spec):
            return Rival(spec, spec)
        parsed = pkgutil.resolve_name(_SPEC_PARSER)(spec)
        key = parsed.cache_key()
        if (key, place) not in self.loaded:
            bot = self._from_another_place(key, seed)
            if bot is None:
                bot = parsed.load(seed, players=self._players)
            self.loaded[key, place] = bot
        bot = self.loaded[key, place]
        return Rival(spec if isinstance(spec, str | os.PathLike) else bot, bot)

    def _from_another_place(self, key: Hashable, seed: int | None) -> Agent | None:
        """The same bot for a second place in a list, or None if it has to be loaded.

        Each place has a random stream of its own, on which seeded games depend.
        """
        places = ((key, place) for place in range(MAX_PLAYERS))
        bot = next((self.loaded[place] for place in places if place in self.loaded), None)
        if not hasattr(bot, "reseed"):
            return bot
        if not isinstance(bot, FastAgent):
            return None
        duplicate = copy.copy(bot)  # It shares the network.
        duplicate.reseed(seed)
        return duplicate


def _checked_weights(pool: Mapping[Any, Any]) -> dict[Any, float]:
    if not pool:
        raise InputError("the pool is empty: give it a spec and a weight, as in {'greedy': 1}")
    if len(pool) > MAX_POOL_SIZE:
        raise InputError(f"a pool has at most {MAX_POOL_SIZE:,} rivals, not {len(pool):,}")
    for spec, weight in pool.items():
        if not (isinstance(weight, numbers.Real) and 0 <= float(weight) < math.inf):
            raise InputError(
                f"the weight of {quoted(spec)} must be a number of 0 or more, not {quoted(weight)}"
            )
    if not any(pool.values()):
        raise InputError("every weight in the pool is 0: at least one must be more")
    return {spec: float(weight) for spec, weight in pool.items()}
