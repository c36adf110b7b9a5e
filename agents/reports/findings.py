"""What the coach finds in a saved game, and in a folder of them."""

import contextlib
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from concurrent.futures import Future, as_completed
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from fourkind_env.layout import OWN_SEAT
from fourkind_env.records import (
    NotARecord,
    Outcome,
    Record,
    load_record,
    outcome_of,
    parse_record,
    read_record,
)
from fourkind_env.support.documents import read_document, serialize_document
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import write_atomically

from ..bots.specs import identity_of
from ..coach.advice import Grade, MistakeKind
from ..coach.review import Review, review_record
from ..playing.review_text import describe_mistake
from ..processes.workers import WorkerDied, Workers
from ..progress import Progress, ignore_progress

# A game's findings are kept beside it, so that none is judged twice.


# Raise it whenever a game's findings would differ, in the coach's figures or in their words.
# Kept findings of other versions are then ignored. A test pins one review for each version.
COACH_VERSION = 2
CACHE_FOLDER = ".judged"  # It may be deleted at any time.
_FORMAT = "fourkind-findings"


@dataclass(frozen=True)
class Mistake:
    """A move with a sure cost. Slips count too, since some habits cost only a little each time."""

    number: int
    kind: MistakeKind
    cost: float
    is_slip: bool
    description: str


@dataclass(frozen=True)
class Findings:
    """All that a report needs to know of one game."""

    name: str | None
    bot: str | None
    opponents: tuple[str, ...]
    rivals: tuple[str, ...]
    fingerprints: tuple[str, ...]  # for each seat; "" where there is none
    seed: str
    started: datetime | None
    outcome: Outcome
    rounds: float
    had_help: bool
    seconds: float | None  # that the person spent, unless a move's are not known
    given_up: float  # in winning chance, or alone in turns
    luck: float
    mistakes: tuple[Mistake, ...]

    @property
    def alone(self) -> bool:
        return not self.opponents

    @property
    def was_left(self) -> bool:
        """Whether a person left it unfinished. A bot's game that was cut off is a result."""
        return self.outcome is Outcome.UNFINISHED and self.bot is None


def judge_record(content: bytes, source: str) -> Findings:
    """Review the record in a file's bytes. Errors call the file ``source``."""
    record = parse_record(content, source)
    return findings_in(review_record(record))


def findings_in(review: Review) -> Findings:
    record = review.record
    times = [move.seconds for move in record.moves if move.seat == OWN_SEAT and not move.skipped]
    mistakes = (
        Mistake(
            number=move.number,
            kind=move.explanation.kind,
            cost=move.cost,
            is_slip=move.grade is Grade.GOOD,
            description=describe_mistake(move, record.names),
        )
        for move in review.mistakes_and_slips
    )
    return Findings(
        name=record.name,
        bot=record.bot,
        opponents=record.opponents,
        rivals=record.rivals or record.opponents,
        fingerprints=record.fingerprints or ("",) * record.num_players,
        seed=str(record.seed),
        started=record.started,
        outcome=outcome_of(review.winner, record.tie),
        rounds=review.turns / record.num_players,
        had_help=record.had_help,
        seconds=round(sum(filter(None, times)), 1) if times and None not in times else None,
        given_up=review.given_up,
        luck=review.luck,
        mistakes=tuple(mistakes),
    )


def load_findings(path: Path, content: bytes) -> Findings | None:
    """What this version of the coach has found before in the record with this path and content."""
    try:
        return read_document(
            _cache_file(path, content).read_bytes(), _FORMAT, COACH_VERSION, Findings
        )
    except (OSError, InputError):
        return None


def save_findings(path: Path, content: bytes, findings: Findings) -> None:
    """Keep a record's findings. Where that fails, the game is just judged again next time."""
    file = _cache_file(path, content)
    with contextlib.suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        write_atomically(file, serialize_document(_FORMAT, COACH_VERSION, findings))


def _cache_file(path: Path, content: bytes) -> Path:
    return (
        path.parent / CACHE_FOLDER / f"{COACH_VERSION}-{hashlib.sha256(content).hexdigest()[:32]}"
    )


# Who played in a game, and names that tell them all apart.
#
# A bot is its fingerprint, wherever it lay. A person is a name in a folder, since a server keeps
# each visitor's games in a folder of their own.


class Identity(NamedTuple):
    """Whoever had one seat."""

    key: str  # equal for the same player
    name: str
    place: str  # a bot's spec, or a person's folder


def identities_in(findings: Findings, path: Path) -> list[Identity]:
    """One for each seat of the game in this file."""
    name, folder = findings.name or "Player 1", str(path.parent)
    own_fingerprint, *fingerprints = findings.fingerprints
    first = Identity(f"{name} in {folder}", name, folder)
    if findings.bot:
        first = _bot(name, findings.bot, own_fingerprint)
    return [first, *map(_bot, findings.rivals, findings.opponents, fingerprints)]


def distinct_labels(identities: Iterable[Identity]) -> dict[str, str]:
    """A label for each key: its name, and where others have that too, what tells it from them.

    A bot that played under several specs gets all their names, as in "level5 = master".
    """
    names_by_key: dict[str, dict[str, str]] = defaultdict(dict)  # each by place
    for identity in identities:
        names_by_key[identity.key].setdefault(identity.place, identity.name)
    places_by_name: dict[str, dict[str, str]] = defaultdict(dict)  # each by key
    for key, names in names_by_key.items():
        places_by_name[" = ".join(sorted(set(names.values())))][key] = min(names)
    labels = {}
    for name, places in places_by_name.items():
        places_differ = len(set(places.values())) == len(places)
        for key, place in places.items():
            labels[key] = (
                name if len(places) == 1 else f"{name} ({place if places_differ else key})"
            )
    return labels


def _bot(name: str, spec: str, fingerprint: str) -> Identity:
    return Identity(identity_of(spec, fingerprint), name, spec)


# Finding the files that hold the same game as another: downloads, backups and earlier saves.


def find_copies(games: Mapping[Path, Findings]) -> dict[Path, Path]:
    """For each file that is a copy, the one that counts in its place.

    That is the one in which the game has got furthest, and else the one that lies among most of
    its player's games.
    """
    games_beside = Counter((path.parent, found.name) for path, found in games.items())

    def precedence(path: Path) -> tuple[int, int, Path]:
        return -games_beside[path.parent, games[path].name], len(str(path)), path

    by_start = defaultdict(list)
    for path in sorted(games, key=precedence):
        by_start[_start_of(games[path], path)].append(path)
    candidates = (paths for paths in by_start.values() if len(paths) > 1)
    return {copy: original for paths in candidates for copy, original in _copies_among(paths)}


def _start_of(found: Findings, path: Path) -> Hashable:
    """What all files of one game have in common. A download may name its bots otherwise."""
    if found.started:
        return found.seed, found.started, found.name
    first, *rivals = (identity.key for identity in identities_in(found, path))
    return found.seed, first if found.bot else found.name, *rivals


def _copies_among(paths: list[Path]) -> Iterator[tuple[Path, Path]]:
    records = {path: load_record(path) for path in paths}

    def progress(path: Path) -> tuple[int, bool, bool]:
        return len(records[path].moves), records[path].tie, records[path].had_help

    originals: list[Path] = []
    for path in sorted(paths, key=progress, reverse=True):
        longer = (other for other in originals if _begins_with(records[other], records[path]))
        if original := next(longer, None):
            yield path, original
        else:
            originals.append(path)


def _begins_with(whole: Record, part: Record) -> bool:
    same_deal = (whole.deck, whole.first_player) == (part.deck, part.first_player)
    return same_deal and whole.moves[: len(part.moves)] == part.moves


# Finding the games in a folder, and having the new ones judged on every core.


STUDY_FILE = "study.json"  # A study's settings lie above its visitors' folders.
_NO_TIME = datetime.min.replace(tzinfo=UTC)


class JudgedGame(NamedTuple):
    path: Path
    findings: Findings

    @property
    def deal(self) -> int | None:
        """The number of its deal, if it is a study's game. The server names the file so."""
        is_numbered = self.path.stem.isdecimal()
        return int(self.path.stem) if is_numbered and self._study_file.is_file() else None

    @property
    def study_length(self) -> int | None:
        """The number of games for each person, if it is a study's game."""
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            return int(json.loads(self._study_file.read_bytes())["study"])
        return None

    @property
    def _study_file(self) -> Path:
        return self.path.absolute().parent.parent / STUDY_FILE


class SkipReason(StrEnum):
    NO_RECORD = "no record"
    COPY = "copy"
    SPOILED = "spoiled"  # by a server's bot
    FAILED = "failed"  # It may well be a record, but could not be read or judged.


class SkippedFile(NamedTuple):
    """A file that does not count, with the keys of the report's JSON."""

    file: str
    cause: str
    reason: SkipReason


class JudgedFiles(NamedTuple):
    games: list[JudgedGame]  # the earliest first, after any that have no time
    skipped: list[SkippedFile]


def judge_folder(folder: Path, on_progress: Progress = ignore_progress) -> JudgedFiles:
    """Judge the games in and below a folder, or the one in a file."""
    if not folder.exists():
        raise InputError(f"there is no folder {folder}")
    games, skipped = judge_files(_files_in(folder) if folder.is_dir() else [folder], on_progress)
    spoiled = [
        SkippedFile(str(path), f"a bot failed in {path}, so it does not count", SkipReason.SPOILED)
        for path in folder.rglob(".*.json")
        if path.stem.removeprefix(".").isdecimal()
    ]
    return JudgedFiles(games, sorted(skipped + spoiled))


def judge_files(
    paths: Iterable[Path], on_progress: Progress = ignore_progress, keep_copies: bool = False
) -> JudgedFiles:
    """Judge the games in these files. Unless ``keep_copies``, each game counts only once."""
    found, skipped = _collect_findings(paths, on_progress)
    copies = {} if keep_copies else find_copies(found)
    for copy, original in copies.items():
        del found[copy]
        skipped.append(SkippedFile(str(copy), f"it is a copy of {original}", SkipReason.COPY))
    games = [JudgedGame(path, findings) for path, findings in found.items()]
    games.sort(key=lambda game: (game.findings.started or _NO_TIME, game.path))
    return JudgedFiles(games, sorted(skipped))


def _collect_findings(
    paths: Iterable[Path], on_progress: Progress
) -> tuple[dict[Path, Findings], list[SkippedFile]]:
    """Each file's findings: those that were kept, and otherwise the coach's."""
    found, skipped = {}, []
    with Workers() as workers:
        pending: dict[Future[Findings], tuple[Path, bytes]] = {}
        for path in paths:
            content = b""
            try:
                content = read_record(path)
                if findings := load_findings(path, content):
                    found[path] = findings
                    continue
                parse_record(content, path)  # A stray file is not worth starting a worker for.
                pending[workers.submit(judge_record, content, str(path))] = path, content
            except InputError as error:
                # What is too large to be read at all, such as a video, is known only by its name.
                is_stray = isinstance(error, NotARecord) or not (content or path.suffix == ".json")
                reason = SkipReason.NO_RECORD if is_stray else SkipReason.FAILED
                skipped.append(SkippedFile(str(path), str(error), reason))
        for done, future in enumerate(as_completed(pending), start=1):
            path, content = pending[future]
            try:
                found[path] = future.result()
                save_findings(path, content, found[path])
            except WorkerDied as error:
                skipped.append(
                    SkippedFile(str(path), f"cannot judge {path}: {error}", SkipReason.FAILED)
                )
            on_progress(done, len(pending))
    return found, skipped


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not (is_hidden or path.is_dir() or path == folder / STUDY_FILE):
            yield path
