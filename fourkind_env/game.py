"""One table in Python's terms: the ``Game``, its moves, and the ``Scene`` that one seat sees."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .cards import DECK, Card, CardList, as_card, card_number, distinct_cards, rank_name
from .engine import kernels
from .engine.rng import derive_seed
from .engine.table import NOBODY, OwnsArrays, TableArray, new_tables
from .layout import (
    DISCARD,
    DRAW,
    HAND_SIZE,
    MAX_PLAYERS,
    MAX_REACH,
    NUM_ACTIONS,
    OBSERVATION_SIZE,
    Masks,
    Observations,
)
from .observations import checked_observations, require_possible, sample_tables
from .support.errors import IllegalMove, InputError, whole_number


class Game(OwnsArrays):
    """One game of first to four of a kind, with every card open to the caller.

    Args:
        num_players: 1 to 4. Seats count from 0.
        seed: Fixes the deal, the first player and the reshuffles, whoever plays.
        deck: The top of the deck, as Cards or codes: four cards for each seat in turn, then the
            draw pile. Cards that it leaves out follow in shuffled order.
        first_player: The seat that starts; a random one by default.

    A move that the rules forbid raises ``IllegalMove`` and changes nothing.
    """

    def __init__(
        self,
        num_players: int = 2,
        seed: int | None = None,
        deck: CardList | None = None,
        first_player: int | None = None,
    ) -> None:
        self._tables = new_tables(1, checked_players(num_players))
        self._tables["game_rng"] = derive_seed(seed)
        arrange_deal(self._tables, deck, first_player)
        kernels.deal_game(self._tables)

    @classmethod
    def sample(cls, observation: ArrayLike, seed: int | None = None) -> Self:
        """A game that the seat to move cannot tell from the one that gave it this observation.

        That seat is seat 0 here. All that is hidden from it is dealt afresh, and uniformly.
        """
        if np.ndim(observation) != 1:
            raise InputError(f"expected one observation, not the shape {np.shape(observation)}")
        batch = checked_observations([np.asarray(observation)])
        require_possible(batch)
        game = cls._at(sample_tables(batch, np.zeros(1, dtype=np.int64), seed))
        if not np.allclose(game.observation(), batch[0], atol=1e-3):
            raise InputError("no game gives this observation: its numbers contradict each other")
        return game

    @classmethod
    def _at(cls, tables: TableArray) -> Self:
        game = cls.__new__(cls)
        game._tables = tables
        return game

    def _number(self, field: str) -> int:
        return self._tables[field].item()  # type: ignore[no-any-return]

    @property
    def num_players(self) -> int:
        return self._number("num_players")

    @property
    def current_player(self) -> int:
        return self._number("current")

    @property
    def discards_owed(self) -> int:
        """How many cards the current player still has to discard; 0 at the start of a turn."""
        return self._number("owed")

    @property
    def turns(self) -> int:
        """The turns completed by all seats together."""
        return self._number("turns")

    @property
    def reshuffles(self) -> int:
        """How often the discard pile has become the draw pile."""
        return self._number("reshuffles")

    @property
    def winner(self) -> int | None:
        winner = self._number("winner")
        return None if winner == NOBODY else winner

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        """Each seat's cards. A card just taken is last, until it takes the place of a discard."""
        return tuple(_cards(hand_numbers(self, seat)) for seat in range(self.num_players))

    @property
    def draw_pile(self) -> tuple[Card, ...]:
        """The next card to be drawn comes first."""
        return _cards(draw_pile_numbers(self))

    @property
    def discard_pile(self) -> tuple[Card, ...]:
        """The top card comes last."""
        return _cards(self._tables["discard_pile"][0, : self._number("discard_size")].tolist())

    def draw(self) -> None:
        """Begin a turn with the front card of the draw pile."""
        self.apply(DRAW)

    def pick_up(self, k: int = 1) -> None:
        """Begin a turn with the top ``k`` cards of the discard pile."""
        self.apply(_checked_move("the number of cards to pick up", k, 1, MAX_REACH))

    def discard(self, card: Card | str) -> None:
        """Lay one card of the current player's hand on the discard pile."""
        card = as_card(card)
        if not self.discards_owed:
            raise IllegalMove(why_illegal(self, DISCARD + card.rank))
        if (number := card_number(card)) not in (hand := hand_numbers(self, self.current_player)):
            raise IllegalMove(f"cannot discard the {card}: it is not in the hand")
        kernels.discard_from_place(self._tables, hand.index(number))

    def apply(self, action: int) -> None:
        """Make a move by its action number."""
        action = checked_action(action)
        if self.winner is not None or not self.action_mask()[action]:
            raise IllegalMove(why_illegal(self, action))
        kernels.apply_action(self._tables, action)

    def observation(self, seat: int | None = None) -> Observations:
        """What a seat knows, the current player's by default, as the environments return it."""
        if seat is None:
            seat = self.current_player
        observation = np.empty(OBSERVATION_SIZE, dtype=np.float32)
        seat = whole_number("the seat", seat, 0, self.num_players - 1)
        kernels.observe_game(self._tables, seat, observation)
        return observation

    def action_mask(self) -> Masks:
        """1 for each legal action. A won game has none, but marks action 0 to avoid all zeros."""
        mask = np.empty(NUM_ACTIONS, dtype=np.int8)
        kernels.mask_table(self._tables, 0, None, mask)
        return mask

    def copy(self) -> Self:
        """An independent game that goes on identically, reshuffles included."""
        return self._at(self._tables.copy())

    __copy__ = copy

    def __repr__(self) -> str:
        return f"<Game of {self.num_players} after {self.turns} turns: {self._describe_state()}>"

    def __str__(self) -> str:
        """Every card, hidden or not."""
        places = {f"seat {seat}": hand for seat, hand in enumerate(self.hands)} | {
            "discard pile, top first": self.discard_pile[::-1],
            "draw pile, next first": self.draw_pile,
        }
        lines = [
            f"  {place}: {' '.join(card.code for card in cards) or 'empty'}"
            for place, cards in places.items()
        ]
        return "\n".join([repr(self)[1:-1], *lines])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What a notebook shows."""
        printer.text(str(self))

    def _describe_state(self) -> str:
        if self.winner is not None:
            return f"seat {self.winner} has won"
        task = f"discard {self.discards_owed}" if self.discards_owed else "move"
        return f"seat {self.current_player} is to {task}"


def game_at(tables: TableArray) -> Game:
    """The live game at the only table of an array."""
    return Game._at(tables)


def table_of(game: Game) -> TableArray:
    """The game's own array of one table."""
    return game._tables


def hand_numbers(game: Game, seat: int) -> list[int]:
    owed = game.discards_owed if seat == game.current_player else 0
    return list(game._tables["hands"][0, seat, : HAND_SIZE + owed].tolist())


def draw_pile_numbers(game: Game) -> list[int]:
    return list(game._tables["draw_pile"][0, game._number("draw_front") :].tolist())


def bring_to_front(game: Game, card: Card) -> None:
    """Make a card of the draw pile the next to be drawn."""
    pile = game._tables["draw_pile"][0, game._number("draw_front") :]
    place = pile.tolist().index(card_number(card))
    pile[0], pile[place] = pile[place], pile[0]


def order_draw_pile(game: Game, cards: tuple[Card, ...]) -> None:
    """Replace the outcome of a reshuffle with a recorded one."""
    if sorted(cards) != sorted(game.draw_pile):
        raise InputError("the reshuffle does not hold the cards of the discard pile")
    game._tables["draw_pile"][0, -len(cards) :] = [card_number(card) for card in cards]


def _cards(numbers: list[int]) -> tuple[Card, ...]:
    return tuple(map(DECK.__getitem__, numbers))


def arrange_deal(tables: TableArray, deck: CardList | None, first_player: int | None) -> None:
    """Arrange the tables' next deal, or raise and leave them as they were."""
    numbers = [] if deck is None else [card_number(card) for card in distinct_cards(deck)]
    last_seat = int(tables["num_players"][0]) - 1
    tables["chosen_first"] = (
        NOBODY if first_player is None else whole_number("first_player", first_player, 0, last_seat)
    )
    tables["stacked"][:, : len(numbers)] = numbers
    tables["stacked_size"] = len(numbers)


def within_reach(game: Game) -> tuple[Card, ...]:
    """The cards that the current player may pick up now, the top first."""
    return game.discard_pile[::-1][: int(game.action_mask()[DRAW + 1 : DISCARD].sum())]


def checked_players(num_players: object) -> int:
    return whole_number("the number of players", num_players, 1, MAX_PLAYERS)


def checked_action(action: object, space: int = NUM_ACTIONS) -> int:
    if (type(action) is int or type(action) is np.int64) and 0 <= action < space:
        return int(action)  # the usual case, kept quick
    return _checked_move("an action", action, 0, space - 1)


def _checked_move(name: str, value: object, low: int, high: int) -> int:
    try:
        return whole_number(name, value, low, high)
    except InputError as error:
        raise IllegalMove(str(error)) from None


def why_illegal(game: Game, action: int) -> str:
    """Why an action is illegal, in words."""
    if game.winner is not None:
        reason = "the game is over"
    elif action >= DISCARD:
        reason = "the hand has none" if game.discards_owed else "a turn begins with taking a card"
    elif game.discards_owed:
        reason = "a discard is owed first"
    else:
        reason = f"the discard pile has {len(within_reach(game))} within reach"
    if action >= DISCARD:
        move = f"discard any {rank_name(action - DISCARD)}"
    else:
        move = "draw" if action == DRAW else f"pick up {action}"
    return f"cannot {move} (action {action}): {reason}"


# Moves.


Decision = int | Card  # an action, or one particular card to discard


class Kind(StrEnum):
    DRAW = "draw"
    PICK_UP = "pick_up"
    DISCARD = "discard"


def kind_of(action: int) -> Kind:
    return Kind.DRAW if action == DRAW else Kind.PICK_UP if action < DISCARD else Kind.DISCARD


@dataclass(frozen=True)
class SeenMove:
    """A move as one seat saw it. This is all that a view gets."""

    seat: int
    action: int
    cards: tuple[Card, ...]  # none for a card that was drawn unseen
    reshuffled: bool
    kind: Kind
    skipped: bool


@dataclass(frozen=True)
class Move:
    seat: int
    action: int
    cards: tuple[Card, ...]  # drawn, picked up (the top first) or discarded
    reshuffle: tuple[Card, ...] = ()  # the new draw pile, if the move brought one about
    # These three are only for a person's moves.
    seconds: float | None = None  # spent on it
    skipped: bool = False  # whether `skip` made it
    hinted: bool = False

    @property
    def kind(self) -> Kind:
        return kind_of(self.action)

    @property
    def decision(self) -> Decision:
        return self.cards[0] if self.kind is Kind.DISCARD else self.action

    def seen_by(self, seat: int) -> SeenMove:
        cards = () if self.kind is Kind.DRAW and seat != self.seat else self.cards
        return SeenMove(
            self.seat, self.action, cards, bool(self.reshuffle), self.kind, self.skipped
        )


def play_move(game: Game, decision: Decision) -> Move:
    """Make a move, and say what happened."""
    seat, reshuffles = game.current_player, game.reshuffles
    before = game.hands[seat]
    _apply_decision(game, decision)
    fewer, more = sorted((before, game.hands[seat]), key=len)
    moved = tuple(card for card in more if card not in fewer)
    action = DISCARD + decision.rank if isinstance(decision, Card) else int(decision)
    return Move(seat, action, moved, game.draw_pile if game.reshuffles > reshuffles else ())


def repeat_move(game: Game, move: Move) -> None:
    """Make a move that is known to be legal here, with the same reshuffle."""
    _apply_decision(game, move.decision)
    if move.reshuffle:
        order_draw_pile(game, move.reshuffle)


def _apply_decision(game: Game, decision: Decision) -> None:
    if isinstance(decision, Card):
        game.discard(decision)
    else:
        game.apply(decision)


def reshuffled_like(game: Game, move: Move, earlier: tuple[Card, ...]) -> Move:
    """Give the move's reshuffle an earlier one's order. New cards go where missing ones were."""
    new_cards = (card for card in move.reshuffle if card not in earlier)
    order = tuple(card if card in move.reshuffle else next(new_cards) for card in earlier)
    order_draw_pile(game, order)
    return replace(move, reshuffle=order)


def cards_meant(game: Game, action: int) -> list[Card]:
    """The cards that a discard action parts with when it is repeated: the best known first."""
    trial = game.copy()
    cards: list[Card] = []
    while trial.discards_owed and trial.action_mask()[action]:
        cards += play_move(trial, action).cards
    return cards


# The table as one seat may see it. Views draw scenes, so they cannot show a hidden card.


@dataclass(frozen=True)
class Scene:
    """What one seat can see of a table at one moment."""

    seat: int
    names: tuple[str, ...]
    hands: tuple[tuple[Card | None, ...], ...]  # None for a card that lies face down
    discard_pile: tuple[Card, ...]
    within_reach: tuple[Card, ...]  # what the current player may pick up, the top first
    draw_pile_size: int
    current_player: int
    discards_owed: int
    turns: int
    winner: int | None

    @classmethod
    def of(
        cls, game: Game, seat: int, names: tuple[str, ...] = (), open_hands: bool = False
    ) -> Self:
        """What the seat sees: its own cards and the winner's, or with ``open_hands`` all."""
        winner = game.winner
        return cls(
            seat=seat,
            names=names or tuple(f"Player {other + 1}" for other in range(game.num_players)),
            hands=tuple(
                hand if open_hands or other in (seat, winner) else (None,) * len(hand)
                for other, hand in enumerate(game.hands)
            ),
            discard_pile=game.discard_pile,
            within_reach=within_reach(game),
            draw_pile_size=len(game.draw_pile),
            current_player=game.current_player,
            discards_owed=game.discards_owed,
            turns=game.turns,
            winner=winner,
        )

    def open_cards(self, seat: int) -> tuple[Card, ...]:
        return tuple(card for card in self.hands[seat] if card)

    @property
    def status(self) -> str:
        if self.winner is not None:
            return f"{self.names[self.winner]} wins!"
        task = f"discard {self.discards_owed}" if self.discards_owed else "take a card"
        return f"{self.names[self.current_player]} to {task}"

    def as_text(self) -> str:
        lines = [
            f"{name}: {' '.join(card.code if card else '??' for card in hand)}"
            for name, hand in zip(self.names, self.hands, strict=True)
        ]
        pile = " ".join(card.code for card in reversed(self.discard_pile)) or "empty"
        lines += [f"Draw pile: {self.draw_pile_size}", f"Discard pile, top first: {pile}"]
        return "\n".join([*lines, self.status, ""])
