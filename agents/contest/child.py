"""The process of one entry. It loads the bot and answers questions, and knows nothing else."""

import contextlib
import faulthandler
import functools
import json
import os
import random
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import PathFinder
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

import fourkind_env
from fourkind_env.batch.agent import Agent, act_location, describe_wrong_shape, takes_ids
from fourkind_env.layout import Actions, Observations
from fourkind_env.support.errors import InputError, MissingExtra
from fourkind_env.support.text import quoted
from fourkind_env.support.user_code import describe_error

from ..bots.compat.factories import call_factory, is_sb3_model
from .faults import Fault, Status
from .offers import NoBot, imported, maker_in
from .protocol import Question, Ready, Reply, board_at, next_question, send_reply

# For every entry and contest. One that followed from the contest's seed would give the deals away.
BOTS_SEED = 4
_MAX_FRAMES, _MAX_TRACE = 20, 8_000
OUR_FILES = (
    "<frozen",
    *(p + os.sep for p in (*fourkind_env.__path__, str(Path(__file__).parents[1]))),
)


class LoadRequest(NamedTuple):
    """All that the process is told."""

    source: str  # a Python file, or any spec
    folder: str  # to work in
    has_own_folder: bool
    players: int


class _Seat:
    def __init__(self, bot: Any) -> None:
        self._bot, self._remembers = bot, takes_ids(bot)
        self.ready = Ready(self._remembers, act_location(bot))
        self._known: set[int] = set()  # After a restart it must not be told to forget others.

    def answer(self, question: Question, board: Observations) -> Actions | Fault:
        ended, ids, masks = question
        observations, shown = board[: len(masks)].copy(), ids.tolist()
        if over := [game for game in ended.tolist() if game in self._known]:
            self._known.difference_update(over)
            if hasattr(self._bot, "forget"):
                self._bot.forget(np.array(over, dtype=np.int64))
        keywords = {"ids": ids} if self._remembers else {}
        actions = np.asarray(self._bot.act(observations, masks, **keywords))
        self._known.update(shown)
        if fault := describe_wrong_shape(actions, len(observations)):
            return Fault(Status.ILLEGAL_MOVE, f"act {fault}{act_location(self._bot)}", "its form")
        return actions


class _LibraryAlarm:
    """An importer that finds nothing, and says when the first library is wanted."""

    def __init__(self, folder: str, ring: Callable[[], None]) -> None:
        self._folder, self._ring, self.is_set = folder, ring, True

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        is_new = self.is_set and path is None and name not in sys.stdlib_module_names
        if is_new and not PathFinder.find_spec(name, [self._folder]) and PathFinder.find_spec(name):
            self.is_set = False
            self._ring()


def main(orders: LoadRequest, crash_dump: str, board_file: str) -> None:
    (questions, replies), board = _private_pipes(), board_at(Path(board_file))
    _prepare(orders, crash_dump)
    send_reply(replies, Reply.STARTED)
    alarm = _LibraryAlarm(orders.folder, lambda: send_reply(replies, Reply.NEEDS_A_LIBRARY))
    sys.meta_path.insert(0, alarm)
    try:
        seat = _Seat(_loaded(orders))
    except BaseException as error:
        send_reply(replies, _fault_of(error, Status.NOT_LOADED))
        return
    alarm.is_set = False
    send_reply(replies, seat.ready)
    with contextlib.suppress(EOFError):
        while True:
            question = next_question(questions)
            try:
                reply = seat.answer(question, board)
            except BaseException as error:  # exit() among them
                reply = _fault_of(error, Status.CRASHED)
            send_reply(replies, reply)


def _private_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move them off the standard streams, so that the bot reads nothing and prints to its log."""
    questions, replies = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        for pipe in (questions, replies):  # A forked child must not answer, or hold them open.
            os.register_at_fork(after_in_child=functools.partial(os.dup2, nothing, pipe))
    return os.fdopen(questions, "rb"), os.fdopen(replies, "wb")


def _prepare(orders: LoadRequest, crash_dump: str) -> None:
    faulthandler.enable(os.open(crash_dump, os.O_WRONLY))
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.path[:] = map(os.path.abspath, sys.path)
    os.chdir(orders.folder)
    sys.argv, sys.dont_write_bytecode = [orders.source], True
    _make_chance_repeat()


def _make_chance_repeat() -> None:
    random.seed(BOTS_SEED)
    np.random.seed(BOTS_SEED)  # noqa: NPY002
    fresh, default_rng = random.Random(BOTS_SEED), np.random.default_rng
    np.random.default_rng = lambda seed=None: default_rng(
        fresh.getrandbits(64) if seed is None else seed
    )


def _loaded(orders: LoadRequest) -> object:
    made: object = orders.source
    if orders.source.lower().endswith(".py"):
        file = Path(orders.source)
        module = imported(file, orders.has_own_folder)
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(BOTS_SEED)
        made = call_factory(maker_in(module, file), BOTS_SEED)
        if not is_sb3_model(made) and (not isinstance(made, Agent) or isinstance(made, type)):
            raise NoBot(f"make() in {file} returned {quoted(made)}, which is no object with act()")
    if not isinstance(made, Agent):
        from ..bots.loading import load_for_table

        made = load_for_table(made, orders.players, BOTS_SEED)
    if hasattr(made, "reseed"):
        made.reseed(BOTS_SEED)
    return made


def _fault_of(error: BaseException, status: Status) -> Fault:
    frames = traceback.extract_tb(error.__traceback__, limit=-_MAX_FRAMES)
    theirs = [frame for frame in frames if not frame.filename.startswith(OUR_FILES)]
    if isinstance(error, NoBot | InputError | MissingExtra) and not theirs:
        return Fault(status, str(error)[:_MAX_TRACE])
    lines = traceback.format_list(theirs)
    if isinstance(error, SyntaxError):
        lines += traceback.format_exception_only(error)[:-1]
    status = Status.OUT_OF_MEMORY if isinstance(error, MemoryError) else status
    return Fault(status, describe_error(error), "".join(lines)[-_MAX_TRACE:] + type(error).__name__)


if __name__ == "__main__":
    main(LoadRequest(*json.loads(sys.argv[1])), *sys.argv[2:])
