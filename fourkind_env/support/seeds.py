"""Turning one seed into as many unrelated ones as are needed."""

import hashlib
import secrets

from .errors import whole_number


def derive_seed(seed: int | None, purpose: str = "") -> int:
    """The 64-bit state for a seed of any size. Other seeds and purposes give unrelated streams."""
    if seed is None:
        return secrets.randbits(64)
    label = f"{whole_number('the seed', seed, 0):x}/{purpose}"
    return int.from_bytes(hashlib.blake2b(label.encode(), digest_size=8).digest(), "little")
