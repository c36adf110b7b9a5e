"""The console view. It holds no rule."""

import contextlib

import numpy as np

from fourkind_env.model.move import Kind, SeenMove
from fourkind_env.support.text import join_words

from ..coach.phrases import the_cards
from ..progress import review_progress
from . import narration
from .display import Command, Display, Graph, Tone
from .presenter import Presenter
from .terminal import BOLD, CYAN, FAINT, QUIT, Questions, Quit, Terminal, cleaned, read_what_next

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


def print_replay(presenter: Presenter, terminal: Terminal) -> None:
    for line in presenter.transcript():
        terminal.say_line(line)


def print_summary(presenter: Presenter, terminal: Terminal) -> None:
    for line in presenter.display.summary:
        terminal.say_line(line, indent_mistakes=True)


def print_review(presenter: Presenter, terminal: Terminal) -> None:
    """Print the summary, the moves and the graph of the review that is on show."""
    graph = presenter.display.graph
    assert graph is not None
    print_summary(presenter, terminal)
    terminal.say()
    terminal.say(f"In brackets: each move's grade, and {graph.title.lower()} after it.")
    print_replay(presenter, terminal)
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
