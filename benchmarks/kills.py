"""Kills a self-play run at twenty random moments, and checks that it resumes each time."""

import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import benchmark_parser

from fourkind_agents.bots.networks import load_policy

KILLS = 20
# Saving after every tiny rollout makes it likely that a kill lands in the middle of a write.
TRAIN = """
import sys
from fourkind_agents.cli import main
from fourkind_agents.training import loop
loop.CHECKPOINT_SECONDS = 0
sys.exit(main(["train", *sys.argv[1:]]))
"""
SETTINGS = "--opponent self --steps 1e9 --num-envs 16 --n-steps 16 --eval-games 100"


def start(folder: str, flags: list[str], saved_steps: int) -> "subprocess.Popen[str]":
    """Start the trainer, and check that it goes on from the last checkpoint."""
    command = [sys.executable, "-c", TRAIN, "--out", folder, *flags]
    run = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    greeting = run.stdout.readline() if run.stdout else ""
    resumed = re.search(r"from step ([\d,]+)", greeting)
    first_step = int(resumed[1].replace(",", "")) if resumed else 0
    if not greeting.startswith("Training") or first_step < saved_steps:
        run.kill()
        sys.exit(f"It did not go on from step {saved_steps:,}: {greeting}")
    return run


def main() -> None:
    kills = 1 if benchmark_parser(__doc__).parse_args().quick else KILLS
    saved_steps = 0
    with tempfile.TemporaryDirectory() as folder:
        for kill in range(kills):
            with start(folder, ["--resume"] if kill else SETTINGS.split(), saved_steps) as run:
                time.sleep(random.uniform(0, 2.5))
                assert run.poll() is None, "it ended before it was killed"
                run.kill()
            if (policy := Path(folder, "policy.npz")).exists():
                saved_steps = load_policy(policy).steps
            print(f"kill {kill + 1}: saved up to step {saved_steps:,}", flush=True)
        with start(folder, ["--resume", "--steps", str(saved_steps + 1024)], saved_steps) as run:
            run.communicate()
            assert run.returncode == 0
    print("It resumed every time, and finished.")


if __name__ == "__main__":
    main()
