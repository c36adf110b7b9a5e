"""The program of a bot's process. It loads the bot and answers questions, and knows no more."""

import collections
import contextlib
import faulthandler
import functools
import itertools
import json
import os
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import PathFinder
from pathlib import Path
from typing import IO, Any

import numpy as np

from fourkind_env.batch.agent import act_location, describe_wrong_shape, is_agent, takes_ids
from fourkind_env.layout import Actions, Observations
from fourkind_env.support.errors import InputError, MissingExtra
from fourkind_env.support.user_code import describe_error, is_library_file

from ..bots.entry_code import MadeEntry, import_as_main, make_module_bot
from .crash_dumps import is_our_file
from .faults import Fault, Status
from .protocol import (
    GREETING,
    ImportingLibrary,
    Loaded,
    LoadRequest,
    OpenedNpz,
    Question,
    Reply,
    map_observations,
    read_question,
    send_reply,
)
from .seeding import BOTS_SEED, seed_this_process

_MAX_FRAMES, _MAX_TRACE = 20, 8_000


def main() -> None:
    request_json, dump_file, observations_file = sys.argv[1:]
    request = LoadRequest(*json.loads(request_json))
    questions, replies = _take_over_pipes()
    observations = map_observations(Path(observations_file))
    _prepare_process(request, dump_file)
    npz_watch = _NpzWatch()

    def reply_with(reply: Reply) -> None:
        while npz_watch.unreported:
            send_reply(replies, OpenedNpz(npz_watch.unreported.popleft()))
        send_reply(replies, reply)

    library_watch = _LibraryWatch(request.folder, lambda: reply_with(ImportingLibrary()))
    replies.write(GREETING)
    replies.flush()
    with contextlib.suppress(EOFError), contextlib.ExitStack() as while_playing:
        try:
            made = _load(request, while_playing)
            player = _Player(made.bot)
        except BaseException as error:
            reply_with(_describe_fault(error, Status.NOT_LOADED, f" ({request.source})"))
            return
        library_watch.is_on = False
        reply_with(Loaded(player.takes_ids, player.location, made.class_name, made.other_classes))
        while True:
            reply_with(player.answer(read_question(questions), observations))


class _Player:
    """The loaded bot, and the games that it has been shown."""

    def __init__(self, bot: Any) -> None:
        self._bot, self.takes_ids, self.location = bot, takes_ids(bot), act_location(bot)
        self._known_ids: set[int] = set()  # After a restart it must not be told to forget others.

    def answer(self, question: Question, observations: Observations) -> Actions | Fault:
        rows, shown_ids = len(question.masks), question.ids.tolist()
        keywords = {"ids": question.ids} if self.takes_ids else {}
        try:
            self._forget([game for game in question.ended.tolist() if game in self._known_ids])
            actions = np.asarray(
                self._bot.act(observations[:rows].copy(), question.masks, **keywords)
            )
        except BaseException as error:  # exit() among them
            return _describe_fault(error, Status.CRASHED, self.location)
        self._known_ids.update(shown_ids)
        if wrong_shape := describe_wrong_shape(actions, rows):
            return Fault(Status.ILLEGAL_MOVE, f"act {wrong_shape}{self.location}", "its shape")
        return actions

    def _forget(self, ids: list[int]) -> None:
        self._known_ids.difference_update(ids)
        if ids and hasattr(self._bot, "forget"):
            self._bot.forget(np.array(ids, dtype=np.int64))


class _LibraryWatch:
    """An import hook that finds nothing, and calls back when the first library is wanted."""

    def __init__(self, own_folder: str, on_library: Callable[[], None]) -> None:
        self._own_folder, self._on_library, self.is_on = own_folder, on_library, True
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if not self.is_on or path is not None or name in sys.stdlib_module_names:
            return
        if not PathFinder.find_spec(name, [self._own_folder]) and PathFinder.find_spec(name):
            self.is_on = False
            self._on_library()


class _NpzWatch:
    """An audit hook that notes each .npz file which this process opens, by any means."""

    def __init__(self) -> None:
        self.unreported: collections.deque[str] = collections.deque()
        self._seen: set[str] = set()
        sys.addaudithook(self._note)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and str(arguments[0]).lower().endswith(".npz"):
            path = str(Path(arguments[0]).absolute())
            if path not in self._seen:
                self._seen.add(path)
                self.unreported.append(path)


def _take_over_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes off the standard streams. The bot then reads nothing, and prints to a log."""
    questions, replies = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        for pipe in (questions, replies):  # A forked child must not answer, or hold them open.
            os.register_at_fork(after_in_child=functools.partial(os.dup2, nothing, pipe))
    return os.fdopen(questions, "rb"), os.fdopen(replies, "wb")


def _prepare_process(request: LoadRequest, dump_file: str) -> None:
    faulthandler.enable(os.open(dump_file, os.O_WRONLY))
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.path[:] = map(os.path.abspath, sys.path)
    os.chdir(request.folder)
    sys.argv, sys.dont_write_bytecode = [request.source], True
    seed_this_process()


def _load(request: LoadRequest, while_playing: contextlib.ExitStack) -> MadeEntry:
    made = MadeEntry(request.source, "", [])
    if request.is_entry_code:
        # In a folder that it shares, a classmate's random.py must not stand in for Python's.
        sys.path.insert(0 if request.has_own_folder else len(sys.path), request.folder)
        module = while_playing.enter_context(import_as_main(Path(request.source)))
        made = make_module_bot(module, BOTS_SEED)
    if not is_agent(made.bot):
        from ..bots.specs import read_bot  # It brings numba, which plain code can do without.

        made = made._replace(bot=read_bot(made.bot).load(BOTS_SEED, players=request.players))
    if hasattr(made.bot, "reseed"):
        made.bot.reseed(BOTS_SEED)
    return made


def _describe_fault(error: BaseException, status: Status, usual_place: str) -> Fault:
    """An error as a fault. ``usual_place`` ends the message if no line of the bot's is to blame."""
    frames = traceback.extract_tb(error.__traceback__)
    others = (frame for frame in frames if not is_our_file(frame.filename))
    bots_frames = list(itertools.dropwhile(lambda frame: is_library_file(frame.filename), others))
    if isinstance(error, InputError | MissingExtra) and not bots_frames:
        return Fault(status, str(error)[:_MAX_TRACE])
    message, lines = describe_error(error), traceback.format_list(bots_frames[-_MAX_FRAMES:])
    if isinstance(error, SyntaxError):
        lines += traceback.format_exception_only(error)[:-1]
    if not lines:
        message += usual_place
    if isinstance(error, MemoryError):
        status = Status.OUT_OF_MEMORY
    return Fault(status, message, "".join(lines)[-_MAX_TRACE:] + type(error).__name__)
