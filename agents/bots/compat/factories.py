"""Bots that a user's own code makes, kept among that code's modules. Nothing here needs numba."""

import copy
import functools
import importlib
import inspect
import secrets
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from fourkind_env.batch.agent import Agent, is_agent, name_of
from fourkind_env.support.errors import InputError, catch_user_errors, is_fourkind_module
from fourkind_env.support.text import quoted

from .import_isolation import ImportScope, comes_from, scope_of


def make_bot(
    name: str, folder: Path | None, make: Callable[[], object], seed: int | None, for_table: bool
) -> Agent:
    """The bot that ``make`` imports and returns, within the folder's import scope.

    One that is ``for_table`` can be pickled for a process that has not loaded that folder.
    """
    scope = scope_of(folder)
    with (
        scope.activate(),
        catch_user_errors(lambda text: InputError(f"cannot make the bot '{name}': {text}")),
    ):
        made = make()
    if is_sb3_model(made):
        from .sb3_models import ModelAgent

        with scope.activate():
            made = ModelAgent(made, type(made).__name__, seed, None)
    if not is_agent(made):
        raise InputError(f"'{name}' returned {quoted(made)}, which has no act(observations, masks)")
    is_users = not is_fourkind_module(type(made).__module__)
    if (is_users or getattr(made, "holds_user_code", False)) and (for_table or scope.is_isolated):
        return IsolatedAgent(made, scope)
    return made


def import_from(folder: Path | None, name: str) -> ModuleType:
    """The module of this name, which must lie in the folder if there is one."""
    module = importlib.import_module(name)
    if folder and not comes_from(module, folder):
        raise ImportError(f"'{name}' is not in {folder}, or is also the name of another module")
    return module


def call_factory(make: Callable[..., object], seed: int | None) -> object:
    """What a factory returns. It gets a whole number if it has a parameter ``seed``."""
    seed = secrets.randbits(31) if seed is None else seed
    return make(seed=seed) if "seed" in inspect.signature(make).parameters else make()


def is_sb3_model(thing: object) -> bool:
    base = sys.modules.get("stable_baselines3.common.base_class")  # Without it there can be none.
    return base is not None and isinstance(thing, base.BaseAlgorithm)


class IsolatedAgent:
    """A proxy for a bot, which calls, copies and pickles it in its folder's import scope."""

    def __init__(self, agent: Any, scope: ImportScope) -> None:
        # Protocols look for `act` without asking __getattr__.
        vars(self).update(wrapped=agent, _scope=scope, act=_wrap_in_scope(scope, agent.act))

    def __getattr__(self, name: str) -> Any:
        value = name_of(self.wrapped) if name == "name" else getattr(self.wrapped, name)
        return _wrap_in_scope(self._scope, value) if inspect.isroutine(value) else value

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.wrapped, name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> "IsolatedAgent":
        with self._scope.activate():
            return IsolatedAgent(copy.deepcopy(self.wrapped, memo), self._scope)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._scope, self._scope.dumps(self.wrapped))


def _unpickle(scope: ImportScope, content: bytes) -> IsolatedAgent:
    return IsolatedAgent(scope.loads(content), scope)


def _wrap_in_scope(scope: ImportScope, method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method, updated=())
    def call(*arguments: Any, **keywords: Any) -> Any:
        with scope.activate():
            return method(*arguments, **keywords)

    return call
