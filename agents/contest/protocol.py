"""What passes between the contest and an entry's process: plain numbers, and text for a fault.

Observations are most of it, and go through a mapped file that the entry opens only to read. The
rest goes through two pipes.
"""

import json
import mmap
import struct
from enum import IntEnum
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fourkind_env.batch.agent import Ids
from fourkind_env.layout import NUM_ACTIONS, OBSERVATION_SIZE, Actions, Masks, Observations

from .faults import Fault, Status

_QUESTION, _REPLY = struct.Struct("=qqq"), struct.Struct("=qq")  # their heads
_MAX_BYTES = 1 << 20  # of a reply


class Question(NamedTuple):
    ended: Ids  # of games that are over since the last question
    ids: Ids  # none for a bot that takes none
    masks: Masks  # The observations are as many rows of the board.


class Reply(IntEnum):
    STARTED = 1  # Python is up, and turns to the entry's own code.
    NEEDS_A_LIBRARY = 2  # whose import is not the entry's to hurry
    READY = 3
    ACTIONS = 4
    FAULT = 5


class Ready(NamedTuple):
    remembers: bool
    place_of_act: str  # for messages about its moves


Message = Reply | Ready | Actions | Fault


def new_board(path: Path, rows: int) -> Observations:
    # Written out, since a full disk would otherwise show only later, as a bus error.
    np.zeros((rows, OBSERVATION_SIZE), dtype=np.float32).tofile(path)
    return board_at(path, writable=True)


def board_at(path: Path, writable: bool = False) -> Observations:
    with path.open("r+b" if writable else "rb") as file:
        memory = mmap.mmap(
            file.fileno(), 0, access=mmap.ACCESS_WRITE if writable else mmap.ACCESS_READ
        )
    return np.frombuffer(memory, np.float32).reshape(-1, OBSERVATION_SIZE)


def send_question(pipe: IO[bytes], question: Question) -> None:
    ended, ids, masks = question
    head = _QUESTION.pack(len(ended), len(ids), len(masks))
    pipe.write(head + ended.tobytes() + ids.tobytes() + masks.tobytes())
    pipe.flush()


def next_question(pipe: IO[bytes]) -> Question:
    ended, ids, rows = _QUESTION.unpack(_read(pipe, _QUESTION.size))
    return Question(
        _array(pipe, ended, np.int64),
        _array(pipe, ids, np.int64),
        _array(pipe, rows * NUM_ACTIONS, np.int8).reshape(rows, NUM_ACTIONS),
    )


def send_reply(pipe: IO[bytes], reply: Message) -> None:
    if isinstance(reply, Fault | Ready):
        kind = Reply.FAULT if isinstance(reply, Fault) else Reply.READY
        content = json.dumps(reply).encode()
    elif isinstance(reply, Reply):
        kind, content = reply, b""
    else:
        kind, content = Reply.ACTIONS, reply.astype(np.int64).tobytes()
    pipe.write(_REPLY.pack(kind, len(content)) + content)
    pipe.flush()


def next_reply(pipe: IO[bytes]) -> Message:
    """Raises ``EOFError`` at the end, and ``ValueError`` for anything that a host never sends."""
    kind, size = _REPLY.unpack(_read(pipe, _REPLY.size))
    if not 0 <= size <= _MAX_BYTES:
        raise ValueError("no reply has this size")
    reply, content = Reply(kind), _read(pipe, size)
    if reply is Reply.ACTIONS:
        return np.frombuffer(content, np.int64)
    match reply, json.loads(content or "null"):
        case Reply.FAULT, [str(status), str(message), str(trace)] if status != Status.OK:
            return Fault(Status(status), message, trace)
        case Reply.READY, [bool(remembers), str(place)]:
            return Ready(remembers, place)
        case Reply.STARTED | Reply.NEEDS_A_LIBRARY, None:
            return reply
    raise ValueError("no reply has this content")


def _read(pipe: IO[bytes], size: int) -> bytes:
    content = pipe.read(size)
    if len(content) < size:
        raise EOFError
    return content


def _array(pipe: IO[bytes], count: int, kind: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(bytearray(_read(pipe, count * np.dtype(kind).itemsize)), kind)
