"""A run's history: a hundred points, kept in its checkpoint and written out as ``metrics.csv``."""

import csv
import io
import json
import zipfile
from collections.abc import Callable
from typing import Any, NamedTuple, NotRequired, TypedDict

from fourkind_env.support.documents import convert
from fourkind_env.support.errors import InputError
from fourkind_env.support.text import escape_controls

from .folder import RunFolder

MAX_BYTES = 16 << 20

# Gets the steps made, the steps in all, and the recent share of wins against each opponent.
TrainingProgress = Callable[[int, int, dict[str, float]], None]


class Point(TypedDict):
    """One moment of a run. Checkpoints store these keys."""

    steps: int
    scores: dict[
        str, float
    ]  # the share of wins since the last point, by opponent; alone, the turns
    metrics: NotRequired[dict[str, float]]  # of the last update; version 1 runs have none
    measured: NotRequired[dict[str, float]]  # the share of wins on unseen deals, by opponent


class SavedProgress(NamedTuple):
    steps: int
    history: list[Point]
    critic_head: dict[str, list[Any]]  # a central critic's weight and bias, and else nothing


class _ModelData(TypedDict):
    num_timesteps: int
    fourkind_history: list[Point]
    fourkind_critic_head: NotRequired[dict[str, list[Any]]]


def training_tag(opponent: str, players: int) -> str:
    """The name of one of a point's ``scores`` in the logs."""
    return "mean_turns" if players == 1 else f"win_rate/{escape_controls(opponent)}"


def evaluation_tag(opponent: str) -> str:
    """The name of one of a point's ``measured`` shares in the logs."""
    return f"eval/win_rate/{escape_controls(opponent)}"


def serialize_history(history: list[Point], players: int) -> bytes:
    """The content of ``metrics.csv``."""
    rows = []
    for point in history:
        values = {training_tag(name, players): value for name, value in point["scores"].items()}
        values |= {evaluation_tag(name): value for name, value in point.get("measured", {}).items()}
        values |= point.get("metrics", {})
        rows.append({"steps": point["steps"]} | {tag: f"{values[tag]:.6g}" for tag in values})
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}) or ["steps"])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def read_progress(folder: RunFolder) -> SavedProgress:
    """What our trainer adds to a run's checkpoint. It unpickles nothing."""
    try:
        with zipfile.ZipFile(folder.model) as archive, archive.open("data") as file:
            data = convert(json.loads(file.read(MAX_BYTES)), _ModelData)
    except Exception as error:  # zipfile, zlib and json each raise errors of their own.
        problem = "is missing" if isinstance(error, FileNotFoundError) else "is damaged"
        raise InputError(f"{folder.model} {problem}") from error
    head = data.get("fourkind_critic_head", {})
    return SavedProgress(data["num_timesteps"], data["fourkind_history"], head)


def steps_made(folder: RunFolder) -> int:
    """The steps in a run's checkpoint, or 0. The trainer names a damaged one, so no group stops."""
    try:
        return read_progress(folder).steps
    except InputError:
        return 0
