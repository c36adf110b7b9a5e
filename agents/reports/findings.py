"""What the coach finds in a saved game, and who played in it."""

import contextlib
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from fourkind_env.records import PERSON, Outcome, outcome_of, parse_record
from fourkind_env.support.documents import read_document, serialize_document
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import write_atomically

from ..bots.specs import identity_of
from ..coach.advice import Grade, MistakeKind
from ..coach.master_coach import MasterCoach
from ..coach.review import Review, review_record
from ..playing.review_text import describe_mistake

# The coach's findings in a saved game, kept beside the games so that none is judged twice.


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
    return findings_in(review_record(record, MasterCoach(record.opponents)))


def findings_in(review: Review) -> Findings:
    record = review.record
    times = [move.seconds for move in record.moves if move.seat == PERSON and not move.skipped]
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
