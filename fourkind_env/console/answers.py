"""Reading what a person types at the console's questions.

Each reader returns a choice, or raises ``InputError`` with one line that says what is expected.
"""

import re
from collections.abc import Mapping, Sequence

from ..games.phrases import NUMBERS
from ..layout import DRAW
from ..model.cards import MAX_TEXT, Card, split_cards, tidy
from ..presenting.commands import Command
from ..presenting.display import Choice
from ..support.errors import InputError
from ..support.text import join_words

HELP, QUIT = "help", "quit"  # the console's own commands
PICK_UP_SOME = -1  # The person has not said how many.

_DRAW = "d|draw( a( new)? card)?"
_PICK = "p(?:ick)?(?: ?up)? ?"
_WHAT_NEXT = {
    Command.REVIEW: "r|review",
    Command.AGAIN: "a|y|yes|(play )?again",
    Command.UNDO: "u|undo",
    QUIT: "q|n|no|quit|exit",
}
COMMAND_WORDS: dict[str, tuple[str, ...]] = {  # what `help` lists for each
    Command.HINT: ("hint",),
    Command.CARDS: ("cards",),
    Command.UNDO: ("undo", "u"),
    Command.SKIP: ("skip", "s"),
    Command.TIE: ("tie",),
    Command.ANSWER: ("show",),
}
_COMMANDS = {word: command for command, words in COMMAND_WORDS.items() for word in words} | {
    "help": HELP,
    "?": HELP,
    "quit": QUIT,  # "q" may mean a Queen.
    "exit": QUIT,
    "show me": Command.ANSWER,
    "answer": Command.ANSWER,
}
_FILLERS = ("discard", "and", "a", "an", "the")


def cleaned(line: str) -> str:
    """The answer without case, spare spaces, quotes, brackets or closing punctuation."""
    return "" if len(line) > MAX_TEXT else tidy(line).strip(" .,!()'\"")


def command_in(answer: str) -> str | None:
    """The command that an answer to any question in a game stands for, if any."""
    return _COMMANDS.get(answer)


def read_what_next(answer: str, options: Mapping[str, str]) -> str:
    """One of the options, each of which has its letter and what it does."""
    for option in options:
        if re.fullmatch(_WHAT_NEXT[option], answer):
            return option
    ways = [f"{_WHAT_NEXT[option][0]} to {what}" for option, what in options.items()]
    raise InputError(f"Please answer {join_words(ways, 'or')}.")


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


def read_discards(answer: str, choices: Sequence[Choice], owed: int) -> list[Card]:
    """Up to ``owed`` different cards: by number in the hand as it was shown, by name or by rank.

    A rank means the copy that the coach and the bots mean by it.
    """
    hand = [choice.card for choice in choices if choice.card]
    words = [word for word in split_cards(answer) if word not in _FILLERS][: owed + 1]
    named = [(place := _place(word, hand)) and hand[place - 1] for word in words]
    ranked = sorted(choices, key=lambda choice: choice.precedence)
    by_precedence = [choice.card for choice in ranked if choice.card]
    for at, word in enumerate(words):
        of_rank = (
            card for card in by_precedence if card.rank.name.lower() == word and card not in named
        )
        named[at] = named[at] or next(of_rank, None)
    chosen = [card for card in dict.fromkeys(named) if card]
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
