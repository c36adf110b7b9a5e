"""What ``opponents`` may be: a spec, an Agent, a pool, or a list of these by seat."""

import math
import numbers
import os
import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeGuard

from ..engine.heuristics import HEURISTICS
from ..support.errors import InputError
from ..support.seeds import derive_seed
from ..support.text import quoted
from .agent import Agent, is_agent, is_unmodified, name_of
from .heuristics import IN_ENGINE, EngineAgent, HeuristicAgent

Opponents: TypeAlias = Any

SELF = "self"  # the caller, where it may take more seats than the first
MAX_POOL_SIZE = 100_000

# Bots are a layer above the game, which knows only this name for the specs that are not its own.
_READ_BOT = "fourkind_agents.bots.specs:read_bot"


class Opponent(NamedTuple):
    """One of those who may take a seat."""

    label: str
    agent: Agent | None  # None for the caller
    portable: Any  # what was given, but a live model is replaced by its Agent, which can be pickled
    fingerprint: str = ""  # of a spec's bot
    weight: float = 1.0


class Lineup:
    """Opponents, loaded for a table. Equal specs share an Agent, also with the ``others``.

    Attributes:
        given, portable: The opponents as they were given, and in a form that can be pickled.
        by_seat: Who may take each seat but the first.
    """

    def __init__(
        self,
        given: Opponents,
        players: int,
        seed: int | None,
        others: Iterable["Lineup"],
        allows_self: bool,
    ) -> None:
        self.given, self._players, self._allows_self = given, players, allows_self
        self._agents: dict[tuple[str, str, int], Agent] = {}  # by spec, fingerprint and place
        self._shared = {key: agent for other in others for key, agent in other._agents.items()}
        self._bots: dict[object, Any] = {}
        if isinstance(given, str) or not isinstance(given, Sequence):
            pool, self.portable = self._load_pool(given, seed, place=0)
            self.by_seat = [pool] * (players - 1)
        elif len(given) == players - 1:
            pools = [
                self._load_pool(its, derive_seed(seed, f"seat {place}"), place)
                for place, its in enumerate(given)
            ]
            self.by_seat = [pool for pool, _ in pools]
            self.portable = [portable for _, portable in pools]
        else:
            raise InputError(
                f"a table of {players} needs {players - 1} opponents, not {len(given)}"
            )
        del self._shared, self._bots
        self._guard_engine_agents()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"given": self.portable}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._guard_engine_agents()

    def _guard_engine_agents(self) -> None:
        given = (opponent.portable for pool in self.by_seat for opponent in pool)
        if agents := [agent for agent in given if plays_in_engine(agent)]:
            IN_ENGINE[self] = agents

    def _load_pool(self, given: Any, seed: int | None, place: int) -> tuple[list[Opponent], Any]:
        if not isinstance(given, Mapping) or is_agent(given):
            opponent = self._load(given, seed, place)
            return [opponent], opponent.portable
        pool = [
            self._load(spec, derive_seed(seed, f"pool {index}"), place)._replace(weight=weight)
            for index, (spec, weight) in enumerate(_checked_weights(given).items())
        ]
        portable = {opponent.portable: opponent.weight for opponent in pool}
        return [opponent for opponent in pool if opponent.weight], portable

    def _load(self, spec: Any, seed: int | None, place: int) -> Opponent:
        if isinstance(spec, str) and spec == SELF and self._allows_self:
            return Opponent(spec, None, spec)
        if isinstance(spec, str) and spec in HEURISTICS:
            return Opponent(spec, HeuristicAgent(spec, seed), spec)
        if is_agent(spec):
            return Opponent(name_of(spec), spec, spec)
        is_text = isinstance(spec, str | os.PathLike)
        if (identity := spec if is_text else id(spec)) not in self._bots:
            self._bots[identity] = pkgutil.resolve_name(_READ_BOT)(spec)
        bot = self._bots[identity]
        # Each place in a list has a random stream of its own, unless the Agent takes no seed.
        key, first = (bot.spec, bot.fingerprint, place), (bot.spec, bot.fingerprint, 0)
        agent = self._shared.get(key)
        if agent is None and not hasattr(self._shared.get(first), "reseed"):
            agent = self._shared.get(first)
        if agent is None:
            agent = bot.load(seed, players=self._players)
        self._agents[key] = self._shared[key] = agent
        return Opponent(bot.given, agent, spec if is_text else agent, bot.fingerprint)


def plays_in_engine(agent: object) -> TypeGuard[EngineAgent]:
    return isinstance(agent, EngineAgent) and is_unmodified(agent)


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
