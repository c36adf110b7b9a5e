"""How much memory the vector environment takes."""

import tracemalloc

import gymnasium
import numpy as np
import psutil
from stepping import ENV


def peak_bytes_per_table(count: int) -> float:
    """From making the environment through a few steps, the returned arrays included."""
    tracemalloc.start()
    envs = gymnasium.make_vec(ENV, count)
    _, info = envs.reset(seed=0)
    for _ in range(3):
        *_, info = _step = envs.step(info["action_mask"].argmax(axis=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / count


def resident_megabytes_over(steps: int, count: int = 1024) -> tuple[float, float]:
    """This process's memory after the first hundredth of the steps, and after all."""
    envs, readings = gymnasium.make_vec(ENV, count), []
    _, info = envs.reset(seed=0)
    for _ in range(100):
        for _ in range(-(-steps // (100 * count))):
            *_, info = envs.step(np.argmax(info["action_mask"], axis=1))
        readings.append(psutil.Process().memory_info().rss / 1e6)
    return readings[0], readings[-1]
