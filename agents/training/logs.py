"""TensorBoard logs, written from the training thread.

The usual writer works in a background thread, where a full disk prints a traceback and can leave
training waiting for ever.
"""

import time
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from fourkind_env.support.files import naming_errors


class TensorBoardFile(KVWriter):
    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._append(
            Event(wall_time=time.time(), file_version="brain.Event:2"),
            # This makes TensorBoard drop what a killed run logged after its last checkpoint.
            Event(step=first_step + 1, session_log=SessionLog(status=SessionLog.START)),
        )

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, Any], step: int = 0
    ) -> None:
        event = Event(wall_time=time.time(), step=step)
        for tag, value in key_values.items():
            if "tensorboard" not in key_excluded[tag]:
                event.summary.value.add(tag=tag, simple_value=float(value))
        self._append(event)

    def _append(self, *events: Any) -> None:
        with naming_errors(self._path), self._path.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())
