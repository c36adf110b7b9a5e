"""Kills a self-play run at twenty random moments, and checks that it resumes each time."""

import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fourkind_agents.networks.policy_file import load_policy

KILLS = 20
# Saving after every tiny rollout makes it likely that a kill lands in the middle of a write.
TRAIN = """
import sys
from fourkind_agents.cli import main
from fourkind_agents.training import trainer
trainer.CHECKPOINT_SECONDS = 0
sys.exit(main(["train", *sys.argv[1:]]))
"""
SETTINGS = "--opponent self --steps 300k --num-envs 16 --n-steps 16 --threads 1 --eval-games 100"


def main() -> None:
    reached = 0
    with tempfile.TemporaryDirectory() as folder:
        for attempt in range(KILLS + 1):
            options = ["--resume"] if attempt else SETTINGS.split()
            command = [sys.executable, "-c", TRAIN, "--out", folder, *options]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
                greeting = run.stdout.readline() if run.stdout else ""
                assert greeting.startswith("Training"), "it did not resume"
                resumed = re.search(r"from step ([\d,]+)", greeting)
                steps = int(resumed[1].replace(",", "")) if resumed else 0
                assert steps >= reached, "it lost a checkpoint"
                if attempt == KILLS:
                    run.communicate()
                    assert run.returncode == 0
                    break
                time.sleep(random.uniform(0, 1.5))
                assert run.poll() is None, "it ended before it was killed"
                run.kill()
            if (policy := Path(folder, "policy.npz")).exists():
                reached = load_policy(policy).steps
            print(
                f"kill {attempt + 1}: started at step {steps:,}, saved up to {reached:,}",
                flush=True,
            )
    print("It resumed every time, and finished.")


if __name__ == "__main__":
    main()
