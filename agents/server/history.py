"""A visitor's earlier games and progress, in words."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import mean

from fourkind_env.games.series import Outcome
from fourkind_env.games.words import cost_in_words
from fourkind_env.support.text import join_words, pluralize

from ..reports.findings import load_findings
from .messages import PastGame, Standing
from .store import Entry

LISTED, STRIP = 50, 20  # the latest games that are listed, and that a standing shows one by one


def table_title(rivals: Sequence[str]) -> str:
    if not rivals:
        return "Alone"
    kinds = [
        f"{count} \N{MULTIPLICATION SIGN} " * (count > 1) + name
        for name, count in Counter(rivals).items()
    ]
    return f"Against {join_words(kinds)}"


def past_games(entries: Sequence[Entry], title_of: Callable[[Entry], str]) -> tuple[PastGame, ...]:
    games = []
    for entry in entries[::-1][:LISTED]:
        details = [pluralize(-(-entry.turns // (1 + len(entry.opponents))), "round")]
        details += ["with help"] * entry.had_help
        if (given_up := _given_up(entry)) is not None:
            details.append(f"{cost_in_words(given_up, not entry.opponents)} given up")
        started = entry.started.isoformat() if entry.started else None
        games.append(
            PastGame(
                f"/games/{entry.number}",
                title_of(entry),
                entry.outcome,
                ", ".join(details),
                started,
            )
        )
    return tuple(games)


def standings(entries: Sequence[Entry], title_of: Callable[[Entry], str]) -> tuple[Standing, ...]:
    groups: dict[tuple[str, ...], list[Entry]] = {}
    for entry in entries:
        if entry.outcome is not Outcome.UNFINISHED:
            groups.setdefault(entry.opponents, []).append(entry)
    return tuple(
        Standing(
            title_of(own[0]),
            f"won {sum(entry.outcome is Outcome.WON for entry in own)} of {len(own)}",
            tuple(entry.outcome for entry in own[-STRIP:]),
            _trend(own[-STRIP:]),
        )
        for own in groups.values()
    )


def _trend(entries: Sequence[Entry]) -> str:
    costs = [cost for cost in map(_given_up, entries) if cost is not None]
    if len(costs) < 2:
        return "Review two of these games to see whether your mistakes cost less."
    halves = costs[: len(costs) // 2], costs[len(costs) // 2 :]
    earlier, later = (cost_in_words(mean(half), not entries[0].opponents) for half in halves)
    return f"In reviewed games, your mistakes cost {earlier} a game at first, and {later} lately."


def _given_up(entry: Entry) -> float | None:
    """Only of a game that a review or a report has judged."""
    findings = load_findings(entry.path, entry.path.read_bytes())
    return findings.given_up if findings and entry.outcome is not Outcome.UNFINISHED else None
