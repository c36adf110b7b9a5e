"""Spread train() over settings and seeds on a Ray cluster, and bring the runs back.

python examples/ray_sweep.py --address auto --seeds 5
fourkind compare sweep/barrier sweep/no-barrier

Every node needs fourkind with its `train` extra. They need share no disk.
"""

import argparse
import io
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from fourkind_agents.training import train

SETTINGS: dict[str, dict[str, Any]] = {"barrier": {"barrier": 0.6}, "no-barrier": {"barrier": 0.0}}


def packed_run(flags: dict[str, Any]) -> bytes:
    """On a worker: train in a folder of its own, and return that folder as a zip file."""
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run")
        train(out=run, **flags)
        return Path(shutil.make_archive(str(run), "zip", run)).read_bytes()


def unpack(packed: bytes, folder: Path) -> None:
    """The folder appears whole or not at all, so a later sweep can trust those that it finds."""
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        zipfile.ZipFile(io.BytesIO(packed)).extractall(Path(scratch, "run"))
        Path(scratch, "run").rename(folder)


def sweep(address: str, runs: dict[Path, dict[str, Any]]) -> int:
    """Return how many runs were lost."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    lost = 0
    with ray.init(address=address):
        # No retries: a run that killed its worker, for want of memory say, would kill the next.
        task = ray.remote(num_cpus=1, max_retries=0)(packed_run)
        pending = {task.remote(flags): folder for folder, flags in runs.items()}
        while pending:
            [done], _ = ray.wait(list(pending))
            folder = pending.pop(done)
            try:
                unpack(ray.get(done), folder)
                print(f"{folder} is back.", flush=True)
            except ray.exceptions.RayError as error:
                cause = error.cause if isinstance(error, ray.exceptions.RayTaskError) else error
                print(f"{folder} is lost: {cause}".splitlines()[0], file=sys.stderr, flush=True)
                lost += 1
    return lost


def main() -> None:
    parser = argparse.ArgumentParser(description="Train runs on a Ray cluster.")
    parser.add_argument("--address", default="auto", help="a running cluster (default: auto)")
    parser.add_argument("--seeds", type=int, default=5, help="for each setting (default: 5)")
    parser.add_argument("--steps", type=int, help="for each run (default: train's)")
    parser.add_argument("--out", type=Path, default="sweep", help="(default: sweep)")
    parser.add_argument("-f", "--f", help=argparse.SUPPRESS)  # A notebook's kernel has this one.
    arguments = parser.parse_args()
    shared = {} if arguments.steps is None else {"steps": arguments.steps}
    if min([arguments.seeds, *shared.values()]) < 1:
        parser.error("--seeds and --steps must be 1 or more")
    missing = {}
    for name, flags in SETTINGS.items():
        (arguments.out / name).mkdir(parents=True, exist_ok=True)
        for seed in range(arguments.seeds):
            if (folder := arguments.out / name / f"seed-{seed}").exists():
                print(f"{folder} is there already, and stays as it is.")
            else:
                missing[folder] = {"recipe": "quick"} | flags | shared | {"seed": seed}
    if missing and (lost := sweep(arguments.address, missing)):
        sys.exit(f"Lost: {lost} of {len(missing)} runs. The same command trains just those.")


if __name__ == "__main__":
    main()
