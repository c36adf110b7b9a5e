"""A review in words, and as a graph."""

from ..games import words
from ..games.advice import Advice, Grade, Opinion
from ..games.records import PERSON
from ..games.review import Review, Verdict
from ..model.game import Game, within_reach
from ..support.text import percent, pluralize
from .display import Graph, Insight, Line, Point, Tone, Weighed

COSTLIEST = 3
_LEGEND = "The move in bold comes next, and the star is the coach's choice."


def tone_of(grade: Grade) -> Tone:
    return Tone.PLAIN if grade is Grade.GOOD else Tone[grade.name]


def played(verdict: Verdict) -> str:
    return words.action_in_words(verdict.move.action, verdict.reach)


def best(verdict: Verdict) -> str:
    return words.action_in_words(verdict.advice.best, verdict.reach)


def grade_name(verdict: Verdict) -> str:
    return "skipped" if verdict.move.skipped else verdict.grade.name.lower()


def remark(verdict: Verdict, names: tuple[str, ...]) -> str:
    change = f"from {percent(verdict.outlook)} to {percent(verdict.outlook_after)}"
    price = (
        f"{verdict.cost:.1f} more turns" if verdict.advice.alone else f"your chance fell {change}"
    )
    label = "Slip" if verdict.grade is Grade.GOOD else verdict.grade.name.title()
    return f"{label}: {price}. Better: {best(verdict)}. {verdict.lesson.reason(names)}".rstrip()


def story(verdict: Verdict, names: tuple[str, ...]) -> str:
    return f"Move {verdict.number}, {played(verdict)}. {remark(verdict, names)}"


def summary(review: Review) -> tuple[Line, ...]:
    """The result, the costliest moves, and how much was luck."""
    result = Line(_result(review), Tone.HEADING)
    if not review.verdicts:
        return result, Line("You had no move to make.")
    faults = [
        Line(story(verdict, review.record.names), tone_of(verdict.grade))
        for verdict in review.costliest[:COSTLIEST]
    ]
    heading = f"Your costliest move{'s' * (len(faults) > 1)}:"
    lead = Line(heading if faults else "None of your moves was a clear mistake.")
    return result, lead, *faults, Line(_luck(review))


def graph_of(review: Review) -> Graph:
    top = max([1, *(outlook for _, outlook in review.curve)])
    tones = {verdict.number - 1: tone_of(verdict.grade) for verdict in review.faults}
    points = (
        Point(
            moves,
            outlook / top,
            words.outlook_in_words(outlook, review.alone),
            tones.get(moves, Tone.PLAIN),
        )
        for moves, outlook in review.curve
    )
    moves = max(1, len(review.record.moves))
    return Graph(words.outlook_title(review.alone), tuple(points), moves, top, review.alone)


def insight_of(game: Game, action: int, opinion: Opinion, advice: Advice) -> Insight:
    """A bot's mind beside the coach's, before the seat to move takes this action."""
    likeliest = sorted(advice.outlooks, key=lambda each: -opinion.probabilities[each])
    moves = (
        Weighed(
            words.action_briefly(each, within_reach(game)),
            opinion.probabilities[each],
            percent(opinion.probabilities[each]),
            words.outlook_in_words(advice.outlooks[each], advice.alone),
            is_best=each == advice.best,
            is_played=each == action,
        )
        for each in likeliest
    )
    value = "" if opinion.value is None else f"It expects a reward of {opinion.value:+z.2f}."
    headings = "Move", "It plays", "Coach: turns" if advice.alone else "Coach: wins"
    return Insight(f"What {opinion.name} thinks", headings, tuple(moves), value, _LEGEND)


def _result(review: Review) -> str:
    names, winner = review.record.names, review.winner
    rounds = -(-review.turns // len(names))
    length = pluralize(rounds, "turn" if review.alone else "round")
    subject = names[PERSON] if review.record.bot else "You"
    if winner is None:
        return f"The game is {'a tie' if review.record.tie else 'unfinished'} after {length}."
    if not review.turns:
        return f"{names[winner]} was dealt four of a kind."
    return f"{subject} {'won' if winner == PERSON else f'lost to {names[winner]}'} in {length}."


def _luck(review: Review) -> str:
    luck, given_up = review.luck, review.given_up
    if review.alone:
        return (
            f"Best play needs {review.verdicts[0].outlook:.1f} turns from this deal on average. "
            f"Your moves cost {given_up:.1f} turns, and the luck of the draw "
            f"{'saved' if luck > 0 else 'cost'} {abs(luck):.1f}."
        )
    share = abs(luck) / ((abs(luck) + given_up) or 1)
    return (
        f"This game was {share:.0%} luck (the cards, and what the others did), which ran "
        f"{'for' if luck > 0 else 'against'} you. The rest was your moves: with the small "
        f"slips, they gave away {given_up:.0%} of a win."
    )
