"""The program of a bot's process, and what passes between it and its parent.

Requests are pickles. Replies are plain numbers and JSON, since they come from a stranger's code.
Observations are most of the traffic, and go through a mapped file that the child can only read.
"""

import collections
import contextlib
import faulthandler
import functools
import itertools
import json
import mmap
import os
import pickle
import struct
import sys
import traceback
from collections.abc import Callable
from enum import StrEnum
from importlib.machinery import PathFinder
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

import fourkind_env
from fourkind_env.batch.agent import Ids, act_location, describe_wrong_shape, is_agent, takes_ids
from fourkind_env.layout import NUM_ACTIONS, OBSERVATION_SIZE, Masks, Observations
from fourkind_env.support.errors import InputError, MissingExtra, describe_error, is_library_file

from ..bots.user_code import BUILT_IN_EVENT, MadeEntry, import_as_main, make_module_bot
from .confinement import Confinement

# The first line of a process's own. Some installations print others whenever Python starts.
GREETING = b"fourkind is ready\n"
OPTIONAL_METHODS = ("probabilities", "values")
MAX_FRAMES = 20

_HEADER = struct.Struct("=cq")  # NumPy's letter for the numbers, or "j" for JSON; and the size
_MAX_REPLY_BYTES, _MAX_TRACE = 1 << 20, 8_000
_OUR_FOLDERS = tuple(f"{it}{os.sep}" for it in (*fourkind_env.__path__, Path(__file__).parents[1]))


class Status(StrEnum):
    OK = "ok"
    NOT_LOADED = "not-loaded"
    CRASHED = "crashed"
    ILLEGAL_MOVE = "illegal-move"
    OUT_OF_TIME = "out-of-time"
    OUT_OF_MEMORY = "out-of-memory"


# Requests.


class Setup(NamedTuple):
    """The first request, which has no reply."""

    bot: bytes | Path  # a pickled ``Bot``, or an entry's file in its private copy
    confinement: Confinement | None = None
    has_own_folder: bool = False  # rather than being a loose file among its classmates'


class Load(NamedTuple):
    """Make one more Agent of the bot, under this number."""

    agent: int
    seed: int | None
    players: int | None


class Question(NamedTuple):
    """A call of an Agent's method. Its observations are the first rows of the mapped file."""

    agent: int
    method: str  # "act", one of the optional ones, or "close"
    masks: Masks
    ids: Ids  # empty for a bot that takes none
    ended: Ids  # of games that are over since the last question

    def __reduce__(self) -> tuple[Any, ...]:
        """As bytes, since pickling an array takes longer than a quick bot's move."""
        return _question_from, (*self[:2], *(bytearray(array.data) for array in self[2:]))


def _question_from(agent: int, method: str, masks: bytes, *ids: bytes) -> Question:
    legal = np.frombuffer(masks, np.int8).reshape(-1, NUM_ACTIONS)
    return Question(agent, method, legal, *(np.frombuffer(part, np.int64) for part in ids))


# Replies, besides numbers.


class Fault(msgspec.Struct, frozen=True, tag=True):
    """One failure of a bot."""

    status: Status
    message: str  # one line, with the bot's own file and line where they are known
    trace: str = ""  # the calls that led to it

    def __post_init__(self) -> None:
        if self.status is Status.OK:
            raise ValueError("a fault cannot be ok")


class Loaded(msgspec.Struct, tag=True):
    """An Agent has been made."""

    takes_ids: bool
    methods: list[str]  # the optional ones that it has
    act_location: str  # for messages about its moves
    class_name: str  # empty for all but an entry's code
    other_classes: list[str]


class ImportingLibrary(msgspec.Struct, tag=True):
    """The bot imports an installed package, whose time it cannot help. Another reply follows."""


class Borrowed(msgspec.Struct, tag=True):
    """The bot has loaded a built-in bot, or opened an .npz file. Another reply follows."""

    name: str


Message = Fault | Loaded | ImportingLibrary | Borrowed
Reply = Message | NDArray[Any]


def map_observations(path: Path, writable: bool = False) -> Observations:
    access = mmap.ACCESS_WRITE if writable else mmap.ACCESS_READ
    with path.open("r+b" if writable else "rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=access)
    return np.frombuffer(memory, np.float32).reshape(-1, OBSERVATION_SIZE)


def read_greeting(pipe: IO[bytes]) -> None:
    """Skip whatever comes before the greeting. Raises ``EOFError`` if none comes."""
    while not (line := pipe.readline(_MAX_REPLY_BYTES)).endswith(GREETING):
        if not line:
            raise EOFError


def read_reply(pipe: IO[bytes]) -> Reply:
    """The next reply. Raises ``EOFError`` at the end, and ``ValueError`` for what is no reply."""
    if len(header := pipe.read(_HEADER.size)) < _HEADER.size:
        raise EOFError
    kind, size = _HEADER.unpack(header)
    if kind not in b"qdj" or not 0 <= size <= _MAX_REPLY_BYTES:
        raise ValueError("no reply begins so")
    if len(content := pipe.read(size)) < size:
        raise EOFError
    if kind != b"j":
        return np.frombuffer(content, np.int64 if kind == b"q" else np.float64)
    try:
        return msgspec.convert(json.loads(content), Message)  # type: ignore[no-any-return]
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError("no reply has this content") from error


def is_our_file(file: str) -> bool:
    """Whether a traceback's file is fourkind's, or part of starting a process or an import."""
    return file.startswith(("<frozen", "<string>", *_OUR_FOLDERS))


# The rest runs in the child.


def main() -> None:
    dump_file, observations_file = sys.argv[1:]
    requests, replies = _take_over_pipes()
    observations = map_observations(Path(observations_file))
    faulthandler.enable(os.open(dump_file, os.O_WRONLY))
    setup: Setup = pickle.load(requests)
    _prepare_process(setup)
    borrowed, agents = _watch_borrowing(), dict[int, _Player]()

    def reply_with(reply: Reply) -> None:
        while borrowed:
            _send_reply(replies, Borrowed(borrowed.popleft()))
        _send_reply(replies, reply)

    library_watch = _LibraryWatch(lambda: reply_with(ImportingLibrary()))
    replies.write(GREETING)
    replies.flush()
    with contextlib.suppress(EOFError), contextlib.ExitStack() as while_playing:
        while request := pickle.load(requests):
            if isinstance(request, Question):
                reply_with(agents[request.agent].answer(request, observations))
                if request.method == "close":
                    del agents[request.agent]
                continue
            try:
                made = _load(setup, request, while_playing)
                agents[request.agent] = player = _Player(made.bot)
                methods = [it for it in OPTIONAL_METHODS if callable(getattr(made.bot, it, None))]
                reply: Reply = Loaded(player.takes_ids, methods, player.location, *made[1:])
            except BaseException as error:
                place = f" ({setup.bot})" if isinstance(setup.bot, Path) else ""
                reply = _describe_fault(error, Status.NOT_LOADED, place)
            library_watch.is_on = False
            reply_with(reply)


class _Player:
    """An Agent, and the games that it has been shown."""

    def __init__(self, agent: Any) -> None:
        self._agent, self.takes_ids, self.location = agent, takes_ids(agent), act_location(agent)
        self._known_ids: set[int] = set()  # After a restart it must not be told to forget others.

    def answer(self, question: Question, observations: Observations) -> Reply:
        masks, shown_ids = question.masks, question.ids.tolist()
        seen = observations[: len(masks)].copy()
        try:
            self._forget([game for game in question.ended.tolist() if game in self._known_ids])
            if question.method == "close":
                return np.zeros(0)
            if question.method != "act":
                arguments = (seen,) if question.method == "values" else (seen, masks)
                return np.asarray(getattr(self._agent, question.method)(*arguments), np.float64)
            keywords = {"ids": question.ids} if self.takes_ids else {}
            actions = np.asarray(self._agent.act(seen, masks, **keywords))
        except BaseException as error:  # exit() among them
            return _describe_fault(error, Status.CRASHED, self.location)
        self._known_ids.update(shown_ids)
        if wrong_shape := describe_wrong_shape(actions, len(masks)):
            return Fault(Status.ILLEGAL_MOVE, f"act {wrong_shape}{self.location}", "its shape")
        return actions.astype(np.int64)

    def _forget(self, ids: list[int]) -> None:
        self._known_ids.difference_update(ids)
        if ids and hasattr(self._agent, "forget"):
            self._agent.forget(np.array(ids, dtype=np.int64))


class _LibraryWatch:
    """An import hook that finds nothing, and calls back when the first library is wanted."""

    def __init__(self, on_library: Callable[[], None]) -> None:
        self._own_folder, self._on_library, self.is_on = str(Path.cwd()), on_library, True
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if not self.is_on or path is not None or name in sys.stdlib_module_names:
            return
        if not PathFinder.find_spec(name, [self._own_folder]) and PathFinder.find_spec(name):
            self.is_on = False
            self._on_library()


def _watch_borrowing() -> collections.deque[str]:
    """A queue that gets each built-in bot that is loaded, and each .npz file that is opened."""
    unreported, seen = collections.deque[str](), set[str]()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        is_npz = event == "open" and str(arguments[0]).lower().endswith(".npz")
        if is_npz or event == BUILT_IN_EVENT:
            name = str(Path(arguments[0]).absolute()) if is_npz else arguments[0]
            if name not in seen:
                seen.add(name)
                unreported.append(name)

    sys.addaudithook(note)
    return unreported


def _send_reply(pipe: IO[bytes], reply: Reply) -> None:
    if isinstance(reply, np.ndarray):
        kind, content = b"q" if reply.dtype == np.int64 else b"d", reply.tobytes()
    else:  # msgspec's own JSON refuses the surrogates that a file's name may have.
        kind, content = b"j", json.dumps(msgspec.to_builtins(reply)).encode()
    pipe.write(_HEADER.pack(kind, len(content)) + content)
    pipe.flush()


def _take_over_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes off the standard streams. The bot then reads nothing, and prints to a log."""
    requests, replies = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        for pipe in (requests, replies):  # A forked child must not answer, or hold them open.
            os.register_at_fork(after_in_child=functools.partial(os.dup2, nothing, pipe))
    return os.fdopen(requests, "rb"), os.fdopen(replies, "wb")


def _prepare_process(setup: Setup) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.path[:] = map(os.path.abspath, sys.path)
    sys.argv, sys.dont_write_bytecode = [""], True
    if isinstance(setup.bot, Path):
        os.chdir(setup.bot.parent)
        sys.argv = [str(setup.bot)]
        # A loose file may be called random.py, and must not stand in for Python's.
        sys.path.insert(0 if setup.has_own_folder else len(sys.path), str(setup.bot.parent))
    if setup.confinement:
        setup.confinement.apply()


def _load(setup: Setup, request: Load, while_playing: contextlib.ExitStack) -> MadeEntry:
    if isinstance(setup.bot, bytes):
        return MadeEntry(
            pickle.loads(setup.bot).load(request.seed, players=request.players), "", []
        )
    made = MadeEntry(setup.bot, "", [])
    if setup.bot.suffix.lower() == ".py":
        module = while_playing.enter_context(import_as_main(setup.bot))
        made = make_module_bot(module, request.seed)
    if not is_agent(made.bot):
        from ..bots.specs import read_bot

        made = made._replace(bot=read_bot(made.bot).load(request.seed, players=request.players))
    if hasattr(made.bot, "reseed"):
        made.bot.reseed(request.seed)
    return made


def _describe_fault(error: BaseException, status: Status, usual_place: str) -> Fault:
    """An error as a fault. ``usual_place`` ends the message if no line of the bot's is to blame."""
    frames = traceback.extract_tb(error.__traceback__)
    others = (frame for frame in frames if not is_our_file(frame.filename))
    bots_frames = list(itertools.dropwhile(lambda frame: is_library_file(frame.filename), others))
    if isinstance(error, InputError | MissingExtra) and not bots_frames:
        return Fault(status, str(error)[:_MAX_TRACE])
    message, lines = describe_error(error), traceback.format_list(bots_frames[-MAX_FRAMES:])
    if isinstance(error, SyntaxError):
        lines += traceback.format_exception_only(error)[:-1]
    if not lines:
        message += usual_place
    if isinstance(error, MemoryError):
        status = Status.OUT_OF_MEMORY
    return Fault(status, message, "".join(lines)[-_MAX_TRACE:] + type(error).__name__)
