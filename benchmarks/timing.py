"""One way to time things, for us and for the peers."""

import time
from collections.abc import Callable, Mapping

Workload = Callable[[], int]  # Does some work, and returns how many steps that was.


def rates(workloads: Mapping[str, Workload], rounds: int = 9) -> dict[str, float]:
    """Steps a second in the best round, since a shared machine has spells at half its speed."""
    samples: dict[str, list[float]] = {name: [] for name in workloads}
    for round_number in range(rounds + 1):
        for name, workload in workloads.items():
            start = time.perf_counter()
            steps = workload()
            if round_number:  # The first round warms up.
                samples[name].append(steps / (time.perf_counter() - start))
    return {name: max(values) for name, values in samples.items()}
