"""A study: everybody plays the same deals against one unnamed opponent, with no help."""

import json
import secrets
import threading
from http import HTTPStatus

from fourkind_env.presenting.display import Command
from fourkind_env.support.documents import field, open_document
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.files import read_limited, write_atomically
from fourkind_env.support.seeds import derive_seed
from fourkind_env.support.text import pluralize, quoted

from ..playing.provider import DEFAULT_OPPONENT
from ..reports.gathering import STUDY_FILE
from . import messages
from .messages import Refusal
from .store import MAX_GAMES_EACH, Shelf

FORMAT, FORMAT_VERSION = "fourkind-study", 1
WITHHELD = (Command.HINT, Command.UNDO, Command.REVIEW)


class Study:
    """Its settings are kept with its games, so that a server that starts again deals alike."""

    def __init__(self, shelf: Shelf, games: int, specs: list[str], seed: int | None) -> None:
        if len(specs) > 1:
            raise InputError("a study has one opponent, so give --opponent at most once")
        self.games = whole_number("--study", games, 1, MAX_GAMES_EACH)
        self.opponent = (*specs, DEFAULT_OPPONENT)[0]
        self._seed = self._kept_seed(shelf, seed)
        self._names, self._lock = shelf.names(), threading.Lock()

    def seed_for(self, number: int) -> int:
        return derive_seed(self._seed, f"game {number} of the study")

    def enrol(self, visitor: str, name: str | None) -> str:
        """The visitor's name. One that is taken would let somebody play the deals twice."""
        with self._lock:
            if visitor in self._names:
                return self._names[visitor]
            if name is None:
                raise Refusal(HTTPStatus.BAD_REQUEST, "Please give your name or code.")
            if name.casefold().split() in (it.casefold().split() for it in self._names.values()):
                raise Refusal(
                    HTTPStatus.CONFLICT,
                    "That name is taken. If it is yours, go on in the browser where you began.",
                )
            self._names[visitor] = name
            return name

    def in_words(self, begun: int, finished: int) -> messages.Study:
        if finished >= self.games:
            return messages.Study("You have played all your games. Thank you!", "")
        invitation = (
            f"You play {pluralize(self.games, 'game')}, on the same deals as everybody else. There "
            "are no hints, and a move cannot be taken back."
        )
        action = "Go on with" if begun > finished else "Start"
        return messages.Study(invitation, f"{action} game {finished + 1} of {self.games}")

    def _kept_seed(self, shelf: Shelf, seed: int | None) -> int:
        path, given = shelf.folder / STUDY_FILE, {"study": self.games, "opponent": self.opponent}
        if not path.exists():
            if shelf.count:
                raise InputError(f"{shelf.folder} holds other games: give a study its own --games")
            seed = secrets.randbits(63) if seed is None else seed
            document = {
                "format": FORMAT,
                "format_version": FORMAT_VERSION,
                **given,
                "seed": str(seed),
            }
            write_atomically(path, (json.dumps(document, indent=2) + "\n").encode())
            return seed
        try:
            document = open_document(
                read_limited(path, "study's file", 1 << 20), FORMAT, FORMAT_VERSION
            )
            kept = int(field(document, "seed", str))
        except ValueError as error:
            raise InputError(f"cannot use {path}: {error}") from error
        for flag, value in (given | {"seed": str(kept if seed is None else seed)}).items():
            if document.get(flag) != value:
                stored = quoted(document.get(flag))
                raise InputError(f"--{flag} cannot change: the study in {path.parent} has {stored}")
        return kept


def require_no_study(shelf: Shelf) -> None:
    """An ordinary server would show a study's deals."""
    if (shelf.folder / STUDY_FILE).exists():
        raise InputError(
            f"{shelf.folder} holds a study: go on with --study, or choose another --games"
        )
