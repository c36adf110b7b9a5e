"""The sentences that the console and the window share."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ..layout import (
    AMONG_RIVALS,
    DISCARD,
    DRAW,
    SHOWN,
    rank_rows,
)
from ..model.cards import Card, rank_name
from ..model.facts import buried_copies, reachable_ranks
from ..model.game import Game
from .controller import PERSON, Advice, Move

GOAL = "Be the first to end a turn with four cards of one rank."
RESHUFFLE = "The draw pile is empty, so the discard pile is shuffled to make a new one."
NUMBERS = ("no", "one", "two", "three", "four")


def listed(items: Sequence[str], last_word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last_word} {items[-1]}" if len(items) > 1 else "".join(items)


def the_cards(cards: Sequence[Card]) -> str:
    return listed([f"the {card}" for card in cards])


def so_many(copies: int, rank: int) -> str:
    return f"{NUMBERS[copies]} {rank_name(rank, copies)}"


def a_rank(rank: int) -> str:
    name = rank_name(rank)
    return f"an {name}" if name[0] in "AE" else f"a {name}"


def speaker(seat: int, names: Sequence[str]) -> str:
    """What a computer's lines start with. A lone computer needs nothing."""
    return f"{names[seat]}: " if len(names) > 2 and seat != PERSON else ""


def computer_says(move: Move) -> str:
    if move.action == DRAW:
        return "I will draw a new card."
    return f"I will {'pick up' if move.action < DISCARD else 'discard'} {the_cards(move.cards)}"


def what_happened(move: Move, who: str, show_drawn: bool) -> str:
    if move.action == DRAW:
        return f"{who} drew {the_cards(move.cards) if show_drawn else 'a card'}"
    return f"{who} {'picked up' if move.action < DISCARD else 'discarded'} {the_cards(move.cards)}"


def last_line(winner: int, names: Sequence[str], named: bool) -> str:
    if winner != PERSON:
        return "I win!"
    return f"{names[PERSON]} wins!" if named or len(names) != 2 else "You win!"


def action_in_words(action: int, reach: Sequence[Card]) -> str:
    if action == DRAW:
        return "draw"
    if action < DISCARD:
        return f"pick up {the_cards(reach[:action])}"
    return f"discard {a_rank(action - DISCARD)}"


def percent(chance: float) -> str:
    return "<1%" if 0 < chance < 0.01 else ">99%" if 0.99 < chance < 1 else f"{chance:.0%}"


def hint_lines(advice: Advice, reach: Sequence[Card]) -> list[str]:
    def briefly(action: int) -> str:
        picks_up = DRAW < action < DISCARD
        return f"pick up {NUMBERS[action]}" if picks_up else action_in_words(action, reach)

    odds = [f"{briefly(action)} {percent(chance)}" for action, chance in advice.chances]
    return [
        f"The champion would {action_in_words(advice.action, reach)}. {advice.reason}",
        f"How often it makes each move here: {', '.join(odds)}.",
    ]


def what_the_table_has_seen(game: Game, names: Sequence[str]) -> list[str]:
    """From the person's observation and the face-up discard pile, so nothing is given away."""
    observation = game.observation(PERSON)
    rows, buried = rank_rows(observation), buried_copies(observation)
    reach = game.discard_pile[::-1][: len(reachable_ranks(observation))]

    def ranks(copies: NDArray[Any]) -> str:
        return listed([so_many(int(n), rank) for rank, n in enumerate(copies) if n]) or "nothing"

    def known(seat: int, subject: str, whose: str) -> str:
        if not rows[:, SHOWN[seat]].any():
            return f"The table has seen none of {whose} cards."
        return f"{subject} known to hold {ranks(rows[:, SHOWN[seat]])}."

    lines = [f"Draw pile: {len(game.draw_pile)} left before the reshuffle."]
    if reach:
        lines.append(f"Within reach: {the_cards(reach)}.")
    lines.append(f"Buried in the discard pile: {ranks(buried)}.")
    for seat, name in enumerate(names[1:], start=1):
        lines.append(known(seat, f"{name} is", f"{name}'s"))
    if rows[:, AMONG_RIVALS].any():
        lines.append(f"Since the reshuffle, your rivals also hold {ranks(rows[:, AMONG_RIVALS])}.")
    if len(names) > 1:
        lines.append(known(PERSON, "You are", "your"))
    return lines
