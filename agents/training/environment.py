"""The tables at which a run learns: a mix of opponents, self-play, and the critic's facts.

One observation may be nearly won or nearly lost, according to who the rivals are and what they
hold. A critic that cannot tell these apart misjudges the moves that lead there. So a *central*
critic is told some *facts*, which the bot never sees.
"""

import logging
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.device import DeviceTables, NotForDevice
from fourkind_env.batch.opponents import SELF
from fourkind_env.engine import rules
from fourkind_env.engine.compiling import compiled, kernel
from fourkind_env.engine.cuda import TableKernel
from fourkind_env.engine.networks import COMPACT
from fourkind_env.engine.rng import derive_seed
from fourkind_env.engine.table import TableArray
from fourkind_env.engine.tally import num_ranks, ranks_with, tally_of
from fourkind_env.layout import OWN_SEAT, Floats
from fourkind_env.selfplay import SelfPlayEnv

from ..bots.specs import Bots
from .settings import CENTRAL, Settings

MIXED = "mixed tables"  # their name in the logs
MAX_KINDS_OF_TABLE = 16  # Further opponents share these, so that the facts stay few.

_CPU = torch.device("cpu")

# A pair or a triple is free, or another copy is with the seat to move, or with somebody else.
_STATES = 3
_FREE, _HELD_BY_MOVER, _HELD_BY_OTHER = range(_STATES)
_FACTS_PER_HAND = 2 * _STATES


class Feedback(NamedTuple):
    rewards: Tensor  # by table and seat
    terminated: Tensor
    truncated: Tensor
    scores: Tensor  # where a game has ended: 1 if seat 0 won it, or alone its turns


class TrainingEnv:
    """A ``SelfPlayEnv`` whose tables are shared among the run's opponents, on torch's tensors.

    The learner plays, and learns from, every ``self`` seat: a step is the move of whichever of its
    seats is next. Some ``self`` tables face ``snapshot`` instead. At a mixed table, each rival seat
    draws its own opponent at each deal.

    The tensors are on ``device``. So are the tables, if they are ``on_device`` and every opponent
    can play there. The attributes then keep their places, for a CUDA graph.

    Attributes:
        observations, masks, seats: What the seat to move sees at each table, and which seat it is.
        facts: The groups in each hand, the time, and a one-hot of the table's opponent. For a plain
            critic, it has no columns.
        tables_by_label: By their opponents' names in the logs.
    """

    def __init__(
        self,
        settings: Settings,
        bots: Bots,
        snapshot: Agent,
        seed: int,
        device: torch.device = _CPU,
        on_device: bool = False,
    ) -> None:
        self._settings, self._device, self.on_device = settings, device, on_device
        seed = derive_seed(seed, "training tables")
        try:
            self._open(bots, snapshot, seed)
        except NotForDevice as error:
            logging.getLogger("fourkind").warning(f"The tables stay on the processor: {error}.")
            self.on_device = False
            self._open(bots, snapshot, seed)
        facts = torch.zeros(settings.num_envs, count_facts(settings))
        for kind, tables in enumerate(self.tables_by_label.values() if facts.numel() else ()):
            facts[tables, first_kind(settings.players) + kind % MAX_KINDS_OF_TABLE] = 1
        self._facts = facts.to(device) if self.on_device else facts  # beside the tables
        self._seen: list[Tensor] = []
        self._observe(*self._env.reset(seed=seed))

    def step(self, actions: Tensor) -> Feedback:
        """Make the moves. Where a game ends, the next has begun when this returns."""
        moves: Any = actions if self.on_device else actions.cpu().numpy()
        observations, rewards, terminated, truncated, info = self._env.step(moves)
        self._observe(observations, info)
        scores = terminated
        if final := info.get("final_info"):
            scores = final["turns"] if self._settings.players == 1 else final["winner"] == OWN_SEAT
        return Feedback._make(map(torch.as_tensor, (rewards, terminated, truncated, scores)))

    def refresh_snapshot(self) -> None:
        """Tables on a device have a copy of its weights."""
        if isinstance(self._env.tables, DeviceTables) and self._settings.has_snapshots:
            self._env.tables.upload_opponents()

    def close(self) -> None:
        self._env.close()

    def _open(self, bots: Bots, snapshot: Agent, seed: int) -> None:
        settings = self._settings
        self._env = SelfPlayEnv(
            settings.num_envs,
            settings.players,
            settings.max_rounds,
            on_illegal="forfeit",  # That spares a check.
            compact=settings.policy == COMPACT,
            final_obs=False,  # No game that has ended is valued.
            device=self._device if self.on_device else None,
        )
        self._env.forfeits.warns = False  # Only a network that diverges makes any, and it is told.
        self._env.reset(seed=seed)  # Bots that are loaded from now on get their seeds from this.
        self.tables_by_label = self._seat_opponents(bots, snapshot)

    def _observe(self, observations: Any, info: dict[str, Any]) -> None:
        tables = self._env.tables
        if self._facts.numel() and isinstance(tables, DeviceTables):
            FACTS(tables.state, self._facts)
        elif self._facts.numel():
            _write_all_facts(tables.count, tables.array, self._facts.numpy())
        observations, masks, seats = map(
            torch.as_tensor, (observations, info["action_mask"], info["seat"])
        )
        seen = [observations, masks.view(torch.bool), seats, self._facts]
        if self._seen and self.on_device:
            for place, tensor in zip(self._seen, seen, strict=True):
                place.copy_(tensor)
        else:
            self._seen = [tensor.to(self._device).contiguous() for tensor in seen]
        self.observations, self.masks, self.seats, self.facts = self._seen

    def _seat_opponents(self, bots: Bots, snapshot: Agent) -> dict[str, NDArray[np.int64]]:
        """Share out the tables. If they are too few for that, all are mixed."""
        settings, count = self._settings, self._settings.num_envs
        labels = np.resize(np.array(settings.opponent, dtype=object), count)
        labels[count - round(_mixed_share(settings) * count) :] = MIXED
        tables_by_label = {
            label: np.flatnonzero(labels == label) for label in dict.fromkeys(labels)
        }
        read = {spec: spec if spec == SELF else bots[spec] for spec in settings.opponent}
        pool = Counter(read[spec] for spec in settings.opponent)
        for label, tables in tables_by_label.items():
            self._env.set_opponents(pool if label == MIXED else read[label], tables)
        own = np.flatnonzero(labels == SELF)
        if facing_snapshot := round(settings.past_share * len(own)):
            self._env.set_opponents(snapshot, own[:facing_snapshot])
        return tables_by_label


def count_facts(settings: Settings) -> int:
    """How many facts a run's critic knows. A plain critic knows none."""
    if settings.critic != CENTRAL:
        return 0
    kinds = len(set(settings.opponent)) + bool(settings.mixed_share)
    return first_kind(settings.players) + min(kinds, MAX_KINDS_OF_TABLE)


def first_kind(players: int) -> int:
    """Where the kinds of table begin among the facts: after the hands and the time."""
    return _FACTS_PER_HAND * players + 1


def _mixed_share(settings: Settings) -> float:
    has_each_one = set(settings.opponent[: settings.num_envs]) == set(settings.opponent)
    return settings.mixed_share if has_each_one else 1.0


@kernel
def _write_all_facts(count: int, tables: TableArray, facts: Floats) -> None:
    for index in range(count):
        _write_facts(index, tables, facts)


@compiled
def _write_facts(index: int, tables: TableArray, all_facts: Floats) -> None:
    """For each hand from the mover's on, its pairs and its triples by state. Then the time."""
    table, facts = tables[index], all_facts[index]
    players, everybody = table.num_players, 0
    for seat in range(players):
        everybody += tally_of(table.held[seat])
    with_mover = ranks_with(tally_of(table.held[table.current]), 1)
    for steps in range(players):
        held = tally_of(table.held[rules.seat_after(table, table.current, steps)])
        blocked, by_mover = ranks_with(everybody - held, 1), with_mover if steps else 0
        triples = ranks_with(held, 3)
        for size, groups in enumerate((ranks_with(held, 2) & ~triples, triples)):
            first = steps * _FACTS_PER_HAND + size * _STATES
            facts[first + _FREE] = num_ranks(groups & ~blocked)
            facts[first + _HELD_BY_MOVER] = num_ranks(groups & by_mover)
            facts[first + _HELD_BY_OTHER] = num_ranks(groups & blocked & ~by_mover)
    facts[_FACTS_PER_HAND * players] = table.turns / table.max_turns


FACTS = TableKernel(_write_facts, _write_all_facts)
