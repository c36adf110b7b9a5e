"""What a person can ask for, apart from making a move, and the button for each."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple


class Command(StrEnum):
    HINT = auto()
    CARDS = auto()
    SKIP = auto()
    TIE = auto()
    UNDO = auto()
    REVIEW = auto()
    AGAIN = auto()
    OPPONENTS = auto()
    DEAL = auto()
    SUMMARY = auto()
    MISTAKE = auto()
    PRACTISE = auto()
    BACK = auto()
    PLAY = auto()
    PAUSE = auto()
    NEXT = auto()
    ANSWER = auto()
    ANOTHER = auto()
    LEAVE = auto()


@dataclass(frozen=True)
class Offer:
    """A command as a button."""

    command: Command
    label: str
    key: str  # a letter, or Left, Right, Space, Enter or Escape
    help: str  # what it does, to follow its name
    enabled: bool
    primary: bool = False  # whether it is the likeliest to be wanted, and so stands out


class _Wording(NamedTuple):
    label: str
    key: str
    help: str


_WORDINGS = {
    Command.HINT: _Wording("Hint", "H", "the best move, and your chances after each"),
    Command.CARDS: _Wording(
        "Cards", "C", "what is buried, and what each player is known or likely to hold"
    ),
    Command.SKIP: _Wording(
        "Skip", "S", "draw and throw back useless cards until there is a choice"
    ),
    Command.TIE: _Wording("Call it a tie", "T", "call it a tie, now that everybody is blocked"),
    Command.UNDO: _Wording("Undo", "U", "take back your last move"),
    Command.REVIEW: _Wording("Review", "R", "see all hands, and what each of your moves cost"),
    Command.AGAIN: _Wording("Play again", "N", "deal a new game"),
    Command.OPPONENTS: _Wording("Opponents", "O", "choose the level and the number of players"),
    Command.DEAL: _Wording("Deal", "Enter", "begin a game against these opponents"),
    Command.SUMMARY: _Wording("Summary", "S", "show or hide the summary"),
    Command.MISTAKE: _Wording("Mistake", "M", "go to your next mistake"),
    Command.PRACTISE: _Wording("Practise", "P", "set up your mistakes again, to find better moves"),
    Command.BACK: _Wording("Back", "Left", "go back one move"),
    Command.PLAY: _Wording("Play", "Space", "let the moves run"),
    Command.PAUSE: _Wording("Pause", "Space", "stop the moves"),
    Command.NEXT: _Wording("Next", "Right", "go on one move"),
    Command.ANSWER: _Wording("Show me", "A", "give up, and see the best move"),
    Command.ANOTHER: _Wording("Next mistake", "N", "go on to the next mistake"),
    Command.LEAVE: _Wording("Done", "Escape", "go back"),
}


def offer_of(command: Command, enabled: bool = True, primary: bool = False) -> Offer:
    """A command's usual button."""
    return Offer(command, *_WORDINGS[command], enabled, primary)
