"""Reading what a person types at the console's questions.

Each reader returns a choice, or raises ``InputError`` with one line that says what is expected.
"""

import re
from collections.abc import Sequence

from ..games.words import NUMBERS
from ..layout import DRAW
from ..model.cards import MAX_TEXT, Card, split_cards, tidy
from ..support.errors import InputError

COMMANDS = ("help", "hint", "cards", "undo", "skip", "tie", "quit")
PICK_UP_SOME = -1  # The person has not said how many.

_DRAW = "d|draw( a( new)? card)?"
_PICK = "p(?:ick)?(?: ?up)? ?"
_WHAT_NEXT = {
    "review": "r|review",
    "again": "a|y|yes|(play )?again",
    "undo": "u|undo",
    "quit": "q|n|no|quit|exit",
}
_FILLERS = ("discard", "and", "a", "an", "the")
_ALIASES = {"?": "help", "exit": "quit", "u": "undo", "s": "skip"}  # "q" may mean a Queen.


def cleaned(line: str) -> str:
    """The answer without case, spare spaces, quotes, brackets or closing punctuation."""
    return "" if len(line) > MAX_TEXT else tidy(line).strip(" .,!()'\"")


def command_in(answer: str) -> str | None:
    answer = _ALIASES.get(answer, answer)
    return answer if answer in COMMANDS else None


def read_what_next(answer: str) -> str:
    """What to do when a game is over: review, again, undo or quit."""
    for choice, spellings in _WHAT_NEXT.items():
        if re.fullmatch(spellings, answer):
            return choice
    raise InputError("Please answer r to review, a to play again, u to undo, or q to quit.")


def read_take(answer: str, reach: Sequence[Card]) -> int:
    """DRAW, a number of cards to pick up, or PICK_UP_SOME. A card means: down to that one."""
    if re.fullmatch(f"2|{_DRAW}", answer):
        return DRAW
    if re.fullmatch(r"1|p|pick( ?up)?", answer):
        return PICK_UP_SOME if len(reach) > 1 else 1
    what = re.fullmatch(f"{_PICK}(.+)", answer)
    count = _count(what[1], reach) if what else _place_of_card(answer, reach)
    if count is None:
        raise InputError("Please answer 1 (or p) to pick up, or 2 (or d) to draw.")
    return count


def read_how_many(answer: str, reach: Sequence[Card]) -> int:
    """A number of cards to pick up, or DRAW from a person who has thought better of it."""
    what = re.sub(f"^{_PICK}", "", answer)
    count = DRAW if re.fullmatch(_DRAW, answer) else _count(what, reach)
    if count is None:
        raise InputError(f"Please answer a number from 1 to {len(reach)}, or d to draw instead.")
    return count


def read_discards(answer: str, hand: Sequence[Card], owed: int) -> list[Card]:
    """Up to ``owed`` different cards: by number in the hand as it was shown, by name or by rank."""
    words = [word for word in split_cards(answer) if word not in _FILLERS]
    places: list[int | None] = []
    for word in words[: owed + 1]:
        of_rank = [n for n, card in enumerate(hand, start=1) if card.rank.name.lower() == word]
        unused = [place for place in of_rank if place not in places]
        places.append(unused[0] if unused else _place(word, hand))
    chosen = [hand[place - 1] for place in dict.fromkeys(places) if place]
    if not 1 <= len(words) == len(chosen) <= owed:
        several = f", or up to {owed} different ones" if owed > 1 else ""
        raise InputError(
            f"Please answer a number from 1 to {len(hand)} or one of your cards, "
            f"such as {hand[0].code}{several}."
        )
    return chosen


def _count(word: str, reach: Sequence[Card]) -> int | None:
    return _place(str(NUMBERS.index(word)) if word in NUMBERS else word, reach)


def _place(word: str, cards: Sequence[Card]) -> int | None:
    """Which of the cards a number or a card's name means, counting from 1."""
    numbers = [str(place) for place in range(1, len(cards) + 1)]
    return int(word) if word in numbers else _place_of_card(word, cards)


def _place_of_card(word: str, cards: Sequence[Card]) -> int | None:
    try:
        return cards.index(Card.parse(word)) + 1
    except ValueError:
        return None
