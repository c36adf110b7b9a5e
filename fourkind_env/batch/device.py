"""A batch of tables on a torch device. A step there is one kernel, and waits for nothing."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.error import ResetNeeded
from torch import Tensor

from ..engine import kernels
from ..engine.cuda import Scratch, TableKernel, checked_device, is_card
from ..engine.episode import CUT_OFF, FORFEITED, WON
from ..engine.networks import IS_DETERMINISTIC, NARROW, padded, scratch_layout
from ..engine.simd import LANES
from ..engine.table import NOBODY, TABLE
from ..layout import NUM_RANKS, Masks
from ..support.errors import InputError
from .agent import is_unmodified
from .opponents import Opponent, plays_in_engine
from .tables import Tables

STEP = TableKernel(kernels.step_thread, kernels.step_threads)
HANDS = TableKernel(kernels.count_hands_thread, kernels.count_hands_threads)
_TRIAL_TABLES, _TRIAL_STEPS = 128, 40


class NotForDevice(InputError):
    """An opponent that cannot play inside the engine."""


class DeviceStep(NamedTuple):
    """Where each table stands after a step. The last five are of games that ended in it."""

    observations: Tensor
    masks: Tensor
    seats: Tensor
    rewards: Tensor  # by table and seat
    statuses: Tensor  # 0 where the game goes on
    winners: Tensor
    turns: Tensor
    last_masks: Tensor
    last_views: Tensor  # by table and seat

    @property
    def terminated(self) -> Tensor:
        return (self.statuses == WON) | self.forfeited

    @property
    def truncated(self) -> Tensor:
        return self.statuses == CUT_OFF

    @property
    def forfeited(self) -> Tensor:
        return self.statuses == FORFEITED


def _on_the_host(method: Any, changes: bool) -> Any:
    """One of ``Tables``' methods, on a copy of the tables that goes back if it ``changes`` them."""

    def on_the_host(self: "DeviceTables", *arguments: Any, **keywords: Any) -> Any:
        if not self.state.is_meta:
            self.array[:] = self.state.cpu().numpy().view(TABLE)[:, 0]
        result = method(self, *arguments, **keywords)
        if changes:
            with self._explain_memory():
                self.state.copy_(torch.from_numpy(self.array.view(np.uint8)).view_as(self.state))
                self.upload_opponents()
        return result

    return on_the_host


class DeviceTables(Tables):
    """``Tables`` whose ``state`` is a tensor. All but steps and hands is done on the host.

    Our networks sample by each game's random stream, since a thread has no other.
    """

    def __init__(self, *size: Any, device: Any, **options: Any) -> None:
        self.device = checked_device(device)
        super().__init__(*size, use_table_rng=True, **options)
        self._seating.admit = self._admit
        self._opponents: list[Tensor] = []
        self._scratch, self._needs_trial = Scratch(), True
        with self._explain_memory():
            rows = self.array.view(np.uint8).reshape(self.count, -1)
            self.state = torch.tensor(rows, device=self.device)

    seat_opponents = _on_the_host(Tables.seat_opponents, changes=True)
    use_generator = _on_the_host(Tables.use_generator, changes=True)
    reset = _on_the_host(Tables.reset, changes=True)
    rivals = _on_the_host(Tables.rivals, changes=False)
    game = _on_the_host(Tables.game, changes=False)
    mask_at = _on_the_host(Tables.mask_at, changes=False)

    def upload_opponents(self) -> None:
        """Copy the pools and the networks. They keep their place, for a CUDA graph, if they fit."""
        seats = self._seating.seats
        rows = np.zeros((max(seats, default=0) + 1, IS_DETERMINISTIC + 2), dtype=np.int64)
        weights, start = [np.zeros(0, dtype=np.float32)], 0
        for mover, seat in seats.items():
            network = seat.agent.network_for(self.num_players)
            rows[mover] = *network.size, *seat.agent.manner, start
            weights.append(network.weights)
            start += len(network.weights)
        new = [torch.from_numpy(it) for it in (self._seating.pools, rows, np.concatenate(weights))]
        if [it.shape for it in new] != [it.shape for it in self._opponents]:
            self._opponents = [torch.empty_like(it, device=self.device) for it in new]
        for place, tensor in zip(self._opponents, new, strict=True):
            place.copy_(tensor)
        layout = scratch_layout(rows.max(axis=0).tolist(), outputs=NARROW, rows=1)
        shapes = [(self.count if seats else 0, *shape) for shape, _ in layout]
        if shapes != [it.shape for it in self._scratch]:
            self._scratch = Scratch(
                torch.zeros(shape, dtype=getattr(torch, kind), device=self.device)
                for shape, (_, kind) in zip(shapes, layout, strict=True)
            )

    def tensor_of(self, array: Any) -> Tensor:
        with self._explain_memory():
            return torch.tensor(array, device=self.device)

    def hands(self) -> Any:
        self.require_dealt()
        shape = self.count, self.num_players, NUM_RANKS
        HANDS(self.state, hands := torch.empty(shape, dtype=torch.int8, device=self.device))
        return hands

    def step_on_device(self, actions: Any, last_views: int) -> DeviceStep:
        """Make the caller's moves, and deal where a game ends. An illegal move forfeits."""
        if not self.in_play:
            raise ResetNeeded("call reset() before step()")
        if not isinstance(actions, Tensor) or actions.device != self.device:
            given = (
                f"on {actions.device}" if isinstance(actions, Tensor) else type(actions).__name__
            )
            raise InputError(f"the actions must be a tensor on {self.device}, not {given}")
        is_integer = not (actions.is_floating_point() or actions.is_complex())
        if actions.shape != (self.count,) or not is_integer or actions.dtype == torch.bool:
            raise InputError(
                f"expected one integer action for each of {self.count} tables, "
                f"not {actions.dtype} values in the shape {tuple(actions.shape)}"
            )
        with self._explain_memory():
            return self._step(self.state, actions.long().contiguous(), last_views)

    def try_the_card(self, masks: Masks) -> None:
        """Once for new opponents, play on at copies of a few tables, beside the processor."""
        if not (is_card(self.device) and self._needs_trial):
            return
        state = self.state[:_TRIAL_TABLES].clone()
        legal, generator = torch.tensor(masks[: len(state)]), torch.Generator().manual_seed(0)
        for _ in range(_TRIAL_STEPS):
            actions = (legal * (1 + torch.rand(legal.shape, generator=generator))).argmax(1)
            legal = self._step(state, actions.to(self.device), self.num_players, True).masks.cpu()
        HANDS(state, state.new_zeros((len(state), self.num_players, NUM_RANKS), dtype=torch.int8))
        self._needs_trial = False

    def _step(
        self, state: Tensor, actions: Tensor, last_views: int, is_trial: bool = False
    ) -> DeviceStep:
        count, features = len(state), padded(self.num_features, LANES)  # for whole vectors
        with self.device:
            observations = torch.empty(count, features, dtype=torch.float32)
            masks, last_masks = torch.zeros(2, count, self.num_actions, dtype=torch.int8)
            seats, statuses, turns = torch.zeros(3, count, dtype=torch.int64)
            rewards = torch.zeros(count, self._rewarded_seats, dtype=torch.float64)
            winners = torch.full((count,), NOBODY)
            views = torch.zeros(count, last_views, features, dtype=torch.float32)
        pools, *networks = self._opponents
        shown = observations, masks, seats
        outcome = rewards, statuses, winners, turns, last_masks, views
        rivals = pools, tuple(networks), self._scratch
        STEP(state, *rivals, self._compact_seats, actions, shown, outcome, is_trial=is_trial)
        unpadded = slice(self.num_features)
        return DeviceStep(
            observations[:, unpadded], *shown[1:], *outcome[:-1], views[..., unpadded]
        )

    def _admit(self, opponent: Opponent) -> None:
        agent, self._needs_trial = opponent.agent, True
        if not (agent is None or plays_in_engine(agent) or self._has_compact_network(agent)):
            raise NotForDevice(
                f"{opponent.label} cannot play on a device, where the opponents are heuristics, "
                "numbered styles, style:any, 'self' and our compact networks for this table size"
            )

    def _has_compact_network(self, agent: Any) -> bool:
        is_ours = hasattr(type(agent), "network_for") and is_unmodified(agent)
        return bool(is_ours and (network := agent.network_for(self.num_players)) and network.seats)

    @contextlib.contextmanager
    def _explain_memory(self) -> Iterator[None]:
        try:
            yield
        except torch.OutOfMemoryError:
            raise InputError(
                f"{self.device} has too little free memory for {self.count:,} tables"
            ) from None
