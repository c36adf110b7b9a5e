"""The console: its questions, the answers that it takes, and what it prints. It holds no rule."""

import contextlib
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from fourkind_env.cards import DECK, MAX_TEXT, RED_SUITS, SUIT_SYMBOLS, Card, split_cards, tidy
from fourkind_env.game import Kind, Scene, SeenMove
from fourkind_env.layout import DRAW
from fourkind_env.support.errors import InputError
from fourkind_env.support.text import join_words

from ..coach.phrases import NUMBERS, the_cards
from ..progress import review_progress
from . import narration
from .display import Choice, Command, Display, Graph, Line, Tone, choice_for
from .presenter import Presenter
from .review_pages import ReplayPage

# Lines in and out. A pipe gets plain text; for a person at a terminal, rich decides the looks.


if TYPE_CHECKING:
    from rich.text import Text

_CARDS = {str(card): card for card in DECK}
_CARD_NAME = re.compile(f"({'|'.join(_CARDS)})")
BOLD, FAINT, CYAN = "bold", "dim", "cyan"
_MISTAKE_STYLES = {Tone.INACCURACY: "yellow", Tone.MISTAKE: "dark_orange", Tone.BLUNDER: "red"}
_STYLES = {Tone.HEADING: BOLD, Tone.ADVICE: CYAN} | _MISTAKE_STYLES


class Terminal:
    """The standard input and output. It is ``interactive`` if a person is at both."""

    def __init__(self) -> None:
        self._output = sys.stdout
        self.interactive = sys.stdin.isatty() and self._output.isatty()
        self.has_symbols = False
        if self.interactive:
            from rich.console import Console

            self._console = Console(file=self._output)
            self.has_symbols = not self._console.options.ascii_only

    def say(self, line: str = "", style: str = "") -> None:
        if not self.interactive:
            self._output.write(line + "\n")
            return
        from rich.padding import Padding

        text = line.lstrip(" ")  # A long line keeps its indent where it is wrapped.
        indented = Padding.indent(self._styled(text, style), len(line) - len(text))
        self._console.print(
            indented if len(line) > self._console.width else self._styled(line, style)
        )

    def say_line(self, line: Line, indent_mistakes: bool = False) -> None:
        indent = "  " if indent_mistakes and line.tone in _MISTAKE_STYLES else ""
        self.say(indent + line.text, _STYLES.get(line.tone, ""))

    def ask(self, question: str) -> str:
        """One line of input; raises EOFError at the end."""
        if self.interactive:
            self._console.print(self._styled(question, CYAN), end=" ")
        else:
            self.say(question)
        self._output.flush()
        return input()  # A notebook replaces this function, and leaves sys.stdin empty.

    def _styled(self, line: str, style: str) -> "Text":
        from rich.text import Text

        text = Text(style=style)
        for part in _CARD_NAME.split(line):
            if card := _CARDS.get(part):
                name = f"{part} {SUIT_SYMBOLS[card.suit]}" if self.has_symbols else part
                # Black suits keep the terminal's own colour, which shows on any background.
                text.append(name, "bold red" if card.suit in RED_SUITS else "bold default")
            else:
                text.append(part)
        return text


# Reading what a person types at the console's questions.
#
# Each reader returns a choice, or raises `InputError` with one line that says what is expected.


HELP, QUIT = "help", "quit"  # the console's own commands
PICK_UP_SOME = -1  # The person has not said how many.

_DRAW = "d|draw( a( new)? card)?"
_PICK = "p(?:ick)?(?: ?up)? ?"
_WHAT_NEXT = {
    Command.REVIEW: "r|review",
    Command.AGAIN: "a|y|yes|(play )?again",
    Command.UNDO: "u|undo",
    QUIT: "q|n|no|quit|exit",
}
COMMAND_WORDS: dict[str, tuple[str, ...]] = {  # what `help` lists for each
    Command.HINT: ("hint",),
    Command.CARDS: ("cards",),
    Command.UNDO: ("undo", "u"),
    Command.SKIP: ("skip", "s"),
    Command.TIE: ("tie",),
    Command.ANSWER: ("show",),
}
_COMMANDS = {word: command for command, words in COMMAND_WORDS.items() for word in words} | {
    "help": HELP,
    "?": HELP,
    "quit": QUIT,  # "q" may mean a Queen.
    "exit": QUIT,
    "show me": Command.ANSWER,
    "answer": Command.ANSWER,
}
_FILLERS = ("discard", "and", "a", "an", "the")


def cleaned(line: str) -> str:
    """The answer without case, spare spaces, quotes, brackets or closing punctuation."""
    return "" if len(line) > MAX_TEXT else tidy(line).strip(" .,!()'\"")


def command_in(answer: str) -> str | None:
    """The command that an answer to any question in a game stands for, if any."""
    return _COMMANDS.get(answer)


def read_what_next(answer: str, options: Mapping[str, str]) -> str:
    """One of the options, each of which has its letter and what it does."""
    for option in options:
        if re.fullmatch(_WHAT_NEXT[option], answer):
            return option
    ways = [f"{_WHAT_NEXT[option][0]} to {what}" for option, what in options.items()]
    raise InputError(f"Please answer {join_words(ways, 'or')}.")


def read_take(answer: str, reach: Sequence[Card]) -> int:
    """DRAW, a number of cards to pick up, or PICK_UP_SOME. A card means: down to that one."""
    if re.fullmatch(f"2|{_DRAW}", answer):
        return DRAW
    if re.fullmatch(r"1|p|pick( ?up)?", answer):
        return PICK_UP_SOME if len(reach) > 1 else 1
    what = re.fullmatch(f"{_PICK}(.+)", answer)
    count = _count(what[1], reach) if what else _place_of_card(answer, reach)
    if count is None:
        raise InputError("Please answer 1 (or p) to pick up, or 2 (or d) to draw.")
    return count


def read_how_many(answer: str, reach: Sequence[Card]) -> int:
    """A number of cards to pick up, or DRAW from a person who has thought better of it."""
    what = re.sub(f"^{_PICK}", "", answer)
    count = DRAW if re.fullmatch(_DRAW, answer) else _count(what, reach)
    if count is None:
        raise InputError(f"Please answer a number from 1 to {len(reach)}, or d to draw instead.")
    return count


def read_discards(answer: str, choices: Sequence[Choice], owed: int) -> list[Card]:
    """Up to ``owed`` different cards: by number in the hand as it was shown, by name or by rank.

    A rank means the copy that the coach and the bots mean by it.
    """
    hand = [choice.card for choice in choices if choice.card]
    words = [word for word in split_cards(answer) if word not in _FILLERS][: owed + 1]
    named = [(place := _place(word, hand)) and hand[place - 1] for word in words]
    ranked = sorted(choices, key=lambda choice: choice.precedence)
    by_precedence = [choice.card for choice in ranked if choice.card]
    for at, word in enumerate(words):
        of_rank = (
            card for card in by_precedence if card.rank.name.lower() == word and card not in named
        )
        named[at] = named[at] or next(of_rank, None)
    chosen = [card for card in dict.fromkeys(named) if card]
    if not 1 <= len(words) == len(chosen) <= owed:
        several = f", or up to {owed} different ones" if owed > 1 else ""
        raise InputError(
            f"Please answer a number from 1 to {len(hand)} or one of your cards, "
            f"such as {hand[0].code}{several}."
        )
    return chosen


def _count(word: str, reach: Sequence[Card]) -> int | None:
    return _place(str(NUMBERS.index(word)) if word in NUMBERS else word, reach)


def _place(word: str, cards: Sequence[Card]) -> int | None:
    """Which of the cards a number or a card's name means, counting from 1."""
    numbers = [str(place) for place in range(1, len(cards) + 1)]
    return int(word) if word in numbers else _place_of_card(word, cards)


def _place_of_card(word: str, cards: Sequence[Card]) -> int | None:
    try:
        return cards.index(Card.parse(word)) + 1
    except ValueError:
        return None


# Asking for one move. With two players, these lines are a fixed interface.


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
            answer = cleaned(self._terminal.ask(question))
            if commands and (command := command_in(answer)):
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
        action = self.ask(question, lambda answer: read_take(answer, reach))
        if action == PICK_UP_SOME:
            question = f"How many cards do you want to pick up (1-{len(reach)})?"
            action = self.ask(question, lambda answer: read_how_many(answer, reach))
        return action

    def _discard(self, display: Display) -> None:
        self._say("Now your cards are:")
        for choice in display.choices:
            self._say(f"  {choice.key}. {choice.card}")
        if (owed := display.scene.discards_owed) > 1:
            self._say(f"You have {owed} cards to discard; the last one ends on top.")
        question = "Which one do you want to discard?"
        for card in self.ask(question, lambda answer: read_discards(answer, display.choices, owed)):
            for choice in self._presenter.display.choices:
                if choice.kind is Kind.DISCARD and choice.card == card:
                    self._presenter.choose(choice)
                    self._tell(self._presenter.display)

    def _run_command(self, command: str) -> None:
        before = self._presenter.display
        if command == QUIT:
            raise Quit
        if command == HELP:
            offered = [
                f"  {', '.join(COMMAND_WORDS[offer.command]):<12}{offer.help}"
                for offer in before.offers
                if offer.command in COMMAND_WORDS
            ]
            leave = "  quit        leave the game"
            for line in (narration.GOAL, narration.TURN, *_HOW_TO_ANSWER, *offered, leave):
                self._say(line)
            return
        self._presenter.do(Command(command))
        self._tell(self._presenter.display)
        if self._presenter.display.stamp != before.stamp:
            raise _PositionChanged


# Practising mistakes in the console.


_LAST_LINES = 4  # of the log, as a reminder


def offer_practice(presenter: Presenter, terminal: Terminal) -> None:
    """Ask whether to practise the mistakes of the review on show, if it has any."""
    if not presenter.offers(Command.PRACTISE):
        return
    with contextlib.suppress(EOFError):
        answer = terminal.ask("Type p to practise these mistakes, or just Enter to go on.")
        if cleaned(answer).startswith("p"):
            presenter.do(Command.PRACTISE)
            practise(presenter, terminal)


def practise(presenter: Presenter, terminal: Terminal) -> None:
    """Go through the practice that the presenter is at, and leave it."""

    def tell(display: Display) -> None:
        for line in display.note:
            terminal.say(line, CYAN)

    def set_up(display: Display) -> None:
        terminal.say()
        terminal.say(f"{display.status}. Type show for the answer, or quit.", BOLD)
        for line in display.log[-_LAST_LINES:]:
            terminal.say(f"  {line.text}", FAINT)
        presenter.do(Command.CARDS)
        for text in (*presenter.display.note, *display.remark):
            terminal.say(text)

    questions = Questions(presenter, terminal, tell)
    with contextlib.suppress(Quit, EOFError):
        set_up(presenter.display)
        while not presenter.display.is_over:
            if presenter.display.choices:
                questions.ask_for_a_move()
            else:
                presenter.do(Command.ANOTHER)
                set_up(presenter.display)
    presenter.do(Command.LEAVE)


# Printing a replay, and a review.


GRAPH_ROWS, GRAPH_COLUMNS = 8, 64
_BLOCKS, _PLAIN_BLOCKS = " ▁▂▃▄▅▆▇█", "  ...####"
_MISTAKE_TONES = (Tone.INACCURACY, Tone.MISTAKE, Tone.BLUNDER)


def print_replay(page: ReplayPage, terminal: Terminal) -> None:
    for line in page.transcript():
        terminal.say_line(line)


def print_summary(presenter: Presenter, terminal: Terminal) -> None:
    for line in presenter.display.summary:
        terminal.say_line(line, indent_mistakes=True)


def print_review(presenter: Presenter, terminal: Terminal) -> None:
    """Print the summary, the moves and the graph of the review that is on show."""
    graph = presenter.display.graph
    assert graph
    assert isinstance(presenter.page, ReplayPage)
    print_summary(presenter, terminal)
    terminal.say()
    terminal.say(f"In brackets: each move's grade, and {graph.title.lower()} after it.")
    print_replay(presenter.page, terminal)
    terminal.say()
    if len(graph.points) > 1:
        _print_graph(graph, terminal)


def _print_graph(graph: Graph, terminal: Terminal) -> None:
    """Print a column for the outlook at each stage, with its worst mistake under it."""
    moves, heights = np.array([(point.moves, point.height) for point in graph.points]).T
    stage = (graph.moves + 1) / GRAPH_COLUMNS  # moves in a column
    latest = np.searchsorted(moves, stage * np.arange(1, GRAPH_COLUMNS + 1)) - 1
    eighths = (heights[latest.clip(0)] * GRAPH_ROWS * 8).round().astype(int)
    blocks = _BLOCKS if terminal.has_symbols else _PLAIN_BLOCKS
    terminal.say(f"{graph.title}:", BOLD)
    for row in range(GRAPH_ROWS, 0, -1):
        height = format(graph.top * row / GRAPH_ROWS, ".0f" if graph.in_turns else ".0%")
        label = "" if row % 2 else height
        bars = "".join(blocks[n] for n in (eighths - 8 * (row - 1)).clip(0, 8))
        terminal.say(f"{label:>5} |{bars}".rstrip())
    axis = ["-"] * GRAPH_COLUMNS
    for tone in _MISTAKE_TONES:
        for point in (point for point in graph.points if point.tone is tone):
            axis[int(point.moves / stage)] = tone.name[0]
    terminal.say(f"      +{''.join(axis)}")
    legend = ", ".join(f"{tone.name[0]} {tone}" for tone in _MISTAKE_TONES)
    terminal.say(f"       move 1{legend:^{GRAPH_COLUMNS - 12}}{graph.moves:>6}")


# A game in the console. With two players, its lines are a fixed interface.


OPENING = (
    narration.GOAL,
    "Type help at any question to see how it works.",
    "For an easier or a harder game, start with --level 1 (a beginner) up to --level 5.",
)


class Console:
    """Games in the console. ``name`` is the one that the person gave, for the last line."""

    def __init__(self, presenter: Presenter, terminal: Terminal, name: str | None) -> None:
        self._presenter, self._terminal, self._say = presenter, terminal, terminal.say
        self._questions, self._name = Questions(presenter, terminal, self._tell), name
        self._explained: tuple[str, ...] = ()

    def run(self) -> None:
        """Play to the end. Raises Quit, EOFError or KeyboardInterrupt if the person leaves."""
        if self._terminal.interactive:
            self._say("Four of a Kind", BOLD)
            for line in OPENING:
                self._say(line)
        self._play_game()
        while self._terminal.interactive:
            self._choose_what_next()
            self._play_game()

    def _play_game(self) -> None:
        while not (display := self._presenter.display).is_over:
            if self._terminal.interactive and not display.scene.discards_owed:
                self._begin_turn(display)
            if display.is_waiting:
                self._presenter.advance()
                self._tell(self._presenter.display)
            else:
                self._questions.ask_for_a_move()
        self._announce_end(display)

    def _begin_turn(self, display: Display) -> None:
        self._say()
        if display.is_waiting:
            return
        self._say(f"--- Your turn ({display.scene.draw_pile_size} in the draw pile) ---", FAINT)
        if display.remark not in ((), self._explained):
            for line in (*display.remark, "Or type tie to call it a tie; s skips the empty turns."):
                self._say(line, CYAN)
        self._explained = display.remark

    def _tell(self, display: Display) -> None:
        """Print the display's new moves and its note. Of a skip's draws, only the last is told."""
        for move in display.news:
            if move.kind is not Kind.DRAW or move is display.news[-1]:
                self._tell_move(move, display)
        for line in display.note:
            self._say(line)

    def _tell_move(self, move: SeenMove, display: Display) -> None:
        if move.seat != display.scene.seat:
            verb = "pick up" if move.kind is Kind.PICK_UP else "discard"
            what = f"{verb} {the_cards(move.cards)}" if move.cards else "draw a new card."
            self._say(f"{_speaker(move.seat, display)}I will {what}")
        elif move.kind is Kind.DRAW:
            self._say(f"You drew the {move.cards[0]}")
        elif move.skipped:
            self._say(f"You drew and threw back the {move.cards[0]}", FAINT)
        if move.reshuffled:
            self._say(narration.RESHUFFLE)
            self._explained = ()

    def _announce_end(self, display: Display) -> None:
        scene, last_line = display.scene, display.status
        if self._terminal.interactive:
            self._say()
        if scene.winner == scene.seat:
            if not scene.turns:  # A person who is dealt the win has not seen their cards yet.
                self._questions.show_hand("Your cards are:", scene, scene.seat)
            if self._name or len(scene.names) != 2:
                last_line = f"Player {self._name or 1} wins!"
        elif scene.winner is not None:
            speaker = _speaker(scene.winner, display)
            self._questions.show_hand(f"{speaker}My cards are:", scene, scene.winner)
            last_line = f"{speaker}I win!"
        self._say(last_line, BOLD)

    def _choose_what_next(self) -> None:
        """Ask what the person wants after a game, until there is one to go on with."""
        self._say(*self._presenter.display.remark)
        usual = {Command.AGAIN: "play again", Command.UNDO: "undo", QUIT: "quit"}
        while self._presenter.display.is_over:
            chosen = self._ask_what_next({Command.REVIEW: "review the game"} | usual)
            if chosen == QUIT:
                raise Quit
            if chosen is Command.REVIEW:
                self._review()
                continue
            self._presenter.do(Command(chosen))
            self._tell(self._presenter.display)
            if chosen is Command.AGAIN:
                return

    def _review(self) -> None:
        with review_progress() as on_progress:
            self._presenter.do(Command.REVIEW, on_progress)
        print_review(self._presenter, self._terminal)
        self._say()
        print_summary(self._presenter, self._terminal)  # The first one has scrolled away by now.
        offer_practice(self._presenter, self._terminal)
        self._presenter.do(Command.LEAVE)

    def _ask_what_next(self, options: dict[str, str]) -> str:
        ways = join_words([f"{what} ({option[0]})" for option, what in options.items()], "or")
        question = f"{ways[0].upper()}{ways[1:]}?"
        return self._questions.ask(
            question, lambda answer: read_what_next(answer, options), commands=False
        )


def _speaker(seat: int, display: Display) -> str:
    """What a computer's lines start with. A lone computer needs nothing."""
    names = display.scene.names
    return f"{names[seat]}: " if len(names) > 2 else ""
