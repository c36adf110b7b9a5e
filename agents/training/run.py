"""``train``: ``fourkind train`` as a function."""

import contextlib
import gc
from collections.abc import Iterator
from typing import Any

from fourkind_env.support.interrupts import defer_interrupts

from ..runs.lifecycle import Out, locate
from ..runs.metrics import TrainingProgress
from ..runs.results import TrainResult, evaluate_run, finished_result
from ..runs.run import Run, open_run


def train(
    *,
    out: Out = None,
    resume: bool = False,
    on_progress: TrainingProgress | None = None,
    auto_resume: bool = False,
    **flags: Any,
) -> TrainResult:
    """Train a bot, and measure it on unseen deals. It prints nothing.

    Args:
        out: The run's folder; by default the next of ``runs/1``, ``runs/2`` and so on.
        resume: Whether to go on with the run in ``out``, or with the latest under ``runs``.
        auto_resume: Whether to go on with the run in ``out`` if there is one, and else start it.
        on_progress: Called after each rollout with the steps made, the steps in all, and the recent
            share of wins against each opponent.
        **flags: Those of ``fourkind train``, such as ``recipe="strong"`` or ``players=3``.
    """
    with open_run(locate(out, resume, auto_resume), flags) as run:
        return finish_run(run, on_progress)


def finish_run(run: Run, on_progress: TrainingProgress | None) -> TrainResult:
    """Do what is left of a locked run, which may be nothing."""
    if result := finished_result(run):
        return result
    with _pause_garbage_collection(), defer_interrupts():  # An interrupted import can abort torch.
        import matplotlib.figure  # noqa: F401 (for the curve)

        from .trainer import Trainer

    Trainer(run).train(on_progress)
    return evaluate_run(run)


@contextlib.contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Spare the block's new objects the collector's visits, which take a fifth of an import."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # These two make all objects old, and look at none.
            gc.freeze()
            gc.unfreeze()
        if was_on:
            gc.enable()
