"""The ``Agent`` protocol, and asking an Agent for moves with its answers checked."""

import inspect
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol, TypeGuard, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..layout import Actions, Flags, Masks, Observations
from ..support.errors import AgentError
from ..support.seeds import derive_seed
from ..support.user_code import catch_user_errors, is_fourkind_module

Ids = NDArray[np.int64]
Places = tuple[NDArray[Any], NDArray[Any]]  # tables, and a seat at each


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


class ForfeitingAgent(ABC):
    """A bot whose faults cost it games: a masked action forfeits that game, and raises nothing."""

    remembers = True  # whether it wants ids

    @abstractmethod
    def answer(
        self, observations: Observations, masks: Masks, ids: Ids, tables: NDArray[Any]
    ) -> Actions:
        """An action for each row, legal or not. ``tables`` has the table of each row."""

    @abstractmethod
    def new_ids(self, count: int) -> Ids:
        """Positive numbers that it has not given before."""

    def act(self, observations: Observations, masks: Masks, ids: Ids) -> Actions:
        return self.answer(observations, masks, ids, np.arange(len(masks)))


def is_agent(thing: object) -> TypeGuard[Agent]:
    """Whether it has ``act``, and is an instance and not the class."""
    return isinstance(thing, Agent) and not isinstance(thing, type)


def is_unmodified(agent: object) -> bool:
    """Whether it is one of ours as we wrote it: no user's subclass, and no method replaced."""
    kind = type(agent)
    replaced = (callable(getattr(kind, name, None)) for name in vars(agent))
    return is_fourkind_module(kind.__module__) and not any(replaced)


def name_of(agent: object) -> str:
    return str(getattr(agent, "name", type(agent).__name__))


def takes_ids(agent: Agent) -> bool:
    """Whether its ``act`` has the parameter ``ids``, as that of a bot with memory does."""
    try:
        return "ids" in inspect.signature(agent.act).parameters
    except (TypeError, ValueError):  # Some compiled callables have no signature.
        return False


def describe_wrong_shape(actions: NDArray[Any], positions: int) -> str | None:
    """What is wrong with the form of an answer, if anything."""
    if actions.shape == (positions,) and actions.dtype.kind in "iu":
        return None
    given = f"{actions.dtype} values in the shape {actions.shape}"
    if actions.shape == () and actions.item() is None:
        given = "None"
    return f"must return one integer for each position, in the shape ({positions},), not {given}"


def illegal_rows(actions: NDArray[Any], masks: Masks) -> NDArray[np.intp]:
    """The rows whose action is outside the space, or masked."""
    width, chosen = masks.shape[1], actions.astype(np.intp, copy=False)
    in_space = chosen.view(np.uintp) < width  # Negative ones are huge here.
    allowed = masks.take(np.arange(0, masks.size, width) + chosen, mode="clip")
    rows: NDArray[np.intp] = (~np.logical_and(in_space, allowed)).nonzero()[0]
    return rows


def describe_illegal_action(action: int, mask: Masks) -> str:
    return f"chose the illegal action {action}; the legal ones were {np.flatnonzero(mask).tolist()}"


def act_location(agent: object) -> str:
    """ " (file, line 3)" for the ``act`` that a user wrote, and "" for one of ours."""
    act = inspect.unwrap(getattr(agent, "act", print))
    code = getattr(act, "__code__", None)
    if code is None or is_fourkind_module(act.__module__ or ""):
        return ""
    return f" ({code.co_filename}, line {code.co_firstlineno})"


class SeatedAgent:
    """An Agent in its seats. Whatever goes wrong with it is an ``AgentError`` that names it."""

    def __init__(self, agent: Agent, tables: int, seats: int, name: str = "") -> None:
        self.agent: Any = agent
        self.name = name or name_of(agent)
        self.remembers = self._takes_ids()
        self._ids = np.zeros((tables if self.remembers else 0, seats), dtype=np.int64)  # 0 for none

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _ids=state["_ids"].copy())  # A pickle's memory may be read-only.

    def reseed(self, seed: int, purpose: str) -> None:
        if hasattr(self.agent, "reseed"):
            with catch_user_errors(self._error):
                self.agent.reseed(derive_seed(seed, purpose))

    def ask(self, observations: Observations, masks: Masks, places: Places) -> Actions:
        """The bot's legal move in each position."""
        ids = {"ids": self._ids_at(places)} if self.remembers else {}
        return self.checked(lambda: self.agent.act(observations, masks.copy(), **ids), masks)

    def checked(self, choose: Callable[[], ArrayLike], masks: Masks) -> Actions:
        """What the bot chooses, once that has proved to be a legal move for each mask."""
        with catch_user_errors(self._error):
            actions = np.asarray(choose())
        fault = describe_wrong_shape(actions, len(masks))
        if not fault and len(rows := illegal_rows(actions, masks)):
            fault = describe_illegal_action(actions[rows[0]], masks[rows[0]])
        if fault:
            raise AgentError(f"the bot '{self.name}' {fault}{act_location(self.agent)}")
        return actions.astype(np.int64)

    def leave(self, places: Flags | slice = slice(None)) -> None:
        """Let the bot forget its games at these tables, or at these seats of them."""
        if not self.remembers:
            return
        ids = self._ids[places]
        ended = ids[ids != 0]
        self._ids[places] = 0
        if len(ended) and hasattr(self.agent, "forget"):
            with catch_user_errors(self._error):
                self.agent.forget(ended)

    def _takes_ids(self) -> bool:
        return takes_ids(self.agent)

    def _ids_at(self, places: Places) -> Ids:
        ids = self._ids[places]
        is_new = ids == 0
        ids[is_new] = self._new_ids(int(is_new.sum()))
        self._ids[places] = ids
        return ids

    def _new_ids(self, count: int) -> Ids:
        """Random positive numbers: counting would tell which games share a deal."""
        bits = np.frombuffer(secrets.token_bytes(8 * count), dtype=np.uint64)
        return ((bits >> np.uint64(1)) | np.uint64(1)).view(np.int64)

    def _error(self, description: str) -> AgentError:
        return AgentError(f"the bot '{self.name}' raised {description}")
