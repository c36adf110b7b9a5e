"""Many games summed up: how each player does, and which mistakes cost most."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourkind_env.games.advice import Grade, Habit
from fourkind_env.games.record_format import load_record
from fourkind_env.games.series import Outcome
from fourkind_env.presenting.practice import Puzzle
from fourkind_env.support.errors import InputError
from fourkind_env.support.spreadsheets import as_csv
from fourkind_env.support.text import escape_controls

from ..coach.master_coach import MasterCoach
from ..evaluation.intervals import Interval, mean_interval, share_interval
from .findings import Mistake
from .gathering import JudgedGame

PUZZLES = 10
FATAL_BLUNDER = 0.5  # what it costs to hand over an even game
TREND_GAMES = 6  # Fewer are not split into an earlier and a later half.
PLOTTED = 8  # the standings with most games


@dataclass(frozen=True)
class Half:
    win: float
    given_up: float


@dataclass(frozen=True)
class Standing:
    """One player's games against one table. Alone, what is given up is turns."""

    name: str
    opponents: list[str]
    help: bool  # whether these games had a hint or an undo
    games: int
    win: float
    loss: float
    win_interval: Interval
    given_up: float  # in a game
    given_up_interval: Interval | None  # None from one game
    earlier: Half | None
    later: Half | None

    @property
    def label(self) -> str:
        table = f"against {', '.join(self.opponents)}" if self.opponents else "alone"
        return f"{self.name} {table}{', with help' * self.help}"


@dataclass(frozen=True)
class Pattern:
    """One kind of mistake, in games with rivals."""

    kind: str
    count: int
    cost: float  # in winning chance, all together
    file: str  # with the costliest
    example: str


def standings(games: Sequence[JudgedGame]) -> list[tuple[Standing, list[JudgedGame]]]:
    """Namesakes are told apart: bots by their specs, and people without a name by their folder."""
    groups: dict[tuple[Any, ...], list[JudgedGame]] = {}
    for game in games:
        found = game.findings
        groups.setdefault((_identity(game), *found.opponents, found.had_help), []).append(game)
    names = _names(games)
    specs: dict[str, set[str]] = {}
    for game in games:
        for rival, spec in zip(game.findings.rivals, game.findings.opponents, strict=True):
            specs.setdefault(rival, set()).add(spec)
    rows = []
    for own in groups.values():
        found = own[0].findings
        pairs = zip(found.rivals, found.opponents, strict=True)
        rivals = [rival if len(specs[rival]) == 1 else spec for rival, spec in pairs]
        rows.append((_standing(names[_identity(own[0])], rivals, own), own))
    return sorted(rows, key=lambda row: (row[0].name.casefold(), row[0].opponents, row[0].help))


def patterns(games: Sequence[JudgedGame]) -> list[Pattern]:
    """The costliest kind first, and what fits none last."""
    kinds: dict[str, list[tuple[Mistake, Path]]] = {}
    for mistake, path in _costliest(games):
        kinds.setdefault(mistake.kind, []).append((mistake, path))
    found = (
        Pattern(kind, len(own), sum(it.cost for it, _ in own), str(own[0][1]), own[0][0].story)
        for kind, own in kinds.items()
    )
    return sorted(found, key=lambda pattern: (pattern.kind == Habit.OTHER, -pattern.cost))


def puzzles(games: Sequence[JudgedGame]) -> list[Puzzle]:
    """The costliest mistakes. Those of lone games, which are in turns, come after the others."""
    lone = [(it, g.path) for g in games if not g.findings.opponents for it in g.findings.mistakes]
    ordered, found = [*_costliest(games), *sorted(lone, key=lambda it: -it[0].cost)], []
    for mistake, path in [it for it in ordered if not it[0].is_slip][:PUZZLES]:
        record = load_record(path)
        game = list(record.positions())[mistake.number - 1]
        advice = MasterCoach(record.opponents).advise(game.observation(), game.action_mask())
        # The findings may be from another processor, which rounds otherwise.
        if record.moves[mistake.number - 1].action in advice.clearly_worse:
            found.append(Puzzle(record, mistake.number, advice, escape_controls(path.name)))
    if not found:
        raise InputError("these games have no mistake to practise")
    return found


def games_as_csv(games: Sequence[JudgedGame]) -> bytes:
    names, rows = _names(games), []
    for game in games:
        found = game.findings
        rows.append(
            {
                "file": str(game.path),
                "when": game.when,
                "player": names[_identity(game)],
                "opponents": ", ".join(found.rivals),
                "players": 1 + len(found.opponents),
                "result": found.outcome,
                "rounds": found.rounds,
                "help": int(found.had_help),
                "seconds": found.seconds,
                "given_up": round(found.given_up, 4),
                "luck": round(found.luck, 4),
                "mistakes": sum(not it.is_slip for it in found.mistakes),
            }
        )
    return as_csv(list(rows[0]) if rows else ["file"], rows)


def plot_progress(axes: Any, games: Sequence[JudgedGame]) -> None:
    """Running means over the last third of a player's games, and at least five."""
    with_rivals = [row for row in standings(games) if row[0].opponents]
    rows = sorted(with_rivals, key=lambda row: -row[0].games)[:PLOTTED]
    lines = []
    for _, own in rows:
        window, numbers = max(5, len(own) // 3), np.arange(1, len(own) + 1)
        sums = (np.convolve(values, np.ones(window))[: len(own)] for values in _series(own))
        won, given_up = (100 * total / np.minimum(numbers, window) for total in sums)
        lines += axes.plot(numbers, given_up, marker=".", linewidth=1.5)
        axes.plot(numbers, won, ":", color=lines[-1].get_color())
    if lines:
        labels = [escape_controls(standing.label) for standing, _ in rows]
        for text in axes.legend(lines, labels, fontsize="small").get_texts():
            text.set_parse_math(False)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(
        xlabel="game", ylabel="chance given up (solid) and games won (dotted), %", ylim=(0, None)
    )


def cost_interval(by_game: NDArray[np.float64], alone: bool) -> Interval:
    """Most of the cost is in rare blunders, so a few games without one must not look certain."""
    blunder = Grade.BLUNDER.turns if alone else FATAL_BLUNDER
    low, high = mean_interval(by_game / blunder)
    return max(0.0, low * blunder), high * blunder


def _identity(game: JudgedGame) -> tuple[str, str]:
    found = game.findings
    return found.name or "Player 1", found.bot or ("" if found.name else str(game.path.parent))


def _names(games: Sequence[JudgedGame]) -> dict[tuple[str, str], str]:
    identities = {_identity(game) for game in games}
    namesakes = Counter(name for name, _ in identities)
    return {
        (name, whose): f"{name} ({whose})" if whose and namesakes[name] > 1 else name
        for name, whose in identities
    }


def _series(games: Sequence[JudgedGame]) -> Any:
    return np.array([(g.findings.outcome == Outcome.WON, g.findings.given_up) for g in games]).T


def _standing(name: str, opponents: list[str], games: Sequence[JudgedGame]) -> Standing:
    (won, given_up), half = _series(games), len(games) // 2
    earlier, later = (
        Half(float(won[part].mean()), float(given_up[part].mean()))
        if len(games) >= TREND_GAMES
        else None
        for part in (slice(half), slice(half, None))
    )
    return Standing(
        name=name,
        opponents=opponents,
        help=games[0].findings.had_help,
        games=len(games),
        win=float(won.mean()),
        loss=float(np.mean([game.findings.outcome == Outcome.LOST for game in games])),
        win_interval=share_interval(won),
        given_up=float(given_up.mean()),
        given_up_interval=cost_interval(given_up, not opponents) if len(games) > 1 else None,
        earlier=earlier,
        later=later,
    )


def _costliest(games: Sequence[JudgedGame]) -> list[tuple[Mistake, Path]]:
    made = ((it, g.path) for g in games if g.findings.opponents for it in g.findings.mistakes)
    return sorted(made, key=lambda pair: -pair[0].cost)
