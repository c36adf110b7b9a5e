"""One review as JSON, and as a picture."""

from collections.abc import Mapping, Sequence
from typing import Any

from fourkind_env.games.advice import Grade, Opinion
from fourkind_env.games.review import GradedMove, Review
from fourkind_env.presenting import review_text
from fourkind_env.presenting.display import GraphPoint, Tone
from fourkind_env.presenting.summary import summarize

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
