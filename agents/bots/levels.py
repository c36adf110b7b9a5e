"""Levels 1 to 4: ``master`` with a person's weaknesses."""

from pathlib import Path
from typing import NamedTuple

from fourkind_env import layout
from fourkind_env.layout import (
    AMONG_RIVALS,
    DISCARD,
    DISCARDED,
    DRAW,
    NUM_RANKS,
    PASSED,
    PICKED,
    REACH,
    RECENCY_STEPS,
    ROW_SIZE,
    SHOWN,
    THROWN,
    TRACED,
    UNACCOUNTED,
    Masks,
    Observations,
)
from fourkind_env.model.positions import checked_observations, sure_moves
from fourkind_env.support.compiling import kernel_decorator

from ..networks.kernels import Floats
from .shipped import Master, narrowed

kernel = kernel_decorator([Path(__file__), Path(layout.__file__)])


class Weakness(NamedTuple):
    memory: int  # for how many turns it remembers what was picked up, thrown and passed over
    haste: float  # its logits are divided by this
    inattention: float  # taken off the logit of picking up


WEAKNESSES = {
    "level1": Weakness(memory=0, haste=2.0, inattention=2.0),
    "level2": Weakness(memory=3, haste=1.3, inattention=0.5),
    "level3": Weakness(memory=12, haste=1.1, inattention=0.0),
    "level4": Weakness(memory=15, haste=1.2, inattention=0.0),
}
_DEEDS = (*PICKED, *THROWN, *PASSED)


class Level(Master):
    """It forgets, judges roughly and overlooks the discard pile, but never misses a sure win."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__(seed, name)
        self._weakness = WEAKNESSES[name]

    def logits(self, observations: Observations) -> Floats:
        logits = super().logits(remembered(observations, self._weakness.memory))
        logits /= self._weakness.haste
        logits[:, DRAW + 1 : DISCARD] -= self._weakness.inattention
        return logits

    def values(self, observations: Observations) -> Floats | None:
        return super().values(remembered(observations, self._weakness.memory))

    def candidates(self, observations: Observations, masks: Masks) -> Masks:
        known = super().candidates(remembered(observations, self._weakness.memory), masks)
        return narrowed(known, sure_moves(observations, masks)[0])


def remembered(observations: Observations, turns: int) -> Observations:
    """The positions without what happened more than so many turns ago."""
    hazy = checked_observations(observations).copy()
    _forget(hazy, turns)
    return hazy


@kernel
def _forget(observations: Observations, turns: int) -> None:
    for position in range(len(observations)):
        for rank in range(NUM_RANKS):
            row = observations[position, rank * ROW_SIZE :]
            for deed in _DEEDS:
                row[deed] *= row[deed] * RECENCY_STEPS > RECENCY_STEPS - turns + 0.5
            forgotten, row[AMONG_RIVALS], row[TRACED] = row[AMONG_RIVALS], 0, 0
            was_thrown = False
            for seat in range(len(SHOWN)):
                was_thrown |= row[THROWN[seat]] > 0
                if seat and not row[PICKED[seat]]:
                    forgotten, row[SHOWN[seat]] = forgotten + row[SHOWN[seat]], 0
            if not was_thrown:
                in_sight = row[REACH[0]] + row[REACH[1]] + row[REACH[2]]
                forgotten, row[DISCARDED] = forgotten + row[DISCARDED] - in_sight, in_sight
            row[UNACCOUNTED] += forgotten
