"""A training run from its first step, or its last checkpoint, to its end."""

import contextlib
import time
from collections.abc import Iterator

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from fourkind_env.support.errors import InputError
from fourkind_env.support.interrupts import defer_interrupts
from fourkind_env.support.plots import render_plot
from fourkind_env.support.seeds import derive_seed

from ..bots.specs import spec_name
from ..networks.policy_file import Policy, serialize_policy
from ..runs import curves
from ..runs.metrics import (
    Point,
    TrainingProgress,
    evaluation_tag,
    read_progress,
    serialize_history,
    training_tag,
)
from ..runs.run import Run, require_unchanged
from ..runs.settings import AUTOMATIC_THREADS
from . import ppo
from .environment import TrainingEnv
from .evaluation import PeriodicEvaluator
from .learner import Learner
from .rollout import DivergenceError, RolloutCollector
from .snapshots import Snapshots
from .tensorboard_log import TensorBoardLog

CHECKPOINT_SECONDS = 10
CURVE_POINTS = 100
FINAL_RATE_SHARE = 1 / 50  # of the first learning rate


class Trainer:
    """The training loop, with its schedules, logs and checkpoints."""

    def __init__(self, run: Run) -> None:
        self._run, self._settings, self._folder = run, run.settings, run.folder
        self._steps = 0
        self._history: list[Point] = []
        self._saved_at = -float("inf")
        if resumes := self._folder.has_trained():
            with self._explain_failed_resume():
                self._steps, self._history, critic_head = read_progress(self._folder)
        self._seed = derive_seed(run.settings.seed, f"from step {self._steps}")  # for new deals
        with _limit_threads(1), self._explain_numeric_failures():
            self._learner = Learner(run, self._seed)
        if resumes:
            with self._explain_failed_resume():
                self._learner.restore(critic_head)
        elif init := run.settings.init:
            require_unchanged([init], run.config.fingerprints, run.bots)
            self._learner.start_from(run.bots[init].policy(run.settings.players))

    def train(self, on_progress: TrainingProgress | None = None) -> Policy:
        """Train to the end, and return the bot. Ctrl-C saves before it stops."""
        with (
            _limit_threads(self._settings.threads),
            self._explain_numeric_failures(),
            np.errstate(all="ignore"),  # Overflows are reported once, as a run that has diverged.
        ):
            try:
                self._learn(on_progress)
            except KeyboardInterrupt:
                self._save_checkpoint()
                self._save_curve()
                raise
            policy = self._save_checkpoint()
            self._save_curve()
            return policy

    def _learn(self, on_progress: TrainingProgress | None) -> None:
        settings, learner = self._settings, self._learner
        rng = np.random.default_rng(self._seed)
        snapshots = Snapshots(self._run, learner.export_policy(self._steps), rng)
        env = TrainingEnv(settings, self._run.bots, snapshots.bot, self._seed)
        collector = RolloutCollector(env, settings, rng)
        evaluator = PeriodicEvaluator(settings, self._run.bots)
        log = TensorBoardLog(self._folder.tensorboard, self._steps)
        with contextlib.closing(log), contextlib.closing(env):
            while self._steps < settings.steps:
                began, rates = time.perf_counter(), self._scheduled_rates()
                learner.set_rates(**rates)
                snapshots.prepare_rollout(self._steps, learner.export_policy)

                rollout = collector.collect(learner.passes.for_play())
                losses = ppo.update(
                    learner.passes, learner.optimizers, rollout, settings, rates["ent_coef"], rng
                )
                self._steps += settings.rollout_size

                fps = settings.rollout_size / (time.perf_counter() - began)
                if self._is_point_due():
                    metrics = losses | rates | {"fps": fps}
                    point = Point(steps=self._steps, scores=env.take_means(), metrics=metrics)
                    if evaluator.is_due() or self._steps >= settings.steps:
                        point["measured"] = evaluator.evaluate(learner.export_policy(self._steps))
                    self._add_point(point, log)
                if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                    self._save_checkpoint()
                if on_progress:
                    recent = self._history[-1]["scores"] if self._history else {}
                    on_progress(self._steps, settings.steps, evaluator.latest | recent)

    def _scheduled_rates(self) -> dict[str, float]:
        settings, done = self._settings, self._steps / self._settings.steps
        return {
            "learning_rate": settings.learning_rate * (1 - done + done * FINAL_RATE_SHARE),
            "ent_coef": (1 - done) * settings.ent_coef + done * settings.final_ent_coef,
        }

    def _is_point_due(self) -> bool:
        last = self._history[-1]["steps"] if self._history else 0
        return self._steps >= min(last + self._settings.steps / CURVE_POINTS, self._settings.steps)

    def _add_point(self, point: Point, log: TensorBoardLog) -> None:
        self._history.append(point)
        metrics = point["metrics"] | {"clip_range": self._settings.clip_range}
        values = {"time/fps": metrics.pop("fps")}
        values |= {f"train/{name}": value for name, value in metrics.items()}
        for spec, value in point["scores"].items():
            values[f"rollout/{training_tag(spec_name(spec), self._settings.players)}"] = value
        for spec, value in point.get("measured", {}).items():
            values[evaluation_tag(spec_name(spec))] = value
        log.add(self._steps, values)

    def _save_checkpoint(self) -> Policy:
        folder, learner = self._folder, self._learner
        with defer_interrupts():
            policy = learner.export_policy(self._steps)
            folder.write(folder.model, learner.serialize_checkpoint(self._steps, self._history))
            folder.write(folder.policy, serialize_policy(policy))
            folder.write(folder.metrics, serialize_history(self._history, self._settings.players))
        self._saved_at = time.monotonic()
        return policy

    def _save_curve(self) -> None:
        alone = self._settings.players == 1
        lines = {
            "alone" if alone else f"against {name}": [curve]
            for name, curve in curves.curves_in(self._history).items()
        }
        picture = render_plot(lambda axes: curves.plot_curves(axes, lines, alone))
        self._folder.write(self._folder.curve, picture)

    @contextlib.contextmanager
    def _explain_failed_resume(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(
                f"cannot resume: {error}; a new run with --init {self._folder.policy} keeps "
                "its weights"
            ) from error

    @contextlib.contextmanager
    def _explain_numeric_failures(self) -> Iterator[None]:
        try:
            yield
        except DivergenceError:
            raise InputError(
                f"training diverged by step {self._steps:,}: the network's numbers are no longer "
                "finite; start a new run with a lower --learning-rate"
            ) from None
        except (MemoryError, RuntimeError) as error:
            # For torch, memory that the processor lacks is a plain RuntimeError.
            if isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate" in str(error):
                raise InputError(
                    "these settings need more memory than there is: "
                    "lower --num-envs, --n-steps, --batch-size or --width"
                ) from None
            raise


@contextlib.contextmanager
def _limit_threads(count: int) -> Iterator[None]:
    """Set torch's threads, and keep NumPy's from competing with them, for the block alone."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or min(AUTOMATIC_THREADS, before))
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(before)
