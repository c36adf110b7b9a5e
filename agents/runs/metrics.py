"""A run's course: a hundred points, kept in its checkpoint and written out as ``metrics.csv``."""

import csv
import io
import json
import zipfile
from collections.abc import Callable
from typing import NotRequired, TypedDict

from fourkind_env.support.errors import InputError
from fourkind_env.support.text import escape_controls

from .folder import RunFolder

MAX_BYTES = 16 << 20
_WINS, _TURNS = "win_rate/", "mean_turns"

Progress = Callable[[int, int, dict[str, float]], None]  # steps made, steps in all, and the scores


class Point(TypedDict):
    steps: int
    scores: dict[str, float]  # by opponent, over the games since the last point
    metrics: NotRequired[dict[str, float]]  # of the last update; version 1 runs have none
    measured: NotRequired[dict[str, float]]  # the share of wins against each yardstick


def score_name(opponent: str, players: int) -> str:
    return _TURNS if players == 1 else _WINS + escape_controls(opponent)


def measure_name(yardstick: str) -> str:
    return f"eval/{_WINS}{escape_controls(yardstick)}"


def as_csv(history: list[Point], players: int) -> bytes:
    rows = [
        {"steps": point["steps"]}
        | {score_name(name, players): f"{score:.6g}" for name, score in point["scores"].items()}
        | {measure_name(name): f"{win:.6g}" for name, win in point.get("measured", {}).items()}
        | {name: f"{value:.6g}" for name, value in point.get("metrics", {}).items()}
        for point in history
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}) or ["steps"])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def read_progress(folder: RunFolder) -> tuple[int, list[Point]]:
    """The steps and the points in a run's checkpoint. It unpickles nothing."""
    try:
        with zipfile.ZipFile(folder.model) as archive, archive.open("data") as file:
            stored = json.loads(file.read(MAX_BYTES))
        history = [
            Point(
                steps=int(point["steps"]),
                scores={name: float(score) for name, score in point["scores"].items()},
                metrics=point.get("metrics", {}),
                measured={name: float(win) for name, win in point.get("measured", {}).items()},
            )
            for point in stored["fourkind_history"]
        ]
        return int(stored["num_timesteps"]), history
    except Exception as error:  # zipfile, zlib and json each raise errors of their own.
        problem = "is missing" if isinstance(error, FileNotFoundError) else "is damaged"
        raise InputError(f"{folder.model} {problem}") from error
