"""``Record``: a game's deal and moves, and who made them.

Specs are kept as text only. Nothing that handles a record imports or loads what it names.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple, Self

from ..layout import HAND_SIZE
from ..model.cards import Card
from ..model.game import Game
from ..model.move import Kind, Move, repeat_move
from ..support.errors import InputError
from ..support.text import escape_controls, quoted

MAX_NAME = 40
PERSON = 0  # the seat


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
            if move.seat == PERSON and (move.kind is Kind.DISCARD or game.action_mask().sum() > 1)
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
