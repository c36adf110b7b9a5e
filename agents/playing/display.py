"""What every view gets: the commands, the display, and the moves on offer in it."""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, NamedTuple

from fourkind_env.cards import Card
from fourkind_env.game import Game, Kind, Scene, SeenMove, cards_meant, within_reach
from fourkind_env.layout import DISCARD, DRAW, NUM_SUITS

from ..coach import phrases

# What a person can ask for, apart from making a move, and the button for each.


class Command(StrEnum):
    HINT = auto()
    CARDS = auto()
    SKIP = auto()
    TIE = auto()
    UNDO = auto()
    REVIEW = auto()
    AGAIN = auto()
    OPPONENTS = auto()
    DEAL = auto()
    SUMMARY = auto()
    MISTAKE = auto()
    PRACTISE = auto()
    BACK = auto()
    PLAY = auto()
    PAUSE = auto()
    NEXT = auto()
    ANSWER = auto()
    ANOTHER = auto()
    LEAVE = auto()


@dataclass(frozen=True)
class Offer:
    """A command as a button."""

    command: Command
    label: str
    key: str  # a letter, or Left, Right, Space, Enter or Escape
    help: str  # what it does, to follow its name
    enabled: bool
    primary: bool = False  # whether it is the likeliest to be wanted, and so stands out


class _Wording(NamedTuple):
    label: str
    key: str
    help: str


_WORDINGS = {
    Command.HINT: _Wording("Hint", "H", "the best move, and your chances after each"),
    Command.CARDS: _Wording(
        "Cards", "C", "what is buried, and what each player is known or likely to hold"
    ),
    Command.SKIP: _Wording(
        "Skip", "S", "draw and throw back useless cards until there is a choice"
    ),
    Command.TIE: _Wording("Call it a tie", "T", "call it a tie, now that everybody is blocked"),
    Command.UNDO: _Wording("Undo", "U", "take back your last move"),
    Command.REVIEW: _Wording("Review", "R", "see all hands, and what each of your moves cost"),
    Command.AGAIN: _Wording("Play again", "N", "deal a new game"),
    Command.OPPONENTS: _Wording("Opponents", "O", "choose the level and the number of players"),
    Command.DEAL: _Wording("Deal", "Enter", "begin a game against these opponents"),
    Command.SUMMARY: _Wording("Summary", "S", "show or hide the summary"),
    Command.MISTAKE: _Wording("Mistake", "M", "go to your next mistake"),
    Command.PRACTISE: _Wording("Practise", "P", "set up your mistakes again, to find better moves"),
    Command.BACK: _Wording("Back", "Left", "go back one move"),
    Command.PLAY: _Wording("Play", "Space", "let the moves run"),
    Command.PAUSE: _Wording("Pause", "Space", "stop the moves"),
    Command.NEXT: _Wording("Next", "Right", "go on one move"),
    Command.ANSWER: _Wording("Show me", "A", "give up, and see the best move"),
    Command.ANOTHER: _Wording("Next mistake", "N", "go on to the next mistake"),
    Command.LEAVE: _Wording("Done", "Escape", "go back"),
}


def offer_of(command: Command, enabled: bool = True, primary: bool = False) -> Offer:
    """A command's usual button."""
    return Offer(command, *_WORDINGS[command], enabled, primary)


# The one frozen value that a view draws. It holds nothing that is hidden.


class Tone(StrEnum):
    """What a line or a mark is about. A view chooses the looks."""

    PLAIN = auto()
    HEADING = auto()
    OWN = auto()
    RIVAL = auto()
    EVENT = auto()
    ADVICE = auto()
    INACCURACY = auto()
    MISTAKE = auto()
    BLUNDER = auto()


@dataclass(frozen=True)
class Choice:
    """A legal move, with the card that stands for it. None stands for the draw pile."""

    kind: Kind
    action: int
    card: Card | None
    label: str
    key: str
    precedence: int = 0  # Among cards of one rank, the lowest is the one that its action means.


@dataclass(frozen=True)
class Mark:
    """A card, or with None the draw pile, that is pointed out."""

    card: Card | None
    tone: Tone
    label: str


@dataclass(frozen=True)
class Line:
    """A line of the log, a summary or a transcript."""

    text: str
    tone: Tone = Tone.PLAIN
    go_to: int | None = None  # for ``Presenter.go_to``, if the line is about one move


@dataclass(frozen=True)
class GraphPoint:
    """The first seat's outlook at one stage of a game."""

    moves: int  # made so far
    height: float  # from 0 to 1
    label: str
    tone: Tone  # a grade, where a mistake comes next


@dataclass(frozen=True)
class Graph:
    """The first seat's outlook through a game."""

    title: str
    points: tuple[GraphPoint, ...]
    moves: int  # in all
    top: float  # the outlook at height 1
    in_turns: bool
    even: float | None  # the height of an even chance, unless it is in turns


@dataclass(frozen=True)
class InsightRow:
    """One move as a bot and the coach see it."""

    move: str
    probability: float
    probability_in_words: str
    outlook: str
    is_best: bool
    is_played: bool


@dataclass(frozen=True)
class Insight:
    """What a bot makes of a position, as a small table."""

    title: str
    headings: tuple[str, str, str]
    moves: tuple[InsightRow, ...]
    value: str
    legend: str

    @property
    def in_one_line(self) -> str:
        moves = (
            f"{row.move} {row.probability_in_words} (coach {row.outlook})" for row in self.moves
        )
        return f"{self.title}: {', '.join(moves)}. {self.value}".rstrip()


@dataclass(frozen=True)
class Option:
    """One of several values to choose from, as a button."""

    value: str | int
    label: str
    key: str  # as an offer's, or none
    is_chosen: bool
    enabled: bool = True


@dataclass(frozen=True)
class OptionRow:
    """Options that are shown side by side."""

    caption: str
    options: tuple[Option, ...]


@dataclass(frozen=True)
class Display:
    """Everything that a person sees at one moment."""

    scene: Scene
    status: str
    number: int = 0  # of moves made
    length: int = 0  # the moves in all, where ``go_to`` can reach them
    stamp: str = ""  # Where there are choices, it changes whenever they stop applying.
    choices: tuple[Choice, ...] = ()
    marks: tuple[Mark, ...] = ()
    offers: tuple[Offer, ...] = ()
    is_waiting: bool = False  # whether there is more for ``advance`` to do
    is_over: bool = False
    log: tuple[Line, ...] = ()
    news: tuple[SeenMove, ...] = ()  # the moves that have just been made
    note: tuple[str, ...] = ()  # the answer to the last command
    remark: tuple[str, ...] = ()  # on the position
    tip: str = ""  # for a newcomer
    trouble: str = ""  # with saving the game
    summary: tuple[Line, ...] = ()
    graph: Graph | None = None
    insight: Insight | None = None
    option_rows: tuple[OptionRow, ...] = ()


def as_json(value: object) -> str:
    """A display as JSON, or anything else that is made of its parts."""
    return json.dumps(value, default=_as_object, separators=(",", ":"))


def _as_object(value: object) -> dict[str, Any]:
    return _card_as_object(value) if isinstance(value, Card) else vars(value)


@functools.cache
def _card_as_object(card: Card) -> dict[str, Any]:
    return {"code": card.code, "name": str(card)}


# A position's legal moves.


def choices_in(game: Game) -> tuple[Choice, ...]:
    """The moves of the seat to move: the draw and the pick-ups, deepest first, or its hand."""
    if not game.discards_owed:
        reach = within_reach(game)
        pick_ups = (
            Choice(
                Kind.PICK_UP,
                count,
                reach[count - 1],
                phrases.action_in_words(count, reach),
                str(count),
            )
            for count in range(len(reach), 0, -1)
        )
        return Choice(Kind.DRAW, DRAW, None, "draw a card", "D"), *pick_ups
    hand = game.hands[game.current_player]
    ranks = [card.rank for card in hand]
    meant = {rank: cards_meant(game, DISCARD + rank) for rank in ranks if ranks.count(rank) > 1}
    choices = []
    for place, card in enumerate(hand, start=1):
        order = meant.get(card.rank, [card])
        precedence = order.index(card) if card in order else NUM_SUITS
        label = f"discard the {card}"
        choices.append(
            Choice(Kind.DISCARD, DISCARD + card.rank, card, label, str(place), precedence)
        )
    return tuple(choices)


def choice_for(action: int, choices: Sequence[Choice]) -> Choice:
    """The choice that an action stands for."""
    meant = (choice for choice in choices if choice.action == action)
    return min(meant, key=lambda choice: choice.precedence)


def advice_mark(action: int, choices: Sequence[Choice], label: str) -> Mark:
    """A mark on the card or pile that an action stands for."""
    return Mark(choice_for(action, choices).card, Tone.ADVICE, label)
