"""Saved games: versioned JSON with the deal, the moves and the reshuffles.

The opponents' specs are kept as text only. Nothing here imports or loads what a record names.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from ..layout import DECK_SIZE, DISCARD, DRAW, HAND_SIZE, MAX_REACH
from ..model.cards import Card, distinct_cards
from ..model.game import Game, checked_players, order_draw_pile
from ..model.move import Move, play_move, repeat_move
from ..support.documents import field, open_document
from ..support.errors import InputError, plain, quoted, whole_number
from ..support.files import read_limited

FORMAT = "fourkind-record"
FORMAT_VERSION = 1
MAX_BYTES = 2 << 20  # about 57,000 moves
MAX_NAME = 40
PERSON = 0  # the seat


@dataclass
class Record:
    name: str | None
    opponents: tuple[str, ...]  # a spec for each seat but the person's
    seed: int  # for the reshuffles and the bots' choices that are still to come
    first_player: int
    deck: tuple[Card, ...]
    moves: list[Move]

    @classmethod
    def of_deal(cls, game: Game, seed: int, name: str | None, opponents: tuple[str, ...]) -> Self:
        """An empty record of a game in which nobody has moved yet."""
        deck = (*(card for hand in game.hands for card in hand), *game.draw_pile)
        return cls(name, opponents, seed, game.current_player, deck, [])

    @property
    def num_players(self) -> int:
        return len(self.opponents) + 1

    @property
    def names(self) -> tuple[str, ...]:
        return (
            f"Player {self.name or 1}",
            *(f"Player {n + 2}" for n in range(len(self.opponents))),
        )

    def seen_from(self, seat: int) -> Self:
        """The same game with the seats turned, so that this one is the person's."""
        players, cut = self.num_players, seat * HAND_SIZE
        hands, pile = self.deck[: players * HAND_SIZE], self.deck[players * HAND_SIZE :]
        return replace(
            self,
            first_player=(self.first_player - seat) % players,
            deck=hands[cut:] + hands[:cut] + pile,
            moves=[replace(move, seat=(move.seat - seat) % players) for move in self.moves],
        )

    def deal(self) -> Game:
        return Game(self.num_players, self.seed, self.deck, self.first_player)

    def positions(self) -> Iterator[Game]:
        """The game before each move, and after the last."""
        game = self.deal()
        yield game.copy()
        for move in self.moves:
            repeat_move(game, move)
            yield game.copy()


def checked_name(name: str) -> str:
    """A person's name as plain text on one line."""
    name = plain(name.strip())
    if not 1 <= len(name) <= MAX_NAME:
        raise InputError(f"a name has 1 to {MAX_NAME} characters, and {quoted(name)} does not")
    return name


def packed(record: Record) -> bytes:
    """The content of its file."""
    head = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "players": record.num_players,
        "name": record.name,
        "opponents": record.opponents,
        "seed": str(record.seed),  # Tools that read numbers as floats would round it.
        "first_player": record.first_player + 1,
        "deck": _codes(record.deck),
    }
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    moves = ",".join(f"\n    {json.dumps(_entry(move))}" for move in record.moves)
    content = "\n".join(["{", *lines, f'  "moves": [{moves}\n  ]', "}\n"]).encode()
    if len(content) > MAX_BYTES:
        raise InputError(f"the game has outgrown a record's {MAX_BYTES >> 20} MB")
    return content


def load_record(path: Path) -> Record:
    return unpacked(read_record(path), path)


def read_record(path: Path) -> bytes:
    return read_limited(path, "record", MAX_BYTES)


def unpacked(content: bytes, path: Path) -> Record:
    """A record of which every move has been checked against the rules."""
    try:
        document = open_document(content, FORMAT, FORMAT_VERSION)
        record = _deal_from(document)
        game = record.deal()
        for number, entry in enumerate(field(document, "moves", list), start=1):
            try:
                record.moves.append(_play_entry(game, entry))
            except InputError as error:
                raise InputError(f"move {number}: {error}") from error
    except InputError as error:
        raise InputError(f"cannot open the record {path}: {error}") from error
    return record


def _codes(cards: tuple[Card, ...]) -> str:
    return " ".join(card.code for card in cards)


def _verb(action: int) -> str:
    return "draw" if action == DRAW else "pick_up" if action < DISCARD else "discard"


def _entry(move: Move) -> dict[str, Any]:
    entry = {"player": move.seat + 1, _verb(move.action): _codes(move.cards)}
    return entry | ({"reshuffle": _codes(move.reshuffle)} if move.reshuffle else {})


def _deal_from(document: dict[str, Any]) -> Record:
    players = checked_players(field(document, "players", int))
    opponents = field(document, "opponents", list)
    if len(opponents) != players - 1 or not all(isinstance(spec, str) for spec in opponents):
        raise InputError(f"'opponents' must name one bot for each of {players - 1} seats")
    seed = field(document, "seed", str).strip()
    if not (seed.isascii() and seed.isdigit() and len(seed) <= 200):
        raise InputError(f"'seed' must be digits, not {quoted(seed)}")
    deck = distinct_cards(field(document, "deck", str))
    if len(deck) != DECK_SIZE:
        raise InputError(f"'deck' has {len(deck)} cards, not {DECK_SIZE}")
    return Record(
        name=None
        if document.get("name") in (None, "")
        else checked_name(field(document, "name", str)),
        opponents=tuple(opponents),
        seed=int(seed),
        first_player=whole_number("'first_player'", document.get("first_player"), 1, players) - 1,
        deck=deck,
        moves=[],
    )


def _play_entry(game: Game, entry: object) -> Move:
    verbs = {"draw", "pick_up", "discard"} & entry.keys() if isinstance(entry, dict) else set()
    if not isinstance(entry, dict) or len(verbs) != 1:
        raise InputError("a move needs exactly one of 'draw', 'pick_up' and 'discard'")
    verb = verbs.pop()
    if game.winner is not None:
        raise InputError("the game is already over")
    if field(entry, "player", int) != game.current_player + 1:
        raise InputError(f"it is player {game.current_player + 1}'s turn")
    cards = distinct_cards(field(entry, verb, str))
    whole_number("its number of cards", len(cards), 1, MAX_REACH if verb == "pick_up" else 1)
    choices: dict[str, int | Card] = {"draw": DRAW, "pick_up": len(cards), "discard": cards[0]}
    move = play_move(game, choices[verb])
    if move.cards != cards:
        raise InputError(f"the pile gives {_codes(move.cards)} here, not {_codes(cards)}")
    if not move.reshuffle:
        if "reshuffle" in entry:
            raise InputError("no reshuffle is due here")
        return move
    order_draw_pile(game, distinct_cards(field(entry, "reshuffle", str)))
    return replace(move, reshuffle=game.draw_pile)
