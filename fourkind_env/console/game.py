"""The console view. With two players, its lines are a fixed interface: see docs/playing.md."""

from collections.abc import Callable
from typing import TypeVar

from ..games import words
from ..games.controller import Controller
from ..games.records import PERSON
from ..games.sitting import Sitting
from ..layout import DRAW
from ..model.move import SeenMove
from ..support.errors import InputError
from . import answers
from .replay import print_review, print_summary, review_with_progress
from .terminal import BOLD, CYAN, FAINT, Terminal

Answer = TypeVar("Answer")

OPENING = (
    words.GOAL,
    "Type help at any question to see how it works.",
    "For an easier or a harder game, start with --level 1 (a beginner) up to --level 5.",
)
HELP = (
    words.GOAL,
    "On your turn, draw a card or pick up from the top of the discard pile (at most "
    "one card for each rival). Then discard as many cards as you took.",
    "  to take     1, p or pick to pick up; 2, d or draw to draw",
    "  to discard  a card's number, QH or queen of hearts; several on a line",
    "  hint        the best move, and your chances after each",
    "  cards       what is buried, and what each player is known to hold",
    "  skip, s     draw and throw back useless cards until there is a choice",
    "  undo, u     take back your last move",
    "  tie         call it a draw, when everybody is blocked",
    "  quit        leave the game",
)


class Quit(Exception):
    """The person has asked to leave."""


class _GameChanged(Exception):
    """A command has changed the game, so the question no longer stands."""


class Console:
    def __init__(self, sitting: Sitting, terminal: Terminal) -> None:
        self._sitting, self._terminal, self._say = sitting, terminal, terminal.say
        self._deadlock: list[str] = []  # as last explained

    @property
    def _controller(self) -> Controller:
        return self._sitting.controller

    def run(self) -> None:
        """Play to the end. Raises Quit, EOFError or KeyboardInterrupt if the person leaves."""
        if self._terminal.interactive:
            self._say("Four of a Kind", BOLD)
            for line in OPENING:
                self._say(line)
        self._play_game()
        while self._terminal.interactive:
            self._say(self._sitting.score())
            self._choose_what_next()
            self._play_game()

    def _play_game(self) -> None:
        controller = self._controller
        while not controller.is_over:
            if self._terminal.interactive and not controller.scene.discards_owed:
                self._begin_turn()
            try:
                if not controller.persons_turn:
                    self._tell(controller.play_computer())
                elif controller.scene.discards_owed:
                    self._discard()
                else:
                    self._take()
            except _GameChanged:
                continue
        self._announce()

    def _begin_turn(self) -> None:
        self._say()
        if not self._controller.persons_turn:
            return
        self._say(
            f"--- Your turn ({self._controller.scene.draw_pile_size} in the draw pile) ---", FAINT
        )
        deadlock, explained = self._controller.deadlock(), self._deadlock
        self._deadlock = deadlock
        if deadlock and deadlock != explained:
            for line in (*deadlock, "Or type tie to call it a draw; s skips the empty turns."):
                self._say(line, CYAN)

    def _take(self) -> None:
        self._show_hand("Your cards are:", PERSON)
        move = self._controller.play(self._choose_take())
        if move.action == DRAW:
            self._say(f"You drew the {move.cards[0]}")

    def _choose_take(self) -> int:
        reach = self._controller.scene.within_reach
        if not reach:
            if not self._controller.scene.discard_pile:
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
        scene = self._controller.scene
        hand, owed = scene.open_cards(PERSON), scene.discards_owed
        self._say("Now your cards are:")
        for number, card in enumerate(hand, start=1):
            self._say(f"  {number}. {card}")
        if owed > 1:
            self._say(f"You have {owed} cards to discard; the last one ends on top.")
        question = "Which one do you want to discard?"
        for card in self._ask(question, lambda answer: answers.read_discards(answer, hand, owed)):
            self._mention_reshuffle(self._controller.play(card))

    def _ask(self, question: str, read: Callable[[str], Answer], in_game: bool = True) -> Answer:
        while True:
            answer = answers.cleaned(self._terminal.ask(question))
            if in_game and (command := answers.command_in(answer)):
                for line in self._obey(command):
                    self._say(line)
                continue
            try:
                return read(answer)
            except InputError as error:
                self._say(str(error))

    def _obey(self, command: str) -> list[str]:
        controller = self._controller
        match command:
            case "quit":
                raise Quit
            case "cards":
                return words.what_the_table_has_seen(controller.scene, controller.observation)
            case "hint":
                return controller.hint()[1]
            case "undo" if not self._undo():
                return [words.NOTHING_TO_UNDO]
            case "skip" if not self._skip():
                return [words.NOTHING_TO_SKIP]
            case "tie" if not controller.call_it_a_draw():
                return ["A draw is for the start of a turn at which everybody is blocked."]
            case "help":
                return list(HELP)
        raise _GameChanged

    def _undo(self) -> bool:
        if undone := self._controller.undo():
            self._say("Your last move is taken back.")
        return undone

    def _skip(self) -> bool:
        """Of the turns that pass, tell only the cards thrown back and what the rivals pick up."""
        moves = self._controller.skip()
        for move in moves:
            if move.seat != PERSON and move.action != DRAW:
                self._tell(move)
            elif move.action != DRAW:
                self._say(f"You drew and threw back the {move.cards[0]}", FAINT)
                self._mention_reshuffle(move)
        if moves and moves[-1].seat == PERSON and moves[-1].action == DRAW:
            self._say(f"You drew the {moves[-1].cards[0]}")
        return bool(moves)

    def _tell(self, move: SeenMove) -> None:
        self._say(words.speaker(move.seat, self._controller.names) + words.computer_says(move))
        self._mention_reshuffle(move)

    def _mention_reshuffle(self, move: SeenMove) -> None:
        if move.reshuffled:
            self._say(words.RESHUFFLE)
            self._deadlock = []

    def _show_hand(self, heading: str, seat: int) -> None:
        self._say(heading)
        for card in self._controller.scene.open_cards(seat):
            self._say(f"  {card}")

    def _announce(self) -> None:
        scene = self._controller.scene
        if self._terminal.interactive:
            self._say()
        if scene.winner is None:
            self._say(words.DRAWN, BOLD)
            return
        prefix = words.speaker(scene.winner, scene.names)
        if scene.winner != PERSON:
            self._show_hand(f"{prefix}My cards are:", scene.winner)
        elif not scene.turns:  # A person who is dealt the win has not seen their cards yet.
            self._show_hand("Your cards are:", PERSON)
        named = self._controller.record.name is not None
        self._say(prefix + words.last_line(scene.winner, scene.names, named), BOLD)

    def _choose_what_next(self) -> None:
        """Return once there is a game to go on with."""
        question = "Review the game (r), play again (a), undo (u) or quit (q)?"
        while self._controller.is_over:
            match self._ask(question, answers.read_what_next, in_game=False):
                case "review":
                    self._review()
                case "again":
                    self._sitting.play_again()
                    return
                case "undo" if not self._undo():
                    self._say(words.NOTHING_TO_UNDO)
                case "quit":
                    raise Quit

    def _review(self) -> None:
        record = self._controller.record
        review = review_with_progress(record, self._controller.coach)
        print_review(record, review, self._terminal)
        self._say()
        print_summary(review, self._terminal)  # The first one has scrolled away by now.
