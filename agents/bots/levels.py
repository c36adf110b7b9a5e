"""Levels 1 to 4: ``master`` with a person's weaknesses."""

from typing import NamedTuple

import numpy as np

from fourkind_env.layout import (
    AMONG_RIVALS,
    DISCARD,
    DISCARDED,
    DRAW,
    PASSED,
    PICKED,
    REACH,
    RECENCY_STEPS,
    SHOWN,
    THROWN,
    TRACED,
    UNACCOUNTED,
    Masks,
    Observations,
    rank_rows,
)
from fourkind_env.model.positions import sure_moves

from ..networks.kernels import Floats
from .shipped import Master, narrowed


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
_DEEDS = np.array([*PICKED, *THROWN, *PASSED])


class Level(Master):
    """It forgets, judges roughly and overlooks the discard pile, but never misses a sure win."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__(seed)
        self.name, self._weakness = name, WEAKNESSES[name]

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
    hazy = observations.copy()
    rows = rank_rows(hazy)
    deeds = rows[..., _DEEDS]
    rows[..., _DEEDS] = deeds * (deeds * RECENCY_STEPS > RECENCY_STEPS - turns + 0.5)
    lapsed = rows[..., SHOWN[1:]] * (rows[..., PICKED[1:]] == 0)
    rows[..., SHOWN[1:]] -= lapsed
    forgotten = rows[..., AMONG_RIVALS] + lapsed.sum(axis=-1)
    rows[..., [AMONG_RIVALS, TRACED]] = 0
    out_of_sight = rows[..., DISCARDED] - rows[..., list(REACH)].sum(axis=-1)
    lapsed = np.where(rows[..., list(THROWN)].any(axis=-1), 0, out_of_sight)
    rows[..., DISCARDED] -= lapsed
    rows[..., UNACCOUNTED] += forgotten + lapsed
    return hazy
