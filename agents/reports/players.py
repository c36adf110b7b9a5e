"""How each player has done in many games."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.games.advice import Grade
from fourkind_env.games.results import Outcome

from ..evaluation.intervals import Interval, mean_interval, share_interval
from .folders import JudgedGame
from .trends import means_by_half

FATAL_BLUNDER = 0.5  # what it costs to hand over an even game


class GameGroup(NamedTuple):
    """One player's games against the same opponents, either all with help or all without."""

    player: str
    opponents: tuple[str, ...]
    had_help: bool
    games: list[JudgedGame]  # the earliest first

    @property
    def won(self) -> list[float]:
        return [float(game.findings.outcome is Outcome.WON) for game in self.games]

    @property
    def given_up(self) -> list[float]:
        return [game.findings.given_up for game in self.games]


@dataclass(frozen=True)
class HalfSummary:
    """The means of the earlier or the later half of a player's games."""

    win: float
    given_up: float


@dataclass(frozen=True)
class PlayerSummary:
    """A row of the report, with the keys of its JSON. Alone, what is given up is turns."""

    name: str
    opponents: tuple[str, ...]
    help: bool  # whether these games had a hint or an undo
    games: int
    win: float
    loss: float
    win_interval: Interval
    given_up: float  # in a game
    given_up_interval: Interval | None  # None from one game
    earlier: HalfSummary | None
    later: HalfSummary | None


def group_games(games: Sequence[JudgedGame]) -> list[GameGroup]:
    """The games of each row of the report, in the order of the players' names."""
    by_row = defaultdict(list)
    specs_by_name = defaultdict(set)
    for game in games:
        found = game.findings
        by_row[_identity(game), found.opponents, found.had_help].append(game)
        for rival, spec in zip(found.rivals, found.opponents, strict=True):
            specs_by_name[rival].add(spec)
    names, groups = _names(games), []
    for (identity, specs, had_help), own in by_row.items():
        pairs = zip(own[0].findings.rivals, specs, strict=True)
        rivals = tuple(rival if len(specs_by_name[rival]) == 1 else spec for rival, spec in pairs)
        groups.append(GameGroup(names[identity], rivals, had_help, own))
    return sorted(
        groups, key=lambda group: (group.player.casefold(), group.opponents, group.had_help)
    )


def summarize_group(group: GameGroup) -> PlayerSummary:
    won, given_up = np.array(group.won), np.array(group.given_up)
    wins, costs = means_by_half(group.won), means_by_half(group.given_up)
    earlier, later = map(HalfSummary, wins, costs) if wins and costs else (None, None)
    return PlayerSummary(
        name=group.player,
        opponents=group.opponents,
        help=group.had_help,
        games=len(won),
        win=float(won.mean()),
        loss=float(np.mean([game.findings.outcome is Outcome.LOST for game in group.games])),
        win_interval=share_interval(won),
        given_up=float(given_up.mean()),
        given_up_interval=cost_interval(given_up, not group.opponents) if len(won) > 1 else None,
        earlier=earlier,
        later=later,
    )


def cost_interval(by_game: NDArray[np.float64], alone: bool) -> Interval:
    """A 95% interval for the mean of what is given up in a game.

    Most of the cost is in rare blunders, so a few games without one must not look certain.
    """
    blunder = Grade.BLUNDER.turns if alone else FATAL_BLUNDER
    low, high = mean_interval(by_game / blunder)
    return max(0.0, low * blunder), high * blunder


def _identity(game: JudgedGame) -> tuple[str, str]:
    found = game.findings
    return found.name or "Player 1", found.bot or ("" if found.name else str(game.path.parent))


def _names(games: Sequence[JudgedGame]) -> dict[tuple[str, str], str]:
    identities = {_identity(game) for game in games}
    counts = Counter(name for name, _ in identities)
    return {
        (name, whose): f"{name} ({whose})" if whose and counts[name] > 1 else name
        for name, whose in identities
    }
