"""``Display``: the one frozen value that a view draws. It holds nothing that is hidden."""

import functools
import json
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from ..model.cards import Card
from ..model.move import Kind, SeenMove
from ..model.scene import Scene
from .commands import Offer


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
