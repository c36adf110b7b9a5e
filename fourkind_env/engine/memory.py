"""What an attentive player remembers. All of it is public: everybody saw the same."""

from ..layout import MAX_PLAYERS, RECENCY_STEPS
from ..support.compiling import compiled, inlined
from .table import PASSING, PICKING, SEEN_ACTS, THROWING, Table
from .tally import all_four, card_set_of, rank_of, ranks_over_one, tally_of_rank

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
