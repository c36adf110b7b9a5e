"""One review as JSON, and as a picture."""

from collections.abc import Mapping
from typing import Any

from fourkind_env.games.advice import Grade, Opinion
from fourkind_env.games.review import Review, Verdict
from fourkind_env.presenting import verdicts
from fourkind_env.presenting.display import Graph, Tone

_COLOURS = {Tone.INACCURACY: "gold", Tone.MISTAKE: "darkorange", Tone.BLUNDER: "crimson"}


def as_document(review: Review, opinions: Mapping[int, Opinion]) -> dict[str, Any]:
    return {
        "summary": [line.text for line in verdicts.summary(review)],
        "winner": None if review.winner is None else review.winner + 1,
        "luck": review.luck,
        "moves": [
            _entry(verdict, review.record.names)
            | ({"bot": opinions[verdict.number]._asdict()} if opinions else {})
            for verdict in review.verdicts
        ],
    }


def _entry(verdict: Verdict, names: tuple[str, ...]) -> dict[str, Any]:
    is_good = verdict.grade is Grade.GOOD
    worth = {"win_chance": verdict.outlook, "cost": verdict.cost}
    if verdict.advice.alone:
        turns = {"turns_left": verdict.outlook, "turns_lost": verdict.cost}
        worth = {"win_chance": 1.0, "cost": 0.0} | turns
    return {
        "number": verdict.number,
        **worth,
        "noise": verdict.advice.noise[verdict.move.action],
        "grade": verdict.grade.name.lower(),
        "skipped": verdict.move.skipped,
        "played": verdicts.played(verdict),
        "action": verdict.move.action,
        "best": verdicts.best(verdict),
        "best_action": verdict.advice.best,
        "kind": "" if is_good else verdict.lesson.habit,
        "reason": "" if is_good else verdict.lesson.reason(names),
    }


def plot_review(axes: Any, graph: Graph) -> None:
    scale = graph.top if graph.in_turns else 100

    def placed(*tones: Tone) -> tuple[list[int], list[float]]:
        points = [point for point in graph.points if point.tone in tones]
        return [point.moves + 1 for point in points], [scale * point.height for point in points]

    axes.fill_between(*placed(*Tone), alpha=0.2)
    axes.plot(*placed(*Tone), linewidth=1.2)
    for tone, colour in _COLOURS.items():
        if placed(tone)[0]:
            axes.scatter(*placed(tone), color=colour, zorder=3, label=str(tone))
            axes.legend(fontsize="small")
    axes.set_ylim(0, None if graph.in_turns else 100)
    axes.set(xlabel="move", ylabel=graph.title + ", %" * (not graph.in_turns))
