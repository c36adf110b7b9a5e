"""The sentences that the console and the window share."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ..layout import AMONG_RIVALS, DISCARD, DRAW, SHOWN, Observations, rank_rows
from ..model.cards import Card, rank_name
from ..model.facts import buried_copies, reachable_ranks
from ..model.move import SeenMove
from ..model.scene import Scene
from .advice import Advice
from .records import PERSON
from .routine import Blocked

GOAL = "Be the first to end a turn with four cards of one rank."
RESHUFFLE = "The draw pile is empty, so the discard pile is shuffled to make a new one."
DRAWN = "The game is a draw."
NOTHING_TO_UNDO = "You have made no choice yet that could be taken back."
NOTHING_TO_SKIP = "There is a choice to make here, so nothing was skipped."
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


def computer_says(move: SeenMove) -> str:
    if move.action == DRAW:
        return "I will draw a new card."
    return f"I will {'pick up' if move.action < DISCARD else 'discard'} {the_cards(move.cards)}"


def what_happened(move: SeenMove, who: str) -> str:
    if move.action == DRAW:
        return f"{who} drew {the_cards(move.cards) if move.cards else 'a card'}"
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


def outlook_in_words(outlook: float, alone: bool) -> str:
    return f"{outlook:.1f} turns" if alone else percent(outlook)


def graph_title(alone: bool) -> str:
    return "Turns still needed" if alone else "Your chance of winning"


def deadlock_lines(blocked: Sequence[Blocked], names: Sequence[str]) -> list[str]:
    holders = ["you hold", *(f"{name} holds" for name in names[1:])]
    groups = [f"{holders[seat]} {so_many(copies, rank)}" for seat, rank, copies in blocked]
    return [
        f"Everybody is blocked: {listed(groups)}, and each needs a card from another's hand.",
        f"The way out is to give up your {rank_name(blocked[PERSON].rank, 2)} and collect another "
        "rank, while you keep the card that blocks for as long as you can.",
    ]


def hint_lines(advice: Advice, reason: str, reach: Sequence[Card]) -> list[str]:
    """``reason`` separates the best move from the first of ``advice.clearly_worse``."""

    def briefly(action: int) -> str:
        picks_up = DRAW < action < DISCARD
        return (
            f"pick up {NUMBERS[action]}"
            if picks_up and len(reach) > 1
            else action_in_words(action, reach)
        )

    best, *others = advice.outlooks
    level = [action for action in others if action not in advice.clearly_worse]
    verdict = f"Best: {action_in_words(best, reach)}."
    if not others:
        verdict = f"All you can do is {action_in_words(best, reach)}."
    elif level == others:
        verdict += " It hardly matters here."
    else:
        if level:
            as_good = listed([briefly(action) for action in level], "or")
            verdict += f" About as good: {as_good}."
        verdict += f" Why not {briefly(advice.clearly_worse[0])}? {reason}"
    outlooks = [
        f"{briefly(action)} {outlook_in_words(outlook, advice.alone)}"
        for action, outlook in advice.outlooks.items()
    ]
    return [verdict, f"{graph_title(advice.alone)}: {', '.join(outlooks)}."]


def what_the_table_has_seen(scene: Scene, observation: Observations) -> list[str]:
    rows, buried, names = rank_rows(observation), buried_copies(observation), scene.names
    reach = scene.discard_pile[::-1][: len(reachable_ranks(observation))]

    def ranks(copies: NDArray[Any]) -> str:
        return listed([so_many(int(n), rank) for rank, n in enumerate(copies) if n]) or "nothing"

    def known(seat: int, subject: str, whose: str) -> str:
        if not rows[:, SHOWN[seat]].any():
            return f"The table has seen none of {whose} cards."
        return f"{subject} known to hold {ranks(rows[:, SHOWN[seat]])}."

    lines = [f"Draw pile: {scene.draw_pile_size} left before the reshuffle."]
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
