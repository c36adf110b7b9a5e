"""``fourkind train``: train a run or a group of them."""

import argparse
import atexit
import contextlib
import gc
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from fourkind_env.batch.opponents import SELF
from fourkind_env.console.progress import progress_bar
from fourkind_env.support.text import escape_controls, join_words, percent, pluralize

from ..bots.specs import full_spec, spec_name
from ..runs.group import Group, open_group
from ..runs.lifecycle import locate
from ..runs.metrics import TrainingProgress, steps_made
from ..runs.recipes import QUICK, STRONG
from ..runs.results import TrainResult, finished_result
from ..runs.run import Run, open_run
from ..runs.settings import DEFAULT_OPPONENT, Settings, flag
from . import INTERRUPTED
from .common import command_line, count, given_flags, print_stopped, user_path
from .formatting import describe_result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_location_arguments(parser, "runs/1")
    parser.add_argument(
        "--seeds", type=count, metavar="N", help="train a group: N seeds from --seed up"
    )
    for setting in fields(Settings):
        default = setting.default
        reading: dict[str, Any] = {"type": count if type(default) is int else type(default)}
        if isinstance(default, tuple):
            reading, default = {"action": "append"}, "".join(default)
        shown = "" if default == "" else f" (default: {default})"
        metavar = {int: "N", float: "X"}.get(type(default), setting.name.upper())
        help = setting.metadata["help"] + shown
        parser.add_argument(flag(setting.name), metavar=metavar, help=help, **reading)


def add_location_arguments(parser: argparse.ArgumentParser, first_folder: str) -> None:
    """The flags that say where a run, a group or a search is, and whether it goes on."""
    add = parser.add_argument
    add("--out", type=user_path, metavar="DIR", help=f"its folder (default: {first_folder}, ...)")
    add("--resume", action="store_true", help="go on with what is in --out, or the latest in runs/")
    add("--auto-resume", action="store_true", help="go on if --out has begun, and else start")


def run(out: Path | None, resume: bool, auto_resume: bool, seeds: int | None, **flags: Any) -> int:
    location, flags = locate(out, resume, auto_resume), given_flags(flags)
    is_group = seeds is not None or (location.resumed and location.resumed.is_group())
    opened: contextlib.AbstractContextManager[Run | Group] = (
        open_group(location, seeds, flags) if is_group else open_run(location, flags)
    )
    with opened as job:
        try:
            if isinstance(job, Group):
                _train_group(job)
            else:
                _train_run(job)
        except KeyboardInterrupt:
            print_stopped("train", "--resume", "--out", job.folder.path)
            return INTERRUPTED
    return 0


def print_how_to_play(folder: Path, players: int) -> None:
    bot = spec_name(full_spec(folder))
    if players == 1:
        print("Measure it with:\n ", command_line("arena", bot, "optimal", "--players", "1"))
    else:
        print("Play it with:\n ", command_line("play", *_players_flag(players), "--opponent", bot))


def _train_run(run: Run) -> None:
    from ..training.run import finish_run

    folder, settings = run.folder, run.settings
    if result := finished_result(run):
        _say(f"The run in {folder.path} has finished its {settings.steps:,} steps.")
    else:
        resumed = f", going on from step {made:,}" if (made := steps_made(folder)) else ""
        _say(f"Training for {settings.steps:,} steps in {folder.path}{resumed}.")
        with _show_progress(settings) as show:
            result = finish_run(run, show)
        atexit.register(gc.freeze)  # Python would spend half a second collecting torch.
    for row in result.results:
        _say(describe_result(row))
    _print_what_is_not_learnt(settings)
    print_how_to_play(folder.path, settings.players)


def _train_group(group: Group) -> None:
    from ..training.group import finish_group, require_no_failure

    settings, path = group.runs[0].settings, group.folder.path
    seeds = pluralize(len(group.runs), "seed")
    if all(map(finished_result, group.runs)):
        _say(f"The group in {path} has finished its {seeds}.")
    else:
        _say(f"Training {seeds} for {settings.steps:,} steps each in {path}.")
    with _show_progress(settings) as show:
        results = finish_group(group, show)
    for seed, result in results.items():
        if isinstance(result, TrainResult):
            for row in result.results:
                _say(f"Seed {seed}: {describe_result(row)}")
    require_no_failure(results)
    _print_what_is_not_learnt(settings)
    print("See their mean with:\n ", command_line("compare", path))


def _print_what_is_not_learnt(settings: Settings) -> None:
    """Say that a quick run's good result against its opponents does not make it a good bot."""
    if settings.recipe != QUICK or settings.players == 1 or settings.init:
        return
    if settings.rivals and SELF in settings.opponent:
        return  # It meets a mix of the kind that the strong recipe has.
    met = join_words([spec_name(spec) for spec in settings.rivals]) or "itself"
    others = "block or hide their cards" if met == DEFAULT_OPPONENT else "play in other ways"
    _say(
        f"It has trained only against {met}, so it has not learnt to beat rivals who {others}: "
        f"--recipe {STRONG} trains an all-round bot."
    )


def _players_flag(players: int) -> list[str]:
    return [] if players == Settings.players else ["--players", str(players)]


def _say(sentence: str) -> None:
    print(escape_controls(sentence), flush=True)


@contextlib.contextmanager
def _show_progress(settings: Settings) -> Iterator[TrainingProgress]:
    def describe(opponent: str, value: float) -> str:
        if settings.players == 1:
            return f"{value:.1f} turns"
        return f"wins {percent(value)} vs {Path(opponent).name}"

    with progress_bar() as show:
        yield lambda steps, total, values: show(
            steps, total, ", ".join([f"{steps:,} steps", *map(describe, values, values.values())])
        )
