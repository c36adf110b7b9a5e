"""What passes between the contest and a bot's process: plain numbers and JSON, never a pickle.

Observations are most of it, and go through a mapped file that the bot's process opens only to read.
The rest goes through two pipes.
"""

import json
import mmap
import struct
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from fourkind_env.batch.agent import Ids
from fourkind_env.layout import NUM_ACTIONS, OBSERVATION_SIZE, Actions, Masks, Observations

from .faults import Fault

# The first line of a process's own. Some installations print others whenever Python starts.
GREETING = b"fourkind is ready\n"
_QUESTION_HEADER = struct.Struct("=qqq")  # the numbers of ended ids, ids and masks
_REPLY_HEADER = struct.Struct("=?q")  # whether it is actions, and its size
_MAX_REPLY_BYTES = 1 << 20


class LoadRequest(NamedTuple):
    """All that a process is told about the contest."""

    source: str  # a spec that means the same from any folder
    folder: str  # to work in
    players: int
    is_entry_code: bool = False  # whether the source is a student's Python file
    has_own_folder: bool = False


class Question(NamedTuple):
    """Positions to move in. Their observations are the first rows of the mapped file."""

    ended: Ids  # of games that are over since the last question
    ids: Ids  # empty for a bot that takes none
    masks: Masks


class ImportingLibrary(msgspec.Struct, tag=True):
    """The bot imports an installed package, whose time it cannot help."""


class OpenedNpz(msgspec.Struct, tag=True):
    """The bot has opened a file that may hold a network. Another reply follows."""

    path: str


class Loaded(msgspec.Struct, tag=True):
    """The bot has been made."""

    takes_ids: bool
    act_location: str  # for messages about its moves
    class_name: str  # empty for a policy or a model
    other_classes: list[str]


Message = ImportingLibrary | OpenedNpz | Loaded | Fault
Reply = Message | Actions


def create_observations(path: Path, rows: int) -> Observations:
    """Make the file for observations, and map it for writing."""
    # Written out, since a full disk would otherwise show only later, as a bus error.
    path.write_bytes(np.zeros((rows, OBSERVATION_SIZE), dtype=np.float32).data)
    return map_observations(path, writable=True)


def map_observations(path: Path, writable: bool = False) -> Observations:
    access = mmap.ACCESS_WRITE if writable else mmap.ACCESS_READ
    with path.open("r+b" if writable else "rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=access)
    return np.frombuffer(memory, np.float32).reshape(-1, OBSERVATION_SIZE)


def send_question(pipe: IO[bytes], question: Question) -> None:
    header = _QUESTION_HEADER.pack(len(question.ended), len(question.ids), len(question.masks))
    pipe.write(header + b"".join(array.tobytes() for array in question))
    pipe.flush()


def read_question(pipe: IO[bytes]) -> Question:
    ended, ids, rows = _QUESTION_HEADER.unpack(_read_exactly(pipe, _QUESTION_HEADER.size))
    return Question(
        _read_array(pipe, ended, np.int64),
        _read_array(pipe, ids, np.int64),
        _read_array(pipe, rows * NUM_ACTIONS, np.int8).reshape(rows, NUM_ACTIONS),
    )


def send_reply(pipe: IO[bytes], reply: Reply) -> None:
    if isinstance(reply, np.ndarray):
        is_actions, content = True, reply.astype(np.int64).tobytes()
    else:  # msgspec's own JSON refuses the surrogates that a file's name may have.
        is_actions, content = False, json.dumps(msgspec.to_builtins(reply)).encode()
    pipe.write(_REPLY_HEADER.pack(is_actions, len(content)) + content)
    pipe.flush()


def read_greeting(pipe: IO[bytes]) -> None:
    """Skip whatever comes before the greeting. Raises ``EOFError`` if none comes."""
    while not (line := pipe.readline(_MAX_REPLY_BYTES)).endswith(GREETING):
        if not line:
            raise EOFError


def read_reply(pipe: IO[bytes]) -> Reply:
    """The next reply. Raises ``EOFError`` at the end, and ``ValueError`` for what is no reply."""
    is_actions, size = _REPLY_HEADER.unpack(_read_exactly(pipe, _REPLY_HEADER.size))
    if not 0 <= size <= _MAX_REPLY_BYTES:
        raise ValueError("no reply has this size")
    content = _read_exactly(pipe, size)
    if is_actions:
        return np.frombuffer(content, np.int64)
    try:
        message: Message = msgspec.convert(json.loads(content), Message)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError("no reply has this content") from error
    return message


def _read_exactly(pipe: IO[bytes], size: int) -> bytes:
    content = pipe.read(size)
    if len(content) < size:
        raise EOFError
    return content


def _read_array(pipe: IO[bytes], count: int, dtype: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(bytearray(_read_exactly(pipe, count * np.dtype(dtype).itemsize)), dtype)
