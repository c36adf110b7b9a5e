"""A report's games as a spreadsheet, and as a picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourkind_env.support.spreadsheets import as_csv
from fourkind_env.support.text import escape_controls

from .folders import JudgedGame
from .players import PlayerGames, costs_in, wins_in

MAX_PLOTTED = 8  # the rows with most games


def games_as_csv(games: Sequence[JudgedGame], players: Sequence[PlayerGames]) -> bytes:
    """A line for each game, with the names that the report gives its players."""
    by_path = {game.path: player for player in players for game in player.games}
    rows = [_csv_row(game, by_path[game.path]) for game in games]
    return as_csv(list(rows[0]) if rows else ["file"], rows)


def plot_progress(axes: Any, players: Sequence[PlayerGames]) -> None:
    """Draw running means of what each player gave up, and of the games that they won.

    Games that can show no trend get level lines at their means.
    """
    with_rivals = [player for player in players if player.opponents and player.results]
    plotted = sorted(with_rivals, key=lambda player: -len(player.results))[:MAX_PLOTTED]
    lines = []
    for player in plotted:
        games = player.timeline or player.results
        smooth = _running_mean if player.timeline else _overall_mean
        numbers = range(1, len(games) + 1)
        lines += axes.plot(numbers, 100 * smooth(costs_in(games)), marker=".", linewidth=1.5)
        axes.plot(numbers, 100 * smooth(wins_in(games)), ":", color=lines[-1].get_color())
    if lines:
        for text in axes.legend(lines, map(_label, plotted), fontsize="small").get_texts():
            text.set_parse_math(False)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(xlabel="game", ylabel="points given up (solid), and % won (dotted)", ylim=(0, None))


def _csv_row(game: JudgedGame, player: PlayerGames) -> dict[str, object]:
    found = game.findings
    return {
        "file": str(game.path),
        "when": found.started and found.started.isoformat(timespec="milliseconds"),
        "player": player.player,
        "opponents": ", ".join(player.opponents),
        "players": 1 + len(found.opponents),
        "result": found.outcome,
        "rounds": found.rounds,
        "help": int(found.had_help),
        "seconds": found.seconds,
        "given_up": round(found.given_up, 4),
        "luck": round(found.luck, 4),
        "mistakes": sum(not mistake.is_slip for mistake in found.mistakes),
        "left": int(found.was_left),
        "deal": game.deal,
    }


def _running_mean(values: Sequence[float]) -> NDArray[np.float64]:
    """At each value, the mean of the latest ones: a third of all, and at least five."""
    window = max(5, len(values) // 3)
    sums = np.convolve(values, np.ones(window))[: len(values)]
    return np.asarray(sums / np.minimum(np.arange(1, len(values) + 1), window))


def _overall_mean(values: Sequence[float]) -> NDArray[np.float64]:
    return np.full(len(values), np.mean(values))


def _label(player: PlayerGames) -> str:
    label = escape_controls(f"{player.player} against {', '.join(player.opponents)}")
    if player.had_help:
        label += ", with help"
    return label if player.timeline else f"{label} (mean of all games)"
