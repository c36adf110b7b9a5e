"""What several commands have in common."""

import argparse
import contextlib
import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fourkind_env.support.errors import InputError, require_pygame
from fourkind_env.support.text import escape_controls, parse_count, quoted, shell_line

from ..bots.specs import KINDS_OF_SPEC
from .streams import json_stream

if TYPE_CHECKING:
    from fourkind_env.drawing.screen import Screen

SPEC_HELP = KINDS_OF_SPEC
_SCRIPTS = {"play.py", "train.py"}  # in a checkout, each for the command of its name


def count(text: str) -> int:
    if (number := parse_count(text)) is None:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a whole number")
    return number


def user_path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's raises on ~nobody)


def require_csv_suffix(path: Path) -> None:
    """Refuse any other name after ``--csv``, so that a typo overwrites no record and no bot."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"the name after --csv must end in .csv, and {path} does not")


@contextlib.contextmanager
def open_screen() -> Iterator["Screen"]:
    """The screen for ``--gui``, or a one-line reason why there is none."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    require_pygame()
    from fourkind_env.drawing.screen import Screen, require_display
    from fourkind_env.window.sidebar import DESIGN

    require_display()
    with contextlib.closing(Screen(DESIGN)) as screen:
        yield screen


def given_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2), file=json_stream(), flush=True)


def print_stopped(name: str, *words: str | Path) -> None:
    print(f"\nStopped. Go on with:\n  {command_line(name, *words)}", file=sys.stderr)


def command_line(name: str, *words: str | Path) -> str:
    """A command to paste, in the style in which this one was started.

    Give a file as a ``Path``, and a bot as its spec's ``name``.
    """
    started, python = Path(sys.argv[0]), _program(Path(sys.executable), "python")
    script = started.parent / f"{name}.py"
    if {started.name, script.name} <= _SCRIPTS and script.exists():
        start: list[str | Path] = [python, script]
    elif started.name in _SCRIPTS or started == Path(__file__).parents[1] / "__main__.py":
        start = [python, "-m", "fourkind_agents", name]
    else:
        start = [_program(started, "fourkind") if started.stem == "fourkind" else "fourkind", name]
    return escape_controls(shell_line([*start, *words]))


def _program(path: Path, name: str) -> str | Path:
    """Its bare name if the shell finds this very one by that, and otherwise its path."""
    path, found = path.absolute(), shutil.which(name)
    if found and Path(found).absolute().parent == path.parent:
        return name
    return path.relative_to(Path.cwd()) if Path.cwd() in path.parent.parents else path
