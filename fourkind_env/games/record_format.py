"""A record as versioned JSON. docs/playing.md describes every key."""

import contextlib
import functools
import json
import os
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from ..layout import DECK_SIZE, DRAW, HAND_SIZE, MAX_REACH
from ..model.cards import Card, distinct_cards
from ..model.game import Game, checked_players, order_draw_pile
from ..model.move import Decision, Kind, Move, play_move
from ..support.documents import field, open_document
from ..support.errors import InputError, whole_number
from ..support.files import read_limited
from ..support.text import quoted
from .records import Record, TakenBack, checked_name, short_name

FORMAT = "fourkind-record"
FORMAT_VERSION = 2  # Version 1 has the deal and the moves alone.
MAX_BYTES = 2 << 20  # about 57,000 moves of bots

Entry = dict[str, Any]
Value = TypeVar("Value")


def serialize_record(record: Record) -> bytes:
    """The content of its file."""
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
    } | _that_apply(
        taken_back=[{"move": n, kind: _codes(cards)} for n, kind, cards in record.taken_back],
        reshuffles_ahead=[_codes(cards) for cards in record.reshuffles_ahead],
        hint_given=record.hint_given,
    )
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    moves = ",".join(f"\n    {_line(move)}" for move in record.moves)
    content = "\n".join(["{", *lines, f'  "moves": [{moves}\n  ]', "}\n"]).encode()
    if len(content) > MAX_BYTES:
        raise InputError(f"the game has outgrown a record's {MAX_BYTES >> 20} MB")
    return content


def load_record(path: str | os.PathLike[str]) -> Record:
    """A saved game, with every move checked against the rules. It loads no bot."""
    return parse_record(read_record(Path(path).expanduser()), os.fspath(path))


def read_record(path: Path) -> bytes:
    return read_limited(path, "record", MAX_BYTES)


def record_document(content: bytes, source: object) -> Entry:
    """``source`` names the file in errors."""
    with _opening(source):
        return open_document(content, FORMAT, FORMAT_VERSION)


def parse_record(content: bytes, source: object) -> Record:
    document = record_document(content, source)
    with _opening(source):
        record = _deal_from(document)
        game = record.deal()
        for number, entry in enumerate(field(document, "moves", list), start=1):
            try:
                record.moves.append(_play_entry(game, entry))
            except InputError as error:
                raise InputError(f"move {number}: {error}") from error
        _add_course(record, document)
        if record.tie and game.winner is not None:
            raise InputError("a game that was won cannot be a tie")
    return record


@contextlib.contextmanager
def _opening(source: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot open the record {source}: {error}") from error


def _codes(cards: tuple[Card, ...]) -> str:
    return " ".join(card.code for card in cards)


def _that_apply(**values: Any) -> Entry:
    return {key: value for key, value in values.items() if value}


@functools.lru_cache(maxsize=10_000)  # A game is written whole after each move.
def _line(move: Move) -> str:
    entry: Entry = {"player": move.seat + 1, move.kind: _codes(move.cards)}
    entry |= {} if move.seconds is None else {"seconds": move.seconds}
    notes = _that_apply(skipped=move.skipped, hinted=move.hinted, reshuffle=_codes(move.reshuffle))
    return json.dumps(entry | notes)


def _optional(entry: Entry, key: str, kind: type[Value]) -> Value | None:
    return None if entry.get(key) in (None, "") else field(entry, key, kind)


def _flag(entry: Entry, key: str) -> bool:
    if (value := entry.get(key)) not in (None, False, True):
        raise InputError(f"'{key}' must be true or false, not {quoted(value)}")
    return bool(value)


def _texts(document: Entry, key: str) -> list[str]:
    return [field({key: each}, key, str) for each in _optional(document, key, list) or ()]


def _deal_from(document: Entry) -> Record:
    players = checked_players(field(document, "players", int))
    opponents, rivals = _texts(document, "opponents"), _texts(document, "rivals")
    for key, listed in (("opponents", opponents), ("rivals", rivals or opponents)):
        if len(listed) != players - 1:
            raise InputError(f"'{key}' must name one bot for each of {players - 1} seats")
    seed = field(document, "seed", str).strip()
    if not (seed.isascii() and seed.isdigit() and len(seed) <= 200):
        raise InputError(f"'seed' must be digits, not {quoted(seed)}")
    deck = distinct_cards(field(document, "deck", str))
    if len(deck) != DECK_SIZE:
        raise InputError(f"'deck' has {len(deck)} cards, not {DECK_SIZE}")
    name = _optional(document, "name", str)
    return Record(
        name=name and checked_name(name),
        opponents=tuple(opponents),
        seed=int(seed),
        first_player=whole_number("'first_player'", document.get("first_player"), 1, players) - 1,
        deck=deck,
        moves=[],
        bot=_optional(document, "bot", str),
        rivals=tuple(map(short_name, rivals)),
        started=_moment(_optional(document, "started", str)),
    )


def _moment(text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f"'started' must be an ISO date and time, not {quoted(text)}") from None


def _add_course(record: Record, document: Entry) -> None:
    record.tie, record.hint_given = _flag(document, "tie"), _flag(document, "hint_given")
    for entry in _optional(document, "taken_back", list) or ():
        kind, cards = _kind_and_cards(entry)
        record.taken_back.append(TakenBack(field(entry, "move", int), kind, cards))
    record.reshuffles_ahead = list(map(distinct_cards, _texts(document, "reshuffles_ahead")))
    size = DECK_SIZE - HAND_SIZE * record.num_players
    if any(len(cards) != size for cards in record.reshuffles_ahead):
        raise InputError(f"each of 'reshuffles_ahead' must have {size} cards")


def _kind_and_cards(entry: object) -> tuple[Kind, tuple[Card, ...]]:
    kinds = [kind for kind in Kind if isinstance(entry, dict) and kind in entry]
    if not isinstance(entry, dict) or len(kinds) != 1:
        raise InputError("a move needs exactly one of 'draw', 'pick_up' and 'discard'")
    cards = distinct_cards(field(entry, kinds[0], str))
    whole_number("its number of cards", len(cards), 1, MAX_REACH if kinds[0] is Kind.PICK_UP else 1)
    return kinds[0], cards


def _play_entry(game: Game, entry: Entry) -> Move:
    kind, cards = _kind_and_cards(entry)
    if game.winner is not None:
        raise InputError("the game is already over")
    if field(entry, "player", int) != game.current_player + 1:
        raise InputError(f"it is player {game.current_player + 1}'s turn")
    decisions: dict[Kind, Decision] = {Kind.DRAW: DRAW, Kind.PICK_UP: len(cards)}
    move = play_move(game, decisions.get(kind, cards[0]))
    if move.cards != cards:
        raise InputError(f"the pile gives {_codes(move.cards)} here, not {_codes(cards)}")
    if move.reshuffle:
        order_draw_pile(game, distinct_cards(field(entry, "reshuffle", str)))
    elif "reshuffle" in entry:
        raise InputError("no reshuffle is due here")
    if (seconds := _optional(entry, "seconds", float)) is not None and seconds < 0:
        raise InputError("'seconds' cannot be negative")
    return replace(
        move,
        reshuffle=move.reshuffle and game.draw_pile,
        seconds=seconds,
        skipped=_flag(entry, "skipped"),
        hinted=_flag(entry, "hinted"),
    )
