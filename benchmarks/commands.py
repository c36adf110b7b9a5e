"""Times training and start-up."""

import cProfile
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fourkind_agents.runs.settings import Settings

ROOT = Path(__file__).parent.parent


def train_py_rate() -> float:
    """Steps a second of the whole default command, with its imports and closing evaluation."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        command = [sys.executable, str(ROOT / "train.py"), "--out", folder]
        subprocess.run(command, check=True, capture_output=True)
        return Settings().steps / (time.perf_counter() - start)


def stock_rate(steps: int = 400_000) -> float:
    """Steps a second of ``learn`` alone, on our compact tables and with train.py's sizes."""
    import torch
    from sb3_contrib import MaskablePPO

    from fourkind_agents.training import FourKindVecEnv

    ours = Settings()
    torch.set_num_threads(1)
    env = FourKindVecEnv(ours.num_envs, compact=True)
    sizes = {"n_steps": ours.n_steps, "batch_size": ours.batch_size, "n_epochs": ours.n_epochs}
    network = {"net_arch": [ours.width] * ours.depth}
    model = MaskablePPO("MlpPolicy", env, policy_kwargs=network, **sizes)  # type: ignore[arg-type]
    model.learn(1)  # The first rollout warms up.
    start = time.perf_counter()
    model.learn(steps)
    return model.num_timesteps / (time.perf_counter() - start)


def training_shares() -> dict[str, float]:
    """Where the default run spends its time, once torch is loaded."""
    from fourkind_agents.training import train

    parts = {
        "environment": ("environment.py", "step"),
        "rest of the rollouts": ("rollout.py", "collect"),
        "gradient updates": ("ppo.py", "update"),
        "saving and the curve": ("trainer.py", "_save_checkpoint"),
        "closing evaluation": ("results.py", "evaluate_run"),
    }
    with tempfile.TemporaryDirectory() as folder:
        train(out=Path(folder, "warm"), steps=1)
        with cProfile.Profile() as profile:
            train(out=Path(folder, "timed"))
    profile.create_stats()
    spent = {(Path(file).name, name): row[3] for (file, _, name), row in profile.stats.items()}
    spent[parts["rest of the rollouts"]] -= spent[parts["environment"]]
    return {part: spent[where] / spent["run.py", "train"] for part, where in parts.items()}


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
