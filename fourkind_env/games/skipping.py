"""The moves that ``skip`` makes for a person: drawing, and throwing back a useless card."""

import itertools
from collections.abc import Sequence

from ..layout import (
    AMONG_RIVALS,
    DISCARD,
    DRAW,
    HAND_SIZE,
    HELD,
    SHOWN,
    Flags,
    Observations,
    rank_rows,
)
from ..model.cards import Card
from ..model.game import Game, within_reach
from ..model.move import Decision, Kind, Move
from ..model.positions import sure_moves
from .advice import Coach
from .records import PERSON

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
        lambda move: move.seat != PERSON or move.kind is Kind.DISCARD, reversed(moves)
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
