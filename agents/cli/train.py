"""``fourkind train``"""

import argparse
import atexit
import contextlib
import gc
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from fourkind_env.console.progress import progress_bar
from fourkind_env.support.interrupts import sigterm_as_interrupt
from fourkind_env.support.text import escape_controls

from ..bots.specs import pinned
from ..runs.groups import Group, opened_group
from ..runs.metrics import Progress
from ..runs.opening import Run, located, opened_run, steps_made
from ..runs.results import finished_result
from ..runs.settings import Settings, as_typed, flag
from . import INTERRUPTED
from .common import command_line, count, given_flags, print_stopped, user_path
from .formatting import describe_result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=user_path, metavar="DIR", help="its folder (default: runs/1, runs/2, ...)")
    add("--resume", action="store_true", help="go on with the run in --out, or the latest in runs/")
    add("--auto-resume", action="store_true", help="go on if --out holds a run, and else start it")
    add("--seeds", type=count, metavar="N", help="train a group: N seeds from --seed up")
    for setting in fields(Settings):
        default = setting.default
        reading: dict[str, Any] = {"type": count if type(default) is int else type(default)}
        if isinstance(default, tuple):
            reading, default = {"action": "append"}, "".join(default)
        shown = "" if default == "" else f" (default: {default})"
        metavar = {int: "N", float: "X"}.get(type(default), setting.name.upper())
        help = setting.metadata["help"] + shown
        add(flag(setting.name), metavar=metavar, help=help, **reading)


def run(out: Path | None, resume: bool, auto_resume: bool, seeds: int | None, **flags: Any) -> int:
    folder, resume = located(out, resume, auto_resume)
    with sigterm_as_interrupt(), contextlib.ExitStack() as stack:
        work: Run | Group
        if seeds is not None or (folder and resume and folder.is_group()):
            work = stack.enter_context(opened_group(folder, resume, seeds, given_flags(flags)))
        else:
            work = stack.enter_context(opened_run(folder, resume, given_flags(flags)))
        try:
            _train_group(work) if isinstance(work, Group) else _train(work)
        except KeyboardInterrupt:
            print_stopped("train", "--resume", "--out", work.folder.path)
            return INTERRUPTED
    return 0


def print_how_to_play(folder: Path, players: int) -> None:
    bot = as_typed(pinned(folder))
    if players == 1:
        print("Measure it with:\n ", command_line("arena", bot, "optimal", "--players", "1"))
    else:
        table = ["--players", str(players)] * (players != 2)
        print("Play it with:\n ", command_line("play", *table, "--opponent", bot))


def _train(run: Run) -> None:
    from ..training.run import finish

    folder, settings = run.folder, run.settings
    if result := finished_result(folder, settings):
        print(
            escape_controls(f"The run in {folder.path} has finished its {settings.steps:,} steps.")
        )
    else:
        resumed = f", going on from step {made:,}" if (made := steps_made(folder)) else ""
        print(
            escape_controls(f"Training for {settings.steps:,} steps in {folder.path}{resumed}."),
            flush=True,
        )
        with _progress(settings) as show:
            result = finish(run, show)
        atexit.register(gc.freeze)  # Python would spend half a second collecting torch.
    for row in result.results:
        print(escape_controls(describe_result(row)))
    print_how_to_play(folder.path, settings.players)


def _train_group(group: Group) -> None:
    from ..training.group import finish_all, require_all

    settings, path = group.runs[0].settings, group.folder.path
    seeds = f"{len(group.runs):,} seed{'s' * (len(group.runs) > 1)}"
    if all(finished_result(run.folder, run.settings) for run in group.runs):
        print(escape_controls(f"The group in {path} has finished its {seeds}."))
    else:
        print(
            escape_controls(f"Training {seeds} for {settings.steps:,} steps each in {path}."),
            flush=True,
        )
    with _progress(settings) as show:
        outcomes = finish_all(group, show)
    for seed, outcome in outcomes.items():
        for row in [] if isinstance(outcome, Exception) else outcome.results:
            print(escape_controls(f"Seed {seed}: {describe_result(row)}"))
    require_all(outcomes)
    print("See their mean with:\n ", command_line("compare", path))


@contextlib.contextmanager
def _progress(settings: Settings) -> Iterator[Progress]:
    def note(name: str, score: float) -> str:
        alone = settings.players == 1
        return f"{score:.1f} turns" if alone else f"wins {score:.0%} vs {Path(name).name}"

    with progress_bar() as show:
        yield lambda steps, total, scores: show(
            steps, total, ", ".join([f"{steps:,} steps", *map(note, scores, scores.values())])
        )
