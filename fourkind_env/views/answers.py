"""Reading what a person types at the console's questions.

Each reader returns a choice, or raises ``InputError`` with one line that says what is expected.
"""

import re
from collections.abc import Sequence

from ..cards import MAX_TEXT, Card, split_cards, tidy
from ..errors import InputError
from ..layout import DRAW
from .words import NUMBERS

COMMANDS = ("help", "hint", "cards", "quit")
PICK_UP_SOME = -1  # The person has not said how many.

_ALIASES = {"?": "help", "exit": "quit"}  # Not "q": that may be meant as a Queen.


def cleaned(line: str) -> str:
    """The answer without case, spare spaces, quotes, brackets or closing punctuation."""
    return "" if len(line) > MAX_TEXT else tidy(line).strip(" .,!()'\"")


def command_in(answer: str) -> str | None:
    answer = _ALIASES.get(answer, answer)
    return answer if answer in COMMANDS else None


def read_take(answer: str, reach: Sequence[Card]) -> int:
    """DRAW, a number of cards to pick up, or PICK_UP_SOME. A card means: down to that one."""
    if re.fullmatch(r"2|d|draw( a( new)? card)?", answer):
        return DRAW
    if re.fullmatch(r"1|p|pick( ?up)?", answer):
        return PICK_UP_SOME if len(reach) > 1 else 1
    what = re.fullmatch(r"p(?:ick)?(?: ?up)? ?(.+)", answer)
    count = _place(what[1], reach) if what else _place_of_card(answer, reach)
    if count is None:
        raise InputError("Please answer 1 (or p) to pick up, or 2 (or d) to draw.")
    return count


def read_how_many(answer: str, reach: Sequence[Card]) -> int:
    count = _place(answer, reach)
    if count is None:
        raise InputError(f"Please answer a number from 1 to {len(reach)}, or the deepest card.")
    return count


def read_discards(answer: str, hand: Sequence[Card], owed: int) -> list[Card]:
    """Up to ``owed`` different cards, by name or by their numbers in the hand as it was shown."""
    words = [word for word in split_cards(answer) if word not in ("discard", "and")]
    places = [place for word in words if (place := _place(word, hand))]
    if not 1 <= len(words) == len(set(places)) <= owed:
        several = f", or up to {owed} different ones" if owed > 1 else ""
        raise InputError(
            f"Please answer a number from 1 to {len(hand)} or one of your cards, "
            f"such as {hand[0].code}{several}."
        )
    return [hand[place - 1] for place in places]


def _place(word: str, cards: Sequence[Card]) -> int | None:
    """Which of the cards a word means, counting from 1."""
    for place in range(1, len(cards) + 1):
        if word in (str(place), *NUMBERS[place : place + 1]):
            return place
    return _place_of_card(word, cards)


def _place_of_card(word: str, cards: Sequence[Card]) -> int | None:
    try:
        return cards.index(Card.parse(word)) + 1
    except ValueError:
        return None
