"""``fourkind replay``"""

import argparse

from fourkind_env.console.terminal import Terminal
from fourkind_env.play.records import load_record
from fourkind_env.play.replay import Replay, print_replay

from ..coach.reasons import ChampionCoach
from .shared import opened_screen, user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=user_path, metavar="FILE", help="a game saved with play --record")
    add("--review", action="store_true", help="show all hands, and mark moves the champion avoids")
    add("--gui", action="store_true", help="show it in a window")


def run(arguments: argparse.Namespace) -> None:
    replay = Replay(load_record(arguments.file), ChampionCoach() if arguments.review else None)
    if not arguments.gui:
        print_replay(replay, Terminal())
        return
    with opened_screen() as screen:
        from fourkind_env.window.replay import ReplayWindow

        ReplayWindow(screen, replay).run()
