"""Practising mistakes in the console."""

import contextlib

from ..presenting.commands import Command
from ..presenting.display import Display
from ..presenting.presenter import Presenter
from . import answers
from .questions import Questions, Quit
from .terminal import BOLD, CYAN, FAINT, Terminal

_LAST_LINES = 4  # of the log, as a reminder


def offer_practice(presenter: Presenter, terminal: Terminal) -> None:
    """Ask whether to practise the mistakes of the review on show, if it has any."""
    if not presenter.offers(Command.PRACTISE):
        return
    with contextlib.suppress(EOFError):
        answer = terminal.ask("Type p to practise these mistakes, or just Enter to go on.")
        if answers.cleaned(answer).startswith("p"):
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
