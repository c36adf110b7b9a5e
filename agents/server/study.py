"""A study: everybody plays the same deals against one unnamed opponent, with no help."""

import secrets
import threading
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from fourkind_env.games.series import Outcome
from fourkind_env.presenting.display import Command
from fourkind_env.presenting.narration import GOAL
from fourkind_env.support.documents import read_document, serialize_document
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.files import read_limited, write_atomically
from fourkind_env.support.seeds import derive_seed
from fourkind_env.support.text import pluralize, quoted

from ..playing.provider import DEFAULT_OPPONENT
from ..reports.gathering import STUDY_FILE
from . import history
from .catalog import BotCatalog
from .errors import BadRequest, Conflict
from .messages import Lobby, NewGame, StudyForm
from .modes import Mode
from .store import MAX_GAMES_EACH, GameStore, StoredGame

FORMAT, FORMAT_VERSION = "fourkind-study", 1


class _StudyFile(Struct):
    """The flags that a study began with."""

    study: int
    opponent: str
    seed: Annotated[str, Meta(pattern="^[0-9]{1,200}$")]  # Some tools would round a number.


class Study(Mode):
    """The mode of ``--study``. Its flags are kept with its games, so a restart deals alike."""

    withheld, shows_records = (Command.HINT, Command.UNDO, Command.REVIEW), False

    def __init__(self, store: GameStore, catalog: BotCatalog, games: int, seed: int | None) -> None:
        if len(catalog.own) > 1:
            raise InputError("a study has one opponent, so give --opponent at most once")
        self._length = whole_number("--study", games, 1, MAX_GAMES_EACH)
        self._opponent = catalog.own[0] if catalog.own else DEFAULT_OPPONENT
        catalog.labels = {self._opponent: ""}
        self._seed = self._open(store, seed)
        self._names, self._lock = store.names(), threading.Lock()

    def lobby(self, games: Sequence[StoredGame]) -> Lobby:
        rows = history.game_rows(games, self.title_of)
        return Lobby(GOAL, history.last_name(games), rows, study=self._form(games))

    def title_of(self, number: int, specs: Sequence[str], rivals: Sequence[str]) -> str:
        return f"Game {number} of {self._length}"

    def opponents_for(self, form: NewGame) -> tuple[str, ...]:
        return (self._opponent,)

    def enrol(self, visitor: str, name: str | None) -> str:
        """A name that is taken is refused, since it would let somebody play the deals twice."""
        with self._lock:
            if visitor in self._names:
                return self._names[visitor]
            if name is None:
                raise BadRequest("Please give your name or code.")
            if name.casefold().split() in (it.casefold().split() for it in self._names.values()):
                raise Conflict(
                    "That name is taken. If it is yours, go on in the browser where you began."
                )
            self._names[visitor] = name
            return name

    def instead_of_dealing(
        self, games: Sequence[StoredGame], opponents: tuple[str, ...], name: str | None
    ) -> str | None:
        if games and games[-1].outcome is Outcome.UNFINISHED:
            return f"/games/{games[-1].number}"
        return "/" if len(games) >= self._length else None

    def seed_for(self, number: int, games_before: int) -> int:
        return derive_seed(self._seed, f"game {number} of the study")

    def _form(self, games: Sequence[StoredGame]) -> StudyForm:
        finished = sum(game.outcome is not Outcome.UNFINISHED for game in games)
        if finished >= self._length:
            return StudyForm("You have played all your games. Thank you!", "")
        invitation = (
            f"You play {pluralize(self._length, 'game')}, on the same deals as everybody else. "
            "There are no hints, and a move cannot be taken back."
        )
        action = "Go on with" if len(games) > finished else "Start"
        return StudyForm(invitation, f"{action} game {finished + 1} of {self._length}")

    def _open(self, store: GameStore, seed: int | None) -> int:
        """Write a new study's file, or check the flags against the old one. Return the seed."""
        path = store.folder / STUDY_FILE
        if not path.exists():
            if store.count:
                raise InputError(f"{store.folder} holds other games: give a study its own --games")
            seed = secrets.randbits(63) if seed is None else seed
            flags = _StudyFile(self._length, self._opponent, str(seed))
            write_atomically(path, serialize_document(FORMAT, FORMAT_VERSION, flags))
            return seed
        try:
            content = read_limited(path, "study's file", 1 << 20)
            kept = read_document(content, FORMAT, FORMAT_VERSION, _StudyFile)
        except InputError as error:
            raise InputError(f"cannot use {path}: {error}") from error
        for flag, given, stored in [
            ("study", self._length, kept.study),
            ("opponent", self._opponent, kept.opponent),
            ("seed", seed, int(kept.seed)),
        ]:
            if given not in (None, stored):
                raise InputError(
                    f"--{flag} cannot change: the study in {path.parent} has {quoted(stored)}"
                )
        return int(kept.seed)


def require_no_study(store: GameStore) -> None:
    """Refuse a study's folder, whose deals an ordinary server would show."""
    if (store.folder / STUDY_FILE).exists():
        raise InputError(
            f"{store.folder} holds a study: go on with --study, or choose another --games"
        )
