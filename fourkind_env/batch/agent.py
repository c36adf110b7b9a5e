"""The ``Agent`` protocol, the heuristics as Agents, and the careful way to ask one for moves."""

from typing import Protocol, runtime_checkable

import numpy as np

from ..engine import kernels
from ..engine.heuristics import HEURISTICS
from ..engine.rng import state_for
from ..layout import (
    AMONG_RIVALS,
    DISCARDED,
    HELD,
    NUM_ACTIONS,
    NUM_SUITS,
    OBSERVATION_SIZE,
    REACH,
    SHOWN,
    UNACCOUNTED,
    Actions,
    Masks,
    Observations,
    rank_rows,
    upper_bounds,
)
from ..support.errors import AgentError, InputError, quoted


@runtime_checkable
class Agent(Protocol):
    """Anything that chooses moves for a batch of positions.

    An Agent may also have a ``name`` for messages, and a method ``reseed(seed)``, which seeded
    resets and the arena call to make its random choices repeat.
    """

    def act(self, observations: Observations, masks: Masks) -> Actions:
        """One legal action for each row of ``observations`` (n, 321) and ``masks`` (n, 17)."""


class HeuristicAgent:
    """One of the four heuristics, playing from observations."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        self._heuristic = heuristic_number(name)
        self.name = name
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.array([state_for(seed, "ties")], dtype=np.uint64)

    def act(self, observations: Observations, masks: Masks) -> Actions:
        observations = checked_batch(observations, masks)
        # Compiled code trusts its input, and these numbers become indices.
        if not _adds_up(observations):
            raise InputError(f"{self.name} needs observations as they come, not rescaled ones")
        actions = np.empty(len(observations), dtype=np.int64)
        kernels.choose_actions(self._heuristic, observations, self._rng, actions)
        return actions


def _adds_up(observations: Observations) -> bool:
    """Whether the observations are inside the space, and account for four cards of each rank."""
    rows = rank_rows(observations)
    copies = rows[:, :, [HELD, DISCARDED, UNACCOUNTED, AMONG_RIVALS, *SHOWN[1:]]].sum(axis=2)
    return bool(
        np.all((observations >= 0) & (observations <= upper_bounds()))
        and np.all(copies == NUM_SUITS)
        and np.all(rows[:, :, REACH].sum(axis=2) <= rows[:, :, DISCARDED])
    )


def heuristic_number(name: str) -> int:
    if name not in HEURISTICS:
        raise InputError(
            f"unknown opponent {quoted(name)}: the heuristics are {', '.join(HEURISTICS)}; "
            "for any other bot pass an Agent, such as fourkind_agents.load_agent('champion')"
        )
    return HEURISTICS.index(name)


def checked_batch(observations: Observations, masks: Masks) -> Observations:
    """The observations as one float32 block, if they and the masks are a batch."""
    shapes = np.shape(observations), np.shape(masks)
    rows = shapes[0][:1]
    if shapes != ((*rows, OBSERVATION_SIZE), (*rows, NUM_ACTIONS)):
        raise InputError(
            f"act() takes batches of shape (n, {OBSERVATION_SIZE}) and (n, {NUM_ACTIONS}), "
            f"not {shapes[0]} and {shapes[1]}; for one position pass observation[None], mask[None]"
        )
    return np.ascontiguousarray(observations, dtype=np.float32)


def name_of(agent: Agent) -> str:
    return str(getattr(agent, "name", type(agent).__name__))


def reseed(agent: Agent, seed: int, purpose: str) -> None:
    if hasattr(agent, "reseed"):
        agent.reseed(state_for(seed, purpose))


def ask(agent: Agent, observations: Observations, masks: Masks, name: str | None = None) -> Actions:
    """The agent's moves, all legal, or an ``AgentError`` that names it."""
    bot = f"the bot '{name or name_of(agent)}'"
    try:
        actions = np.asarray(agent.act(observations, masks.copy()))
    except Exception as error:
        raise AgentError(f"{bot} raised {type(error).__name__}: {error}") from error
    if actions.shape != (len(masks),) or actions.dtype.kind not in "iu":
        raise AgentError(
            f"{bot} must return one integer for each of {len(masks)} positions, "
            f"not {actions.dtype} values in the shape {actions.shape}"
        )
    in_space = (actions >= 0) & (actions < NUM_ACTIONS)
    legal = in_space & (masks[np.arange(len(masks)), actions * in_space] != 0)
    if not legal.all():
        row = int(legal.argmin())
        raise AgentError(
            f"{bot} chose the illegal action {actions[row]}; "
            f"the legal ones were {np.flatnonzero(masks[row]).tolist()}"
        )
    return actions.astype(np.int64)
