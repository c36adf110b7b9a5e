"""The sentences with which a first game teaches the table, one at a time."""

from collections.abc import Collection, Sequence

from ..games.records import PERSON
from ..model.move import Kind, Move
from ..model.scene import Scene
from .commands import Command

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
    own = [move for move in moves if move.seat == PERSON]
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
