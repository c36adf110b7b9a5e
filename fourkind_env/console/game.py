"""The console view. With two players, its lines are a fixed interface: see docs/playing.md."""

from collections.abc import Callable
from typing import TypeVar

from ..layout import DRAW
from ..model.game import within_reach
from ..play import words
from ..play.controller import PERSON, Controller, Move
from ..support.errors import InputError
from . import answers
from .terminal import BOLD, FAINT, Terminal

Choice = TypeVar("Choice")

OPENING = (words.GOAL, "Type help at any question to see how it works.")
HELP = (
    words.GOAL,
    "On your turn, draw a card or pick up from the top of the discard pile (at most "
    "one card for each rival). Then discard as many cards as you took.",
    "  to take     1, p or pick to pick up; 2, d or draw to draw",
    "  to discard  a card's number, QH or queen of hearts; several on a line",
    "  hint        what the champion would do, and why",
    "  cards       what is buried, and what each player is known to hold",
    "  quit        leave the game",
)


class Quit(Exception):
    """The person has asked to leave."""


class Console:
    def __init__(self, controller: Controller, terminal: Terminal) -> None:
        self._controller, self._game = controller, controller.game
        self._terminal, self._say = terminal, terminal.say

    def run(self) -> None:
        """Play to the end. Raises Quit, EOFError or KeyboardInterrupt if the person leaves."""
        if self._terminal.interactive:
            self._say("Four of a Kind", BOLD)
            for line in OPENING:
                self._say(line)
        while self._game.winner is None:
            if self._terminal.interactive and not self._game.discards_owed:
                self._begin_turn()
            if not self._controller.persons_turn:
                move = self._controller.play_computer()
                self._say(self._prefix(move.seat) + words.computer_says(move))
                self._mention_reshuffle(move)
            elif self._game.discards_owed:
                self._discard()
            else:
                self._take()
        self._announce(self._game.winner)

    def _begin_turn(self) -> None:
        self._say()
        if self._controller.persons_turn:
            self._say(f"--- Your turn ({len(self._game.draw_pile)} in the draw pile) ---", FAINT)

    def _take(self) -> None:
        self._say("Your cards are:")
        for card in self._game.hands[PERSON]:
            self._say(f"  {card}")
        move = self._controller.play(self._choose_take())
        if move.action == DRAW:
            self._say(f"You drew the {move.cards[0]}")

    def _choose_take(self) -> int:
        reach = within_reach(self._game)
        if not reach:
            if not self._game.discard_pile:
                self._say("The discard pile is currently empty -- you must draw a card")
            return DRAW
        if len(reach) == 1:
            self._say(f"The top card in the discard pile is the {reach[0]}")
            question = f"Do you want to pick up the {reach[0]} (1) or draw a card (2)?"
        else:
            self._say("The cards within reach in the discard pile are, top first:")
            for card in reach:
                self._say(f"  {card}")
            question = "Do you want to pick up from the discard pile (1) or draw a card (2)?"
        action = self._ask(question, lambda answer: answers.read_take(answer, reach))
        if action == answers.PICK_UP_SOME:
            question = f"How many cards do you want to pick up (1-{len(reach)})?"
            action = self._ask(question, lambda answer: answers.read_how_many(answer, reach))
        return action

    def _discard(self) -> None:
        hand, owed = self._game.hands[PERSON], self._game.discards_owed
        self._say("Now your cards are:")
        for number, card in enumerate(hand, start=1):
            self._say(f"  {number}. {card}")
        if owed > 1:
            self._say(f"You have {owed} cards to discard; the last one ends on top.")
        question = "Which one do you want to discard?"
        for card in self._ask(question, lambda answer: answers.read_discards(answer, hand, owed)):
            self._mention_reshuffle(self._controller.play(card))

    def _ask(self, question: str, read: Callable[[str], Choice]) -> Choice:
        while True:
            answer = answers.cleaned(self._terminal.ask(question))
            if command := answers.command_in(answer):
                for line in self._obey(command):
                    self._say(line)
                continue
            try:
                return read(answer)
            except InputError as error:
                self._say(str(error))

    def _obey(self, command: str) -> list[str]:
        if command == "quit":
            raise Quit
        if command == "cards":
            return words.what_the_table_has_seen(self._game, self._controller.names)
        if command == "hint":
            return words.hint_lines(self._controller.advice(), within_reach(self._game))
        return list(HELP)

    def _mention_reshuffle(self, move: Move) -> None:
        if move.reshuffle:
            self._say(words.RESHUFFLE)

    def _announce(self, winner: int) -> None:
        prefix = self._prefix(winner)
        if self._terminal.interactive:
            self._say()
        # A person who is dealt the win has not seen their cards yet.
        if winner != PERSON or not self._game.turns:
            self._say("Your cards are:" if winner == PERSON else f"{prefix}My cards are:")
            for card in self._game.hands[winner]:
                self._say(f"  {card}")
        named = self._controller.name is not None
        self._say(prefix + words.last_line(winner, self._controller.names, named), BOLD)

    def _prefix(self, seat: int) -> str:
        return words.speaker(seat, self._controller.names)
