"""The lobby's lists: a visitor's earlier games, and their progress."""

import contextlib
from collections.abc import Mapping, Sequence

from fourkind_env.games.phrases import cost_in_words
from fourkind_env.games.results import describe_results
from fourkind_env.support.text import pluralize

from ..reports.findings import load_findings
from ..reports.trends import describe_trend
from .messages import GameRow, ProgressRow
from .store import StoredGame

RECENT = 20  # the latest games, which progress shows one by one


def game_rows(games: Sequence[StoredGame], titles: Mapping[int, str]) -> tuple[GameRow, ...]:
    """A row for each game that was played, the latest first. ``titles`` are by number."""
    return tuple(
        GameRow(
            path=game.page_path,
            title=titles[game.number],
            outcome="spoiled" if game.is_spoiled else game.result.outcome,
            details=_describe(game),
            started=game.started.isoformat() if game.started else None,
        )
        for game in reversed(games)
        if not game.is_untouched
    )


def progress_rows(
    games: Sequence[StoredGame], titles: Mapping[int, str]
) -> tuple[ProgressRow, ...]:
    """A row for each set of opponents against which a game has ended."""
    groups: dict[tuple[str, ...], list[StoredGame]] = {}
    for game in games:
        if game.is_finished:
            groups.setdefault(game.lineup, []).append(game)
    return tuple(_progress_in(group, titles[group[-1].number]) for group in groups.values())


def _progress_in(games: Sequence[StoredGame], title: str) -> ProgressRow:
    alone, unaided = not games[0].opponents, [game for game in games if not game.result.had_help]
    costs = [cost for cost in map(_given_up, unaided) if cost is not None]
    return ProgressRow(
        title=title,
        score=describe_results([game.result for game in games], alone),
        outcomes=tuple(game.result.outcome for game in unaided[-RECENT:]),
        trend=describe_trend(costs, alone),
    )


def _describe(game: StoredGame) -> str:
    if game.is_spoiled:
        return "a bot failed, so it does not count"
    details = [pluralize(game.result.rounds, "round" if game.opponents else "turn")]
    if game.result.had_help:
        details.append("with help")
    if (given_up := _given_up(game)) is not None:
        details.append(f"{cost_in_words(given_up, not game.opponents)} given up")
    return ", ".join(details)


def _given_up(game: StoredGame) -> float | None:
    """What the visitor's mistakes cost in a finished game, if a review or a report has said."""
    with contextlib.suppress(OSError):
        if game.is_finished and (findings := load_findings(game.path, game.path.read_bytes())):
            return findings.given_up
    return None
