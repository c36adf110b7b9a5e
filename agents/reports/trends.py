"""Whether a player is getting better: the earlier half of their games against the later."""

from collections.abc import Sequence
from statistics import fmean

from fourkind_env.games.phrases import cost_in_words
from fourkind_env.support.text import pluralize

MIN_GAMES = 6  # Fewer are not split into halves.


def means_by_half(values: Sequence[float]) -> tuple[float, float] | None:
    """The earlier and the later half's mean, if there are enough values. They come in order."""
    if len(values) < MIN_GAMES:
        return None
    half = len(values) // 2
    return fmean(values[:half]), fmean(values[half:])


def describe_trend(given_up: Sequence[float], alone: bool) -> str:
    """A sentence on what was given up in a person's reviewed games, the earliest first."""
    if not (means := means_by_half(given_up)):
        missing = pluralize(MIN_GAMES - len(given_up), "more game" if given_up else "game")
        return f"Review {missing} to see whether you give up less than you did."
    earlier, later = (cost_in_words(mean, alone) for mean in means)
    return f"In reviewed games, you gave up {earlier} a game at first, and {later} lately."
