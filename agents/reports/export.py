"""Reports and reviews as spreadsheets, JSON and pictures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..coach.advice import Grade, Opinion
from ..coach.review import GradedMove, Review
from ..exports import add_legend
from ..playing import review_text
from ..playing.display import GraphPoint, Tone
from ..playing.review_text import summarize
from .findings import JudgedGame
from .summaries import PlayerGames, costs_in, wins_in

# A report's games as a spreadsheet, and as a picture.


MAX_PLOTTED = 8  # the rows with most games


def game_rows(
    games: Sequence[JudgedGame], players: Sequence[PlayerGames]
) -> list[dict[str, object]]:
    """A line for each game, with the names that the report gives its players."""
    by_path = {game.path: player for player in players for game in player.games}
    return [_csv_row(game, by_path[game.path]) for game in games]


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
    add_legend(axes, lines, map(_label, plotted))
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
    label = f"{player.player} against {', '.join(player.opponents)}"
    if player.had_help:
        label += ", with help"
    return label if player.timeline else f"{label} (mean of all games)"


# One review as JSON, and as a picture.


_COLOURS = {Tone.INACCURACY: "gold", Tone.MISTAKE: "darkorange", Tone.BLUNDER: "crimson"}


def review_as_document(review: Review, opinions: Mapping[int, Opinion]) -> dict[str, Any]:
    """What ``replay --json`` prints."""
    moves = [_move_as_document(move, review.record.names) for move in review.moves]
    for move in moves:
        if opinion := opinions.get(move["number"]):
            move["bot"] = opinion._asdict()
    return {
        "summary": [line.text for line in summarize(review)],
        "winner": None if review.winner is None else review.winner + 1,
        "luck": review.luck,
        "moves": moves,
    }


def plot_review(axes: Any, review: Review) -> None:
    """Draw the review's graph on matplotlib's axes."""
    graph = review_text.graph_of(review)
    scale = graph.top if graph.in_turns else 100

    def coordinates(points: Sequence[GraphPoint]) -> tuple[list[int], list[float]]:
        return [point.moves + 1 for point in points], [scale * point.height for point in points]

    axes.fill_between(*coordinates(graph.points), alpha=0.2)
    axes.plot(*coordinates(graph.points), linewidth=1.2)
    for tone, colour in _COLOURS.items():
        if dots := [point for point in graph.points if point.tone is tone]:
            axes.scatter(*coordinates(dots), color=colour, zorder=3, label=str(tone))
            axes.legend(fontsize="small")
    if graph.even:
        axes.axhline(scale * graph.even, color="grey", linewidth=0.8, linestyle=":")
    axes.set_ylim(0, None if graph.in_turns else 100)
    axes.set(xlabel="move", ylabel=graph.title if graph.in_turns else f"{graph.title}, %")


def _move_as_document(graded: GradedMove, names: Sequence[str]) -> dict[str, Any]:
    is_good = graded.grade is Grade.GOOD
    worth = {"win_chance": graded.outlook_before, "cost": graded.cost}
    if graded.advice.alone:
        turns = {"turns_left": graded.outlook_before, "turns_lost": graded.cost}
        worth = {"win_chance": 1.0, "cost": 0.0} | turns
    return {
        "number": graded.number,
        **worth,
        "noise": graded.advice.noise[graded.move.action],
        "grade": graded.grade.name.lower(),
        "skipped": graded.move.skipped,
        "played": review_text.played_in_words(graded),
        "action": graded.move.action,
        "best": review_text.best_in_words(graded),
        "best_action": graded.advice.best,
        "kind": "" if is_good else graded.explanation.kind,
        "reason": "" if is_good else graded.explanation.reason(names),
    }
