"""``SelfPlayEnv``: a native batch of tables at which the caller plays any of the seats, or all."""

from typing import Any, TypeVar, cast

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, NDArray

from .batch.opponents import SELF, Opponents
from .batch.tables import StepResult
from .engine.table import Indices
from .layout import Flags, Masks
from .support.errors import InputError, whole_number
from .vector import BaseVectorEnv, Info, at_tables, marked, tables_on

__all__ = ["SelfPlayEnv", "seat_advantages"]

_Array = TypeVar("_Array", bound=Any)  # a NumPy array or a torch tensor


class SelfPlayEnv(BaseVectorEnv):
    """Many tables. A step is one action at each, by the seat that ``info["seat"]`` names.

    The observations, actions and rewards are those of ``FourKind-v0``, or with ``compact`` of
    ``FourKindCompact-v0``, as the seat to move has them. A seat that owes a discard moves again.

    It is a Gymnasium vector environment, by default in same-step mode: a finished table is dealt
    again at once. ``terminated`` means a win or a forfeit, and ``truncated`` that time is up.
    It departs from Gymnasium in three ways, so wrappers that expect one learner do not fit:

    - ``rewards`` has the shape ``(num_envs, num_players)``, by seat. A loser's comes in the
      winner's step.
    - The next observation may be another seat's, so a move's sequel is that seat's next move.
    - ``info["final_obs"][i]`` has a row for each seat: what it saw when table ``i``'s game ended.

    ``info["final_info"]`` has that game's ``winner`` (-1 for none), ``turns`` and
    ``illegal_action``. As in Gymnasium, both keys are there only in steps that end a game, and
    each key has a ``_key`` that marks its tables.

    Args:
        num_envs: The number of tables, at most 1,048,576.
        num_players: 1 to 4.
        max_rounds: When to cut a game off, or None.
        on_illegal: Whether a masked action is to ``"raise"`` before any table has moved, as by
            default, or to ``"forfeit"``, which costs its seat 1 and the others nothing.
        compact: Whether the view is the compact one.
        num_threads: How many threads may share a step. Results do not depend on it.
        opponents: Who has the seats from 1 on, as in ``FourKind-v0``, with ``"self"`` for the
            caller. Bots play within a step. Seat 0 is always the caller's.
        final_obs: Whether the info has ``final_obs``. Steps are quicker without it.
        autoreset_mode: In Gymnasium's other two modes, a table whose game has ended shows seat 0's
            last view until it is dealt again. The info is the same.
        device: ``"cuda"`` or ``"cpu"``, for torch tensors there. A masked action then forfeits.
    """

    def __init__(
        self,
        num_envs: int = 1,
        num_players: int = 2,
        max_rounds: int | None = 100,
        on_illegal: str | None = None,
        compact: bool = False,
        num_threads: int = 1,
        opponents: Opponents = SELF,
        final_obs: bool = True,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        device: Any = None,
    ) -> None:
        options = {"compact": compact, "reward_every_seat": True, "num_threads": num_threads}
        tables = tables_on(device, num_envs, num_players, max_rounds, **options)
        usual = "raise" if device is None else "forfeit"
        super().__init__(tables, usual if on_illegal is None else on_illegal, autoreset_mode)
        self.num_players, self._has_final_obs = tables.num_players, final_obs
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Opponents, indices: ArrayLike | None = None) -> None:
        """Seat other opponents at all tables, or at these. They take over at the next deal."""
        where = self.tables.everywhere
        if indices is not None:
            chosen = [whole_number("a table", i, 0, self.num_envs - 1) for i in np.ravel(indices)]
            where = where[chosen]
        self.tables.seat_opponents(opponents, where, self_play=True)

    def _rewards(self, result: StepResult) -> NDArray[np.float64]:
        return result.rewards

    def _info(self, masks: Masks, tables: Flags) -> Info:
        deals_at_once = self.autoreset_mode is AutoresetMode.SAME_STEP
        seats = self.tables.seats_to_move if deals_at_once else self.tables.observers()
        return marked(np.ones_like(tables), action_mask=masks, seat=seats.astype(np.int64))

    def _endings(self, result: StepResult, ended: Flags) -> Info:
        winners, turns = self.tables.winners, self.tables.turns * ended
        outcomes = marked(ended, winner=winners, turns=turns, illegal_action=result.forfeited)
        last_views = self._last_views(np.flatnonzero(ended)) if self._has_final_obs else {}
        return marked(ended, **last_views, final_info=outcomes)

    def _step_on_device(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        tables: Any = self.tables
        step = tables.step_on_device(actions, last_views=self.num_players * self._has_final_obs)
        ended = step.statuses != 0
        outcomes = marked(
            ended, winner=step.winners, turns=step.turns, illegal_action=step.forfeited
        )
        last_views = {"final_obs": step.last_views} if self._has_final_obs else {}
        info = marked(step.statuses <= 0, action_mask=step.masks, seat=step.seats)
        info |= marked(ended, **last_views, final_info=outcomes)
        return step.observations, step.rewards, step.terminated, step.truncated, info

    def _last_views(self, ended: Indices) -> Info:
        seen = np.empty((len(ended), self.num_players, self.tables.num_features), dtype=np.float32)
        for seat in range(self.num_players):
            seen[:, seat], _ = self.tables.seen_from(seat, ended)
        return {"final_obs": at_tables(seen, ended, self.num_envs)}


def seat_advantages(
    seats: _Array,
    values: _Array,
    rewards: _Array,
    ended: _Array,
    gamma: float = 0.999,
    gae_lambda: float = 0.9,
) -> _Array:
    """Generalised advantage estimates for a rollout of ``SelfPlayEnv``, shaped ``(steps, n)``.

    A move leads to the same seat's next one, and earns all that the seat gets in between. A waiting
    seat's last move has no next one yet: it gets 0, and the moves before it bootstrap from it.
    The arguments are all NumPy arrays, or all torch tensors on one device.

    Args:
        seats, values: The mover and its value, shaped ``(steps + 1, n)``: the last row is for the
            position after the last step.
        rewards: Shaped ``(steps, n, players)``.
        ended: Whether a step ended the game, shaped ``(steps, n)``.
        gamma, gae_lambda: For each of a seat's own moves.
    """
    shapes = [tuple(array.shape) for array in (seats, values, rewards, ended)]
    steps, tables, players = shapes[2] if len(shapes[2]) == 3 else (0, 0, 0)
    if shapes != [(steps + 1, tables)] * 2 + [(steps, tables, players), (steps, tables)]:
        raise InputError(
            "seats, values, rewards and ended must have the shapes (steps + 1, n), (steps + 1, n), "
            f"(steps, n, players) and (steps, n), not {', '.join(map(str, shapes))}"
        )
    # It uses only what both libraries have. Within a step, each seat has a row.
    ended, advantages = ended != 0, values[:-1] * 0.0
    earned = rewards.swapaxes(1, 2)[:, list(range(players))]
    moves, goes_on = (seats == 0)[:, None][:, [0] * players], ~ended
    for seat in range(1, players):
        moves[:, seat] = seats == seat
    waits = ~moves
    # Going back in time: what a seat's move there would lead to, and whether that is known yet.
    target, is_known = moves[-1] * values[-1] * gamma, moves[-1]
    for step in reversed(range(steps)):
        target, is_known = target * goes_on[step] + earned[step], is_known | ended[step]
        advantage = (target - values[step]) * (is_known & moves[step])
        advantages[step] = advantage.sum(0)
        sequel = gamma * (values[step] + gae_lambda * advantage)
        target, is_known = target * waits[step] + sequel * moves[step], is_known | moves[step]
    return cast(_Array, advantages)
