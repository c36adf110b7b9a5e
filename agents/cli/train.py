"""``fourkind train``"""

import argparse
import contextlib
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from fourkind_env.support.errors import InputError, plain, require_extra

from ..bots.loading import BUILT_IN, load_for_table, policy_path
from ..evaluation.arena import ArenaResult, run_arena
from ..networks.policy_file import load_policy
from ..runs.folder import RunFolder
from ..runs.settings import ADJUSTABLE, Settings, flag
from . import INTERRUPTED
from .shared import count, progress_bar, shell_line, user_path

STOCK_MLP: dict[str, Any] = {"width": 64, "depth": 2, "barrier": 0.0}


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


def run(arguments: argparse.Namespace) -> int:
    require_extra("train", "torch", "sb3_contrib", "tensorboard", "matplotlib", "filelock")
    given = {setting.name: getattr(arguments, setting.name) for setting in fields(Settings)}
    given = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items() if v is not None}
    if arguments.resume:
        folder = RunFolder(arguments.out) if arguments.out else RunFolder.latest()
        settings, command = folder.read_config()
        settings = _adjusted(settings, given)
    else:
        folder = RunFolder(arguments.out) if arguments.out else RunFolder.unused()
        folder.require_unused()
        settings, command = _new_settings(given), shell_line(["fourkind", *arguments.words])
    for spec in settings.rivals:
        load_for_table(spec, settings.players)
    if settings.device != "cpu":
        from ..training.trainer import checked_device

        checked_device(settings.device)

    with folder.claimed():
        if not arguments.resume:
            folder.require_unused()  # Another process may have been quicker.
            folder.write_config(settings, command)  # Before torch's slow import: now it can resume.
        try:
            _train(settings, command, folder)
        except KeyboardInterrupt:
            resume = _command("train", "--resume", "--out", str(folder.path))
            print(f"\nStopped. Go on from the last checkpoint with:\n  {resume}", file=sys.stderr)
            return INTERRUPTED
    _evaluate(settings, folder)
    return 0


def _new_settings(given: dict[str, Any]) -> Settings:
    if given.get("init"):
        players = Settings(players=given.get("players", Settings.players)).players
        start = load_policy(policy_path(given["init"], players)).architecture
        size: dict[str, Any] = {"policy": start.kind, "depth": start.depth}
        _require_same(given, size, "the policy in --init")
        given = {"width": start.width} | given | size
        if given["width"] < start.width:
            raise InputError(f"--width cannot shrink: the policy in --init has '{start.width}'")
    return Settings(**(STOCK_MLP if given.get("policy") == "mlp" else {}) | given)


def _adjusted(settings: Settings, given: dict[str, Any]) -> Settings:
    fixed = {name: value for name, value in vars(settings).items() if name not in ADJUSTABLE}
    _require_same(given, fixed, "the run to resume")
    return replace(settings, **given)


def _require_same(given: dict[str, Any], fixed: dict[str, Any], source: str) -> None:
    for name, value in fixed.items():
        if given.get(name, value) != value:
            shown = ", ".join(value) if isinstance(value, tuple) else value
            raise InputError(f"{flag(name)} cannot change: {source} has '{shown}'")


def _train(settings: Settings, command: str, folder: RunFolder) -> None:
    from ..training.trainer import Trainer

    trainer = Trainer(settings, command, folder)
    if trainer.steps >= settings.steps + settings.rollout_size:
        raise InputError(f"--steps is too low: the run has made {trainer.steps:,} already")
    folder.write_config(settings, command)
    resumed = f", going on from step {trainer.steps:,}" if trainer.steps else ""
    print(plain(f"Training for {settings.steps:,} steps in {folder.path}{resumed}."), flush=True)
    with progress_bar() as show, _first_interrupt_calls(trainer.request_stop):

        def show_scores(steps: int, scores: dict[str, float]) -> None:
            notes = [
                f"{score:.1f} turns" if settings.players == 1 else f"wins {score:.0%} vs {name}"
                for name, score in scores.items()
            ]
            show(steps, settings.steps, ", ".join([f"{steps:,} steps", *notes]))

        trainer.run(show_scores)


@contextlib.contextmanager
def _first_interrupt_calls(stop: Callable[[], None]) -> Iterator[None]:
    """Let Ctrl-C stop training where it can be saved. A second one stops it at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def on_interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop()

    before = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _evaluate(settings: Settings, folder: RunFolder) -> None:
    alone, bot = settings.players == 1, str(folder.path)
    if bot in BUILT_IN:  # A folder named like a built-in bot needs a path that says otherwise.
        bot = str(folder.policy)
    for rival in [[]] if alone else [[spec] for spec in settings.rivals or ["greedy"]]:
        [result] = run_arena([bot, *rival], settings.players, settings.eval_games, settings.seed)
        print(plain(_sentence(result)))
    if alone:
        print("Measure it with:\n ", _command("arena", bot, "optimal", "--players", "1"))
    else:
        table = [] if settings.players == 2 else ["--players", str(settings.players)]
        print("Play it with:\n ", _command("play", *table, "--opponent", bot))


def _sentence(result: ArenaResult) -> str:
    games = f"{result.games:,} unseen games"
    if result.regret_interval is not None:
        low, high = result.mean_rounds_interval
        return (
            f"Alone it takes {result.mean_rounds:.2f} turns in {games} "
            f"(95% interval {low:.2f} to {high:.2f}), {result.regret:+.2f} beside best play."
        )
    low, high = result.win_interval
    return (
        f"Against {result.opponent} it wins {result.win:.1%} of {games} "
        f"(95% interval {low:.1%} to {high:.1%}; {result.unfinished:.1%} unfinished)."
    )


def _command(name: str, *words: str) -> str:
    """A command to paste, in the style in which this one was started."""
    script = Path(sys.argv[0]).with_name(f"{name}.py") if sys.argv[0].endswith("train.py") else None
    if script is None:
        return plain(shell_line(["fourkind", name, *words]))
    python = Path(sys.executable)
    if shutil.which("python") == sys.executable:
        python = Path("python")
    elif python.is_relative_to(Path.cwd()):
        python = python.relative_to(Path.cwd())
    start = [str(script)] if script.exists() else ["-m", "fourkind_agents", name]
    return plain(shell_line([str(python), *start, *words]))
