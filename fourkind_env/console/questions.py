"""Asking for one move. With two players, these lines are a fixed interface."""

from collections.abc import Callable
from typing import TypeVar

from ..layout import DRAW
from ..model.move import Kind
from ..model.scene import Scene
from ..presenting import narration
from ..presenting.choices import choice_for
from ..presenting.commands import Command
from ..presenting.display import Display
from ..presenting.presenter import Presenter
from ..support.errors import InputError
from . import answers
from .terminal import Terminal

Answer = TypeVar("Answer")

_HOW_TO_ANSWER = (
    "  to take     1, p or pick to pick up; 2, d or draw to draw",
    "  to discard  a card's number, QH or queen of hearts; several on a line",
)


class Quit(Exception):
    """The person has asked to leave."""


class _PositionChanged(Exception):
    """A command has changed the position, so the question no longer stands."""


class Questions:
    """The questions of a person's turn. ``tell`` prints the news and note of each display."""

    def __init__(
        self, presenter: Presenter, terminal: Terminal, tell: Callable[[Display], None]
    ) -> None:
        self._presenter, self._terminal = presenter, terminal
        self._say, self._tell = terminal.say, tell

    def ask_for_a_move(self) -> None:
        try:
            if self._presenter.display.scene.discards_owed:
                self._discard(self._presenter.display)
            else:
                self._take(self._presenter.display)
        except _PositionChanged:
            return

    def show_hand(self, heading: str, scene: Scene, seat: int) -> None:
        self._say(heading)
        for card in scene.open_cards(seat):
            self._say(f"  {card}")

    def ask(self, question: str, read: Callable[[str], Answer], commands: bool = True) -> Answer:
        """Ask until ``read`` takes the answer, and carry out any commands on the way."""
        while True:
            answer = answers.cleaned(self._terminal.ask(question))
            if commands and (command := answers.command_in(answer)):
                self._run_command(command)
                continue
            try:
                return read(answer)
            except InputError as error:
                self._say(str(error))

    def _take(self, display: Display) -> None:
        self.show_hand("Your cards are:", display.scene, display.scene.seat)
        self._presenter.choose(choice_for(self._how_to_take(display.scene), display.choices))
        self._tell(self._presenter.display)

    def _how_to_take(self, scene: Scene) -> int:
        if not (reach := scene.within_reach):
            if not scene.discard_pile:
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
        action = self.ask(question, lambda answer: answers.read_take(answer, reach))
        if action == answers.PICK_UP_SOME:
            question = f"How many cards do you want to pick up (1-{len(reach)})?"
            action = self.ask(question, lambda answer: answers.read_how_many(answer, reach))
        return action

    def _discard(self, display: Display) -> None:
        self._say("Now your cards are:")
        for choice in display.choices:
            self._say(f"  {choice.key}. {choice.card}")
        if (owed := display.scene.discards_owed) > 1:
            self._say(f"You have {owed} cards to discard; the last one ends on top.")
        question = "Which one do you want to discard?"
        for card in self.ask(
            question, lambda answer: answers.read_discards(answer, display.choices, owed)
        ):
            for choice in self._presenter.display.choices:
                if choice.kind is Kind.DISCARD and choice.card == card:
                    self._presenter.choose(choice)
                    self._tell(self._presenter.display)

    def _run_command(self, command: str) -> None:
        before = self._presenter.display
        if command == answers.QUIT:
            raise Quit
        if command == answers.HELP:
            offered = [
                f"  {', '.join(answers.COMMAND_WORDS[offer.command]):<12}{offer.help}"
                for offer in before.offers
                if offer.command in answers.COMMAND_WORDS
            ]
            leave = "  quit        leave the game"
            for line in (narration.GOAL, narration.TURN, *_HOW_TO_ANSWER, *offered, leave):
                self._say(line)
            return
        self._presenter.do(Command(command))
        self._tell(self._presenter.display)
        if self._presenter.display.stamp != before.stamp:
            raise _PositionChanged
