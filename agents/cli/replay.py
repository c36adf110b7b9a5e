"""``fourkind replay``"""

import argparse
from functools import partial
from pathlib import Path

from fourkind_env.console.replay import print_replay, print_review, review_with_progress
from fourkind_env.console.terminal import Terminal
from fourkind_env.games.record_format import load_record
from fourkind_env.games.replay import Replay
from fourkind_env.support.errors import InputError
from fourkind_env.support.plots import kind_of_picture, save_plot

from ..coach.judge import MasterCoach
from ..coach.reports import as_document, plot_review
from .shared import opened_screen, print_json, user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=user_path, metavar="FILE", help="a game saved by play or arena")
    add("--review", action="store_true", help="show all hands, and what each move of yours cost")
    add("--json", action="store_true", help="print the review as JSON")
    add("--plot", type=user_path, metavar="FILE", help="save the review's graph as a picture")
    add("--gui", action="store_true", help="show it in a window")


def run(file: Path, review: bool, json: bool, plot: Path | None, gui: bool) -> None:
    if gui and (json or plot):
        raise InputError("--json and --plot are for the console, so leave out --gui")
    if plot:
        kind_of_picture(plot)
    record = load_record(file)
    if gui:
        with opened_screen() as screen:
            from fourkind_env.window.replay import ReplayWindow
            from fourkind_env.window.review import ReviewWindow

            if review:
                ReviewWindow(screen, record, MasterCoach()).run()
            else:
                ReplayWindow(screen, Replay(record)).run()
    elif review or json or plot:
        verdicts = review_with_progress(record, MasterCoach())
        if plot:
            save_plot(partial(plot_review, review=verdicts), plot)
        if json:
            print_json(as_document(verdicts))
        else:
            print_review(record, verdicts, Terminal())
    else:
        print_replay(Replay(record), Terminal())
