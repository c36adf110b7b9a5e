"""``train``: ``fourkind train`` as a function."""

import os
from typing import Any

from ..runs.opening import Run, opened_run
from ..runs.results import TrainResult, evaluate, write_result
from .trainer import Progress, Trainer


def train(
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    on_progress: Progress | None = None,
    **flags: Any,
) -> TrainResult:
    """Train a bot, and measure it on unseen deals. It prints nothing.

    Args:
        out: The run's folder; by default the next of ``runs/1``, ``runs/2`` and so on.
        resume: Whether to go on with the run in ``out``, or with the latest under ``runs``.
        on_progress: Called after each rollout with the steps made, the steps in all, and the recent
            share of wins against each opponent.
        **flags: Those of ``fourkind train``, such as ``players=3`` or ``opponent=["self"]``.
    """
    with opened_run(out, resume, flags) as run:
        return finish(run, Trainer(run), on_progress)


def finish(run: Run, trainer: Trainer, on_progress: Progress | None) -> TrainResult:
    policy = trainer.train(on_progress)
    results = evaluate(policy, str(run.folder.path), run.settings)
    result = TrainResult(run.folder.path, results, policy.steps)
    write_result(run.folder, result)
    return result
