"""``train``: ``fourkind train`` as a function."""

import contextlib
import gc
from collections.abc import Iterator
from typing import Any

from fourkind_env.support.interrupts import defer_interrupts, sigterm_as_interrupt

from ..runs.fingerprints import require_unchanged
from ..runs.metrics import Progress
from ..runs.opening import Out, Run, located, opened_run
from ..runs.results import TrainResult, evaluate, finished_result, write_result


def train(
    *,
    out: Out = None,
    resume: bool = False,
    on_progress: Progress | None = None,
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
        **flags: Those of ``fourkind train``, such as ``players=3`` or ``opponent=["self"]``.
    """
    with sigterm_as_interrupt(), opened_run(*located(out, resume, auto_resume), flags) as run:
        return finish(run, on_progress)


def finish(run: Run, on_progress: Progress | None) -> TrainResult:
    """Do what is left of a run, which may be nothing."""
    if result := finished_result(run.folder, run.settings):
        return result
    with _collector_paused(), defer_interrupts():  # An interrupted import of torch can abort.
        from .trainer import Trainer

    policy = Trainer(run).train(on_progress)
    require_unchanged(run.fingerprints)
    results = evaluate(policy, str(run.folder.path), run.settings)
    result = TrainResult(run.folder.path, results, policy.steps)
    write_result(run.folder, result)
    return result


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Looking for garbage among torch's modules takes a fifth of their import."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
