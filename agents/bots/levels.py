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
    Floats,
    Masks,
    Observations,
)
from fourkind_env.model.positions import checked_observations, sure_moves
from fourkind_env.support.compiling import kernel_decorator

from .shipped import Master
from .stochastic import prefer

kernel = kernel_decorator([Path(__file__), Path(layout.__file__)])


class Weakness(NamedTuple):
    """How a level falls short of ``master``."""

    memory: int  # for how many turns it remembers what was picked up, thrown and passed over
    temperature: float  # its logits are divided by this
    pick_up_penalty: float  # taken off the logit of picking up


WEAKNESSES = {
    "level1": Weakness(memory=0, temperature=2.0, pick_up_penalty=2.0),
    "level2": Weakness(memory=3, temperature=1.3, pick_up_penalty=0.5),
    "level3": Weakness(memory=12, temperature=1.1, pick_up_penalty=0.0),
    "level4": Weakness(memory=15, temperature=1.2, pick_up_penalty=0.0),
}
_RECENCY_COLUMNS = (*PICKED, *THROWN, *PASSED)


class Level(Master):
    """A bot that forgets, judges roughly and overlooks the discard pile, but takes a sure win."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__(seed, name)
        self._weakness = WEAKNESSES[name]

    def logits(self, observations: Observations) -> Floats:
        logits = super().logits(remembered(observations, self._weakness.memory))
        logits /= self._weakness.temperature
        logits[:, DRAW + 1 : DISCARD] -= self._weakness.pick_up_penalty
        return logits

    def values(self, observations: Observations) -> Floats | None:
        return super().values(remembered(observations, self._weakness.memory))

    def candidates(self, observations: Observations, masks: Masks) -> Masks:
        known = super().candidates(remembered(observations, self._weakness.memory), masks)
        return prefer(known, sure_moves(observations, masks)[0])

    def compact_network(self, players: int) -> None:
        return None  # It changes what the network sees, and what that says.


def remembered(observations: Observations, turns: int) -> Observations:
    """The positions without what happened more than so many turns ago."""
    partial = checked_observations(observations).copy()
    _forget(partial, turns)
    return partial


@kernel
def _forget(observations: Observations, turns: int) -> None:
    for position in range(len(observations)):
        for rank in range(NUM_RANKS):
            row = observations[position, rank * ROW_SIZE :]
            for column in _RECENCY_COLUMNS:
                row[column] *= row[column] * RECENCY_STEPS > RECENCY_STEPS - turns + 0.5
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
