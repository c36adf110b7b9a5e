"""All that one seat knows. Both views and every bot's rule start from here."""

from typing import NamedTuple

from ..layout import (
    AMONG_RIVALS,
    DECK_SIZE,
    DISCARD,
    DISCARDED,
    DISCARDING,
    DISCARDS_OWED,
    DRAW,
    DRAW_PILE,
    HAND_SIZE,
    HELD,
    MAX_DRAW_PILE,
    MAX_PLAYERS,
    MAX_REACH,
    NUM_ACTIONS,
    NUM_SUITS,
    OBSERVATION_SIZE,
    PLAYERS,
    REACH,
    RECENCY_STEPS,
    RESHUFFLE_NEAR,
    RESHUFFLED,
    SHOWN,
    TABLE_START,
    TRACED,
    UNACCOUNTED,
    Masks,
    Observations,
)
from . import rules
from .compiling import compiled, inlined
from .rules import JUST_NOW, reach_into
from .simd import LANES, read_columns, write_columns
from .table import PASSING, PICKING, THROWING, Table
from .tally import (
    ALL_RANKS,
    WHOLE_DECK,
    contains,
    num_cards,
    num_ranks,
    rank_of,
    ranks_above,
    ranks_with,
    tally_of,
    tally_of_rank,
)


class SeatHistory(NamedTuple):
    """What the whole table has seen of one seat. The last three say how recently."""

    shown: int
    picked: int
    thrown: int
    passed: int


class Knowledge(NamedTuple):
    """All that one seat knows of the game. The counts of cards are tallies."""

    held: int
    pile: tuple[int, int, int]  # one card each, the top first; 0 beyond reach
    discarded: int
    unaccounted: int
    among_rivals: int  # known to be in a rival's hand, but not in whose
    traced: int  # held, and known to the rivals in that way
    seats: tuple[
        SeatHistory, SeatHistory, SeatHistory, SeatHistory
    ]  # the knower first; all zeros for an absent seat
    players: int
    owed: int
    draw_pile_size: int
    reshuffled: bool


@inlined
def knowledge_of(table: Table, seat: int) -> Knowledge:
    mine = table.held[seat]
    located = mine | table.discarded | table.shown | table.traced
    return Knowledge(
        tally_of(mine),
        (_card_in_reach(table, 0), _card_in_reach(table, 1), _card_in_reach(table, 2)),
        tally_of(table.discarded),
        WHOLE_DECK - tally_of(located),
        tally_of(table.traced & ~mine),
        tally_of(table.traced & mine),
        (
            _seen(table, seat, 0),
            _seen(table, seat, 1),
            _seen(table, seat, 2),
            _seen(table, seat, 3),
        ),
        table.num_players + 0,  # Adding widens the int8, so that all knowledge has one type.
        rules.hand_size(table) - HAND_SIZE,
        rules.draw_pile_size(table),
        table.reshuffles > 0,
    )


@inlined
def known_reach(known: Knowledge) -> int:
    """How many cards can be picked up from the discard pile."""
    return rules.reach_into(num_cards(known.discarded), known.players, 0)


@inlined
def _card_in_reach(table: Table, depth: int) -> int:
    return tally_of_rank(rank_of(rules.peek(table, depth))) if depth < rules.reach(table) else 0


@inlined
def _seen(table: Table, seat: int, steps: int) -> SeatHistory:
    """The history of the player so many seats on. That of an absent seat is all zeros."""
    player = rules.seat_after(table, seat, steps) if steps < table.num_players else steps
    return SeatHistory(
        tally_of(table.held[player] & table.shown),
        table.recency[player, PICKING],
        table.recency[player, THROWING],
        table.recency[player, PASSING],
    )


# Knowledge as the numbers that `layout` names, and back.


_OVER_SEVEN = 0b1000 * ALL_RANKS
_AS_COUNTS = (1.0,) * LANES
_AS_TWO_SEATS = (1.0, 1 / JUST_NOW, 1 / JUST_NOW, 1 / JUST_NOW) * 2


@inlined
def write_observation(known: Knowledge, out: Observations) -> None:
    top, second, third = known.pile
    cards = (known.held, top, second, third, known.discarded, known.unaccounted)
    write_columns(out, HELD, (*cards, known.among_rivals, known.traced), _AS_COUNTS)
    write_columns(out, SHOWN[0], _side_by_side(known.seats[0], known.seats[1]), _AS_TWO_SEATS)
    write_columns(out, SHOWN[2], _side_by_side(known.seats[2], known.seats[3]), _AS_TWO_SEATS)

    out[TABLE_START + DISCARDING] = known.owed > 0
    out[TABLE_START + DISCARDS_OWED] = known.owed
    out[TABLE_START + DRAW_PILE] = known.draw_pile_size / MAX_DRAW_PILE
    out[TABLE_START + RESHUFFLE_NEAR] = 1 / (1 + known.draw_pile_size)
    out[TABLE_START + RESHUFFLED] = known.reshuffled
    for rivals in range(MAX_PLAYERS):
        out[TABLE_START + PLAYERS[rivals]] = known.players == rivals + 1


@inlined
def _side_by_side(left: SeatHistory, right: SeatHistory) -> tuple[int, ...]:
    return left[0], left[1], left[2], left[3], right[0], right[1], right[2], right[3]


@compiled
def read_observation(observation: Observations) -> Knowledge:
    cards = read_columns(observation, HELD, _AS_COUNTS)
    near = read_columns(observation, SHOWN[0], _AS_TWO_SEATS)
    far = read_columns(observation, SHOWN[2], _AS_TWO_SEATS)
    players = 0
    for rivals in range(MAX_PLAYERS):
        players += (rivals + 1) * (observation[TABLE_START + PLAYERS[rivals]] == 1)
    return Knowledge(
        cards[HELD],
        (cards[REACH[0]], cards[REACH[1]], cards[REACH[2]]),
        cards[DISCARDED],
        cards[UNACCOUNTED],
        cards[AMONG_RIVALS],
        cards[TRACED],
        (
            SeatHistory(*near[:4]),
            SeatHistory(*near[4:]),
            SeatHistory(*far[:4]),
            SeatHistory(*far[4:]),
        ),
        players,
        _as_card_count(observation[TABLE_START + DISCARDS_OWED]),
        _as_card_count(observation[TABLE_START + DRAW_PILE] * MAX_DRAW_PILE + 0.5),
        observation[TABLE_START + RESHUFFLED] > 0,
    )


@inlined
def _as_card_count(number: float) -> int:
    """Rounded down, or -1 for what is no count of cards, such as NaN."""
    return int(number) if 0 <= number <= DECK_SIZE else -1


@compiled
def is_possible(observation: Observations, known: Knowledge) -> bool:
    """Whether a game could give what was read. Compiled code trusts nothing that fails this."""
    in_range = True
    for place in range(OBSERVATION_SIZE):  # No early exit, so that it is vectorised.
        in_range &= (observation[place] > -1) & (observation[place] < NUM_SUITS + 1)
    return in_range and _adds_up(known)


@inlined
def _adds_up(known: Knowledge) -> bool:
    """Whether every card is accounted for once."""
    me, first, second, third = known.seats
    top, middle, bottom = known.pile
    rivals = (known.among_rivals, first.shown, second.shown, third.shown)
    # It has a name because Python 3.14 builds a list for such a tuple at the head of a loop.
    parts = (known.held, known.discarded, known.unaccounted, *rivals)
    total = 0
    for part in parts:
        total += part
        if (part | total) & _OVER_SEVEN:
            return False
    return (
        total == WHOLE_DECK
        and 1 <= known.players <= MAX_PLAYERS
        and 0 <= known.owed <= MAX_REACH
        and 0 <= known.draw_pile_size <= MAX_DRAW_PILE
        and HAND_SIZE <= num_cards(known.held) <= HAND_SIZE + known.owed
        and not ((top | middle | bottom) & ~ALL_RANKS)
        and max(num_ranks(top), num_ranks(middle), num_ranks(bottom)) <= 1
        and contains(known.discarded, top + middle + bottom)
        and not ((me.shown | known.traced) & _OVER_SEVEN)
        and contains(known.held, me.shown)
        and contains(known.held - me.shown, known.traced)
    )


# Moves whose outcome is sure, from what the mover knows.


LOSES, UNSURE, WINS = -1, 0, 1


@compiled
def sure_outcome(known: Knowledge, action: int) -> int:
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


@compiled
def keep_best_moves(known: Knowledge, mask: Masks, avoids_losses: bool) -> None:
    """Narrow a mask to its sure wins if it has any, and else to its moves that are no sure loss."""
    best = LOSES
    for action in range(NUM_ACTIONS):
        if mask[action]:
            outcome = max(sure_outcome(known, action), LOSES if avoids_losses else UNSURE)
            mask[action], best = 1 + outcome - LOSES, max(best, outcome)
    for action in range(NUM_ACTIONS):
        mask[action] = mask[action] == 1 + best - LOSES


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


# Forgetting, which makes the easier levels.


FULL_MEMORY = -1


@inlined
def remembered(known: Knowledge, turns: int) -> Knowledge:
    """The knowledge without what happened more than so many turns ago, or all with FULL_MEMORY."""
    return known if turns == FULL_MEMORY else _last_turns(known, turns)


@compiled
def _last_turns(known: Knowledge, turns: int) -> Knowledge:
    """It keeps its own cards, the rivals' that were picked up lately, and the pile's top."""
    me, first, second, third = known.seats
    own = SeatHistory(me.shown, *lately(me, turns)[1:])
    first, second, third = lately(first, turns), lately(second, turns), lately(third, turns)
    thrown = 0b1111 * ranks_above(own.thrown | first.thrown | second.thrown | third.thrown, 0)
    discarded = (known.discarded & thrown) | (_cards(known, 0, MAX_REACH) & ~thrown)
    located = known.held + discarded + first.shown + second.shown + third.shown
    return Knowledge(
        known.held,
        known.pile,
        discarded,
        WHOLE_DECK - located,
        0,
        0,
        (own, first, second, third),
        known.players,
        known.owed,
        known.draw_pile_size,
        known.reshuffled,
    )


@inlined
def lately(seen: SeatHistory, turns: int) -> SeatHistory:
    """A seat's last so many turns, and its known cards of the ranks that it picked up in them."""
    picked = _recent(seen.picked, turns)
    thrown, passed = _recent(seen.thrown, turns), _recent(seen.passed, turns)
    return SeatHistory(
        seen.shown & picked, seen.picked & picked, seen.thrown & thrown, seen.passed & passed
    )


@inlined
def _recent(recency: int, turns: int) -> int:
    return 0b1111 * ranks_above(recency, RECENCY_STEPS - turns)
