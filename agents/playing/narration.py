"""A game in words."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import mean
from typing import Any

from numpy.typing import NDArray

from fourkind_env.game import Kind, Move, Scene, SeenMove
from fourkind_env.layout import AMONG_RIVALS, HAND_SIZE, OWN_SEAT, SHOWN, Observations, rank_rows
from fourkind_env.observations import buried_copies, reachable_ranks
from fourkind_env.records import GameResult, Outcome
from fourkind_env.support.text import join_words, pluralize

from ..coach.advice import HandChances
from ..coach.phrases import NUMBERS, probably_holds, so_many, the_cards
from .display import Command, Line, Tone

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
_NOUNS = {Kind.DRAW: "draw", Kind.PICK_UP: "pick-up", Kind.DISCARD: "discard"}
# A likely group is told from this chance up, by copies. A pair is less news than three of a kind.
_WORTH_TELLING = {3: 0.25, 2: 0.5}


def describe_move(move: SeenMove, who: str) -> str:
    cards = the_cards(move.cards) if move.cards else "a card"
    text = f"{who} {_VERBS[move.kind]} {cards}"
    return f"{text} (skip)" if move.skipped else text


def log_lines(move: SeenMove, names: Sequence[str]) -> list[Line]:
    tone = Tone.OWN if move.seat == OWN_SEAT else Tone.RIVAL
    lines = [Line(describe_move(move, names[move.seat]), tone)]
    if move.reshuffled:
        lines.append(Line(RESHUFFLE, Tone.EVENT))
    return lines


def describe_undo(undone: Sequence[SeenMove]) -> str:
    """What an undo has taken back: these moves, or with none a tie."""
    if not undone:
        return "The tie is taken back."
    first = undone[0]
    what = f"the {_NOUNS[first.kind]} of {the_cards(first.cards)}"
    if any(move.seat == OWN_SEAT for move in undone[1:]):  # Only a forced draw can have followed.
        return f"Your last two moves are taken back: {what}, and the draw that you had to make."
    return f"Your last move is taken back: {what}."


def ending(scene: Scene, tie: bool, as_you: bool = False) -> str:
    """How a game stands after its last move. With ``as_you``, the first seat is "you"."""
    if scene.winner is None:
        return TIED if tie else "The game is unfinished."
    you = as_you and scene.winner == OWN_SEAT
    return "You win!" if you else f"{scene.names[scene.winner]} wins!"


def prompt(scene: Scene) -> str:
    """What the person is to do now, or who is playing."""
    if scene.current_player != OWN_SEAT:
        return f"{scene.names[scene.current_player]} is playing"
    if scene.discards_owed > 1:
        return f"Discard {NUMBERS[scene.discards_owed]} cards, one at a time"
    if scene.discards_owed:
        return "Discard a card"
    return "Draw a card, or pick up" if scene.within_reach else "Draw a card"


def known_cards(scene: Scene, observation: Observations) -> list[str]:
    """What the table has seen: the piles, and the cards that each player has shown."""
    rows, buried, names = rank_rows(observation), buried_copies(observation), scene.names
    reach = scene.discard_pile[::-1][: len(reachable_ranks(observation))]

    def ranks(copies: NDArray[Any]) -> str:
        groups = [so_many(int(count), rank) for rank, count in enumerate(copies) if count]
        return join_words(groups) or "nothing"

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
        lines.append(known(OWN_SEAT, "You are", "your"))
    return lines


def likely_groups(hands: HandChances, observation: Observations, names: Sequence[str]) -> list[str]:
    """For each rival, the likeliest group that is more than the table has seen, if any."""
    lines = []
    for seat, name in enumerate(names[1:], start=1):
        shown = rank_rows(observation)[:, SHOWN[seat]]
        for copies, enough in _WORTH_TELLING.items():
            chances = hands[seat - 1, :, copies:HAND_SIZE].sum(axis=1) * (shown < copies)
            if chances.max() >= enough:
                lines.append(
                    f"{probably_holds(name, copies, int(chances.argmax()), chances.max())}."
                )
                break
    return lines


# The sentences with which a first game teaches the table, one at a time.


_TURNS_WITH_TIPS = 6
_HOW_TO_TAKE = (  # by the cards within reach
    "Collect four cards of one rank. Choose the draw pile to take a card.",
    "Choose the draw pile to draw unseen, or the top discard to pick it up.",
    "Draw, or pick up a discard. A deeper one brings the cards above it, and you discard as many.",
)
_HOW_TO_DISCARD = "Keep cards of the same rank, and choose one that you can spare."
_SEVERAL_DISCARDS = "You took several cards, so discard as many. The last one ends on top."
_SKIP = "Skip draws and throws back useless cards for you, until there is a real choice."
_COMMANDS_BY_TURN = {
    2: (
        Command.CARDS,
        "Cards tells you what is buried in the pile, and what each player has shown.",
    ),
    3: (Command.HINT, "Hint shows the best move, and your chances after each."),
}


def tip_for(scene: Scene, moves: Sequence[Move], usable: Collection[Command]) -> str:
    """What to tell a newcomer whose turn it is, after these moves. It may be nothing."""
    own = [move for move in moves if move.seat == OWN_SEAT]
    takes = [move for move in own if move.kind is not Kind.DISCARD]
    turn = len(takes) if scene.discards_owed else len(takes) + 1
    if scene.discards_owed > 1 and sum(len(move.cards) > 1 for move in takes) == 1:
        return _SEVERAL_DISCARDS
    if not scene.discards_owed and (turn == 1 or (turn == 2 and scene.within_reach)):
        return _HOW_TO_TAKE[min(len(scene.within_reach), len(_HOW_TO_TAKE) - 1)]
    if turn == 1:
        return _HOW_TO_DISCARD
    if scene.discards_owed and turn in _COMMANDS_BY_TURN:
        command, tip = _COMMANDS_BY_TURN[turn]
        return tip if command in usable else ""
    has_skipped = any(move.skipped for move in own)
    return _SKIP if Command.SKIP in usable and turn <= _TURNS_WITH_TIPS and not has_skipped else ""


# A running score.


def describe_results(results: Sequence[GameResult], alone: bool) -> str:
    """A person's running score. Games with help are counted apart, and unfinished ones not."""
    finished = [result for result in results if result.outcome is not Outcome.UNFINISHED]
    helped = [result for result in finished if result.had_help]
    unaided = [result for result in finished if not result.had_help]
    count = _count_lone_wins if alone else _count_outcomes
    if not helped:
        return f"So far you have {count(unaided)}."
    with_help = f"With hints or undo you have {count(helped)}."
    return f"Without help you have {count(unaided)}. {with_help}" if unaided else with_help


def _count_outcomes(results: Sequence[GameResult]) -> str:
    counts = Counter(result.outcome for result in results)
    shown = [Outcome.WON, Outcome.LOST]
    if counts[Outcome.TIED]:
        shown.append(Outcome.TIED)
    return join_words([f"{outcome} {counts[outcome]}" for outcome in shown])


def _count_lone_wins(results: Sequence[GameResult]) -> str:
    turns = [result.turns for result in results if result.outcome is Outcome.WON]
    won = f"won {pluralize(len(turns), 'game')}"
    if len(turns) > 1:
        return f"{won}, in {mean(turns):.1f} turns on average"
    return f"{won}, in {pluralize(turns[0], 'turn')}" if turns else won
