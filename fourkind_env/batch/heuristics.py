"""The engine's own players as Agents. At a table they play inside the engine instead."""

from weakref import WeakKeyDictionary

import numpy as np

from ..engine import kernels
from ..engine.heuristics import HEURISTICS, STYLE
from ..engine.styles import ANY_MEMBER, NEVER_FORGETS, NUM_DRAWN_MEMBERS, Style
from ..layout import Actions, Masks, Observations
from ..model.positions import checked_batch, require_possible
from ..support.pickling import OwnsArrays
from ..support.seeds import derive_seed
from ..support.text import join_words
from .agent import Ids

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
        require_possible(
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
