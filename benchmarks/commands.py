"""Times training and start-up."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium
from stepping import ENV

from fourkind_agents.runs.folder import RunFolder
from fourkind_agents.runs.settings import Settings

ROOT = Path(__file__).parent.parent


def train_py_rate() -> float:
    """Steps a second of the whole default command, with its imports and closing evaluation."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        command = [sys.executable, str(ROOT / "train.py"), "--out", folder]
        subprocess.run(command, check=True, capture_output=True)
        return Settings().steps / (time.perf_counter() - start)


def stock_rate(steps: int = 10_240) -> float:
    """Steps a second of ``learn`` alone, with default settings."""
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", gymnasium.make(ENV)).learn(1)  # The first rollout warms up.
    start = time.perf_counter()
    model.learn(steps)
    return steps / (time.perf_counter() - start)


def training_shares(steps: int = 500_000) -> dict[str, float]:
    """The share of training time in the environment with its adapter, and in PPO's updates."""
    from sb3_contrib.ppo_mask import ppo_mask

    from fourkind_agents.training.trainer import Trainer

    seconds = dict.fromkeys(("environment and adapter", "gradient updates"), 0.0)

    def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments)
            seconds[part] += time.perf_counter() - start
            return result

        return call

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as patches:
        trainer = Trainer(Settings(steps=steps), "", RunFolder(Path(folder)))
        for part, owner, name in (
            ("environment and adapter", trainer.league, "step"),
            ("environment and adapter", ppo_mask, "get_action_masks"),
            ("environment and adapter", trainer.model, "_update_info_buffer"),
            ("gradient updates", ppo_mask.MaskablePPO, "train"),
        ):
            patches.enter_context(mock.patch.object(owner, name, timed(part, getattr(owner, name))))
        patches.enter_context(mock.patch.object(trainer, "_save"))
        start = time.perf_counter()
        trainer.run(lambda steps, scores: None)
        total = time.perf_counter() - start
    return {part: spent / total for part, spent in seconds.items()}


def start_up_seconds(rounds: int = 11) -> tuple[float, float]:
    """Until play.py asks its first question, after the champion's turn; and to import its needs."""
    to_prompt, to_import = [], []
    for _ in range(rounds):
        start = time.perf_counter()
        command = [sys.executable, str(ROOT / "play.py"), "--first", "2", "--seed", "0"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as game:
            next(line for line in game.stdout or () if line.rstrip().endswith(b"?"))
            to_prompt.append(time.perf_counter() - start)
            game.communicate()
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import numba, gymnasium"], check=True)
        to_import.append(time.perf_counter() - start)
    return statistics.median(to_prompt), statistics.median(to_import)
