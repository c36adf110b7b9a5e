"""Keeping large temporary arrays cheap."""

import functools

import numpy as np


@functools.cache
def keep_freed_memory() -> None:
    """Make glibc reuse large blocks, where it would return them and fault every page in again.

    It raises its thresholds to the size of the largest block freed so far, up to 32 MB (see
    M_MMAP_THRESHOLD in mallopt(3)). The block here is never touched, so it costs nothing anywhere.
    """
    np.empty(31 << 20, dtype=np.uint8)
