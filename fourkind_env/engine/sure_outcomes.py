"""Moves whose outcome is sure, from what the mover knows."""

from ..layout import DISCARD, DRAW, HAND_SIZE, MAX_REACH
from ..support.compiling import compiled, inlined
from .knowledge import Knowledge
from .rules import reach_into
from .tally import ranks_with, tally_of_rank

LOSES, UNSURE, WINS = -1, 0, 1


@compiled
def outcome(known: Knowledge, action: int) -> int:
    """Whether a legal action is sure to win this turn, or to hand the next player a known win."""
    if action >= DISCARD:
        card = tally_of_rank(action - DISCARD)
        hand, in_reach = known.held - card, card + _left_in_reach(known, 0, known.owed)
    elif action == DRAW:
        hand, in_reach = known.held, _left_in_reach(known, 0, 1)
    else:
        hand, in_reach = (
            known.held + _cards(known, 0, action),
            _left_in_reach(known, action, action),
        )
    if ranks_with(hand, HAND_SIZE):
        return WINS
    may_draw_a_win = action == DRAW and (ranks_with(hand, 3) & ranks_with(known.unaccounted, 1))
    reshuffles = known.draw_pile_size == (action == DRAW)
    # Discards that are still owed change nothing: a hand can keep back four cards.
    handed_over = ranks_with(known.seats[1].shown + in_reach, HAND_SIZE)
    return LOSES if handed_over and not (may_draw_a_win or reshuffles) else UNSURE


@inlined
def _left_in_reach(known: Knowledge, taken: int, laid: int) -> int:
    """The pile's cards that the next player can get, once so many are taken and so many laid."""
    return _cards(known, taken, taken + reach_into(MAX_REACH, known.players, laid))


@inlined
def _cards(known: Knowledge, first: int, beyond: int) -> int:
    """The tally of the discard pile's cards between two depths."""
    cards = 0
    for depth in range(MAX_REACH):
        if first <= depth < beyond:
            cards += known.pile[depth]
    return cards
