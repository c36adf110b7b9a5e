"""What the native vector environments share: spaces, seeds and resets."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .batch.episodes import Episodes
from .batch.tables import Indices, StepResult
from .layout import Flags, Observations
from .spaces import spaces_for
from .support.errors import InputError, whole_number
from .support.pickling import OwnsArrays

Info = dict[str, Any]
Seeds: TypeAlias = int | Sequence[int | None] | None


class BaseVectorEnv(OwnsArrays, VectorEnv[Observations, ArrayLike, NDArray[Any]]):
    """A Gymnasium vector environment over a batch of tables."""

    def __init__(self, tables: Episodes) -> None:
        self._tables = tables
        self.num_envs = tables.count
        observations, actions = spaces_for(tables.num_players, tables.compact)
        self.single_observation_space, self.single_action_space = observations, actions
        self.observation_space = _batch_box(observations, self.num_envs)
        self.action_space = batch_space(actions, self.num_envs)

    @property
    def np_random(self) -> np.random.Generator:
        """A generator that is assigned to this decides the deals from then on."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._tables.use_generator(value)
        self._np_random, self._np_random_seed = value, -1

    def hands(self) -> NDArray[np.int8]:
        """The true copies of each rank in every hand, shaped ``(num_envs, num_players, 13)``.

        They belong to the observations last returned: the observer comes first, then its rivals in
        playing order. They are for labels and central critics, and no bot gets to see them.
        """
        return self._tables.hands()

    def rivals(self) -> NDArray[np.str_]:
        """The spec in each seat from seat 1 on, shaped ``(num_envs, num_players - 1)``.

        They play the games of the observations last returned, and ``style:any`` shows as the
        ``style:N`` that was drawn. They are for labels: no observation or info tells them.
        """
        return self._tables.rivals()

    def close(self, **kwargs: Any) -> None:
        if hasattr(self, "_tables"):  # Gymnasium 1.2 also closes an env whose arguments we refused.
            super().close(**kwargs)

    def close_extras(self, **kwargs: Any) -> None:
        self._tables.end_games()

    def _reset(self, seed: Seeds, options: Info | None) -> tuple[StepResult, Flags]:
        """Deal, and return where all the tables stand and at which of them it has dealt."""
        seeds = self._seed_for_each(seed)
        chosen = np.ones(self.num_envs, dtype=np.bool_)
        if options and "reset_mask" in options:
            chosen = np.array(options["reset_mask"])
            if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_ or not chosen.any():
                raise InputError(f"reset_mask must be {self.num_envs} booleans, one or more true")
        where = np.flatnonzero(chosen)
        result = self._tables.reset([seeds[index] for index in where.tolist()], options, where)
        if seeds[0] is not None:
            super().reset(seed=int(seeds[0]))
        return result, chosen

    def _seed_for_each(self, seed: Seeds) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Sequence) and np.ndim(seed) == 0:
            first = whole_number("the seed", seed, 0)
            return range(first, first + self.num_envs)
        seeds = list(seed)  # type: ignore[arg-type]
        if len(seeds) != self.num_envs:
            raise InputError(f"expected one seed or {self.num_envs}, not {len(seeds)}")
        return seeds


def at_tables(rows: NDArray[Any], where: Indices, count: int) -> NDArray[np.object_]:
    """The rows at these tables and None at the others, as Gymnasium gives ``final_obs``."""
    placed = np.full(count, None, dtype=object)
    placed[where] = np.fromiter(rows, dtype=object, count=len(where))
    return placed


def _batch_box(box: Any, count: int) -> Box:
    """The batched space, with shared bounds: copies would take six times the tables' memory."""
    batched = batch_space(box, 1)
    assert isinstance(batched, Box)
    batched._shape = (count, *box.shape)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, name, np.broadcast_to(getattr(box, name), batched.shape))
    return batched
