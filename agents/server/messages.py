"""What the routes need of whoever keeps the games, and what travels between the two."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal, NamedTuple, Protocol

from pydantic import BaseModel, ConfigDict, Field

from fourkind_env.layout import MAX_PLAYERS
from fourkind_env.model.move import SeenMove
from fourkind_env.model.scene import Scene
from fourkind_env.presenting.display import Command, Display, Line


class Refusal(Exception):
    """A request that is not carried out. The visitor reads the message."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class Place(NamedTuple):
    """Something that one visitor is at. Its number counts among theirs alone."""

    visitor: str
    kind: Literal["games", "reviews", "viewings"]
    number: int

    @property
    def path(self) -> str:
        return f"/{self.kind}/{self.number}"


# From the page. A bot is only ever its place in the lobby's list.


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class NewGame(_Request):
    opponent: int = Field(default=0, ge=0)
    players: int = Field(default=2, ge=1, le=MAX_PLAYERS)
    name: str = Field(default="", max_length=200)


class Watching(_Request):
    bots: list[int] = Field(min_length=1, max_length=MAX_PLAYERS)


class Input(_Request):
    """With none of the last three, it lets a running replay go on."""

    stamp: str = Field(max_length=40)  # of the display that the visitor was looking at
    choice: int | None = Field(default=None, ge=0)
    command: Command | None = None
    go_to: int | None = None


# To the page.


@dataclass(frozen=True)
class Go:
    go: str  # a path


@dataclass(frozen=True)
class Wait:
    doing: str
    done: int
    total: int


@dataclass(frozen=True)
class Step:
    """One move on the way to a display, for the page to show at its own pace."""

    scene: Scene
    news: tuple[SeenMove, ...]
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class View:
    title: str
    captions: tuple[str, ...]  # under each seat's name
    display: Display
    steps: tuple[Step, ...]
    download: str | None  # a path


@dataclass(frozen=True)
class PastGame:
    path: str
    title: str
    outcome: str
    details: str
    started: str | None


@dataclass(frozen=True)
class Standing:
    title: str
    score: str
    outcomes: tuple[str, ...]  # the latest last
    trend: str


@dataclass(frozen=True)
class Study:
    invitation: str
    action: str  # what the button says; empty once all the games are played


@dataclass(frozen=True)
class Lobby:
    goal: str
    name: str
    opponents: tuple[str, ...]  # labels: the levels first
    levels: int
    games: tuple[PastGame, ...]  # the latest first
    standings: tuple[Standing, ...]
    study: Study | None


Answer = View | Go | Wait


class House(Protocol):
    """Its methods may block, and are called from many threads: for one place, one at a time."""

    def lobby(self, visitor: str) -> Lobby: ...
    def start(self, visitor: str, wish: NewGame) -> Go: ...
    def watch(self, visitor: str, wish: Watching) -> Go: ...
    def open_record(self, visitor: str, content: bytes) -> Go: ...
    def look(self, place: Place) -> Answer: ...
    def act(self, place: Place, given: Input) -> Answer: ...
    def download(self, place: Place) -> bytes: ...
    def tidy(self) -> None: ...
