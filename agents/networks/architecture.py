"""The network architectures, written once for NumPy and torch.

A forward pass takes ``layers``, which supplies the weights and the few operations in which the two
libraries differ.
"""

from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from fourkind_env import compact
from fourkind_env.layout import (
    DISCARD,
    HELD,
    NUM_ACTIONS,
    NUM_RANKS,
    OBSERVATION_SIZE,
    REACH,
    ROW_SIZE,
    TABLE_SIZE,
    rank_rows,
    table_features,
)

Array: TypeAlias = Any  # a NumPy array or a torch tensor

KINDS = COMPACT, RANK, MLP = ("compact", "rank", "mlp")
MAX_WIDTH = 512
MAX_DEPTH = 8
_POOLS = 2 + len(REACH)


class Layers(Protocol):
    """``linear`` takes a matrix. ``relu`` and ``tanh`` may overwrite their input."""

    def linear(self, name: str, inputs: Array) -> Array: ...
    def relu(self, inputs: Array) -> Array: ...
    def tanh(self, inputs: Array) -> Array: ...
    def join(self, *parts: Array) -> Array: ...


@dataclass(frozen=True)
class Architecture:
    """One of three kinds of network.

    ``compact`` is a plain one on the compact view for so many ``seats``. The others read
    ``FourKind-v0``: ``rank`` treats the 13 ranks alike, and ``mlp`` is the stock ``MlpPolicy``.
    """

    kind: str
    width: int
    depth: int
    seats: int | None = None

    def shapes(self) -> dict[str, tuple[int, int]]:
        """Each linear layer's outputs and inputs."""
        width = self.width
        if self.kind != RANK:
            features, actions = OBSERVATION_SIZE, NUM_ACTIONS
            if self.seats:
                features, actions = compact.shape(self.seats)
            inputs = [features] + [width] * (self.depth - 1)
            hidden = {f"hidden{index}": (width, size) for index, size in enumerate(inputs)}
            last = (
                {"actions": (actions, width)}
                if self.kind == MLP
                else {"outputs": (actions + 1, width)}
            )
            return hidden | last
        pooled = _POOLS * width + TABLE_SIZE
        shapes = {"embed": (width, ROW_SIZE)}
        for block in range(self.depth):
            shapes[f"context{block}"] = (width, pooled)
            shapes[f"spread{block}"] = shapes[f"mix{block}"] = (width, width)
        heads = {"take": (DISCARD, 2 * width), "discard": (1, width), "value": (1, 2 * width)}
        return shapes | {"summary": (2 * width, pooled)} | heads

    def inputs_within(self, wider: "Architecture", layer: str) -> list[int]:
        """Where a layer's inputs are in a wider network, whose first units stand for ours."""
        if not layer.startswith(("context", "summary")):
            return list(range(self.shapes()[layer][1]))
        sums = [pool * wider.width + unit for pool in range(_POOLS) for unit in range(self.width)]
        return sums + [_POOLS * wider.width + feature for feature in range(TABLE_SIZE)]

    def outputs(self, layers: Layers, inputs: Array) -> Array:
        """For each position the logits, and then its value, which an ``mlp``'s file lacks."""
        if self.kind == RANK:
            return self._rank_outputs(layers, inputs)
        activate, last = (layers.tanh, "actions") if self.kind == MLP else (layers.relu, "outputs")
        for index in range(self.depth):
            inputs = activate(layers.linear(f"hidden{index}", inputs))
        return layers.linear(last, inputs)

    def _rank_outputs(self, layers: Layers, observations: Array) -> Array:
        """The ranks share their layers, and meet only in pooled sums."""
        rows, table = rank_rows(observations), table_features(observations)
        held, reach = rows[:, :, HELD : HELD + 1], rows[:, :, REACH[0] : REACH[-1] + 1]
        # Five weighted sums of rows: all ranks, the hand, and each card within reach.
        weights = layers.join(held * 0 + 2 / NUM_RANKS, held / 4, reach).swapaxes(1, 2)
        by_position = (-1, NUM_RANKS, self.width)  # A trace would fix any number.

        def pooled(ranks: Array) -> Array:
            sums = weights @ ranks.reshape(by_position)
            return layers.join(sums.reshape(-1, _POOLS * self.width), table)

        # The ranks of all positions form one tall matrix, so each layer is one product.
        ranks = layers.relu(layers.linear("embed", rows.reshape(-1, ROW_SIZE)))
        for block in range(self.depth):
            context = layers.relu(layers.linear(f"context{block}", pooled(ranks)))
            own = layers.linear(f"mix{block}", ranks).reshape(by_position)
            update = layers.relu(own + layers.linear(f"spread{block}", context)[:, None])
            ranks = update.reshape(ranks.shape) + ranks if block else update.reshape(ranks.shape)
        summary = layers.relu(layers.linear("summary", pooled(ranks)))
        discards = layers.linear("discard", ranks).reshape(-1, NUM_RANKS)
        return layers.join(
            layers.linear("take", summary), discards, layers.linear("value", summary)
        )
