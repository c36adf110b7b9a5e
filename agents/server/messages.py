"""What travels between the page and the server. static/types.js has the same for the script."""

import logging
from dataclasses import dataclass
from enum import StrEnum, auto
from http import HTTPStatus
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from fourkind_env.game import Scene, SeenMove
from fourkind_env.layout import MAX_PLAYERS
from fourkind_env.support.text import escape_controls

from ..playing.display import Command, Display, Line

STOPPING = "The server is stopping."


class Refusal(Exception):
    """A request that is not carried out. The visitor reads the message."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


def log_for_host(trouble: Exception | str) -> None:
    """Log what is not for visitors: a bot's error may name files, and even its cards."""
    logging.getLogger("fourkind").error(escape_controls(str(trouble)))


class Section(StrEnum):
    """The first part of an address. A viewing is an uploaded record, or a game among bots."""

    GAMES = auto()
    REVIEWS = auto()
    VIEWINGS = auto()


class Address(NamedTuple):
    """One of a visitor's games, reviews or viewings. Its number counts among theirs alone."""

    visitor: str
    section: Section
    number: int

    @property
    def path(self) -> str:
        return f"/{self.section}/{self.number}"

    def in_section(self, section: Section) -> "Address":
        return self._replace(section=section)


# From the page. A bot is only ever named by its index in the lobby's list.


class NewGame(Struct, forbid_unknown_fields=True):
    """The lobby's form for playing."""

    opponent: int = 0
    players: Annotated[int, Meta(ge=1, le=MAX_PLAYERS)] = 2
    name: str = ""


class BotGame(Struct, forbid_unknown_fields=True):
    """The lobby's form for watching, with a bot for each seat."""

    bots: Annotated[list[int], Meta(min_length=1, max_length=MAX_PLAYERS)]


class Press(Struct, forbid_unknown_fields=True):
    """A choice, a command or a jump. With none of these, it lets a running replay go on."""

    stamp: str  # of the display that the visitor was looking at
    choice: Annotated[int, Meta(ge=0)] | None = None  # an index into the display's choices
    seconds: Annotated[float, Meta(ge=0, le=1e9)] | None = None  # that the choice took, if known
    command: Command | None = None
    go_to: int | None = None


# To the page.


@dataclass(frozen=True)
class Redirect:
    """The page is to open another address."""

    go: str  # a path


@dataclass(frozen=True)
class Wait:
    """The progress of a long job. The page is to ask again."""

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
class PageState:
    """A display, with what the page shows around it."""

    title: str
    display: Display
    steps: tuple[Step, ...]
    download: str | None  # a path
    was_stale: bool  # whether the press was meant for another display, and so was not used
    captions: tuple[str, ...] = ()  # beside each seat's name
    is_game: bool = False  # rather than a replay
    is_new: bool = False  # whether this is the first sight of a new game
    is_thinking: bool = False  # whether a bot's move is still to come, for which to ask again


@dataclass(frozen=True)
class GameRow:
    """A game in the lobby's list."""

    path: str
    title: str
    outcome: str
    details: str
    started: str | None


@dataclass(frozen=True)
class ProgressRow:
    """How a visitor has done against one set of opponents."""

    title: str
    score: str
    outcomes: tuple[str, ...]  # the latest last
    trend: str


@dataclass(frozen=True)
class StudyForm:
    """What the lobby has in a study, in place of the choice of a game."""

    invitation: str
    action: str  # what the button says; empty once all the games are played


@dataclass(frozen=True)
class Lobby:
    """The first page."""

    goal: str
    name: str
    games: tuple[GameRow, ...]  # the latest first
    opponents: tuple[str, ...] = ()  # labels: the ladder from its easiest, then the host's own
    ladder: int = 0  # its length
    chosen_opponent: int = 0
    chosen_players: int = 2
    progress: tuple[ProgressRow, ...] = ()
    study: StudyForm | None = None


Answer = PageState | Redirect | Wait
