"""The two network architectures, written once for NumPy and torch.

A forward pass takes ``layers``, which supplies the weights and the few operations in which the two
libraries differ.
"""

from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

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

KINDS = ("rank", "mlp")
MAX_WIDTH = 512
MAX_DEPTH = 8
_POOLS = 2 + len(REACH)


class Layers(Protocol):
    def linear(self, name: str, inputs: Array) -> Array: ...
    def relu(self, inputs: Array) -> Array: ...
    def tanh(self, inputs: Array) -> Array: ...
    def join(self, *parts: Array) -> Array: ...


@dataclass(frozen=True)
class Architecture:
    """``rank`` treats the 13 ranks alike; ``mlp`` is the actor of the stock ``MlpPolicy``."""

    kind: str
    width: int
    depth: int

    def shapes(self) -> dict[str, tuple[int, int]]:
        """Each linear layer's outputs and inputs."""
        width = self.width
        if self.kind == "mlp":
            inputs = [OBSERVATION_SIZE] + [width] * (self.depth - 1)
            hidden = {f"hidden{index}": (width, size) for index, size in enumerate(inputs)}
            return hidden | {"actions": (NUM_ACTIONS, width)}
        pooled = _POOLS * width + TABLE_SIZE
        shapes = {"embed": (width, ROW_SIZE)}
        for block in range(self.depth):
            shapes[f"context{block}"] = (width, pooled)
            shapes[f"spread{block}"] = shapes[f"mix{block}"] = (width, width)
        heads = {"take": (DISCARD, 2 * width), "discard": (1, width), "value": (1, 2 * width)}
        return shapes | {"summary": (2 * width, pooled)} | heads

    def logits(self, layers: Layers, observations: Array) -> Array:
        if self.kind == "rank":
            return self.logits_and_values(layers, observations)[0]
        for index in range(self.depth):
            observations = layers.tanh(layers.linear(f"hidden{index}", observations))
        return layers.linear("actions", observations)

    def logits_and_values(self, layers: Layers, observations: Array) -> tuple[Array, Array]:
        """The ``rank`` network: the ranks share their layers, and meet only in pooled sums."""
        rows, table = rank_rows(observations), table_features(observations)
        held = rows[:, :, HELD : HELD + 1]
        # Five weighted sums of rows: all ranks, the hand, and each card within reach.
        weights = layers.join(
            held * 0 + 2 / NUM_RANKS, held / 4, rows[:, :, REACH[0] : REACH[-1] + 1]
        )
        weights = weights.swapaxes(1, 2)

        def pooled(ranks: Array) -> Array:
            return layers.join((weights @ ranks).reshape(len(ranks), _POOLS * self.width), table)

        ranks = layers.relu(layers.linear("embed", rows))
        for block in range(self.depth):
            context = layers.relu(layers.linear(f"context{block}", pooled(ranks)))
            update = layers.linear(f"mix{block}", ranks)
            update += layers.linear(f"spread{block}", context)[:, None]
            ranks = layers.relu(update) if block == 0 else ranks + layers.relu(update)
        summary = layers.relu(layers.linear("summary", pooled(ranks)))
        logits = layers.join(
            layers.linear("take", summary), layers.linear("discard", ranks)[..., 0]
        )
        return logits, layers.linear("value", summary)
