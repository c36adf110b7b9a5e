"""Our networks, compiled, and the moves that a bot makes with one.

Most of their inputs and units are 0, and those cost nothing here. That makes them a few times
faster than NumPy's matrix products, and they start no threads.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from threading import get_ident
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..layout import (
    DISCARD,
    DRAW,
    HELD,
    MAX_REACH,
    NUM_ACTIONS,
    NUM_RANKS,
    OBSERVATION_SIZE,
    REACH,
    ROW_SIZE,
    TABLE_SIZE,
    TABLE_START,
    Actions,
    Floats,
    Masks,
)
from . import compact, rules
from .compact import CompactSeats
from .compiling import compiled, expanded, inlined, kernel
from .knowledge import keep_best_moves, knowledge_of, remembered, write_observation
from .simd import LANES, Places, list_active, weighted_sum
from .table import Indices, Table, TableArray

Layer = tuple[Floats, Floats]  # its weights and its bias, in torch's shapes
Scratch = tuple[Floats, Floats, Floats, Places, Masks]
Uniforms = NDArray[np.float64]  # for each position, a random number from 0 up to 1

KINDS = COMPACT, RANK, MLP = ("compact", "rank", "mlp")
_RANK, _MLP = KINDS.index(RANK), KINDS.index(MLP)

# A player is a network's size, and then the bot's manner, as whole numbers in this order.
KIND, FEATURES, WIDTH, DEPTH, SEATS, MEMORY, TAKES_WINS, AVOIDS_LOSSES, IS_DETERMINISTIC = range(9)
Player = NDArray[np.int64]

# The sums that are kept in registers at once: in a hidden layer, a rank network's, and the last.
WIDE, MEDIUM, NARROW = 64, 32, 16
ROWS = 64  # positions that use a block of weights in turn, while it is in the nearest cache
POOLS = 2 + MAX_REACH  # of a rank network: all ranks, the hand, and each card within reach
NO_LOGIT = -1e4  # the logit of a move that the network does not judge
NO_MOVE = -1  # of a network whose numbers are not finite
_CACHE_LINE = 64  # bytes
_ZERO = np.float32(0)


class CompiledNetwork:
    """Layers in the form that the kernels read. Its outputs are padded at the end.

    A ``COMPACT`` network has ReLU layers and an ``MLP`` tanh layers. A ``RANK`` network's come in
    the order in which ``_run_rank_network`` uses them.
    """

    def __init__(self, layers: list[Layer], kind: str = COMPACT, seats: int | None = None) -> None:
        self.seats, (width, features) = seats, layers[0][0].shape
        if kind == RANK:
            features, depth = OBSERVATION_SIZE, (len(layers) - 5) // 3
            self._shapes = [(-(-len(b) // MEDIUM), w.shape[1] + 1, MEDIUM) for w, b in layers]
        else:
            width, depth = padded(width, WIDE), len(layers) - 1
            inputs = [features] + [width] * (depth - 1)
            self._shapes = [(width // WIDE, size + 1, WIDE) for size in inputs]
            self._shapes.append((-(-len(layers[-1][1]) // NARROW), width + 1, NARROW))
        if kind == MLP:  # Its units give 1 + tanh, which is never below 0.
            layers = [layers[0], *((w, bias - w.sum(axis=1)) for w, bias in layers[1:])]
        self.size = KINDS.index(kind), features, width, depth, seats or 0
        self._is_rank: Literal[True] | None = True if kind == RANK else None
        self._outputs = NUM_ACTIONS + MEDIUM if kind == RANK else self._shapes[-1][0] * NARROW
        self.weights: Floats = aligned_zeros(sum(map(math.prod, self._shapes)))
        for layer, (weights, bias) in zip(self.layers, layers, strict=True):
            for in_block, in_torch in corresponding_parts(layer, weights, bias):
                in_block[...] = in_torch

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, weights=aligned_zeros(len(state["weights"])))
        self.weights[:] = state["weights"]

    @property
    def layers(self) -> list[Floats]:
        """Each layer as blocks of outputs, with a row for the bias and then one for each input."""
        layers, start = [], 0
        for shape in self._shapes:
            layers.append(self.weights[start:][: math.prod(shape)].reshape(shape))
            start += math.prod(shape)
        return layers

    def __call__(self, inputs: Floats, sums: Floats | None = None) -> Floats:
        """The outputs. ``sums`` gets the hidden units before ReLU, by layer and position."""
        size, (_, units, _, active, _) = _workspace(self.size, (), self._outputs, get_ident())
        outputs = np.empty((len(inputs), self._outputs), dtype=np.float32)
        run = _run_rank_network if self._is_rank else _run_layers
        run(inputs, size, self.weights, units if sums is None else sums, active, outputs)
        return outputs

    def choose(
        self, tables: TableArray, where: Indices, manner: tuple[int, ...], uniforms: Uniforms
    ) -> Actions | None:
        """The movers' actions at these tables, or None if its numbers are not finite."""
        player, scratch = _workspace(self.size, manner, self._outputs, get_ident())
        actions, weights = np.empty(len(where), np.int64), self.weights
        has_all = _choose_moves(
            tables, where, self.seats, self._is_rank, player, weights, scratch, uniforms, actions
        )
        return actions if has_all else None


def scratch_layout(
    size: Sequence[int], outputs: int, rows: int
) -> list[tuple[tuple[int, ...], str]]:
    """The shape and type of each array in a ``Scratch`` for so many positions at a time."""
    units = size[DEPTH], rows, size[WIDTH]
    if size[KIND] == _RANK:
        units = 1, NUM_RANKS + 4, padded(POOLS * size[WIDTH] + TABLE_SIZE + MEDIUM, NARROW)
    features = padded(size[FEATURES], LANES)
    return [
        ((rows, features), "float32"),
        (units, "float32"),
        ((rows, outputs), "float32"),
        ((rows, max(features, units[-1]) + 2 * LANES), "int32"),
        ((NUM_ACTIONS,), "int8"),
    ]


@functools.lru_cache(maxsize=32)
def _workspace(
    size: tuple[int, ...], manner: tuple[int, ...], outputs: int, thread: int
) -> tuple[Player, Any]:
    """A player and its scratch. They are kept, since making them takes longer than a move."""
    scratch = tuple(aligned_zeros(*array) for array in scratch_layout(size, outputs, ROWS))
    return np.array(size + manner, dtype=np.int64), scratch


def padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def aligned_zeros(shape: int | tuple[int, ...], kind: str = "float32") -> Any:
    """An array that starts on a cache line, so that no load straddles two."""
    size = int(np.prod(shape)) * np.dtype(kind).itemsize
    room = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    return room[-room.ctypes.data % _CACHE_LINE :][:size].view(kind).reshape(shape)


def corresponding_parts(layer: Floats, weights: Floats, bias: Floats) -> Iterator[Layer]:
    """Pairs of views of the same numbers: in a layer's blocks, and in torch's shapes."""
    size, inputs = layer.shape[2], weights.shape[1]
    for block, first in zip(layer, range(0, len(bias), size), strict=True):
        outputs = min(size, len(bias) - first)
        yield block[0, :outputs], bias[first : first + size]
        yield block[1 : inputs + 1, :outputs], weights[first : first + size].T


# The forward passes.


@kernel
def _run_layers(
    inputs: Floats, size: Player, weights: Floats, units: Floats, active: Places, outputs: Floats
) -> None:
    """A row of ``active`` lists a position's inputs that are above 0, and ends in their number."""
    for start in range(0, len(inputs), ROWS):
        values, count, at = inputs[start : start + ROWS], size[FEATURES], 0
        for layer in range(size[DEPTH]):
            sums = units[layer][start % units.shape[1] :][: len(values)]
            for row in range(len(values)):
                active[row, -1] = list_active(values[row][:count], active[row])
            for first in range(0, size[WIDTH], WIDE):
                for row in range(len(values)):
                    places, out = active[row][: active[row, -1]], sums[row][first:]
                    weighted_sum(weights[at:], places, values[row], out, WIDE)
                at += (count + 1) * WIDE
            for row in range(len(values) if size[KIND] == _MLP else 0):
                _one_plus_tanh(sums[row])
            values, count = sums, size[WIDTH]
        for row in range(len(values)):
            places = active[row][: list_active(values[row][:count], active[row])]
            for first in range(0, outputs.shape[1], NARROW):
                block = weights[at + (count + 1) * first :]
                weighted_sum(block, places, values[row], outputs[start + row][first:], NARROW)


@inlined
def _one_plus_tanh(sums: Floats) -> None:
    for unit in range(len(sums)):
        small = _exp(-2 * abs(sums[unit]))
        sums[unit] = 2 * (1 if sums[unit] > 0 else small) / (1 + small)


@kernel
def _run_rank_network(
    inputs: Floats, size: Player, weights: Floats, units: Floats, active: Places, outputs: Floats
) -> None:
    """As ``RankPolicy.outputs``: the ranks share their layers, and meet only in pooled sums."""
    width, ranks, places = size[WIDTH], units[0], active[0]
    pooled = ranks[NUM_RANKS][: POOLS * width + TABLE_SIZE]
    hidden, spread, own = ranks[NUM_RANKS + 1], ranks[NUM_RANKS + 2], ranks[NUM_RANKS + 3]
    for position in range(len(inputs)):
        seen, out, at = inputs[position], outputs[position], 0
        for rank in range(NUM_RANKS):
            at = _linear(weights, 0, seen[rank * ROW_SIZE :][:ROW_SIZE], places, ranks[rank], width)
        for block in range(size[DEPTH]):
            _pool(seen, ranks, width, pooled)
            at = _linear(weights, at, pooled, places, hidden, width)
            mix = _linear(weights, at, hidden[:width], places, spread, width)
            for rank in range(NUM_RANKS):
                row = ranks[rank][:width]
                at = _linear(weights, mix, row, places, own, width)
                for unit in range(width):
                    row[unit] = _relu(own[unit] + spread[unit]) + (row[unit] if block else _ZERO)
        _pool(seen, ranks, width, pooled)
        at = _linear(weights, at, pooled, places, hidden, 2 * width)
        # Each head's padding is overwritten by the next.
        discard = _linear(weights, at, hidden[: 2 * width], places, out, DISCARD)
        for rank in range(NUM_RANKS):
            out[DISCARD + rank] = NO_LOGIT
            if seen[rank * ROW_SIZE + HELD]:
                at = _linear(
                    weights, discard, ranks[rank][:width], places, out[DISCARD + rank :], 1
                )
        _linear(weights, at, hidden[: 2 * width], places, out[NUM_ACTIONS:], 1)


@inlined
def _linear(
    weights: Floats, at: int, values: Floats, active: Places, out: Floats, outputs: int
) -> int:
    """Put ReLU of the values through the layer that begins ``at``, and return where it ends."""
    places = active[: list_active(values, active)]
    for first in range(0, outputs, MEDIUM):
        weighted_sum(weights[at:], places, values, out[first:], MEDIUM)
        at += (len(values) + 1) * MEDIUM
    return at


@compiled
def _pool(seen: Floats, ranks: Floats, width: int, pooled: Floats) -> None:
    pooled[:] = 0
    for rank in range(NUM_RANKS):
        row, units = seen[rank * ROW_SIZE :], ranks[rank]
        shares = np.float32(2 / NUM_RANKS), row[HELD] / np.float32(4), *_in_reach(row)
        for pool, share in enumerate(shares):
            sums = pooled[pool * width :]
            for unit in range(width if share else 0):
                sums[unit] += share * _relu(units[unit])
    for feature in range(TABLE_SIZE):
        pooled[POOLS * width + feature] = seen[TABLE_START + feature]


@inlined
def _in_reach(row: Floats) -> tuple[Any, Any, Any]:
    return row[REACH[0]], row[REACH[1]], row[REACH[2]]


@inlined
def _relu(value: Any) -> Any:
    return value if value > 0 else _ZERO


@inlined
def _exp(exponent: float) -> float:
    """For exponents up to 0, by arithmetic alone, so that a GPU rounds as a processor does."""
    if exponent < -104:  # below the least float32
        return 0.0
    small = np.float64(exponent) / 256
    power = 1.0
    for order in (6, 5, 4, 3, 2, 1):
        power = 1 + power * small * (1 / order)
    for _ in range(8):
        power *= power
    return power


# From logits to moves, for any bot that samples.


def probabilities_of(logits: Floats, masks: Masks) -> Floats:
    """A softmax over the legal actions."""
    chances, room = np.zeros(masks.shape, np.float32), np.empty(NUM_ACTIONS, np.int32)
    _softmax_rows(np.ascontiguousarray(logits, np.float32), masks, room, chances)
    return chances


def sample_actions(chances: Floats, uniforms: Uniforms, deterministic: bool) -> Actions:
    actions, room = np.empty(len(chances), np.int64), np.empty(chances.shape[1], np.int32)
    _sample_rows(chances, uniforms, bool(deterministic), room, actions)
    return actions


@kernel
def _softmax_rows(logits: Floats, masks: Masks, room: Places, chances: Floats) -> None:
    for row in range(len(masks)):
        _softmax(logits[row], room[: _list_legal(masks[row], room)], chances[row])


@kernel
def _sample_rows(
    chances: Floats, uniforms: Uniforms, deterministic: bool, room: Places, actions: Actions
) -> None:
    for row in range(len(actions)):
        legal = room[: _list_legal(chances[row], room)]
        action = _sample(chances[row], legal, uniforms[row], deterministic)
        actions[row] = max(action, DRAW)  # With no legal move it says 0, as the heuristics do.


@inlined
def _list_legal(mask: Any, room: Places) -> int:
    """List and count the actions that are not 0 here. A list spares unpredictable branches."""
    count = 0
    for action in range(len(mask)):
        room[count] = action
        count += int(mask[action] != 0)
    return count


@inlined
def _softmax(logits: Floats, legal: Places, chances: Floats) -> None:
    """Write the chances of the legal actions."""
    highest, total = np.float32(-np.inf), _ZERO
    for action in legal:
        highest = max(highest, logits[action])
    for action in legal:
        chances[action] = _exp(logits[action] - highest)
        total += chances[action]
    for action in legal:
        chances[action] /= total


@inlined
def _sample(chances: Floats, legal: Places, uniform: float, deterministic: bool) -> int:
    """The action on which the random number falls, or else the first of the likeliest."""
    total, likeliest = 0.0, 0
    for place, action in enumerate(legal):
        total += chances[action]
        likeliest = place if chances[action] > chances[legal[likeliest]] else likeliest
    threshold, so_far, passed = uniform * total, 0.0, 0
    for action in legal:
        so_far += chances[action]
        passed += so_far <= threshold
    return int(legal[likeliest if deterministic else passed]) if total > 0 else NO_MOVE


@kernel
def place_logits(outputs: Floats, actions: Actions, logits: Floats) -> None:
    """Write a compact network's outputs under the actions that they stand for."""
    for row in range(len(actions)):
        for choice in range(actions.shape[1]):
            logits[row, actions[row, choice]] = outputs[row, choice]


# A move straight from the table: what ``SamplingAgent.act`` does, with no observation between.


@kernel
def _choose_moves(
    tables: TableArray,
    where: Indices,
    seats: CompactSeats,
    is_rank: Literal[True] | None,  # For None, numba does not compile that kind.
    player: Player,
    weights: Floats,
    scratch: Scratch,
    uniforms: Uniforms,
    actions: Actions,
) -> bool:
    """Return whether it has found a move at each table."""
    inputs, units, outputs, active, _ = scratch
    has_all = True
    for start in range(0, len(where), ROWS):
        indices = where[start : start + ROWS]
        for row, index in enumerate(indices):
            _look(tables[index], seats, player, inputs[row])
        arguments = inputs[: len(indices)], player, weights, units, active, outputs
        if is_rank is None:
            _run_layers(*arguments)
        else:
            _run_rank_network(*arguments)
        for row, index in enumerate(indices):
            action = _decide(tables[index], seats, player, scratch, row, uniforms[start + row])
            actions[start + row] = action
            has_all &= action != NO_MOVE
    return has_all


@compiled
def choose_move(
    table: Table, player: Player, weights: Floats, scratch: Scratch, uniform: float
) -> int:
    """A compact network's move at one table."""
    inputs, units, outputs, active, _ = scratch
    _look(table, player[SEATS], player, inputs[0])
    _run_layers(inputs, player, weights, units, active, outputs)
    return _decide(table, player[SEATS], player, scratch, 0, uniform)


@expanded
def _look(table: Table, seats: CompactSeats, player: Player, inputs: Floats) -> None:
    known = remembered(knowledge_of(table, table.current), player[MEMORY])
    if seats is None:
        write_observation(known, inputs)
    else:
        table.slot_ranks = compact.write_compact(known, seats, inputs)


@compiled
def _decide(
    table: Table, seats: CompactSeats, player: Player, scratch: Scratch, row: int, uniform: float
) -> int:
    inputs, _, outputs, active, mask = scratch
    logits = inputs[row][:NUM_ACTIONS]  # The inputs have served.
    if seats is None:
        for action in range(NUM_ACTIONS):
            logits[action] = outputs[row, action]
    else:
        logits[:] = NO_LOGIT
        for choice in range(compact.shape(seats)[1]):
            logits[compact.meaning(choice, table.slot_ranks, seats)] = outputs[row, choice]
    rules.write_mask(table, mask)
    if player[TAKES_WINS]:
        known = remembered(knowledge_of(table, table.current), player[MEMORY])
        keep_best_moves(known, mask, player[AVOIDS_LOSSES] != 0)
    legal = active[row][: _list_legal(mask, active[row])]
    _softmax(logits, legal, logits)
    return _sample(logits, legal, uniform, player[IS_DETERMINISTIC] != 0)
