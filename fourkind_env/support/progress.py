"""How a long job tells its caller how far it is."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # gets the work done so far, and the total


def ignore_progress(done: int, total: int) -> None:
    """The ``Progress`` of a caller who shows none."""
