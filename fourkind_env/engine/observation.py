"""Knowledge as the numbers that ``layout`` names, and back."""

from ..layout import (
    AMONG_RIVALS,
    DECK_SIZE,
    DISCARDED,
    DISCARDING,
    DISCARDS_OWED,
    DRAW_PILE,
    HAND_SIZE,
    HELD,
    MAX_DRAW_PILE,
    MAX_PLAYERS,
    MAX_REACH,
    NUM_SUITS,
    OBSERVATION_SIZE,
    PLAYERS,
    REACH,
    RESHUFFLE_NEAR,
    RESHUFFLED,
    SHOWN,
    TABLE_START,
    TRACED,
    UNACCOUNTED,
    Observations,
)
from ..support.compiling import compiled, inlined
from .knowledge import Knowledge, SeatHistory
from .memory import JUST_NOW
from .simd import LANES, read_columns, write_columns
from .tally import ALL_RANKS, WHOLE_DECK, contains, num_cards, num_ranks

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
