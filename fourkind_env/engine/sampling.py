"""Dealing the cards that a seat cannot see."""

import math

import numpy as np
from numpy.typing import NDArray

from ..layout import DECK_SIZE, HAND_SIZE, MAX_PLAYERS, MAX_REACH, NUM_RANKS, NUM_SUITS
from . import rules
from .compiling import compiled, inlined
from .knowledge import Knowledge, known_reach
from .rng import Rng, next_bits, shuffle
from .table import NOBODY, PASSING, PICKING, THROWING, Table
from .tally import card_set_of, copies, num_cards, rank_of, ranks_with, tally_of, tally_of_rank

# The rivals' hidden cards: the exact chance of every deal of them, and sampling one.
#
# A deal's weight is the number of ways to make it, times the odds that are given for each rival and
# rank. A *split* is a number of hidden cards for each of three rivals, as the digits of one number
# in base 5. Weights multiply rank by rank, so sums over all deals take 13 short steps.


Numbers = NDArray[np.float64]

_BASE = HAND_SIZE + 1
SPLITS = _BASE**MAX_REACH
_FACTORIALS = tuple(float(math.factorial(number)) for number in range(NUM_SUITS + 1))
_UNIT = 2.0**-64


@compiled
def weigh(known: Knowledge, log_odds: Numbers, weights: Numbers, sums: Numbers) -> float:
    """Return the weight of all deals together, which is 0 if none fits.

    ``weights[rank, split]`` gets that of so splitting a rank, and ``sums[rank, split]`` that of all
    the ways in which the ranks from there up can supply so many cards.
    """
    wanted = _hidden_places(known)
    sums[:] = weights[:] = 0
    sums[NUM_RANKS, 0] = 1
    for rank in range(NUM_RANKS - 1, -1, -1):
        for split in range(wanted + 1):
            if _fits_within(split, wanted):
                weights[rank, split] = weight = _weight(known, log_odds, rank, split)
                if weight:
                    _add_shifted(sums[rank], sums[rank + 1], weight, split, wanted)
    return float(sums[0, wanted])


@compiled
def write_chances(
    known: Knowledge, weights: Numbers, sums: Numbers, below: Numbers, out: Numbers
) -> None:
    """Write ``out[rival, rank, copies]`` from what ``weigh`` has filled. ``below`` is scratch."""
    wanted = _hidden_places(known)
    below[:] = 0
    out[:] = 0
    below[0, 0] = 1
    for rank in range(NUM_RANKS):
        for split in range(wanted + 1):
            weight = weights[rank, split]
            if weight:
                _add_shifted(below[rank + 1], below[rank], weight, split, wanted)
                others = _together(below[rank], sums[rank + 1], wanted - split)
                for rival in range(MAX_REACH):
                    held = _shown(known, rival, rank) + _digits(split)[rival]
                    out[rival, rank, held] += weight * others / sums[0, wanted]


@compiled
def sample(known: Knowledge, weights: Numbers, sums: Numbers, rng: Rng) -> tuple[int, int, int]:
    """The tally of each rival's hidden cards."""
    left, first, second, third = _hidden_places(known), 0, 0, 0
    for rank in range(NUM_RANKS):
        threshold, chosen = next_bits(rng) * _UNIT * sums[rank, left], 0
        for split in range(left + 1):
            if weights[rank, split] and _fits_within(split, left) and sums[rank + 1, left - split]:
                threshold -= weights[rank, split] * sums[rank + 1, left - split]
                chosen = split
                if threshold < 0:
                    break
        a, b, c = _digits(chosen)
        first, second, third = (
            first + a * tally_of_rank(rank),
            second + b * tally_of_rank(rank),
            third + c * tally_of_rank(rank),
        )
        left -= chosen
    return first, second, third


@inlined
def _digits(split: int) -> tuple[int, int, int]:
    return split % _BASE, split // _BASE % _BASE, split // _BASE**2


@inlined
def _fits_within(split: int, scratch: int) -> bool:
    (a, b, c), (first, second, third) = _digits(split), _digits(scratch)
    return a <= first and b <= second and c <= third


@inlined
def _shown(known: Knowledge, rival: int, rank: int) -> int:
    return copies(known.seats[rival + 1].shown, rank)


@compiled
def _hidden_places(known: Knowledge) -> int:
    split = 0
    for seat in range(known.players - 1, 0, -1):
        split = _BASE * split + HAND_SIZE - num_cards(known.seats[seat].shown)
    return split


@compiled
def _weight(known: Knowledge, log_odds: Numbers, rank: int, split: int) -> float:
    """The weight of one split of a rank. Its traced copies are all in the split."""
    hidden, unseen = _digits(split), copies(known.unaccounted, rank)
    total = hidden[0] + hidden[1] + hidden[2]
    drawn = total - copies(known.among_rivals, rank)
    if not 0 <= drawn <= unseen:
        return 0.0
    ways = _FACTORIALS[unseen] / _FACTORIALS[drawn] / _FACTORIALS[unseen - drawn]
    ways, total_log_odds = ways * _FACTORIALS[total], 0.0
    for rival in range(known.players - 1):
        held = _shown(known, rival, rank) + hidden[rival]
        if held >= HAND_SIZE:  # That rival would have won.
            return 0.0
        ways, total_log_odds = (
            ways / _FACTORIALS[hidden[rival]],
            total_log_odds + log_odds[rival, rank, held],
        )
    return float(ways * np.exp(total_log_odds))


@inlined
def _add_shifted(out: Numbers, sums: Numbers, weight: float, split: int, wanted: int) -> None:
    first, second, third = _digits(wanted - split)
    for c in range(third + 1):
        for b in range(second + 1):
            start = (c * _BASE + b) * _BASE
            for rest in range(start, start + first + 1):
                out[rest + split] += weight * sums[rest]


@inlined
def _together(below: Numbers, above: Numbers, wanted: int) -> float:
    """The weight of the ways in which lower and higher ranks supply so many cards between them."""
    (first, second, third), total = _digits(wanted), 0.0
    for c in range(third + 1):
        for b in range(second + 1):
            start = (c * _BASE + b) * _BASE
            for part in range(start, start + first + 1):
                total += below[part] * above[wanted - part]
    return total


# Dealing a game that a seat cannot tell from the one that it is in.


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
    rules.stack_deck(table)
    rules.forget_everything(table)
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
            rules.push(table, table.draw_pile[place])
            table.draw_front += 1

    # The rivals' other cards are those traced to them, and enough of the rest.
    first = table.draw_front
    for place in range(first, first + _bring_forward(table, known.among_rivals)):
        table.traced |= card_set_of(table.draw_pile[place])
    shuffle(table.deal_rng, table.draw_pile, first + num_cards(known.among_rivals))
    shuffle(table.deal_rng, table.draw_pile[: DECK_SIZE - known.draw_pile_size], first)
    for rival in range(1, known.players):
        for place in range(num_cards(known.seats[rival].shown), HAND_SIZE):
            rules.put_in_hand(table, rival, place, rules.dequeue(table))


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
        rules.put_in_hand(table, seat, place, rules.dequeue(table))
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
