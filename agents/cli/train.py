"""``fourkind train``: train a run or a group of them."""

import argparse
import atexit
import contextlib
import gc
from collections.abc import Iterator
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from fourkind_env.support.text import percent, pluralize

from ..bots.built_in import LADDER
from ..bots.specs import full_spec, read_bot, spec_name
from ..progress import progress_bar
from ..training.group import finish_group, open_group, require_no_failure
from ..training.history import TrainingProgress, steps_made
from ..training.run import Run, TrainResult, evaluate, locate, open_run
from ..training.settings import Settings, flag
from . import INTERRUPTED
from .common import command_line, count, describe_result, given_flags, print_stopped, say, user_path

_FEW_GAMES = 1_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_location_arguments(parser, "runs/1")
    parser.add_argument(
        "--seeds", type=count, metavar="N", help="train a group: N seeds from --seed up"
    )
    for setting in fields(Settings):
        reading: dict[str, Any] = {"type": count if setting.type is int else setting.type}
        if setting.type not in (int, float, str):
            reading = {"action": "append"}
        shown = "" if setting.default in (None, "", ()) else f" (default: {setting.default})"
        metavar = "N" if setting.type is int else "X" if setting.type is float else None
        help = setting.metadata["help"] + shown
        parser.add_argument(flag(setting.name), metavar=metavar, help=help, **reading)
    parser.epilog = "A setting with no default here takes the recipe's."


def add_location_arguments(parser: argparse.ArgumentParser, first_folder: str) -> None:
    """The flags that say where a run, a group or a search is, and whether it goes on."""
    add = parser.add_argument
    add("--out", type=user_path, metavar="DIR", help=f"its folder (default: {first_folder}, ...)")
    add("--resume", action="store_true", help="go on with what is in --out, or the latest in runs/")
    add("--auto-resume", action="store_true", help="go on if --out has begun, and else start")


def run(out: Path | None, resume: bool, auto_resume: bool, seeds: int | None, **flags: Any) -> int:
    location, flags = locate(out, resume, auto_resume), given_flags(flags)
    is_group = seeds is not None or (location.resumed and location.resumed.is_group())
    with contextlib.ExitStack() as job:
        if is_group:
            group = job.enter_context(open_group(location, seeds, flags))
            folder, finish = group[0].folder.path.parent, partial(_train_group, group)
        else:
            single = job.enter_context(open_run(location, flags))
            folder, finish = single.folder.path, partial(_train_run, single)
        try:
            finish()
        except KeyboardInterrupt:
            print_stopped("train", "--resume", "--out", folder)
            return INTERRUPTED
    return 0


def print_how_to_play(folder: Path, players: int) -> None:
    bot = spec_name(full_spec(folder))
    if players == 1:
        print("Measure it with:\n ", command_line("arena", bot, "optimal", "--players", "1"))
    else:
        print("Play it with:\n ", command_line("play", *_players_flag(players), "--opponent", bot))


def _train_run(run: Run) -> None:
    folder, settings = run.folder, run.settings
    if result := run.finished_result():
        say(f"The run in {folder.path} has finished its {settings.steps:,} steps.")
    else:
        resumed = f", going on from step {made:,}" if (made := steps_made(folder)) else ""
        say(f"Training for {settings.steps:,} steps in {folder.path}{resumed}.")
        if kept := run.config.finished_steps:
            place = folder.checkpoints / str(kept)
            say(f"Its finished bot plays until this one is done, and then stays in {place}.")
        with _show_progress(settings) as show:
            result = run.finish(show)
        atexit.register(gc.freeze)  # Python would spend half a second collecting torch.
    say(*_closing_lines(run, result))
    print_how_to_play(folder.path, settings.players)


def _train_group(group: list[Run]) -> None:
    settings, path = group[0].settings, group[0].folder.path.parent
    seeds = pluralize(len(group), "seed")
    if all(run.finished_result() for run in group):
        say(f"The group in {path} has finished its {seeds}.")
    else:
        say(f"Training {seeds} for {settings.steps:,} steps each in {path}.")
    with _show_progress(settings) as show:
        results = finish_group(group, show)
    for run in group:
        if isinstance(result := results[run.settings.seed], TrainResult):
            for line in _closing_lines(run, result):
                say(f"Seed {run.settings.seed}: {line}")
    require_no_failure(results)
    print("See their mean with:\n ", command_line("compare", path))


def _closing_lines(run: Run, result: TrainResult) -> list[str]:
    """The run's results, and how it does against the strongest shipped bot."""
    settings, results = run.settings, list(result.results)
    if settings.players > 1 and LADDER[-1] not in settings.closing_opponents:
        bots, games = (
            (read_bot(run.folder.path), read_bot(LADDER[-1])),
            min(settings.eval_games, _FEW_GAMES),
        )
        results.append(evaluate(*bots, settings.players, games, settings.seed))
    return list(map(describe_result, results))


def _players_flag(players: int) -> list[str]:
    return [] if players == Settings.players else ["--players", str(players)]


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
