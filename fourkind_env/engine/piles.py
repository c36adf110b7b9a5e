"""Where cards lie: the draw pile (a queue), the discard pile (a stack) and the hands."""

from ..layout import DECK_SIZE, HAND_SIZE
from ..support.compiling import compiled, inlined
from .rng import shuffle
from .table import Table
from .tally import card_set_of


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
