"""A bot's probabilities and value, set beside the coach's outlooks."""

from ..games import phrases
from ..games.advice import Advice, Opinion
from ..model.game import Game, within_reach
from ..support.text import percent
from .display import Insight, InsightRow

_LEGEND = "The move in bold comes next, and the star is the coach's choice."


def insight_of(game: Game, played: int, opinion: Opinion, advice: Advice) -> Insight:
    """The insight into a position in which the action ``played`` comes next."""
    likeliest_first = sorted(advice.outlooks, key=lambda action: -opinion.probabilities[action])
    rows = (
        InsightRow(
            move=phrases.action_briefly(action, within_reach(game)),
            probability=opinion.probabilities[action],
            probability_in_words=percent(opinion.probabilities[action]),
            outlook=phrases.outlook_in_words(advice.outlooks[action], advice.alone),
            is_best=action == advice.best,
            is_played=action == played,
        )
        for action in likeliest_first
    )
    value = "" if opinion.value is None else f"It expects a reward of {opinion.value:+z.2f}."
    headings = "Move", "It plays", "Coach: turns" if advice.alone else "Coach: wins"
    return Insight(f"What {opinion.name} thinks", headings, tuple(rows), value, _LEGEND)
