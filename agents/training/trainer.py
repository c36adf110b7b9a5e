"""A training run from its first step, or its last checkpoint, to its end."""

import contextlib
import io
import json
import time
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule

from fourkind_env.engine.rng import state_for
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import write_atomically

from ..bots.loading import policy_path
from ..networks.policy_file import Policy, load_policy, save_policy
from ..runs.curve import Point, curve_png
from ..runs.folder import RunFolder
from ..runs.settings import SELF, Settings
from .buffer import SeatBuffer
from .convert import start_from, weights_of
from .league import League
from .logs import TensorBoardFile
from .policy import RankPolicy
from .pool import Pool

CHECKPOINT_SECONDS = 10
CURVE_POINTS = 100
SNAPSHOTS = 40

Progress = Callable[[int, dict[str, float]], None]


def checked_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).device
    except Exception as error:  # torch raises several kinds, depending on how it was built.
        raise InputError(f"cannot use --device {name}: {str(error).splitlines()[0]}") from error


class Trainer(BaseCallback):
    """Runs MaskablePPO on a league, and does the run's chores between rollouts.

    ``model.zip`` is the checkpoint: the weights, the optimiser, the step count and the curve.
    Resuming reads those from it and never unpickles.
    """

    model: MaskablePPO

    def __init__(self, settings: Settings, command: str, folder: RunFolder) -> None:
        super().__init__()
        self._settings, self._command, self._folder = settings, command, folder
        self._stop_requested = False
        self._saved_at = -float("inf")
        torch.set_num_threads(settings.threads or min(4, torch.get_num_threads()))

        steps, self._history = self._read_progress()
        seed = state_for(settings.seed, f"from step {steps}")  # A resumed run gets new deals.
        self.league = League(settings, checked_device(settings.device), seed)
        self.model = self._new_model(seed % 2**32)
        self.model.num_timesteps = steps
        if folder.model.exists():
            self._load_parameters()
        elif settings.init:
            start = load_policy(policy_path(settings.init, settings.players))
            start_from(start, self.model.policy, settings.architecture)
        self._pool = Pool(folder.pool, steps, seed) if SELF in settings.opponent else None
        self.league.past.play(weights_of(self.model.policy))  # It may open the first deals.

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def run(self, on_progress: Progress) -> None:
        """Train to the end. After ``request_stop``, save and raise KeyboardInterrupt."""
        self._on_progress = on_progress
        remaining = self._settings.steps - self.steps
        logs = TensorBoardFile(self._folder.logs, self.steps)
        self.model.set_logger(Logger(str(self._folder.logs), [logs]))
        if remaining > 0:
            self.model.learn(remaining, callback=self, reset_num_timesteps=False)
            self._add_point()
        self._save(with_curve=True)

    def request_stop(self) -> None:
        self._stop_requested = True

    def policy(self) -> Policy:
        settings, weights = self._settings, weights_of(self.model.policy)
        return Policy(
            settings.architecture, weights, (settings.players,), self._command, self.steps
        )

    def _new_model(self, seed: int) -> MaskablePPO:
        settings = self._settings
        size: dict[str, Any] = {"width": settings.width, "depth": settings.depth}
        size = (
            {"net_arch": [settings.width] * settings.depth}
            if settings.policy == "mlp"
            else size | {"barrier": settings.barrier}
        )
        model = MaskablePPO(
            RankPolicy if settings.policy == "rank" else "MlpPolicy",
            self.league,
            learning_rate=LinearSchedule(settings.learning_rate, settings.learning_rate / 50, 1.0),
            n_steps=settings.n_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.n_epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            rollout_buffer_class=SeatBuffer,
            policy_kwargs=size | {"optimizer_kwargs": {"eps": 1e-5, "fused": True}},
            seed=seed,
            device=settings.device,
        )
        assert isinstance(model.rollout_buffer, SeatBuffer)
        model.rollout_buffer.league = self.league
        vars(model).update(fourkind_players=[settings.players], fourkind_history=self._history)
        return model

    def _read_progress(self) -> tuple[int, list[Point]]:
        if not self._folder.model.exists():
            if self._folder.policy.exists():  # Starting afresh would overwrite it.
                raise self._cannot_resume("is missing")
            return 0, []
        with self._reading_checkpoint(), zipfile.ZipFile(self._folder.model) as archive:
            stored = json.loads(archive.read("data"))
            return int(stored["num_timesteps"]), list(stored["fourkind_history"])

    def _load_parameters(self) -> None:
        with self._reading_checkpoint():
            self.model.set_parameters(str(self._folder.model), device=self.model.device)

    @contextlib.contextmanager
    def _reading_checkpoint(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # zipfile, json and torch each raise errors of their own.
            raise self._cannot_resume("is damaged or does not fit config.json") from error

    def _cannot_resume(self, problem: str) -> InputError:
        return InputError(
            f"cannot resume: {self._folder.model} {problem}; "
            f"a new run with --init {self._folder.policy} keeps its weights"
        )

    def _on_rollout_start(self) -> None:
        settings = self._settings
        done = self.steps / settings.steps
        self.model.ent_coef = (1 - done) * settings.ent_coef + done * settings.final_ent_coef
        self.logger.record("train/ent_coef", self.model.ent_coef)
        if self._is_due(self._history[-1]["steps"] if self._history else 0, CURVE_POINTS):
            self._add_point()
        if self._pool is not None:
            latest = self._pool.latest_steps
            if latest is None or self._is_due(latest, SNAPSHOTS):
                self._pool.add(self.policy())
            self.league.past.play(self._pool.sample())
        self._on_progress(self.steps, self._history[-1]["scores"] if self._history else {})
        if self._stop_requested:
            self._save(with_curve=True)
            raise KeyboardInterrupt
        if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
            self._save(with_curve=False)

    def _on_step(self) -> bool:
        return True

    def _is_due(self, last_done_at: int, times_in_a_run: int) -> bool:
        return self.steps - last_done_at >= self._settings.steps / times_in_a_run

    def _add_point(self) -> None:
        scores = self.league.take_scores()
        self._history.append({"steps": self.steps, "scores": scores})
        for opponent, score in scores.items():
            name = "mean_turns" if self._settings.players == 1 else f"win_rate/{opponent}"
            self.logger.record(f"rollout/{name}", score)

    def _save(self, with_curve: bool) -> None:
        content = io.BytesIO()
        # Without our buffer, a user can load the model and train it on any environment.
        self.model.save(
            content, exclude=["rollout_buffer_class", "_last_obs", "_last_episode_starts"]
        )
        write_atomically(self._folder.model, content.getvalue())
        save_policy(self.policy(), self._folder.policy)
        if with_curve:
            write_atomically(self._folder.curve, curve_png(self._history, self._settings.players))
        self._saved_at = time.monotonic()
