"""The ``Agent`` protocol, and what may be wrong with an answer. Nothing here needs numba."""

import functools
import inspect
from typing import Any, Protocol, TypeGuard, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ..layout import Actions, Masks, Observations
from ..support.errors import is_fourkind_module

Ids = NDArray[np.int64]


@runtime_checkable
class Agent(Protocol):
    """Anything that chooses moves for a batch of positions.

    An Agent may also have a ``name`` for messages, and a method ``reseed(seed)``, which seeded
    resets and the arena call to make its random choices repeat.

    One that remembers gives ``act`` a parameter ``ids``. It then gets an int64 for each row, which
    stands for one seat in one game. Its method ``forget(ids)``, if any, hears of those that end.
    """

    def act(self, observations: Observations, masks: Masks) -> Actions:
        """One legal action for each row of ``observations`` (n, 321) and ``masks`` (n, 17)."""


def is_agent(thing: object) -> TypeGuard[Agent]:
    """Whether it has ``act``, and is an instance and not the class."""
    return isinstance(thing, Agent) and not isinstance(thing, type)


def is_unmodified(agent: object) -> bool:
    """Whether it is one of ours as we wrote it: no user's subclass, and no method replaced."""
    kind: Any = type(agent)
    methods = _our_methods(kind)
    return bool(methods) and methods.isdisjoint(vars(agent))


@functools.lru_cache
def _our_methods(kind: Any) -> frozenset[str]:
    names = dir(kind) if is_fourkind_module(kind.__module__) else ()
    return frozenset(name for name in names if callable(getattr(kind, name, None)))


def name_of(agent: object) -> str:
    return str(getattr(agent, "name", type(agent).__name__))


def takes_ids(agent: Any) -> bool:
    """Whether its ``act`` has the parameter ``ids``, as that of a bot with memory does."""
    try:
        return "ids" in inspect.signature(agent.act).parameters
    except (AttributeError, TypeError, ValueError):  # Some compiled callables have no signature.
        return False


def describe_wrong_shape(actions: NDArray[Any], positions: int) -> str | None:
    """What is wrong with the form of an answer, if anything."""
    if actions.shape == (positions,) and actions.dtype.kind in "iu":
        return None
    given = f"{actions.dtype} values in the shape {actions.shape}"
    if actions.shape == () and actions.item() is None:
        given = "None"
    return f"must return one integer for each position, in the shape ({positions},), not {given}"


def describe_illegal_action(action: int, mask: Masks) -> str:
    return f"chose the illegal action {action}; the legal ones were {np.flatnonzero(mask).tolist()}"


def act_location(agent: object) -> str:
    """ " (file, line 3)" for the ``act`` that a user wrote, and "" for one of ours."""
    act = inspect.unwrap(getattr(agent, "act", print))
    code = getattr(act, "__code__", None)
    if code is None or is_fourkind_module(act.__module__ or ""):
        return ""
    return f" ({code.co_filename}, line {code.co_firstlineno})"
