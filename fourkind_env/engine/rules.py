"""The rules of the game. Moves assume that ``is_legal`` has allowed them."""

from ..layout import DISCARD, DRAW, HAND_SIZE, NUM_ACTIONS, Masks
from ..support.compiling import also_compiled, compiled, inlined
from . import memory, piles
from .rng import next_bits, random_below
from .table import NOBODY, Table
from .tally import all_four, rank_of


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
    memory.forget_everything(table)

    piles.stack_deck(table)
    for seat in range(table.num_players):
        table.held[seat] = 0
        for place in range(HAND_SIZE):
            piles.put_in_hand(table, seat, place, piles.dequeue(table))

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
        discard(table, piles.place_among(table, memory.best_known(table, action - DISCARD)))


@inlined
def take(table: Table, count: int) -> None:
    """Begin a turn: pick up ``count`` cards from the discard pile, or draw if it is 0."""
    memory.see_turn_begin(table)
    for depth in range(count, reach(table)):
        memory.see_pass(table, piles.peek(table, depth))
    if count == DRAW:
        piles.take_into_hand(table, piles.dequeue(table))
    for _ in range(count):
        card = piles.pop(table)
        memory.see_pick_up(table, card)
        piles.take_into_hand(table, card)


@inlined
def discard(table: Table, place: int) -> None:
    card = piles.remove_from_hand(table, place)
    piles.push(table, card)
    memory.see_discard(table, card)
    if table.owed == 0:
        end_turn(table)


@inlined
def end_turn(table: Table) -> None:
    table.turns += 1
    if has_four_of_a_kind(table, table.current):
        table.winner = table.current
        return
    if piles.draw_pile_size(table) == 0:
        piles.recycle_discards(table)
        memory.see_reshuffle(table)
        table.reshuffles += 1
    table.current = seat_after(table, table.current, 1)
