"""Seeds, and SplitMix64: the same numbers for a seed on every platform and NumPy version."""

import hashlib
import secrets
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..support.errors import whole_number
from .compiling import compiled, inlined


def derive_seed(seed: int | None, purpose: str = "") -> int:
    """The 64-bit state for a seed of any size. Other seeds and purposes give unrelated streams."""
    if seed is None:
        return secrets.randbits(64)
    label = f"{whole_number('the seed', seed, 0):x}/{purpose}"
    return int.from_bytes(hashlib.blake2b(label.encode(), digest_size=8).digest(), "little")


Rng: TypeAlias = NDArray[np.uint64]  # one element: the state

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


@inlined
def mix(bits: Any) -> Any:
    """A hash of a uint64, which is a random number for each value of a counter."""
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    return bits ^ (bits >> np.uint64(31))


@inlined
def nth_bits(state: Any, steps: int) -> Any:
    """The bits that a stream in this state would give after so many steps."""
    return mix(state + np.uint64(steps) * _INCREMENT)


@inlined
def next_bits(rng: Rng) -> Any:
    rng[0] += _INCREMENT
    return mix(rng[0])


@inlined
def random_below(rng: Rng, bound: int) -> int:
    """A number from 0 to ``bound - 1``, uniform to within 2**-57. The bound is at most 64."""
    fraction: Any = np.int64(next_bits(rng) >> np.uint64(7))
    return int((fraction * bound) >> 57)


@inlined
def uniform(rng: Rng) -> float:
    """A number from 0 up to, but never, 1."""
    return float((next_bits(rng) >> np.uint64(11)) * 2.0**-53)


@compiled
def shuffle(rng: Rng, cards: NDArray[np.int8], start: int) -> None:
    """Shuffle ``cards[start:]`` (Fisher-Yates)."""
    for place in range(start, len(cards) - 1):
        other = place + random_below(rng, len(cards) - place)
        cards[place], cards[other] = cards[other], cards[place]
