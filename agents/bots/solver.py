"""Exact best play for the lone game.

Alone, only two numbers matter about a rank: the copies held and the copies discarded. Ranks are
interchangeable, so a position is a histogram: how many ranks are in each (held, discarded) class.
It is packed into one integer, with four bits for each class.

Every turn uses up a card, so positions fall into 48 layers, solved from the last to the first.
The reshuffle leads from the last layer back to a fresh pile. Its values are found by repeating the
sweep until they stop changing.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourkind_env.layout import (
    DECK_SIZE,
    DISCARD,
    DISCARDED,
    DRAW_PILE,
    HAND_SIZE,
    HELD,
    MAX_DRAW_PILE,
    NUM_ACTIONS,
    NUM_RANKS,
    NUM_SUITS,
    Floats,
    Observations,
    rank_rows,
    table_features,
)
from fourkind_env.observations import table_sizes
from fourkind_env.support.errors import InputError

from .sampling_agents import SamplingAgent

OPTIMAL = "optimal"
SHAPES = ("1111", "211", "22", "31")

Histograms = NDArray[np.int64]
Turns = NDArray[np.float64]

_PRECISION = 1e-12
_CLASSES = [(held, out) for held in range(NUM_SUITS + 1) for out in range(NUM_SUITS + 1 - held)]
# The histogram of one rank, by copies held and discarded. The margin keeps index -1 harmless.
_UNIT = np.zeros((NUM_SUITS + 2, NUM_SUITS + 2), dtype=np.int64)
_UNIT[tuple(zip(*_CLASSES, strict=True))] = 16 ** np.arange(len(_CLASSES), dtype=np.int64)


@dataclass(frozen=True)
class Solution:
    """The turns that best play needs, from the start and from every position."""

    expected_turns: float  # from a random deal
    by_shape: dict[str, float]  # from a hand of this shape and a fresh pile
    positions: Histograms  # sorted; every position between two turns
    turns_left: Turns  # for each of them

    def turns_from(self, positions: Histograms) -> Turns:
        return self.turns_left[np.searchsorted(self.positions, positions)]


@dataclass(frozen=True)
class _Layer:
    """The moves from all positions with one size of draw pile, as indices into the next layer."""

    size: int
    origins: NDArray[np.intp]  # for each possible draw, the position that it is drawn in
    chances: NDArray[np.float64]  # for each possible draw
    choices: NDArray[np.intp]  # for each possible draw, where each discard leads

    def sweep_back(self, turns_after: Turns) -> Turns:
        best = turns_after[self.choices].min(axis=1)
        return np.bincount(self.origins, self.chances * (1 + best), minlength=self.size).astype(
            float
        )


@functools.cache
def solve() -> Solution:
    fresh = np.array([_fresh(shape) for shape in (*SHAPES, "4")])
    positions, layers = [np.sort(fresh)], []
    for pile_size in range(MAX_DRAW_PILE, 0, -1):
        layer, following = _expand(positions[-1], pile_size)
        layers.append(layer)
        positions.append(following)
    positions.pop()  # The last turn's reshuffle has led back to the first layer.

    turns = [np.zeros(len(fresh))]
    while True:
        before, turns = turns[0], turns[:1]
        for layer in reversed(layers):
            turns.insert(0, layer.sweep_back(turns[0]))
        if np.abs(turns[0] - before).max() < _PRECISION:
            break

    by_shape = {s: float(turns[0][np.searchsorted(positions[0], _fresh(s))]) for s in SHAPES}
    expected = sum(_chance_of_deal(shape) * by_shape[shape] for shape in SHAPES)
    everything, turns_left = np.concatenate(positions), np.concatenate(turns[:-1])
    order = everything.argsort()
    return Solution(expected, by_shape, everything[order], turns_left[order])


def _expand(positions: Histograms, pile_size: int) -> tuple[_Layer, Histograms]:
    """Every draw and discard from these positions, and the positions that they lead to."""
    in_play = _ranks_in(positions, HAND_SIZE, 0) == 0
    origins, chances, drawn = [], [], []
    for held, out in _CLASSES:
        cards = _ranks_in(positions, held, out) * (NUM_SUITS - held - out) * in_play
        origins.append(np.flatnonzero(cards))
        chances.append(cards[origins[-1]] / pile_size)
        drawn.append(positions[origins[-1]] - _UNIT[held, out] + _UNIT[held + 1, out])
    hands = np.concatenate(drawn)

    results = np.column_stack(
        [
            np.where(
                _ranks_in(hands, held, out), hands - _UNIT[held, out] + _UNIT[held - 1, out + 1], 0
            )
            for held, out in _CLASSES
            if held
        ]
    )
    # An impossible discard repeats a possible one, which leaves the best of them the same.
    results = np.where(results, results, results.max(axis=1, keepdims=True))
    if pile_size == 1:
        results = _reshuffled(results)
    following, choices = np.unique(results, return_inverse=True)
    choices = choices.reshape(results.shape)
    return _Layer(
        len(positions), np.concatenate(origins), np.concatenate(chances), choices
    ), following


def _ranks_in(positions: Histograms, held: int, out: int) -> Histograms:
    return np.asarray(positions // _UNIT[held, out] % 16)


def _reshuffled(positions: Histograms) -> Histograms:
    return np.asarray(
        sum([_ranks_in(positions, held, out) * _UNIT[held, 0] for held, out in _CLASSES])
    )


def _fresh(shape: str) -> int:
    return int(sum(_UNIT[int(group), 0] for group in shape.ljust(NUM_RANKS, "0")))


def _chance_of_deal(shape: str) -> float:
    ranks = math.perm(NUM_RANKS, len(shape))
    ranks //= math.prod(math.factorial(shape.count(group)) for group in set(shape))
    suits = math.prod(math.comb(NUM_SUITS, int(group)) for group in shape)
    return ranks * suits / math.comb(DECK_SIZE, HAND_SIZE)


class OptimalAgent(SamplingAgent):
    """Plays the lone game perfectly, and chooses at random among equally good discards."""

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(OPTIMAL, seed)

    def logits(self, observations: Observations) -> Floats:
        if (table_sizes(observations) != 1).any():
            raise InputError(f"'{OPTIMAL}' only plays alone")
        turns = turns_after_discard(observations)
        logits = np.zeros((len(observations), NUM_ACTIONS), dtype=np.float32)
        logits[:, DISCARD:][turns > turns.min(axis=1, keepdims=True) + 1e-9] = -np.inf
        return logits


def turns_after_discard(observations: Observations) -> Turns:
    """For each rank, the turns that best play needs after discarding it; infinite if impossible."""
    rows = rank_rows(observations)
    held, out = rows[:, :, HELD].astype(np.intp), rows[:, :, DISCARDED].astype(np.intp)
    units = _UNIT[held, out]
    results = units.sum(axis=1, keepdims=True) - units + _UNIT[held - 1, out + 1]
    last_card = table_features(observations)[:, DRAW_PILE] == 0
    results[last_card] = _reshuffled(results[last_card])
    possible = (held > 0) & (held.sum(axis=1, keepdims=True) > HAND_SIZE)
    turns = np.full(held.shape, np.inf)
    turns[possible] = solve().turns_from(results[possible])
    return turns


def turns_between_turns(observations: Observations) -> Turns:
    """The turns that best play needs from positions in which the next card is still to be drawn."""
    rows = rank_rows(observations).astype(np.intp)
    return solve().turns_from(_UNIT[rows[:, :, HELD], rows[:, :, DISCARDED]].sum(axis=1))
