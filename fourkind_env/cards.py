"""Playing cards, and reading them as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from .layout import NUM_RANKS, NUM_SUITS
from .support.errors import InputError
from .support.text import quoted


class Rank(IntEnum):
    TWO, THREE, FOUR, FIVE, SIX, SEVEN, EIGHT, NINE, TEN, JACK, QUEEN, KING, ACE = range(NUM_RANKS)


class Suit(IntEnum):
    HEARTS, DIAMONDS, CLUBS, SPADES = range(NUM_SUITS)


RANK_CODES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
SUIT_SYMBOLS = "♥♦♣♠"
RED_SUITS = (Suit.HEARTS, Suit.DIAMONDS)
MAX_TEXT = 2_000  # characters; a whole deck in words has about 800

_RANKS = {"t": Rank.TEN} | {
    spelling.lower(): rank for rank in Rank for spelling in (rank.name, RANK_CODES[rank])
}
_SUITS = {
    spelling.lower(): suit
    for suit in Suit
    for spelling in (suit.name, suit.name[:-1], suit.name[0], SUIT_SYMBOLS[suit], "♡♢♧♤"[suit])
}


def _any_spelling(spellings: Iterable[str]) -> str:
    return "|".join(sorted(spellings, key=len, reverse=True))


# Matches a card in text that has been through ``tidy``.
CARD_PATTERN = rf"(?:the )?({_any_spelling(_RANKS)}) ?(?:of )?({_any_spelling(_SUITS)})"


def tidy(text: str) -> str:
    """Lower case with single spaces, and without the invisible marks that pasting brings along."""
    visible = re.sub("[\ufe0e\ufe0f\ufeff\u200b]", "", unicodedata.normalize("NFKC", text))
    return " ".join(visible.lower().split())


@dataclass(frozen=True, order=True, slots=True)
class Card:
    """One of the 52 cards."""

    rank: Rank
    suit: Suit

    def __post_init__(self) -> None:
        try:
            object.__setattr__(self, "rank", Rank(self.rank))
            object.__setattr__(self, "suit", Suit(self.suit))
        except ValueError as error:
            raise InputError(f"unknown card: {error}") from None

    @classmethod
    def parse(cls, text: str) -> "Card":
        """Read ``"10D"``, ``"td"``, ``"10♦"`` or ``"ten of diamonds"``, in any case."""
        readable = isinstance(text, str) and len(text) <= MAX_TEXT
        if readable and (match := re.fullmatch(CARD_PATTERN, tidy(text))):
            return cls(_RANKS[match[1]], _SUITS[match[2]])
        raise InputError(f"unknown card {quoted(text)}: write it like QH, 10D or 'two of spades'")

    @property
    def code(self) -> str:
        """The short name, such as ``"10D"``."""
        return RANK_CODES[self.rank] + self.suit.name[0]

    def __str__(self) -> str:
        return f"{rank_name(self.rank)} of {self.suit.name.title()}"

    def __repr__(self) -> str:
        return f"Card.parse({self.code!r})"


# Indexed by the engine's number for a card.
DECK = tuple(Card(rank, suit) for rank in Rank for suit in Suit)

CardList = str | Iterable[Card | str]


def card_number(card: Card) -> int:
    return card.rank * NUM_SUITS + card.suit


def rank_name(rank: int, copies: int = 1) -> str:
    """``"Six"``, or ``"Sixes"`` for any number of copies but one."""
    name = Rank(rank).name.title()
    return name if copies == 1 else name + ("es" if name.endswith("x") else "s")


def as_card(card: Card | str) -> Card:
    return card if isinstance(card, Card) else Card.parse(card)


def split_cards(text: str) -> list[str]:
    """Cut a line into its cards and whatever other words it has."""
    if len(text) > MAX_TEXT:
        raise InputError(f"a list of cards has at most {MAX_TEXT:,} characters")
    words = re.finditer(rf"{CARD_PATTERN}(?![^ ,;.])|[^ ,;.]+", tidy(text))
    return [word[0] for word in words]


def distinct_cards(cards: CardList) -> tuple[Card, ...]:
    """Cards, codes or one line of codes, as Cards of which none comes twice."""
    if not isinstance(cards, Iterable):
        raise InputError(f"expected a list of cards, not {quoted(cards)}")
    found: dict[Card, None] = {}
    for card in map(as_card, split_cards(cards) if isinstance(cards, str) else cards):
        if card in found:
            raise InputError(f"the {card} ({card.code}) is repeated")
        found[card] = None
    return tuple(found)
