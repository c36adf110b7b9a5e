"""A report's games as a spreadsheet, and as a picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourkind_env.support.spreadsheets import as_csv
from fourkind_env.support.text import escape_controls

from .folders import JudgedGame
from .players import GameGroup

MAX_PLOTTED = 8  # the groups with most games


def games_as_csv(games: Sequence[JudgedGame], groups: Sequence[GameGroup]) -> bytes:
    """A row for each game, with its player's name as its group has it."""
    players = {game.path: group.player for group in groups for game in group.games}
    rows = [_csv_row(game, players[game.path]) for game in games]
    return as_csv(list(rows[0]) if rows else ["file"], rows)


def plot_progress(axes: Any, groups: Sequence[GameGroup]) -> None:
    """Draw running means of what each player gave up, and of the games that they won."""
    with_rivals = [group for group in groups if group.opponents]
    plotted = sorted(with_rivals, key=lambda group: -len(group.games))[:MAX_PLOTTED]
    lines = []
    for group in plotted:
        numbers = range(1, len(group.games) + 1)
        lines += axes.plot(numbers, 100 * _running_mean(group.given_up), marker=".", linewidth=1.5)
        axes.plot(numbers, 100 * _running_mean(group.won), ":", color=lines[-1].get_color())
    if lines:
        for text in axes.legend(lines, map(_label, plotted), fontsize="small").get_texts():
            text.set_parse_math(False)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(
        xlabel="game", ylabel="chance given up (solid) and games won (dotted), %", ylim=(0, None)
    )


def _csv_row(game: JudgedGame, player: str) -> dict[str, object]:
    found = game.findings
    return {
        "file": str(game.path),
        "when": game.when.isoformat(timespec="milliseconds"),
        "player": player,
        "opponents": ", ".join(found.rivals),
        "players": 1 + len(found.opponents),
        "result": found.outcome,
        "rounds": found.rounds,
        "help": int(found.had_help),
        "seconds": found.seconds,
        "given_up": round(found.given_up, 4),
        "luck": round(found.luck, 4),
        "mistakes": sum(not mistake.is_slip for mistake in found.mistakes),
    }


def _running_mean(values: Sequence[float]) -> NDArray[np.float64]:
    """At each value, the mean of the latest ones: a third of all, and at least five."""
    window = max(5, len(values) // 3)
    sums = np.convolve(values, np.ones(window))[: len(values)]
    return np.asarray(sums / np.minimum(np.arange(1, len(values) + 1), window))


def _label(group: GameGroup) -> str:
    label = escape_controls(f"{group.player} against {', '.join(group.opponents)}")
    return f"{label}, with help" if group.had_help else label
