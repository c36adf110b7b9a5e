"""The ``Agent`` protocol, and the careful way to ask one for moves."""

import contextlib
import inspect
import secrets
from collections.abc import Iterator
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ..layout import NUM_ACTIONS, Actions, Masks, Observations
from ..support.errors import AgentError
from ..support.seeds import state_for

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


def name_of(agent: Agent) -> str:
    return str(getattr(agent, "name", type(agent).__name__))


class Guest:
    """An Agent at some tables. Whatever goes wrong with it is an ``AgentError`` that names it."""

    def __init__(self, agent: Agent, tables: int, seats: int, name: str = "") -> None:
        self.agent = agent
        self.name = name or name_of(agent)
        self.remembers = _names_ids(agent)
        self._ids = np.zeros((tables * self.remembers, seats), dtype=np.int64)  # 0 where none is

    def reseed(self, seed: int, purpose: str) -> None:
        if hasattr(self.agent, "reseed"):
            with self._blamed():
                self.agent.reseed(state_for(seed, purpose))

    def ask(self, observations: Observations, masks: Masks, places: Places) -> Actions:
        """A legal move for each position."""
        ids = {"ids": self._ids_at(places)} if self.remembers else {}
        with self._blamed():
            actions = np.asarray(self.agent.act(observations, masks.copy(), **ids))
        if actions.shape != (len(masks),) or actions.dtype.kind not in "iu":
            raise AgentError(
                f"the bot '{self.name}' must return one integer for each of {len(masks)} "
                f"positions, not {actions.dtype} values in the shape {actions.shape}"
            )
        in_space = (actions >= 0) & (actions < NUM_ACTIONS)
        legal = in_space & (masks[np.arange(len(masks)), actions * in_space] != 0)
        if not legal.all():
            row = int(legal.argmin())
            raise AgentError(
                f"the bot '{self.name}' chose the illegal action {actions[row]}; "
                f"the legal ones were {np.flatnonzero(masks[row]).tolist()}"
            )
        return actions.astype(np.int64)

    def leave(self, places: NDArray[np.bool_] | slice = slice(None)) -> None:
        """Its games are over at these tables, or at these seats of them."""
        if not self.remembers:
            return
        ended = self._ids[places]
        ended, self._ids[places] = ended[ended != 0], 0
        if len(ended) and hasattr(self.agent, "forget"):
            with self._blamed():
                self.agent.forget(ended)

    def _ids_at(self, places: Places) -> Ids:
        """Random ones: counting would tell which games share a deal, and seeds would repeat."""
        ids = self._ids[places]
        new = ids == 0
        bits = np.frombuffer(secrets.token_bytes(8 * int(new.sum())), dtype=np.uint64)
        ids[new] = bits >> np.uint64(1) | np.uint64(1)
        self._ids[places] = ids
        return ids

    @contextlib.contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:
            message = f"the bot '{self.name}' raised {type(error).__name__}: {error}"
            raise AgentError(message) from error


def _names_ids(agent: Agent) -> bool:
    try:
        return "ids" in inspect.signature(agent.act).parameters
    except (TypeError, ValueError):  # Some compiled callables have no signature.
        return False
