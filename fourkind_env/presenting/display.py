"""``Display``: the one frozen value that a view draws. It holds nothing that is hidden."""

import functools
import json
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from ..model.cards import Card
from ..model.move import Kind, SeenMove
from ..model.scene import Scene


class Command(StrEnum):
    HINT = auto()
    CARDS = auto()
    SKIP = auto()
    TIE = auto()
    UNDO = auto()
    REVIEW = auto()
    AGAIN = auto()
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
class Offer:
    command: Command
    label: str
    key: str  # a letter, or Left, Right, Space or Escape
    enabled: bool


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
    text: str
    tone: Tone = Tone.PLAIN


@dataclass(frozen=True)
class Point:
    moves: int  # made so far
    height: float  # from 0 to 1
    label: str
    tone: Tone  # a grade, where a fault comes next


@dataclass(frozen=True)
class Graph:
    title: str
    points: tuple[Point, ...]
    moves: int  # in all
    top: float  # the outlook at height 1
    in_turns: bool


@dataclass(frozen=True)
class Weighed:
    """One move as a bot and the coach see it."""

    move: str
    probability: float
    probability_in_words: str
    outlook: str
    is_best: bool
    is_played: bool


@dataclass(frozen=True)
class Insight:
    title: str
    headings: tuple[str, str, str]
    moves: tuple[Weighed, ...]
    value: str
    legend: str

    @property
    def in_one_line(self) -> str:
        moves = (f"{it.move} {it.probability_in_words} (coach {it.outlook})" for it in self.moves)
        return f"{self.title}: {', '.join(moves)}. {self.value}".rstrip()


@dataclass(frozen=True)
class Display:
    scene: Scene
    status: str
    number: int = 0  # of moves made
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
    trouble: str = ""
    summary: tuple[Line, ...] = ()
    graph: Graph | None = None
    insight: Insight | None = None


def as_json(value: object) -> str:
    """A display, or anything that is made of its parts."""
    return json.dumps(value, default=_as_object, separators=(",", ":"))


def _as_object(value: object) -> dict[str, Any]:
    return _card_as_object(value) if isinstance(value, Card) else vars(value)


@functools.cache
def _card_as_object(card: Card) -> dict[str, Any]:
    return {"code": card.code, "name": str(card)}
