"""The coach's findings in a saved game, kept beside the games so that none is judged twice."""

import contextlib
import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from fourkind_env.games.advice import Grade, MistakeKind
from fourkind_env.games.record_format import parse_record
from fourkind_env.games.records import PERSON
from fourkind_env.games.results import Outcome, outcome_of
from fourkind_env.games.review import Review, review_record
from fourkind_env.presenting.review_text import describe_mistake
from fourkind_env.support.documents import read_document, serialize_document
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import write_atomically

from ..coach.master_coach import MasterCoach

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
