"""The sentences about a table: the rules, what has happened, and what is known."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..games.records import PERSON
from ..games.words import NUMBERS, probably_holds, so_many, the_cards
from ..layout import AMONG_RIVALS, HAND_SIZE, SHOWN, Observations, rank_rows
from ..model.discard_pile import buried_copies, reachable_ranks
from ..model.move import Kind, SeenMove
from ..model.scene import Scene
from ..support.text import join_words
from .display import Line, Tone

GOAL = "Be the first to end a turn with four cards of one rank."
TURN = (
    "On your turn, draw a card or pick up from the top of the discard pile (at most one card for "
    "each rival). Then discard as many cards as you took."
)
RULES = (
    GOAL,
    TURN,
    "Nobody else sees a card that you draw. Everybody sees what you pick up and discard.",
    "When the draw pile runs out, the discard pile is shuffled to make a new one.",
    "If you hold the card that a rival needs, keep it. When everybody is blocked in that way, you "
    "may call it a tie.",
)
RESHUFFLE = "The draw pile is empty, so the discard pile is shuffled to make a new one."
TIED = "The game is a tie."

_VERBS = {Kind.DRAW: "drew", Kind.PICK_UP: "picked up", Kind.DISCARD: "discarded"}
# A reading is told from this chance up, by copies. A pair is less news than three of a kind.
_WORTH_TELLING = {3: 0.25, 2: 0.5}


def what_happened(move: SeenMove, who: str) -> str:
    cards = the_cards(move.cards) if move.cards else "a card"
    return f"{who} {_VERBS[move.kind]} {cards}{' (skip)' * move.skipped}"


def log_lines(move: SeenMove, names: Sequence[str]) -> list[Line]:
    tone = Tone.OWN if move.seat == PERSON else Tone.RIVAL
    reshuffle = [Line(RESHUFFLE, Tone.EVENT)] * move.reshuffled
    return [Line(what_happened(move, names[move.seat]), tone), *reshuffle]


def ending(scene: Scene, tie: bool, to_the_player: bool = False) -> str:
    if scene.winner is None:
        return TIED if tie else "The game is unfinished."
    you = to_the_player and scene.winner == PERSON
    return "You win!" if you else f"{scene.names[scene.winner]} wins!"


def whose_move(scene: Scene) -> str:
    if scene.current_player != PERSON:
        return f"{scene.names[scene.current_player]} is playing"
    if scene.discards_owed > 1:
        return f"Discard {NUMBERS[scene.discards_owed]} cards, one at a time"
    if scene.discards_owed:
        return "Discard a card"
    return "Draw a card, or pick up" if scene.within_reach else "Draw a card"


def what_the_table_has_seen(scene: Scene, observation: Observations) -> list[str]:
    rows, buried, names = rank_rows(observation), buried_copies(observation), scene.names
    reach = scene.discard_pile[::-1][: len(reachable_ranks(observation))]

    def ranks(copies: NDArray[Any]) -> str:
        return (
            join_words([so_many(int(n), rank) for rank, n in enumerate(copies) if n]) or "nothing"
        )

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


def readings(
    hands: NDArray[np.float64], observation: Observations, names: Sequence[str]
) -> Iterator[str]:
    """For each rival, the likeliest group that is more than the table has seen, if any."""
    for seat, name in enumerate(names[1:], start=1):
        shown = rank_rows(observation)[:, SHOWN[seat]]
        for copies, enough in _WORTH_TELLING.items():
            chances = hands[seat - 1, :, copies:HAND_SIZE].sum(axis=1) * (shown < copies)
            if chances.max() >= enough:
                yield probably_holds(name, copies, int(chances.argmax()), chances.max()) + "."
                break
