"""``fourkind replay``"""

import argparse
import contextlib
from functools import partial
from pathlib import Path

from fourkind_env.layout import OWN_SEAT
from fourkind_env.records import Record, load_record
from fourkind_env.support.errors import InputError

from ..bots.specs import is_live, read_bot, spec_name
from ..coach.advice import Opinion
from ..coach.review import bot_opinions, review_record
from ..exports import save_plot
from ..playing.console import Terminal, offer_practice, print_replay, print_review
from ..playing.display import Command
from ..playing.presenter import Presenter
from ..playing.review_pages import ReplayPage, ReviewPage
from ..progress import review_progress
from ..reports.export import plot_review, review_as_document
from .common import command_line, open_screen, plot_path, print_json, user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=user_path, metavar="FILE", help="a game saved by play, arena or serve")
    add("--review", action="store_true", help="show all hands, and what each move of yours cost")
    add("--bot", metavar="SPEC", help="add this bot's probabilities and value to the review")
    add("--json", action="store_true", help="print the review as JSON")
    add("--plot", type=plot_path, metavar="FILE", help="save the review's graph as a picture")
    add("--gui", action="store_true", help="show it in a window")


def run(
    file: Path, review: bool, bot: str | None, json: bool, plot: Path | None, gui: bool
) -> None:
    if gui and (json or plot):
        raise InputError("--json and --plot are for the console, so leave out --gui")
    record, opinions = load_record(file), {}
    if bot is not None:
        opinions = bot_opinions(
            record, OWN_SEAT, read_bot(bot).load(0, players=record.num_players), bot
        )
    review = review or json or bool(plot) or bot is not None
    if gui:
        _show_in_a_window(record, review, opinions)
        return
    if not review:
        print_replay(ReplayPage(record), Terminal())
        return
    with review_progress() as on_progress:
        reviewed = review_record(record, on_progress)
    if plot:
        save_plot(partial(plot_review, review=reviewed), plot)
    if json:
        print_json(review_as_document(reviewed, opinions))
        return
    presenter, terminal = Presenter(ReviewPage(reviewed, opinions)), Terminal()
    print_review(presenter, terminal)
    if record.bot and not is_live(record.bot) and bot is None:
        print("\nIf you trust its bot, see what that made of each move with:")
        print(" ", command_line("replay", file, "--review", "--bot", spec_name(record.bot)))
    if terminal.interactive:
        offer_practice(presenter, terminal)


def _show_in_a_window(record: Record, review: bool, opinions: dict[int, Opinion]) -> None:
    with open_screen() as screen:
        from ..playing.window import Abandoned, Window, show_progress

        if not review:
            (presenter := Presenter(ReplayPage(record))).do(Command.PLAY)
            Window(screen, presenter).run()
            return
        with contextlib.suppress(Abandoned):
            reviewed = review_record(record, partial(show_progress, screen))
            Window(screen, Presenter(ReviewPage(reviewed, opinions))).run()
