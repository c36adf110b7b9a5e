"""The coach's findings in a saved game, kept beside the games so that none is judged twice."""

import contextlib
import functools
import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import fourkind_env.games
from fourkind_env.games.advice import Grade
from fourkind_env.games.record_format import parse_record
from fourkind_env.games.records import PERSON
from fourkind_env.games.review import Review, review_record
from fourkind_env.games.series import outcome_of
from fourkind_env.presenting import verdicts
from fourkind_env.support.files import write_atomically

from .. import coach
from ..coach.master_coach import MasterCoach

KEPT_IN = ".judged"  # It may be deleted at any time.


class Mistake(NamedTuple):
    """Slips count too, since some habits cost only a little each time."""

    number: int
    kind: str
    cost: float
    is_slip: bool
    story: str


@dataclass(frozen=True)
class Findings:
    name: str | None
    bot: str | None
    opponents: list[str]
    rivals: list[str]
    started: str | None
    outcome: str
    rounds: float
    had_help: bool
    seconds: float | None  # that the person spent
    given_up: float  # in winning chance, or alone in turns
    luck: float
    mistakes: list[Mistake]


def judge(content: bytes, source: str) -> Findings:
    record = parse_record(content, source)
    return findings_in(review_record(record, MasterCoach(record.opponents)))


def findings_in(review: Review) -> Findings:
    record = review.record
    times = [
        move.seconds for move in record.moves if move.seat == PERSON and move.seconds is not None
    ]
    return Findings(
        name=record.name,
        bot=record.bot,
        opponents=list(record.opponents),
        rivals=list(record.rivals or record.opponents),
        started=record.started.isoformat(timespec="milliseconds") if record.started else None,
        outcome=outcome_of(review.winner, record.tie),
        rounds=review.turns / record.num_players,
        had_help=record.had_help,
        seconds=round(sum(times), 1) if times else None,
        given_up=review.given_up,
        luck=review.luck,
        mistakes=[
            Mistake(
                it.number,
                it.lesson.habit,
                it.cost,
                it.grade is Grade.GOOD,
                verdicts.story(it, record.names),
            )
            for it in review.losses
        ],
    )


def load_findings(path: Path, content: bytes) -> Findings | None:
    """What this coach has found in this very content before."""
    try:
        stored = json.loads(_note_on(path, content).read_bytes())
        return Findings(**stored | {"mistakes": [Mistake(*it) for it in stored["mistakes"]]})
    except (OSError, ValueError, TypeError, KeyError):
        return None


def save_findings(path: Path, content: bytes, findings: Findings) -> None:
    """In a folder that cannot be written, the game is just judged again next time."""
    with contextlib.suppress(OSError):
        (note := _note_on(path, content)).parent.mkdir(exist_ok=True)
        write_atomically(note, json.dumps(asdict(findings)).encode())


def _note_on(path: Path, content: bytes) -> Path:
    return path.parent / KEPT_IN / hashlib.sha256(_coach_version() + content).hexdigest()[:32]


@functools.cache
def _coach_version() -> bytes:
    """Any change to the coach, or to how its findings are put, makes the notes void."""
    folders = (Path(package.__path__[0]) for package in (coach, fourkind_env.games))
    files = [file for folder in folders for file in sorted(folder.glob("*.*"))]
    files += [Path(__file__), Path(verdicts.__file__)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()
