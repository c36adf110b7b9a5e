"""``fourkind train``"""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from fourkind_env.console.progress import progress_bar
from fourkind_env.support.errors import plain

from ..bots.specs import brief, pinned
from ..runs.opening import Run, opened_run
from ..runs.results import TrainResult
from ..runs.settings import Settings, flag
from . import INTERRUPTED
from .shared import command_line, count, given, print_stopped, require_training, user_path
from .tables import sentence


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=user_path,
        metavar="DIR",
        help="the run's folder (default: runs/1, runs/2, ...)",
    )
    parser.add_argument(
        "--resume", action="store_true", help="go on with the run in --out, or the latest in runs/"
    )
    for setting in fields(Settings):
        default = setting.default
        reading: dict[str, Any] = {"type": count if type(default) is int else type(default)}
        if isinstance(default, tuple):
            reading, default = {"action": "append"}, default[0]
        shown = "" if default == "" else f" (default: {default})"
        metavar = {int: "N", float: "X"}.get(type(default), setting.name.upper())
        help = setting.metadata["help"] + shown
        parser.add_argument(flag(setting.name), metavar=metavar, help=help, **reading)


def run(out: Path | None, resume: bool, **flags: Any) -> int:
    require_training()
    with opened_run(out, resume, given(flags)) as opened:
        try:
            result = _train(opened)
        except KeyboardInterrupt:
            print_stopped("train", "--resume", "--out", str(opened.folder.path))
            return INTERRUPTED
    for row in result.results:
        print(plain(sentence(row)))
    bot, players = brief(pinned(str(result.folder.absolute()))), opened.settings.players
    if players == 1:
        print("Measure it with:\n ", command_line("arena", bot, "optimal", "--players", "1"))
    else:
        table = ["--players", str(players)] * (players != 2)
        print("Play it with:\n ", command_line("play", *table, "--opponent", bot))
    return 0


def _train(run: Run) -> TrainResult:
    from ..training.run import finish
    from ..training.trainer import Trainer

    trainer, settings = Trainer(run), run.settings
    resumed = f", going on from step {trainer.steps:,}" if trainer.steps else ""
    print(
        plain(f"Training for {settings.steps:,} steps in {run.folder.path}{resumed}."), flush=True
    )
    with progress_bar() as show:

        def show_scores(steps: int, total: int, scores: dict[str, float]) -> None:
            notes = [
                f"{score:.1f} turns"
                if settings.players == 1
                else f"wins {score:.0%} vs {Path(name).name}"
                for name, score in scores.items()
            ]
            show(steps, total, ", ".join([f"{steps:,} steps", *notes]))

        return finish(run, trainer, show_scores)
