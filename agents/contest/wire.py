"""What passes between the contest and an entry's process: plain numbers, and text for a fault."""

import json
import struct
from enum import IntEnum
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fourkind_env.batch.agent import Ids
from fourkind_env.layout import NUM_ACTIONS, OBSERVATION_SIZE, Actions, Masks, Observations

from .faults import Fault, Status

_HEAD = struct.Struct("=qq")
_MAX_BYTES = 1 << 20  # of a reply


class Question(NamedTuple):
    ended: Ids  # of games that are over since the last question
    ids: Ids
    observations: Observations
    masks: Masks


class Reply(IntEnum):
    STARTED = 1  # Python is up, and turns to the entry's own code.
    NEEDS_A_LIBRARY = 2  # whose import is not the entry's to hurry
    READY = 3
    ACTIONS = 4
    FAULT = 5


class Ready(NamedTuple):
    place_of_act: str  # for messages about its moves


Message = Reply | Ready | Actions | Fault


def send_question(pipe: IO[bytes], question: Question) -> None:
    pipe.write(_HEAD.pack(len(question.ended), len(question.ids)))
    for array in question:
        pipe.write(np.ascontiguousarray(array).data)
    pipe.flush()


def next_question(pipe: IO[bytes]) -> Question:
    ended, rows = _HEAD.unpack(_read(pipe, _HEAD.size))
    return Question(
        _array(pipe, (ended,), np.int64),
        _array(pipe, (rows,), np.int64),
        _array(pipe, (rows, OBSERVATION_SIZE), np.float32),
        _array(pipe, (rows, NUM_ACTIONS), np.int8),
    )


def send_reply(pipe: IO[bytes], reply: Message) -> None:
    if isinstance(reply, Fault):
        kind, content = Reply.FAULT, json.dumps(reply).encode()
    elif isinstance(reply, Ready):
        kind, content = Reply.READY, reply.place_of_act.encode(errors="replace")
    elif isinstance(reply, Reply):
        kind, content = reply, b""
    else:
        kind, content = Reply.ACTIONS, reply.astype(np.int64).tobytes()
    pipe.write(_HEAD.pack(kind, len(content)) + content)
    pipe.flush()


def next_reply(pipe: IO[bytes]) -> Message:
    """Raises ``EOFError`` at the end, and ``ValueError`` for anything that a host never sends."""
    kind, size = _HEAD.unpack(_read(pipe, _HEAD.size))
    if not 0 <= size <= _MAX_BYTES:
        raise ValueError("no reply has this size")
    reply, content = Reply(kind), _read(pipe, size)
    if reply is Reply.ACTIONS:
        return np.frombuffer(content, np.int64)
    if reply is Reply.READY:
        return Ready(content.decode())
    if reply is not Reply.FAULT:
        return reply
    match json.loads(content):
        case [str(status), str(message), str(trace)] if status != Status.OK:
            return Fault(Status(status), message, trace)
    raise ValueError("this is no fault")


def _read(pipe: IO[bytes], size: int) -> bytes:
    content = pipe.read(size)
    if len(content) < size:
        raise EOFError
    return content


def _array(pipe: Any, shape: tuple[int, ...], kind: DTypeLike) -> NDArray[Any]:
    array = np.empty(shape, kind)
    if pipe.readinto(array) < array.nbytes:
        raise EOFError
    return array
