"""Dealing a game that a seat cannot tell from the one that it is in."""

from ..layout import DECK_SIZE, HAND_SIZE, MAX_PLAYERS, MAX_REACH
from ..support.compiling import compiled
from . import memory, piles, rules
from .knowledge import Knowledge, known_reach
from .rng import next_bits, shuffle
from .table import NOBODY, PASSING, PICKING, THROWING, Table
from .tally import card_set_of, copies, num_cards, rank_of, ranks_with, tally_of, tally_of_rank

_ATTEMPTS = 1_000  # At worst one in three has a rival with four of a kind, unless all have.


@compiled
def rivals_fit(known: Knowledge) -> bool:
    """Whether the cards that the knower cannot place fill the draw pile and hands of four."""
    rivals, unknown_places = known.players - 1, 0
    for rival in range(1, MAX_PLAYERS):
        places = HAND_SIZE * (rival <= rivals) - num_cards(known.seats[rival].shown)
        if places < 0:
            return False
        unknown_places += places
    unseen_in_hands = unknown_places - num_cards(known.among_rivals)
    return 0 <= unseen_in_hands == num_cards(known.unaccounted) - known.draw_pile_size


@compiled
def is_playable(known: Knowledge) -> bool:
    """Whether knowledge that adds up is that of a seat to move, in a game that goes on."""
    for depth in range(MAX_REACH):
        if (known.pile[depth] != 0) != (depth < known_reach(known)):
            return False
    return (
        rivals_fit(known)
        and num_cards(known.held) == HAND_SIZE + known.owed
        and known.owed <= max(1, known.players - 1)
        and (known.owed > 0 or (known.draw_pile_size > 0 and not ranks_with(known.held, HAND_SIZE)))
    )


@compiled
def sample_game(table: Table, known: Knowledge) -> bool:
    """Make the table such a game, with the knower to move in seat 0. Return whether one exists."""
    table.deal_rng[0] = next_bits(table.game_rng)
    table.reshuffle_rng[0] = next_bits(table.game_rng)
    table.tie_rng[0] = next_bits(table.game_rng)
    table.current = table.turns = 0
    table.owed, table.reshuffles, table.winner = known.owed, known.reshuffled, NOBODY
    for _ in range(_ATTEMPTS):
        _deal(table, known)
        a_rival_has_won = False
        for rival in range(1, known.players):
            a_rival_has_won |= rules.has_four_of_a_kind(table, rival)
        if not a_rival_has_won:
            return True
    return False


@compiled
def _deal(table: Table, known: Knowledge) -> None:
    """Take what is known out of a shuffled deck, which chooses the suits, and deal the rest."""
    piles.stack_deck(table)
    memory.forget_everything(table)
    for seat in range(known.players):
        seen = known.seats[seat]
        table.recency[seat, PICKING] = seen.picked
        table.recency[seat, THROWING] = seen.thrown
        table.recency[seat, PASSING] = seen.passed
        table.held[seat] = 0
        table.shown |= _give(table, seat, seen.shown)
    table.traced |= _give(table, 0, known.traced)
    _give(table, 0, known.held - known.seats[0].shown - known.traced)

    top, second, third = known.pile
    for cards in (known.discarded - top - second - third, third, second, top):
        first = table.draw_front
        for place in range(first, first + _bring_forward(table, cards)):
            piles.push(table, table.draw_pile[place])
            table.draw_front += 1

    # The rivals' other cards are those traced to them, and enough of the rest.
    first = table.draw_front
    for place in range(first, first + _bring_forward(table, known.among_rivals)):
        table.traced |= card_set_of(table.draw_pile[place])
    shuffle(table.deal_rng, table.draw_pile, first + num_cards(known.among_rivals))
    shuffle(table.deal_rng, table.draw_pile[: DECK_SIZE - known.draw_pile_size], first)
    for rival in range(1, known.players):
        for place in range(num_cards(known.seats[rival].shown), HAND_SIZE):
            piles.put_in_hand(table, rival, place, piles.dequeue(table))


@compiled
def redeal_hidden_cards(table: Table, known: Knowledge, hidden: tuple[int, int, int]) -> None:
    """Give the rivals of a sampled game these tallies in place of their hidden cards."""
    for rival in range(1, known.players):
        for place in range(num_cards(known.seats[rival].shown), HAND_SIZE):
            table.draw_front -= 1
            table.draw_pile[table.draw_front] = table.hands[rival, place]
        table.held[rival] &= table.shown
    table.traced &= table.held[0]

    first = table.draw_front
    shuffle(table.deal_rng, table.draw_pile, first)
    beyond = first + _bring_forward(table, hidden[0] + hidden[1] + hidden[2])
    for place in range(first, first + _bring_forward(table, known.among_rivals)):
        table.traced |= card_set_of(table.draw_pile[place])
    shuffle(table.deal_rng, table.draw_pile[:beyond], first)
    for rival in range(1, known.players):
        _give(table, rival, hidden[rival - 1])
    # Taking the first copies has put the rest in order.
    shuffle(table.deal_rng, table.draw_pile, beyond)


@compiled
def _give(table: Table, seat: int, tally: int) -> int:
    """Move such cards from the draw pile to a hand, and return them as a card set."""
    before = table.held[seat]
    first = num_cards(tally_of(before))
    for place in range(first, first + _bring_forward(table, tally)):
        piles.put_in_hand(table, seat, place, piles.dequeue(table))
    return int(table.held[seat] - before)


@compiled
def _bring_forward(table: Table, tally: int) -> int:
    """Swap such cards to the front of the draw pile, and return how many they are."""
    deck, found, place = table.draw_pile, 0, table.draw_front + 0
    while tally:
        rank = rank_of(deck[place])
        if copies(tally, rank):
            front = table.draw_front + found
            deck[front], deck[place] = deck[place], deck[front]
            tally, found = tally - tally_of_rank(rank), found + 1
        place += 1
    return found
