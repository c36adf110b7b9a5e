"""Two ways out of dull play: a tie when everybody is blocked, and skipping useless cards."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fourkind_env.cards import Card, rank_name
from fourkind_env.game import (
    Decision,
    Game,
    Kind,
    Move,
    within_reach,
)
from fourkind_env.layout import (
    AMONG_RIVALS,
    DISCARD,
    DRAW,
    HAND_SIZE,
    HELD,
    OWN_SEAT,
    SHOWN,
    Flags,
    Observations,
    rank_rows,
)
from fourkind_env.observations import sure_moves, table_sizes
from fourkind_env.support.text import join_words

from ..coach.judging import Coach
from ..coach.phrases import so_many

# Telling from public facts that everybody is blocked.


class BlockedGroup(NamedTuple):
    """A seat's largest group, which lacks a card that another seat holds."""

    seat: int
    rank: int
    copies: int


def blocked_groups(observation: Observations) -> list[BlockedGroup]:
    """One for each seat if the observer knows that all are blocked, and otherwise none."""
    players = int(table_sizes(observation[None])[0])
    known = rank_rows(observation)[:, [HELD, *SHOWN[1:players]]].astype(int).T
    blocked = []
    for seat, hand in enumerate(known):
        largest = np.flatnonzero(hand == hand.max())
        is_clear = hand.max() == HAND_SIZE - 1 or (hand.max() > 1 and hand.sum() == HAND_SIZE)
        if not (is_clear and (known.sum(axis=0) > hand)[largest].all()):
            return []
        blocked.append(BlockedGroup(seat, int(largest[0]), int(hand.max())))
    return blocked


def deadlock_lines(blocked: Sequence[BlockedGroup], names: Sequence[str]) -> list[str]:
    """Who is blocked in what, and the way out."""
    holders = ["you hold", *(f"{name} holds" for name in names[1:])]
    groups = [f"{holders[group.seat]} {so_many(group.copies, group.rank)}" for group in blocked]
    return [
        f"Everybody is blocked: {join_words(groups)}, and each needs a card from another's hand.",
        f"The way out is to give up your {rank_name(blocked[OWN_SEAT].rank, 2)} and collect "
        "another rank, while you keep the card that blocks for as long as you can.",
    ]


# The moves that `skip` makes for a person: drawing, and throwing back a useless card.


RISKY_CHANCE = 0.1  # A card is not thrown back if it is this likely to be a rival's fourth.
_TRIPLE = HAND_SIZE - 1


def skippable_move(game: Game, moves: Sequence[Move], coach: Coach | None) -> Decision | None:
    """The person's move if it needs no thought, after these moves. It uses only what they know.

    Without a coach, nothing is guessed about the rivals' hidden cards.
    """
    if not game.discards_owed:
        return DRAW if _is_plain_draw(game) else None
    drawn = moves[-1].cards[0]
    return drawn if moves[-1].kind is Kind.DRAW and _is_useless(drawn, game, coach) else None


def is_eventful(moves: Sequence[Move]) -> bool:
    """Whether a rival has picked up, or the pile been reshuffled, since the person took a card."""
    since = itertools.takewhile(
        lambda move: move.seat != OWN_SEAT or move.kind is Kind.DISCARD, reversed(moves)
    )
    return any(move.reshuffle or move.kind is Kind.PICK_UP for move in since)


def _is_plain_draw(game: Game) -> bool:
    """Whether nothing within reach helps the hand, and drawing does not lose for certain."""
    observation, reach = game.observation(), within_reach(game)
    helpful = _helpful_ranks(rank_rows(observation)[:, HELD])
    if any(helpful[card.rank] for card in reach):
        return False
    (wins,), (loses,) = sure_moves(observation[None], game.action_mask()[None])
    return not (wins.any() or loses[DRAW])


def _is_useless(drawn: Card, game: Game, coach: Coach | None) -> bool:
    """Whether the card does nothing for the hand, and no rival seems to want it."""
    observation = game.observation()
    rows = rank_rows(observation)
    held_before = rows[:, HELD].copy()
    held_before[drawn.rank] -= 1
    is_with_a_rival = rows[drawn.rank, [AMONG_RIVALS, *SHOWN[1:]]].any()
    if _helpful_ranks(held_before)[drawn.rank] or is_with_a_rival:
        return False
    _, (loses,) = sure_moves(observation[None], game.action_mask()[None])
    if loses[DISCARD + drawn.rank]:
        return False
    risk = coach.read_hands(observation)[:, drawn.rank, _TRIPLE].sum() if coach else 0
    return bool(risk < RISKY_CHANCE)


def _helpful_ranks(held: Observations) -> Flags:
    """The ranks of which another card improves a hand. Beside three of a kind, no pair fits."""
    return held >= (_TRIPLE if held.max() == _TRIPLE else 1)
