"""A run's history: a hundred points, kept in its checkpoint, and their table, log and picture."""

import csv
import io
import json
import time
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from fourkind_env.batch.opponents import SELF
from fourkind_env.support.documents import convert
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import name_file_in_errors
from fourkind_env.support.text import escape_controls

from ..bots.specs import spec_name
from ..exports import add_legend
from .folder import RunFolder

MAX_BYTES = 1 << 30  # A user's own network is in there too.

# Gets the steps made, the steps in all, and the recent share of wins against each opponent.
TrainingProgress = Callable[[int, int, dict[str, float]], None]
Curve = Sequence[tuple[int, float]]  # steps, and the score there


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


class _ModelData(TypedDict):
    num_timesteps: int
    fourkind_history: list[Point]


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
    return SavedProgress(data["num_timesteps"], data["fourkind_history"])


def steps_made(folder: RunFolder) -> int:
    """The steps in a run's checkpoint, or 0. The trainer names a damaged one, so no group stops."""
    try:
        return read_progress(folder).steps
    except InputError:
        return 0


class TensorBoardLog:
    """A new event file in the folder, for a run that goes on from ``first_step``.

    The usual writer works in a background thread, where a full disk prints a traceback and can
    leave training waiting for ever.
    """

    def __init__(self, folder: Path, first_step: int, players: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path, self._players = folder / f"events.out.tfevents.{time.time_ns()}", players
        self._file = self._path.open("xb", buffering=0)  # Kept open, it follows a renamed folder.
        self._append(file_version="brain.Event:2")
        # This makes TensorBoard drop what a killed run logged after its last checkpoint.
        self._append(step=first_step + 1, session_log={"status": "START"})

    def add(self, point: Point, constants: Mapping[str, float]) -> None:
        metrics = {**point["metrics"], **constants}
        values = {"time/fps": metrics.pop("fps")}
        values |= {f"train/{name}": value for name, value in metrics.items()}
        for spec, value in point["scores"].items():
            values[f"rollout/{training_tag(spec_name(spec), self._players)}"] = value
        for spec, value in point.get("measured", {}).items():
            values[evaluation_tag(spec_name(spec))] = value
        listed = [{"tag": tag, "simple_value": value} for tag, value in values.items()]
        self._append(step=point["steps"], summary={"value": listed})

    def close(self) -> None:
        self._file.close()

    def _append(self, **fields: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with name_file_in_errors(self._path):
            event = Event(wall_time=time.time(), **fields)
            RecordWriter(self._file).write(event.SerializeToString())


def curves_in(history: Sequence[Point]) -> dict[str, Curve]:
    """A curve for each opponent, under its name in a legend.

    Self-play is always even, so its curve is left out if there is any other.
    """
    curves: dict[str, list[tuple[int, float]]] = {}
    for point in history:
        for kind, scores in (("", point["scores"]), (", unseen deals", point.get("measured", {}))):
            for spec, score in scores.items():
                curves.setdefault(spec_name(spec) + kind, []).append((point["steps"], score))
    return {name: curves[name] for name in sorted(curves) if name != SELF or len(curves) == 1}


def plot_curves(axes: Any, groups: Mapping[str, Sequence[Curve]], alone: bool) -> None:
    """Draw each group's mean as a line, in a band from its lowest curve to its highest."""
    lines = []
    for curves in groups.values():
        steps = np.array([step for step, _ in min(curves, key=lambda curve: curve[-1][0])])
        scores = np.array([np.interp(steps, *np.transpose(curve)) for curve in curves])
        scores *= 1 if alone else 100
        marker = "." if len(steps) < 30 else ""
        lines += axes.plot(steps / 1e6, scores.mean(axis=0), linewidth=1.2, marker=marker)
        if len(curves) > 1:
            band = scores.min(axis=0), scores.max(axis=0)
            axes.fill_between(steps / 1e6, *band, color=lines[-1].get_color(), alpha=0.25, lw=0)
    add_legend(axes, lines, groups)
    axes.set_xlabel("million steps")
    axes.set_ylabel("turns in a training game" if alone else "games won, %")
