"""What ``opponents`` may be: a spec, an Agent, a pool, or a list of these by seat."""

import math
import numbers
import os
import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeGuard
from weakref import WeakKeyDictionary

import numpy as np

from ..engine import kernels
from ..engine.heuristics import (
    ANY_MEMBER,
    HEURISTICS,
    NEVER_FORGETS,
    NUM_DRAWN_MEMBERS,
    STYLE,
    Style,
)
from ..engine.rng import derive_seed
from ..engine.table import OwnsArrays
from ..layout import Actions, Masks, Observations
from ..observations import checked_batch, refuse_impossible_row
from ..support.errors import InputError
from ..support.text import join_words, pluralize, quoted
from .agent import Agent, Ids, is_agent, is_unmodified, name_of

# The engine's own players as Agents. At a table they play inside the engine instead.


STYLE_PREFIX = "style:"
ANY_STYLE = f"{STYLE_PREFIX}any"

# Users' own objects of these classes, for as long as whatever has seated them lasts.
IN_ENGINE: WeakKeyDictionary[object, list["EngineAgent"]] = WeakKeyDictionary()


class EngineAgent(OwnsArrays):
    """A player that the engine knows by its ``mover`` number and, for a style, its ``member``."""

    def __init__(self, name: str, mover: int, member: int, seed: int | None) -> None:
        self.name, self.mover, self.member = name, mover, member
        self.reseed(seed)

    def __setattr__(self, name: str, value: object) -> None:
        is_method = callable(getattr(type(self), name, None))
        if is_method and any(self in agents for agents in IN_ENGINE.values()):
            raise AttributeError(
                f"{self.name} is playing inside the engine, which would not call this {name}(): "
                "replace it before the bot is seated"
            )
        super().__setattr__(name, value)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.array([derive_seed(seed, "ties")], dtype=np.uint64)

    def act(self, observations: Observations, masks: Masks) -> Actions:
        return self._act_as(self.member, observations, masks)

    def _act_as(
        self, members: int | list[int], observations: Observations, masks: Masks
    ) -> Actions:
        observations, _ = checked_batch(observations, masks)
        by_row = np.full(len(observations), members, dtype=np.int64)
        actions = np.empty(len(observations), dtype=np.int64)
        refuse_impossible_row(
            kernels.choose_actions(observations, self.mover, by_row, self._rng, actions)
        )
        return actions


class HeuristicAgent(EngineAgent):
    """One of the four heuristics."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__(name, HEURISTICS.index(name), 0, seed)


class StyleAgent(EngineAgent):
    """One member of the family of styles."""

    def __init__(self, member: int, seed: int | None = None) -> None:
        super().__init__(f"{STYLE_PREFIX}{member}", STYLE, member, seed)

    @property
    def style(self) -> Style:
        """Its numbers."""
        return kernels.style_numbers(self.member)

    def describe(self) -> str:
        """How it plays, in a sentence."""
        style = self.style
        habits = [_picking(style), _counting(style), _blocking(style)]
        if style.picks_new_rank:
            habits.append(f"takes a useless card {_how_often(style.picks_new_rank)}")
        if style.caution:
            habits.append("prefers to discard what the next player has refused")
        if style.memory != NEVER_FORGETS:
            habits.append(f"forgets a rival's pick-up after {style.memory} turns")
        if style.blunders:
            habits.append(f"discards at random {_how_often(style.blunders)}")
        return f"It {', '.join(habits[:-1])}, and {habits[-1]}."


class AnyStyleAgent(EngineAgent):
    """``style:any``: another member for each seat and game, which it tells apart by their ids."""

    def __init__(self, seed: int | None = None) -> None:
        self._members: dict[int, int] = {}
        super().__init__(ANY_STYLE, STYLE, ANY_MEMBER, seed)

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        self._draws = np.random.default_rng(derive_seed(seed, "members"))
        self._members.clear()

    def act(self, observations: Observations, masks: Masks, ids: Ids | None = None) -> Actions:
        """Without ``ids``, all rows are one member's until the next ``reseed``."""
        games = [0] * len(masks) if ids is None else np.asarray(ids).tolist()
        for game in games:
            if game not in self._members:
                self._members[game] = int(self._draws.integers(NUM_DRAWN_MEMBERS))
        return self._act_as([self._members[game] for game in games], observations, masks)

    def forget(self, ids: Ids) -> None:
        for game in np.asarray(ids).tolist():
            self._members.pop(game, None)


def _how_often(percent: int) -> str:
    return {0: "never", 100: "always"}.get(percent, f"{percent}% of the time")


def _picking(style: Style) -> str:
    if style.picks_pair == style.picks_triple == 100:
        return "picks up what it needs"
    pair, triple = _how_often(style.picks_pair), _how_often(style.picks_triple)
    return f"picks up {pair} for a pair and {triple} for three of a kind"


def _counting(style: Style) -> str:
    factors = {"buried cards": style.buried_factor, "rivals' cards": style.rival_factor}
    counted = [cards for cards, factor in factors.items() if factor < 100]
    return f"counts {join_words(counted)}" if counted else "counts no cards"


def _blocking(style: Style) -> str:
    if not style.blocking:
        return "never blocks"
    return "blocks hard" if style.blocking >= 50 else "blocks a little"


# Loading what was given.


Opponents: TypeAlias = Any

SELF = "self"  # the caller, where it may take more seats than the first
MAX_POOL_SIZE = 100_000

# Bots are a layer above the game, which knows only this name for the specs that are not its own.
_READ_BOT = "fourkind_agents.bots.specs:read_bot"


class Opponent(NamedTuple):
    """One of those who may take a seat."""

    label: str
    agent: Agent | None  # None for the caller
    picklable: Any  # what was given or, for a live model, its Agent
    fingerprint: str = ""  # of a spec's bot
    weight: float = 1.0


class Lineup:
    """Opponents, loaded for a table. Equal specs share an Agent, also with the ``others``.

    Attributes:
        given, picklable: The opponents as they were given, and in a form that can be pickled.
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
            pool, self.picklable = self._load_pool(given, seed, place=0)
            self.by_seat = [pool] * (players - 1)
        elif len(given) == players - 1:
            pools = [
                self._load_pool(its, derive_seed(seed, f"seat {place}"), place)
                for place, its in enumerate(given)
            ]
            self.by_seat = [pool for pool, _ in pools]
            self.picklable = [picklable for _, picklable in pools]
        else:
            raise InputError(
                f"a table of {players} needs {pluralize(players - 1, 'opponent')}, not {len(given)}"
            )
        del self._shared, self._bots
        self._guard_engine_agents()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"given": self.picklable}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._guard_engine_agents()

    def _guard_engine_agents(self) -> None:
        given = (opponent.picklable for pool in self.by_seat for opponent in pool)
        if agents := [agent for agent in given if plays_in_engine(agent)]:
            IN_ENGINE[self] = agents

    def _load_pool(self, given: Any, seed: int | None, place: int) -> tuple[list[Opponent], Any]:
        if not isinstance(given, Mapping) or is_agent(given):
            opponent = self._load(given, seed, place)
            return [opponent], opponent.picklable
        pool = [
            self._load(spec, derive_seed(seed, f"pool {index}"), place)._replace(weight=weight)
            for index, (spec, weight) in enumerate(_checked_weights(given).items())
        ]
        picklable = {opponent.picklable: opponent.weight for opponent in pool}
        return [opponent for opponent in pool if opponent.weight], picklable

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
