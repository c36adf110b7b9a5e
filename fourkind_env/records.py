"""Saved games. Specs are kept as text only: nothing here imports or loads what a record names."""

import functools
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, TypeVar

from msgspec import Meta, Struct

from .cards import Card, distinct_cards
from .game import (
    Decision,
    Game,
    Kind,
    Move,
    checked_players,
    order_draw_pile,
    play_move,
    repeat_move,
)
from .layout import DECK_SIZE, DRAW, HAND_SIZE, MAX_REACH, OWN_SEAT
from .support.documents import convert, open_document
from .support.errors import InputError, whole_number
from .support.files import read_limited
from .support.text import escape_controls, quoted

MAX_NAME = 40


class TakenBack(NamedTuple):
    """A choice that was undone."""

    number: int  # that the move had, from 1
    kind: Kind
    cards: tuple[Card, ...]


@dataclass
class Record:
    """A game from its deal on. It holds the hidden cards too."""

    name: str | None  # of whoever has the first seat
    opponents: tuple[str, ...]  # a spec for each of the other seats
    seed: int  # for the reshuffles and the bots' choices that are still to come
    first_player: int
    deck: tuple[Card, ...]
    moves: list[Move]
    bot: str | None = None  # the first seat's spec, unless a person had it
    rivals: tuple[str, ...] = ()  # the opponents' names
    started: datetime | None = None
    tie: bool = False
    taken_back: list[TakenBack] = field(default_factory=list)
    reshuffles_ahead: list[tuple[Card, ...]] = field(default_factory=list)  # left over from undo
    hint_given: bool = False  # for the move to come
    tie_taken_back: bool = False
    fingerprints: tuple[str, ...] = ()  # of each seat's bot, if they were noted; "" for a person

    @classmethod
    def of_deal(cls, game: Game, seed: int, name: str | None, opponents: tuple[str, ...]) -> Self:
        """An empty record of a game in which nobody has moved yet."""
        deck = (*(card for hand in game.hands for card in hand), *game.draw_pile)
        return cls(name, opponents, seed, game.current_player, deck, [])

    @property
    def num_players(self) -> int:
        return len(self.opponents) + 1

    @property
    def seat_names(self) -> tuple[str, ...]:
        """What the players are called in a game with a person."""
        others = (f"Player {seat + 1}" for seat in range(1, self.num_players))
        name = self.name or "Player 1"
        if self.name and re.fullmatch(r"(player\s*)?\d+", name, re.IGNORECASE):
            name = f"Player 1 ({name})"  # A code such as 2 must not pass for another seat.
        return name, *others

    @property
    def names(self) -> tuple[str, ...]:
        """What the players are called. Bots among themselves go by their own names."""
        if self.bot is None or len(self.rivals) != len(self.opponents):
            return self.seat_names
        own = (self.name or short_name(self.bot), *self.rivals)
        return tuple(
            name if own.count(name) == 1 else f"{name} ({seat})"
            for seat, name in enumerate(own, start=1)
        )

    @property
    def had_help(self) -> bool:
        """Whether the person had a hint, or took something back."""
        had_hint = self.hint_given or any(move.hinted for move in self.moves)
        return had_hint or bool(self.taken_back) or self.tie_taken_back

    def seen_from(self, seat: int) -> Self:
        """The same cards and moves with the seats turned, so that this one is the first."""
        players, cut = self.num_players, seat * HAND_SIZE
        hands, pile = self.deck[: players * HAND_SIZE], self.deck[players * HAND_SIZE :]
        return replace(
            self,
            first_player=(self.first_player - seat) % players,
            deck=hands[cut:] + hands[:cut] + pile,
            moves=[replace(move, seat=(move.seat - seat) % players) for move in self.moves],
        )

    def deal(self) -> Game:
        """The game before its first move."""
        return Game(self.num_players, self.seed, self.deck, self.first_player)

    def choices_made(self) -> list[int]:
        """The places in ``moves`` of the first seat's moves, but for draws that were forced."""
        return [
            place
            for place, (move, game) in enumerate(zip(self.moves, self.positions(), strict=False))
            if move.seat == OWN_SEAT and (move.kind is Kind.DISCARD or game.action_mask().sum() > 1)
        ]

    def last_position(self) -> Game:
        game = self.deal()
        for move in self.moves:
            repeat_move(game, move)
        return game

    def positions(self) -> Iterator[Game]:
        """The game before each move, and after the last."""
        game = self.deal()
        yield game.copy()
        for move in self.moves:
            repeat_move(game, move)
            yield game.copy()


def checked_name(name: str) -> str:
    """A person's name as plain text on one line."""
    name = escape_controls(name.strip())
    if not 1 <= len(name) <= MAX_NAME:
        raise InputError(f"a name has 1 to {MAX_NAME} characters, and {quoted(name)} does not")
    return name


def short_name(text: str) -> str:
    """A bot's name or spec, cut to the length of a name. The end of a path tells most."""
    return escape_controls(text)[-MAX_NAME:]


# How a game ended for the first seat.


class Outcome(StrEnum):
    """A game's end for the first seat."""

    WON = "won"
    LOST = "lost"
    TIED = "tied"
    UNFINISHED = "unfinished"


class GameResult(NamedTuple):
    """One game in brief."""

    outcome: Outcome
    turns: int  # of all seats together
    rounds: int  # that were begun
    had_help: bool


def outcome_of(winner: int | None, tie: bool) -> Outcome:
    if winner is None:
        return Outcome.TIED if tie else Outcome.UNFINISHED
    return Outcome.WON if winner == OWN_SEAT else Outcome.LOST


def result_of(record: Record, end: Game | None = None) -> GameResult:
    """A record's result. A caller who has its last position saves replaying it."""
    end = end or record.last_position()
    rounds = -(-end.turns // record.num_players)
    return GameResult(outcome_of(end.winner, record.tie), end.turns, rounds, record.had_help)


# A record as versioned JSON. docs/playing.md describes every key.


FORMAT = "fourkind-record"
FORMAT_VERSION = 2  # Version 1 has the deal and the moves alone.
MAX_BYTES = 2 << 20  # about 57,000 moves of bots

Stored = TypeVar("Stored")

_FORMAT_KEY = re.compile(rf'"format"\s*:\s*"{FORMAT}"'.encode())


class NotARecord(InputError):
    """A file is plainly something else, rather than a damaged record."""


class _StoredRecord(Struct, kw_only=True):
    players: int
    name: str | None = None
    bot: str | None = None
    opponents: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    started: str | None = None
    seed: str
    first_player: int
    deck: str
    tie: bool = False
    reshuffles_ahead: tuple[str, ...] = ()
    hint_given: bool = False
    tie_taken_back: bool = False
    fingerprints: tuple[str, ...] = ()
    # Moves are converted one by one, so that an error can give a move's number.
    taken_back: tuple[Any, ...] = ()
    moves: tuple[Any, ...]


class _StoredCards(Struct, kw_only=True):
    """The cards of a move, under exactly one of these keys."""

    draw: str | None = None
    pick_up: str | None = None
    discard: str | None = None


class _StoredMove(_StoredCards, kw_only=True):
    player: int
    reshuffle: str | None = None
    seconds: Annotated[float, Meta(ge=0)] | None = None
    skipped: bool = False
    hinted: bool = False


class _StoredUndo(_StoredCards, kw_only=True):
    move: int


def serialize_record(record: Record) -> bytes:
    """The content of a record's file, with one move to a line."""
    head = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "players": record.num_players,
        "name": record.name,
        "bot": record.bot,
        "opponents": record.opponents,
        "rivals": record.rivals,
        "started": record.started and record.started.isoformat(),
        "seed": str(record.seed),  # Tools that read numbers as floats would round it.
        "first_player": record.first_player + 1,
        "deck": _codes(record.deck),
        "tie": record.tie,
    } | _unless_empty(
        taken_back=[
            {"move": move.number, move.kind: _codes(move.cards)} for move in record.taken_back
        ],
        reshuffles_ahead=[_codes(cards) for cards in record.reshuffles_ahead],
        hint_given=record.hint_given,
        tie_taken_back=record.tie_taken_back,
        fingerprints=record.fingerprints,
    )
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    moves = ",".join(f"\n    {_serialize_move(move)}" for move in record.moves)
    content = "\n".join(["{", *lines, f'  "moves": [{moves}\n  ]', "}\n"]).encode()
    if len(content) > MAX_BYTES:
        raise InputError(f"the game has outgrown a record's {MAX_BYTES >> 20} MB")
    return content


def load_record(path: str | os.PathLike[str]) -> Record:
    """A saved game, with every move checked against the rules. It loads no bot."""
    return parse_record(read_record(Path(path).expanduser()), os.fspath(path))


def read_record(path: Path) -> bytes:
    """A file's bytes, unless there are too many for a record."""
    return read_limited(path, "record", MAX_BYTES)


def parse_record(content: bytes, source: object) -> Record:
    """The record in a file's bytes, checked against the rules. Errors call the file ``source``."""
    if not _may_be_a_record(content):
        raise NotARecord(
            f"the file {source} is not a record of a game: you get one from the browser's "
            "'Download the record', from play --record or from arena --save-games"
        )
    try:
        return _build_record(
            _convert(open_document(content, FORMAT, FORMAT_VERSION), _StoredRecord)
        )
    except InputError as error:
        raise InputError(f"cannot open the record {source}: {error}") from error


def _may_be_a_record(content: bytes) -> bool:
    """Whether it names its format as a record does, however damaged the rest is."""
    text = content.replace(b"\0", b"")  # so that UTF-16 and UTF-32 read as ASCII
    return bool(_FORMAT_KEY.search(text))


def _codes(cards: tuple[Card, ...]) -> str:
    return " ".join(card.code for card in cards)


def _unless_empty(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


@functools.lru_cache(maxsize=10_000)  # A game is written whole after each move.
def _serialize_move(move: Move) -> str:
    keys: dict[str, Any] = {"player": move.seat + 1, move.kind: _codes(move.cards)}
    if move.seconds is not None:
        keys["seconds"] = move.seconds
    keys |= _unless_empty(
        skipped=move.skipped, hinted=move.hinted, reshuffle=_codes(move.reshuffle)
    )
    return json.dumps(keys)


def _convert(document: object, declared: type[Stored]) -> Stored:
    """Parsed JSON as its declared type. A key that is null or blank counts as left out."""
    if isinstance(document, dict):
        document = {key: value for key, value in document.items() if value not in (None, "")}
    return convert(document, declared)


def _build_record(stored: _StoredRecord) -> Record:
    record = _record_without_moves(stored)
    game = record.deal()
    for number, move in enumerate(stored.moves, start=1):
        try:
            record.moves.append(_play_stored_move(game, _convert(move, _StoredMove)))
        except InputError as error:
            raise InputError(f"move {number}: {error}") from error
    try:
        for undo in (_convert(move, _StoredUndo) for move in stored.taken_back):
            record.taken_back.append(TakenBack(undo.move, *_kind_and_cards(undo)))
    except InputError as error:
        raise InputError(f"a move in 'taken_back': {error}") from error
    if record.tie and game.winner is not None:
        raise InputError("a game that was won cannot be a tie")
    return record


def _record_without_moves(stored: _StoredRecord) -> Record:
    players = checked_players(stored.players)
    rivals = stored.rivals or stored.opponents
    for key, listed in {"opponents": stored.opponents, "rivals": rivals}.items():
        if len(listed) != players - 1:
            raise InputError(f"'{key}' must name one bot for each of {players - 1} seats")
    if len(stored.fingerprints) not in (0, players):
        raise InputError(f"'fingerprints' must have one for each of {players} seats")
    seed = stored.seed.strip()
    if not (seed.isascii() and seed.isdigit() and len(seed) <= 200):
        raise InputError(f"'seed' must be digits, not {quoted(seed)}")
    deck = distinct_cards(stored.deck)
    if len(deck) != DECK_SIZE:
        raise InputError(f"'deck' has {len(deck)} cards, not {DECK_SIZE}")
    reshuffles = [distinct_cards(cards) for cards in stored.reshuffles_ahead]
    pile_size = DECK_SIZE - HAND_SIZE * players
    if any(len(cards) != pile_size for cards in reshuffles):
        raise InputError(f"each of 'reshuffles_ahead' must have {pile_size} cards")
    return Record(
        name=stored.name and checked_name(stored.name),
        opponents=stored.opponents,
        seed=int(seed),
        first_player=whole_number("'first_player'", stored.first_player, 1, players) - 1,
        deck=deck,
        moves=[],
        bot=stored.bot,
        rivals=tuple(map(short_name, stored.rivals)),
        started=_parse_time(stored.started) if stored.started else None,
        tie=stored.tie,
        reshuffles_ahead=reshuffles,
        hint_given=stored.hint_given,
        tie_taken_back=stored.tie_taken_back,
        fingerprints=stored.fingerprints,
    )


def _parse_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f"'started' must be an ISO date and time, not {quoted(text)}") from None


def _kind_and_cards(stored: _StoredCards) -> tuple[Kind, tuple[Card, ...]]:
    kinds = [kind for kind in Kind if getattr(stored, kind) is not None]
    if len(kinds) != 1:
        raise InputError("a move needs exactly one of 'draw', 'pick_up' and 'discard'")
    [kind] = kinds
    cards = distinct_cards(getattr(stored, kind))
    whole_number("its number of cards", len(cards), 1, MAX_REACH if kind is Kind.PICK_UP else 1)
    return kind, cards


def _play_stored_move(game: Game, stored: _StoredMove) -> Move:
    kind, cards = _kind_and_cards(stored)
    if game.winner is not None:
        raise InputError("the game is already over")
    if stored.player != game.current_player + 1:
        raise InputError(f"it is player {game.current_player + 1}'s turn")
    decisions: dict[Kind, Decision] = {Kind.DRAW: DRAW, Kind.PICK_UP: len(cards)}
    move = play_move(game, decisions.get(kind, cards[0]))
    if move.cards != cards:
        raise InputError(f"the pile gives {_codes(move.cards)} here, not {_codes(cards)}")
    if move.reshuffle:
        if stored.reshuffle is None:
            raise InputError("'reshuffle' is missing")
        order_draw_pile(game, distinct_cards(stored.reshuffle))
        move = replace(move, reshuffle=game.draw_pile)
    elif stored.reshuffle:
        raise InputError("no reshuffle is due here")
    return replace(move, seconds=stored.seconds, skipped=stored.skipped, hinted=stored.hinted)
