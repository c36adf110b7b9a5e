"""A review as JSON, and as a picture."""

from typing import Any

from fourkind_env.games import words
from fourkind_env.games.advice import Grade
from fourkind_env.games.review import Review, Verdict

_COLOURS = {Grade.INACCURACY: "gold", Grade.MISTAKE: "darkorange", Grade.BLUNDER: "crimson"}


def as_document(review: Review) -> dict[str, Any]:
    return {
        "summary": review.summary(),
        "winner": None if review.winner is None else review.winner + 1,
        "luck": review.luck,
        "moves": [_entry(verdict) for verdict in review.verdicts],
    }


def _entry(verdict: Verdict) -> dict[str, Any]:
    worth = {"win_chance": verdict.outlook, "cost": verdict.cost}
    if verdict.advice.alone:
        worth = {
            "win_chance": 1.0,
            "cost": 0.0,
            "turns_left": verdict.outlook,
            "turns_lost": verdict.cost,
        }
    return {
        "number": verdict.number,
        **worth,
        "noise": verdict.advice.noise[verdict.action],
        "grade": verdict.grade.name.lower(),
        "played": verdict.played,
        "action": verdict.action,
        "best": verdict.best,
        "best_action": verdict.advice.best,
        "reason": verdict.reason,
    }


def plot_review(axes: Any, review: Review) -> None:
    scale = 1 if review.alone else 100
    moves, outlooks = [m + 1 for m, _ in review.curve], [scale * o for _, o in review.curve]
    axes.fill_between(moves, outlooks, alpha=0.2)
    axes.plot(moves, outlooks, linewidth=1.2)
    for grade, colour in _COLOURS.items():
        if faults := [verdict for verdict in review.faults if verdict.grade is grade]:
            points = [v.number for v in faults], [scale * v.outlook for v in faults]
            axes.scatter(*points, color=colour, zorder=3, label=grade.name.lower())
            axes.legend(fontsize="small")
    axes.set_ylim(0, None if review.alone else 100)
    axes.set(xlabel="move", ylabel=words.graph_title(review.alone) + ", %" * (not review.alone))
