"""Reading the rivals' hands: a small network's guesses, beyond what is known for sure.

Rivals who are dealt at random hardly ever hold a hidden three of a kind, so a discard would look
safe until it is known to lose. benchmarks/fit_reader.py makes the weights.
"""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourkind_env.layout import (
    AMONG_RIVALS,
    DISCARDED,
    DISCARDING,
    DRAW_PILE,
    HAND_SIZE,
    MAX_PLAYERS,
    MAX_REACH,
    NUM_RANKS,
    PASSED,
    PICKED,
    RESHUFFLED,
    SHOWN,
    THROWN,
    UNACCOUNTED,
    Flags,
    Floats,
    Observations,
    rank_rows,
    table_features,
)
from fourkind_env.observations import (
    LogOdds,
    checked_observations,
    hand_probabilities,
    require_possible,
    table_sizes,
)
from fourkind_env.support.errors import InputError

from ..bots.networks import Array

WEIGHTS = Path(__file__).with_name("reader.npz")
# The players whom the network knows, after one that stands for all others.
KNOWN_BOTS = (
    "unknown",
    "random",
    "greedy",
    "counter",
    "blocker",
    "champion",
    "master",
    "level1",
    "level2",
    "level3",
    "level4",
)
_CHUNK = 1_024  # positions whose features are held at once


def hand_chances(observations: ArrayLike, opponents: object = None) -> NDArray[np.float64]:
    """``chances[i, rival, rank, k]``: how likely that rival, in playing order, holds ``k`` copies.

    The observations are those of the seat to move. ``opponents`` is one built-in bot's name, or one
    for each rival; None and any other spec stand for an unknown player. An absent rival holds no
    cards. The coach's sampled games follow these very chances.
    """
    observations = checked_observations(observations)
    require_possible(observations)
    return hand_probabilities(observations, hand_log_odds(observations, opponents))


def hand_log_odds(observations: Observations, opponents: object) -> LogOdds:
    """How much likelier each number of copies is in each hand than a random deal makes it."""
    log_odds = np.zeros((len(observations), MAX_REACH, NUM_RANKS, HAND_SIZE))
    sizes = table_sizes(observations)
    for players in np.unique(sizes[sizes > 1]).tolist():
        bots, rows = _bot_numbers(opponents, players - 1), np.flatnonzero(sizes == players)
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            features = features_of(observations[chunk], players)
            log_odds[chunk, : players - 1, :, 1:] = run_network(_weights(), features, bots)
    return log_odds


def run_network(weights: Mapping[str, Array], features: Array, bots: Array) -> Array:
    """The log-odds of one, two and three copies against none, in NumPy or, to fit it, in torch."""
    ranks = (features @ weights["clues"] + weights["styles"][bots][..., None, :]).clip(min=0)
    hand = ranks.mean(axis=-2, keepdims=True) @ weights["hand"] + weights["bias"]
    return (ranks @ weights["own"] + hand).clip(min=0) @ weights["odds"]


def features_of(observations: Observations, players: int) -> Floats:
    """The inputs, by position, rival, rank and feature. The observer's pick-up changes none."""
    rows, table = rank_rows(observations)[:, None], table_features(observations)[:, None, None]
    rivals = players - 1

    def by_rival(columns: tuple[int, ...]) -> Floats:
        return rows[:, 0, :, list(columns[1:players])].transpose(1, 0, 2)

    def thresholds(counts: Floats, most: int) -> list[Flags]:
        return [counts > step for step in range(most)]

    shown, picked, thrown, passed = map(by_rival, (SHOWN, PICKED, THROWN, PASSED))
    just_picked = (rows[..., PICKED[0]] > 0.99) * table[..., DISCARDING]
    features = [
        *thresholds(rows[..., DISCARDED] + just_picked, 3),
        *thresholds(rows[..., UNACCOUNTED], 4),
        *thresholds(rows[..., AMONG_RIVALS], 3),
        *thresholds(rows[..., SHOWN[0]] - just_picked, 3),
        rows[..., THROWN[0]] > 0,
        *thresholds(shown, 3),
        *(form for trace in (picked, thrown, passed) for form in (trace > 0, trace, trace**8)),
        picked > np.maximum(thrown, passed),
        *thresholds(shown.sum(axis=1, keepdims=True) - shown, 2),
        *thresholds(shown.sum(axis=2, keepdims=True), 3),
        table[..., DRAW_PILE],
        table[..., RESHUFFLED],
        *(np.array(players == size) for size in range(2, MAX_PLAYERS + 1)),
        *((np.arange(rivals) == place)[:, None] for place in (0, rivals - 1)),
    ]
    return np.stack(np.broadcast_arrays(*features), axis=-1, dtype=np.float32)


def _bot_numbers(opponents: object, rivals: int) -> NDArray[np.int64]:
    """Each rival's place in ``KNOWN_BOTS``."""
    one_each = isinstance(opponents, Sequence | np.ndarray) and not isinstance(opponents, str)
    specs = list(opponents) if one_each else [opponents] * rivals  # type: ignore[call-overload]
    if len(specs) != rivals:
        raise InputError(f"these positions have {rivals} rivals, but {len(specs)} were named")
    names = [spec.strip().lower() if isinstance(spec, str) else "" for spec in specs]
    known = {name: number for number, name in enumerate(KNOWN_BOTS)}
    return np.array([(known | {"level5": known["master"]}).get(name, 0) for name in names])


@functools.cache
def _weights() -> dict[str, Floats]:
    with np.load(WEIGHTS) as arrays:
        return dict(arrays)
