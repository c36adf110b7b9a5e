"""Bots that a user's own code makes. Nothing here needs numba."""

import copy
import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

from fourkind_env.batch.agent import name_of

from .import_isolation import Home


def call_factory(make: Callable[..., object], seed: int | None) -> object:
    return make(seed=seed) if "seed" in inspect.signature(make).parameters else make()


def is_sb3_model(thing: object) -> bool:
    base = sys.modules.get("stable_baselines3.common.base_class")  # Without it there can be none.
    return base is not None and isinstance(thing, base.BaseAlgorithm)


class AtHome:
    """Stands for a bot, which is called, copied and pickled among the modules of its own folder."""

    def __init__(self, agent: Any, home: Home) -> None:
        # Protocols look for `act` without asking __getattr__.
        vars(self).update(itself=agent, _home=home, act=_called_in(home, agent.act))

    def __getattr__(self, name: str) -> Any:
        value = name_of(self.itself) if name == "name" else getattr(self.itself, name)
        return _called_in(self._home, value) if inspect.isroutine(value) else value

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.itself, name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> "AtHome":
        with self._home.entered():
            return AtHome(copy.deepcopy(self.itself, memo), self._home)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (self._home, self._home.packed(self.itself))


def _unpacked(home: Home, content: bytes) -> AtHome:
    return AtHome(home.unpacked(content), home)


def _called_in(home: Home, method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method, updated=())
    def call(*arguments: Any, **keywords: Any) -> Any:
        with home.entered():
            return method(*arguments, **keywords)

    return call
