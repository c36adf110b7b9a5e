"""What ``get_attr``, ``set_attr`` and ``call`` reach, for a batch that has no separate envs."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from .episodes import Episodes
from .tables import Indices

_FIXED = (
    "num_players",
    "max_rounds",
    "on_illegal",
    "render_mode",
    "game",
    "action_masks",
    "rivals",
    "np_random_seed",
)


def _keep_spec(env: Any, spec: EnvSpec | None) -> None:
    if spec is not None and "opponents" in spec.kwargs:
        spec.kwargs = spec.kwargs | {"opponents": env._tables.portable(spec.kwargs["opponents"])}
    env._spec = spec


# An environment's ``spec``, which Gymnasium fills with its arguments and which is copied with it.
portable_spec: Any = property(lambda env: getattr(env, "_spec", None), _keep_spec)


class TableAttributes:
    """Each table's attributes, as the single environment has them. ``shared`` are alike at all."""

    def __init__(self, tables: Episodes, **shared: Any) -> None:
        self._tables = tables
        self._shared = shared | {"num_players": tables.num_players}
        self._own: dict[tuple[str, int], Any] = {}

    def get(self, name: str, where: Iterable[int]) -> list[Any]:
        return [self._get(name, index) for index in where]

    def set(self, name: str, value: Any, where: Indices) -> None:
        if name in _FIXED or name in self._shared:
            raise AttributeError(f"a table's {name} is fixed when the environment is made")
        if name == "opponents":
            self._tables.seat_opponents(value, where)
            return
        if name == "np_random":
            self._tables.use_generator(value, where)
        self._own |= {(name, index): value for index in where.tolist()}

    def _get(self, name: str, index: int) -> Any:
        if name == "opponents":
            return self._tables.opponents_at(index)
        if name == "set_opponents":
            return functools.partial(self.set, "opponents", where=np.array([index]))
        if name == "np_random_seed":
            return self._tables.seed_at(index)
        if name == "game":
            return self._tables.game(index)
        if name == "rivals":
            return lambda: self._tables.rivals(slice(index, index + 1))
        if name == "action_masks":
            return functools.partial(self._tables.mask_at, index)
        if (name, index) in self._own:
            return self._own[name, index]
        if name in self._shared:
            return self._shared[name]
        raise AttributeError(f"a table has no attribute {name!r}")
