"""``fourkind play``"""

import argparse
from typing import Any

from fourkind_env.support.text import escape_controls

from ..bots.built_in import DEFAULT_OPPONENT
from ..bots.specs import KINDS_OF_SPEC
from ..playing.console import Console, Quit, Terminal
from ..playing.controller import Controller
from ..playing.game_pages import GameOptions, GamePage
from ..playing.opening import open_game, resume_options
from ..playing.presenter import Presenter
from . import INTERRUPTED
from .common import count, open_screen, say, user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--level",
        type=count,
        metavar="N",
        help="from 1, the easiest, to 5; stronger are grandmaster and, at the top, legend",
    )
    add("--players", type=count, metavar="N", help="1 to 4 (default: you and the opponents given)")
    add(
        "--opponent",
        action="append",
        metavar="SPEC",
        help=f"{KINDS_OF_SPEC}; once for all computer seats, or for each "
        f"(default: {DEFAULT_OPPONENT})",
    )
    add("--name", help="your name")
    add("--seed", type=count, metavar="S", help="makes the deal and the bots' choices repeat")
    add("--first", type=count, metavar="SEAT", help="who starts; you are 1 (default: random)")
    add("--deck", metavar="CARDS", help="the top of the deck, such as 'QH 7H 8H 7D'")
    add("--gui", action="store_true", help="play in a window")
    add("--record", type=user_path, metavar="FILE", help="save the game after every move")
    add("--resume", type=user_path, metavar="FILE", help="go on with a saved game, and save there")


def run(gui: bool, **flags: Any) -> int:
    if gui:
        with open_screen() as screen:
            from ..playing.window import Window

            series = open_game(**flags)
            Window(
                screen, Presenter(GamePage(series, GameOptions(choose_opponents=True, tips=True)))
            ).run()
        if series.controller.file:
            say(_where_it_is_saved(series.controller).strip())
        return 0
    series, terminal = open_game(**flags), Terminal()
    try:
        Console(Presenter(GamePage(series)), terminal, series.controller.record.name).run()
    except (Quit, EOFError, KeyboardInterrupt) as leaving:
        if terminal.interactive and not isinstance(leaving, Quit):
            terminal.say()
        terminal.say(escape_controls(f"Goodbye!{_where_it_is_saved(series.controller)}"))
        return INTERRUPTED if isinstance(leaving, KeyboardInterrupt) else 0
    series.controller.ensure_saved()
    return 0


def _where_it_is_saved(game: Controller) -> str:
    if game.file is None:
        return ""
    if not game.ensure_saved():
        return f" The game could not be saved in {game.file.path}."
    if game.is_over:
        return f" The game is saved in {game.file.path}."
    return f" The game is saved: go on with {resume_options(game.record, game.file.path)}"
