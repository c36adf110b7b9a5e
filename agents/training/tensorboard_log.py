"""TensorBoard logs, written from the training thread.

The usual writer works in a background thread, where a full disk prints a traceback and can leave
training waiting for ever.
"""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from fourkind_env.support.files import name_file_in_errors


class TensorBoardLog:
    """A new event file in the folder, for a run that goes on from ``first_step``."""

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._file = self._path.open("xb", buffering=0)  # Kept open, it follows a renamed folder.
        self._append(Event(wall_time=time.time(), file_version="brain.Event:2"))
        # This makes TensorBoard drop what a killed run logged after its last checkpoint.
        self._append(Event(step=first_step + 1, session_log=SessionLog(status=SessionLog.START)))

    def add(self, step: int, values: Mapping[str, float]) -> None:
        event = Event(wall_time=time.time(), step=step)
        for tag, value in values.items():
            event.summary.value.add(tag=tag, simple_value=value)
        self._append(event)

    def close(self) -> None:
        self._file.close()

    def _append(self, event: Any) -> None:
        with name_file_in_errors(self._path):
            RecordWriter(self._file).write(event.SerializeToString())
