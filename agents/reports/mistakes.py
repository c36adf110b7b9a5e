"""The mistakes in many games: which kinds cost most, and which moves to practise."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fourkind_env.games.advice import MistakeKind
from fourkind_env.games.record_format import load_record
from fourkind_env.presenting.practice import Puzzle
from fourkind_env.support.errors import InputError
from fourkind_env.support.text import escape_controls

from ..coach.master_coach import MasterCoach
from .findings import Mistake
from .folders import JudgedGame

MAX_PUZZLES = 10


@dataclass(frozen=True)
class MistakeKindTotal:
    """The mistakes and slips of one kind."""

    kind: MistakeKind
    count: int
    cost: float  # in winning chance, all together
    file: str  # with the costliest
    example: str  # that move in words


class _MistakeInFile(NamedTuple):
    mistake: Mistake
    path: Path


def totals_by_kind(games: Iterable[JudgedGame], alone: bool = False) -> list[MistakeKindTotal]:
    """The costliest kind first, and "other" last. ``alone`` takes the lone games, in turns."""
    by_kind = defaultdict(list)
    for found in _costliest_first(games, alone):
        by_kind[found.mistake.kind].append(found)
    totals = (
        MistakeKindTotal(
            kind=kind,
            count=len(of_kind),
            cost=sum(found.mistake.cost for found in of_kind),
            file=str(of_kind[0].path),
            example=of_kind[0].mistake.description,
        )
        for kind, of_kind in by_kind.items()
    )
    return sorted(totals, key=lambda total: (total.kind is MistakeKind.OTHER, -total.cost))


def puzzles_from(games: Sequence[JudgedGame]) -> list[Puzzle]:
    """The costliest mistakes. Those of lone games, which are in turns, come after the others."""
    ordered = _costliest_first(games, alone=False) + _costliest_first(games, alone=True)
    puzzles = []
    for mistake, path in [found for found in ordered if not found.mistake.is_slip][:MAX_PUZZLES]:
        record = load_record(path)
        game = list(record.positions())[mistake.number - 1]
        advice = MasterCoach(record.opponents).advise(game.observation(), game.action_mask())
        puzzle = Puzzle(record, mistake.number, advice, escape_controls(path.name))
        # The findings may be from another processor, which rounds otherwise.
        if puzzle.played in advice.clearly_worse:
            puzzles.append(puzzle)
    if not puzzles:
        raise InputError("these games have no mistake to practise")
    return puzzles


def _costliest_first(games: Iterable[JudgedGame], alone: bool) -> list[_MistakeInFile]:
    mistakes = (
        _MistakeInFile(mistake, game.path)
        for game in games
        if game.findings.alone == alone
        for mistake in game.findings.mistakes
    )
    return sorted(mistakes, key=lambda found: -found.mistake.cost)
