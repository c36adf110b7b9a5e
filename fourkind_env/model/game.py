"""``Game``: one table of the engine, with typed cards and checked moves."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..engine import kernels
from ..engine.table import NOBODY, TableArray, new_tables
from ..layout import (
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
from ..support.errors import IllegalMove, InputError, whole_number
from ..support.pickling import OwnsArrays
from ..support.seeds import derive_seed
from .cards import DECK, Card, CardList, as_card, card_number, distinct_cards, rank_name
from .positions import checked_observations, require_possible_in, sample_tables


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
        require_possible_in(batch)
        game = cls._at(sample_tables(batch, np.zeros(1, dtype=np.int64), seed))
        if not np.allclose(game.observation(), batch[0], atol=1e-3):
            raise InputError("no game gives this observation: its numbers contradict each other")
        return game

    @classmethod
    def _at(cls, tables: TableArray) -> Self:
        game = cls.__new__(cls)
        game._tables = tables
        return game

    def _field(self, name: str) -> Any:
        return self._tables[name].tolist()[0]

    @property
    def num_players(self) -> int:
        return int(self._field("num_players"))

    @property
    def current_player(self) -> int:
        return int(self._field("current"))

    @property
    def discards_owed(self) -> int:
        """How many cards the current player still has to discard; 0 at the start of a turn."""
        return int(self._field("owed"))

    @property
    def turns(self) -> int:
        """The turns completed by all seats together."""
        return int(self._field("turns"))

    @property
    def reshuffles(self) -> int:
        """How often the discard pile has become the draw pile."""
        return int(self._field("reshuffles"))

    @property
    def winner(self) -> int | None:
        winner = int(self._field("winner"))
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
        return _cards(self._field("discard_pile")[: self._field("discard_size")])

    def draw(self) -> None:
        """Begin a turn with the front card of the draw pile."""
        self.apply(DRAW)

    def pick_up(self, k: int = 1) -> None:
        """Begin a turn with the top ``k`` cards of the discard pile."""
        self.apply(_checked_move("the number of cards to pick up", k, 1, MAX_REACH))

    def discard(self, card: Card | str) -> None:
        """Lay one card of the current player's hand on the discard pile."""
        card = as_card(card)
        hand = _cards(hand_numbers(self, self.current_player))
        if self.discards_owed and card not in hand:
            raise IllegalMove(f"cannot discard the {card}: it is not in the hand")
        self._require(DISCARD + card.rank)
        kernels.discard_from_place(self._tables, hand.index(card))

    def apply(self, action: int) -> None:
        """Make a move by its action number."""
        action = checked_action(action)
        self._require(action)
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

    def _require(self, action: int) -> None:
        if self.winner is not None or not self.action_mask()[action]:
            raise IllegalMove(why_illegal(self, action))


def game_at(tables: TableArray) -> Game:
    """The live game at the only table of an array."""
    return Game._at(tables)


def table_of(game: Game) -> TableArray:
    """The game's own array of one table."""
    return game._tables


def hand_numbers(game: Game, seat: int) -> list[int]:
    owed = game.discards_owed if seat == game.current_player else 0
    return list(game._field("hands")[seat][: HAND_SIZE + owed])


def draw_pile_numbers(game: Game) -> list[int]:
    return list(game._field("draw_pile")[game._field("draw_front") :])


def bring_to_front(game: Game, card: Card) -> None:
    """Make a card of the draw pile the next to be drawn."""
    pile = game._tables["draw_pile"][0, game._field("draw_front") :]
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
