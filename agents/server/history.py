"""The lobby's lists: a visitor's earlier games, and their progress."""

import math
from collections.abc import Callable, Sequence
from statistics import mean

from fourkind_env.games.series import Outcome
from fourkind_env.games.words import cost_in_words
from fourkind_env.support.text import pluralize

from ..reports.findings import load_findings
from .messages import GameRow, ProgressRow
from .store import StoredGame

LISTED, RECENT = 50, 20  # the latest games that are listed, and that progress shows one by one

TitleOf = Callable[[int, Sequence[str], Sequence[str]], str]


def last_name(games: Sequence[StoredGame]) -> str:
    return (games[-1].name or "") if games else ""


def game_rows(games: Sequence[StoredGame], title_of: TitleOf) -> tuple[GameRow, ...]:
    """A row for each game, the latest first."""
    rows = []
    for game in games[::-1][:LISTED]:
        details = [pluralize(math.ceil(game.turns / (1 + len(game.opponents))), "round")]
        if game.had_help:
            details.append("with help")
        if (given_up := _given_up(game)) is not None:
            details.append(f"{cost_in_words(given_up, not game.opponents)} given up")
        rows.append(
            GameRow(
                path=f"/games/{game.number}",
                title=title_of(game.number, game.opponents, game.rivals),
                outcome=game.outcome,
                details=", ".join(details),
                started=game.started.isoformat() if game.started else None,
            )
        )
    return tuple(rows)


def progress_rows(games: Sequence[StoredGame], title_of: TitleOf) -> tuple[ProgressRow, ...]:
    """A row for each set of opponents against which a game has ended."""
    groups: dict[tuple[str, ...], list[StoredGame]] = {}
    for game in games:
        if game.outcome is not Outcome.UNFINISHED:
            groups.setdefault(game.opponents, []).append(game)
    return tuple(
        ProgressRow(
            title=title_of(group[0].number, group[0].opponents, group[0].rivals),
            score=f"won {sum(game.outcome is Outcome.WON for game in group)} of {len(group)}",
            outcomes=tuple(game.outcome for game in group[-RECENT:]),
            trend=_trend(group[-RECENT:]),
        )
        for group in groups.values()
    )


def _trend(games: Sequence[StoredGame]) -> str:
    costs = [cost for cost in map(_given_up, games) if cost is not None]
    if len(costs) < 2:
        return "Review two of these games to see whether your mistakes cost less."
    halves = costs[: len(costs) // 2], costs[len(costs) // 2 :]
    earlier, later = (cost_in_words(mean(half), not games[0].opponents) for half in halves)
    return f"In reviewed games, your mistakes cost {earlier} a game at first, and {later} lately."


def _given_up(game: StoredGame) -> float | None:
    """What the visitor's mistakes cost in a finished game, if a review or a report has said."""
    findings = load_findings(game.path, game.path.read_bytes())
    return findings.given_up if findings and game.outcome is not Outcome.UNFINISHED else None
