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

from ..bots.loading import policy_of
from ..networks.from_sb3 import load_weights_into
from ..networks.policy_file import Policy, serialize_policy
from ..runs import curves
from ..runs.metrics import Point, Progress, as_csv, measure_name, read_progress, score_name
from ..runs.opening import Run
from ..runs.settings import as_typed
from ..runs.yardsticks import Yardsticks
from . import ppo
from .league import League
from .learner import Learner
from .logs import TensorBoardFile
from .pool import Pool
from .rollout import Collector, Diverged

CHECKPOINT_SECONDS = 10
CURVE_POINTS = 100
FINAL_RATE_SHARE = 1 / 50


class Trainer:
    def __init__(self, run: Run) -> None:
        self._run, self._settings, self._folder = run, run.settings, run.folder
        self.steps = 0
        self._history: list[Point] = []
        self._saved_at = -float("inf")
        if resumes := self._folder.has_trained():
            with self._resuming():
                self.steps, self._history = read_progress(self._folder)
        self._seed = derive_seed(run.settings.seed, f"from step {self.steps}")  # for new deals
        with _threads(1), self._naming_failures():
            self._learner = Learner(run, self._seed)
        if resumes:
            with self._resuming():
                self._learner.restore()
        elif run.settings.init:
            load_weights_into(
                policy_of(run.settings.init, run.settings.players), self._learner.network
            )

    def train(self, on_progress: Progress | None = None) -> Policy:
        """Train to the end, and return the bot. Ctrl-C saves before it stops."""
        # Numbers that overflow are reported once, as a run that has diverged.
        with _threads(self._settings.threads), self._naming_failures(), np.errstate(all="ignore"):
            try:
                self._learn(on_progress)
            except KeyboardInterrupt:
                self._save(with_curve=True)
                raise
            return self._save(with_curve=True)

    def _learn(self, on_progress: Progress | None) -> None:
        settings, learner = self._settings, self._learner
        rng = np.random.default_rng(self._seed)
        pool = Pool(self._run, learner.policy(self.steps), rng)
        league = League(settings, pool.past, self._seed)
        collector = Collector(league, settings, rng)
        yardsticks = Yardsticks(settings)
        logs = TensorBoardFile(self._folder.logs, self.steps)
        with contextlib.closing(logs), contextlib.closing(league):
            while self.steps < settings.steps:
                began, rates = time.perf_counter(), self._rates()
                learner.set_rates(**rates)
                pool.before_rollout(self.steps, learner.policy)

                rollout = collector.collect(learner.passes.for_play())
                optimizer = learner.network.optimizer
                losses = ppo.update(
                    learner.passes, optimizer, rollout, settings, rates["ent_coef"], rng
                )
                self.steps += settings.rollout_size

                fps = settings.rollout_size / (time.perf_counter() - began)
                if self._point_is_due():
                    metrics = losses | rates | {"fps": fps}
                    point = Point(steps=self.steps, scores=league.take_scores(), metrics=metrics)
                    if yardsticks.are_due() or self.steps >= settings.steps:
                        point["measured"] = yardsticks.measure(learner.policy(self.steps))
                    self._add_point(point, logs)
                if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                    self._save(with_curve=False)
                if on_progress:
                    scores = self._history[-1]["scores"] if self._history else {}
                    on_progress(self.steps, settings.steps, yardsticks.latest | scores)

    def _rates(self) -> dict[str, float]:
        settings, done = self._settings, self.steps / self._settings.steps
        return {
            "learning_rate": settings.learning_rate * (1 - done + done * FINAL_RATE_SHARE),
            "ent_coef": (1 - done) * settings.ent_coef + done * settings.final_ent_coef,
        }

    def _point_is_due(self) -> bool:
        last = self._history[-1]["steps"] if self._history else 0
        return self.steps >= min(last + self._settings.steps / CURVE_POINTS, self._settings.steps)

    def _add_point(self, point: Point, logs: TensorBoardFile) -> None:
        self._history.append(point)
        players, scores = self._settings.players, point["scores"].items()
        metrics = point["metrics"] | {"clip_range": self._settings.clip_range}
        tags = {"time/fps": metrics.pop("fps")}
        tags |= {f"train/{name}": value for name, value in metrics.items()}
        tags |= {f"rollout/{score_name(as_typed(spec), players)}": s for spec, s in scores}
        tags |= {measure_name(as_typed(spec)): s for spec, s in point.get("measured", {}).items()}
        logs.add(self.steps, tags)

    def _save(self, with_curve: bool) -> Policy:
        folder, players = self._folder, self._settings.players
        with defer_interrupts():
            policy = self._learner.policy(self.steps)
            folder.write(folder.model, self._learner.checkpoint(self.steps, self._history))
            folder.write(folder.policy, serialize_policy(policy))
            folder.write(folder.metrics, as_csv(self._history, players))
        if with_curve:
            lines = {
                "alone" if players == 1 else f"against {name}": [curve]
                for name, curve in curves.curves_in(self._history).items()
            }
            folder.write(
                folder.curve,
                render_plot(lambda axes: curves.plot_curves(axes, lines, players == 1)),
            )
        self._saved_at = time.monotonic()
        return policy

    @contextlib.contextmanager
    def _resuming(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(
                f"cannot resume: {error}; a new run with --init {self._folder.policy} keeps "
                "its weights"
            ) from error

    @contextlib.contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except Diverged:
            raise InputError(
                f"training diverged by step {self.steps:,}: the network's numbers are no longer "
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
def _threads(count: int) -> Iterator[None]:
    """Set torch's threads, and keep NumPy's from competing with them, for the block alone."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or min(4, before))
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(before)
