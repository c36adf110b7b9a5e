"""The game, from the piles to the rewards. Moves assume that ``is_legal`` has allowed them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..layout import (
    DECK_SIZE,
    DISCARD,
    DRAW,
    HAND_SIZE,
    MAX_PLAYERS,
    NUM_ACTIONS,
    RECENCY_STEPS,
    Masks,
)
from .compiling import also_compiled, compiled, inlined
from .rng import next_bits, random_below, shuffle
from .table import NOBODY, PASSING, PICKING, SEEN_ACTS, THROWING, Table
from .tally import all_four, card_set_of, rank_of, ranks_over_one, tally_of_rank


@compiled
def deal(table: Table) -> None:
    """Start a game: shuffle, give each player four cards and choose who goes first."""
    table.deal_rng[0] = next_bits(table.game_rng)
    table.reshuffle_rng[0] = next_bits(table.game_rng)
    table.tie_rng[0] = next_bits(table.game_rng)
    first = random_below(table.deal_rng, table.num_players)
    table.current = first if table.chosen_first == NOBODY else table.chosen_first
    table.turns = table.reshuffles = table.owed = 0
    table.winner = NOBODY
    forget_everything(table)

    stack_deck(table)
    for seat in range(table.num_players):
        table.held[seat] = 0
        for place in range(HAND_SIZE):
            put_in_hand(table, seat, place, dequeue(table))

    for steps in range(table.num_players):
        seat = seat_after(table, table.current, steps)
        if has_four_of_a_kind(table, seat):
            table.winner = seat
            return


@inlined
def seat_after(table: Table, seat: int, steps: int) -> int:
    ahead = seat + steps
    return ahead if ahead < table.num_players else int(ahead - table.num_players)


@inlined
def has_four_of_a_kind(table: Table, seat: int) -> bool:
    return bool(table.held[seat] == all_four(rank_of(table.hands[seat, 0])))


@also_compiled
def reach_into(pile_size: int, players: int, covered: int) -> int:
    """How many of a pile's cards can be picked up, once ``covered`` more have been laid on them."""
    return max(0, min(players - 1 - covered, pile_size))


@inlined
def reach(table: Table) -> int:
    """How many cards can be picked up from the discard pile."""
    return int(reach_into(table.discard_size, table.num_players, 0))


@inlined
def options(table: Table) -> tuple[int, int]:
    """How many ways the current player has to take, and the card set that they may discard."""
    if table.winner != NOBODY:
        return 1, 0  # There is no move, but a mask of zeros would break a masked softmax.
    return (0, table.held[table.current]) if table.owed else (1 + reach(table), 0)


@inlined
def allows(options: tuple[int, int], action: int) -> bool:
    """Whether an action from 0 to 16 is among the options."""
    takes, cards = options
    return action < takes if action < DISCARD else (cards & all_four(action - DISCARD)) != 0


@inlined
def is_legal(table: Table, action: int) -> bool:
    return allows(options(table), action)


@inlined
def write_mask(table: Table, mask: Masks) -> None:
    legal = options(table)
    for action in range(NUM_ACTIONS):
        mask[action] = allows(legal, action)


@inlined
def apply(table: Table, action: int) -> None:
    if action < DISCARD:
        take(table, action)
    else:
        discard(table, place_among(table, best_known(table, action - DISCARD)))


@inlined
def take(table: Table, count: int) -> None:
    """Begin a turn: pick up ``count`` cards from the discard pile, or draw if it is 0."""
    see_turn_begin(table)
    for depth in range(count, reach(table)):
        see_pass(table, peek(table, depth))
    if count == DRAW:
        take_into_hand(table, dequeue(table))
    for _ in range(count):
        card = pop(table)
        see_pick_up(table, card)
        take_into_hand(table, card)


@inlined
def discard(table: Table, place: int) -> None:
    card = remove_from_hand(table, place)
    push(table, card)
    see_discard(table, card)
    if table.owed == 0:
        end_turn(table)


@inlined
def end_turn(table: Table) -> None:
    table.turns += 1
    if has_four_of_a_kind(table, table.current):
        table.winner = table.current
        return
    if draw_pile_size(table) == 0:
        recycle_discards(table)
        see_reshuffle(table)
        table.reshuffles += 1
    table.current = seat_after(table, table.current, 1)


# Where cards lie: the draw pile (a queue), the discard pile (a stack) and the hands.


@inlined
def draw_pile_size(table: Table) -> int:
    return int(DECK_SIZE - table.draw_front)


@inlined
def dequeue(table: Table) -> int:
    """Take the front card of the draw pile."""
    card: int = table.draw_pile[table.draw_front]
    table.draw_front += 1
    return card


@inlined
def push(table: Table, card: int) -> None:
    """Lay a card on the discard pile."""
    table.discard_pile[table.discard_size] = card
    table.discard_size += 1
    table.discarded |= card_set_of(card)


@inlined
def peek(table: Table, depth: int) -> int:
    """A card of the discard pile. The top is at depth 0."""
    card: int = table.discard_pile[table.discard_size - 1 - depth]
    return card


@inlined
def pop(table: Table) -> int:
    """Take the top card of the discard pile."""
    card = peek(table, 0)
    table.discard_size -= 1
    table.discarded &= ~card_set_of(card)
    return card


@compiled
def stack_deck(table: Table) -> None:
    """Put all 52 cards in the draw pile: the stacked ones first, the rest shuffled."""
    placed = 0
    for place in range(table.stacked_size):
        table.draw_pile[place] = table.stacked[place]
        placed |= card_set_of(table.stacked[place])
    place = table.stacked_size
    for card in range(DECK_SIZE):
        if not (placed & card_set_of(card)):
            table.draw_pile[place] = card
            place += 1
    shuffle(table.deal_rng, table.draw_pile, table.stacked_size)
    table.draw_front = table.discard_size = table.discarded = 0


@compiled
def recycle_discards(table: Table) -> None:
    """Shuffle the discard pile into the empty draw pile."""
    while table.discard_size:
        table.draw_front -= 1
        table.draw_pile[table.draw_front] = pop(table)
    shuffle(table.reshuffle_rng, table.draw_pile, table.draw_front)


@inlined
def hand_size(table: Table) -> int:
    """How many cards the current player holds."""
    return int(HAND_SIZE + table.owed)


@inlined
def put_in_hand(table: Table, seat: int, place: int, card: int) -> None:
    table.hands[seat, place] = card
    table.held[seat] |= card_set_of(card)


@inlined
def take_into_hand(table: Table, card: int) -> None:
    """Give the current player one more card, for which they owe a discard."""
    put_in_hand(table, table.current, hand_size(table), card)
    table.owed += 1


@inlined
def remove_from_hand(table: Table, place: int) -> int:
    """Take a card from the current player. The newest fills the gap, so the others stay put."""
    card: int = table.hands[table.current, place]
    table.owed -= 1
    table.hands[table.current, place] = table.hands[table.current, hand_size(table)]
    table.held[table.current] &= ~card_set_of(card)
    return card


@inlined
def place_among(table: Table, cards: int) -> int:
    """The first place in the current player's hand with a card of this card set."""
    first = 0
    for place in range(hand_size(table) - 1, -1, -1):  # No early exit: it would be mispredicted.
        if cards & card_set_of(table.hands[table.current, place]):
            first = place
    return first


# What an attentive player remembers. All of it is public: everybody saw the same.


# A act's recency starts here and drops by one with each later turn of that seat, down to 1.
JUST_NOW = RECENCY_STEPS


@compiled
def forget_everything(table: Table) -> None:
    table.shown = table.traced = 0
    for seat in range(MAX_PLAYERS):
        for act in range(SEEN_ACTS):
            table.recency[seat, act] = 0


@inlined
def see_turn_begin(table: Table) -> None:
    seat = table.current
    for act in range(SEEN_ACTS):
        table.recency[seat, act] -= ranks_over_one(table.recency[seat, act])


@inlined
def _see(table: Table, act: int, card: int) -> None:
    table.recency[table.current, act] |= JUST_NOW * tally_of_rank(rank_of(card))


@inlined
def see_pass(table: Table, card: int) -> None:
    _see(table, PASSING, card)


@inlined
def see_pick_up(table: Table, card: int) -> None:
    _see(table, PICKING, card)
    table.shown |= card_set_of(card)


@inlined
def see_discard(table: Table, card: int) -> None:
    _see(table, THROWING, card)
    table.shown &= ~card_set_of(card)
    table.traced &= ~card_set_of(card)


@compiled
def see_reshuffle(table: Table) -> None:
    """Note that every card outside the pile is in a hand. Two players can even tell in whose."""
    in_hands = 0
    for seat in range(table.num_players):
        in_hands |= table.held[seat]
    if table.num_players <= 2:
        table.shown = in_hands
    else:
        table.traced = in_hands & ~table.shown


@inlined
def best_known(table: Table, rank: int) -> int:
    """The current player's cards of a rank about which the table knows most."""
    cards: int = table.held[table.current] & all_four(rank)
    return (cards & table.shown) or (cards & table.traced) or cards


# What games earn, for one number or an array.


WIN, FORFEIT = 1.0, -1.0
LONE_TURN_COST = 0.01


@also_compiled
def loss_reward(players: Any) -> Any:
    """What each loser earns: the losers share the cost of the win."""
    return -WIN / (players - 1)


@also_compiled
def lone_reward(won: Any, turns: Any) -> Any:
    """What a lone player earns over so many turns."""
    return WIN * won - LONE_TURN_COST * turns


def mean_reward(won: ArrayLike, lost: ArrayLike, players: int) -> NDArray[np.float64]:
    """What a seat earns on average if it wins and loses these shares of its games."""
    return np.asarray(WIN * np.asarray(won) + loss_reward(players) * np.asarray(lost))


def chance_from(rewards: ArrayLike, players: ArrayLike) -> NDArray[np.float64]:
    """The chance of winning that a mean reward stands for, with unfinished games shared equally."""
    loss = loss_reward(np.asarray(players, dtype=np.float64))
    return np.asarray(np.clip((np.asarray(rewards) - loss) / (WIN - loss), 0, 1))
