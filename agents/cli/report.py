"""``fourkind report``"""

import argparse
import collections
from dataclasses import asdict
from functools import partial
from pathlib import Path

from fourkind_env.support.errors import InputError
from fourkind_env.support.text import pluralize, shorten_list

from ..exports import save_csv, save_plot
from ..playing.console import Terminal
from ..playing.console import practise as practise_in_console
from ..playing.presenter import Presenter
from ..playing.review_pages import PracticePage
from ..progress import progress_bar
from ..reports.export import game_rows, plot_progress
from ..reports.findings import SkippedFile, SkipReason, judge_folder
from ..reports.summaries import (
    MistakeKindTotal,
    PlayerSummary,
    games_by_player,
    puzzles_from,
    summarize_player,
    totals_by_kind,
)
from .common import (
    command_line,
    csv_path,
    plot_path,
    print_json,
    print_table,
    say,
    user_path,
)

_FILES_NAMED = 3  # in a line that stands for many


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=user_path, metavar="DIR", help="games saved by play, arena or serve")
    add("--csv", type=csv_path, metavar="FILE", help="save a row for each game")
    add("--plot", type=plot_path, metavar="FILE", help="save each player's progress as a picture")
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--practise", action="store_true", help="play the costliest mistakes again")


def run(folder: Path, csv: Path | None, plot: Path | None, json: bool, practise: bool) -> None:
    if json and practise:
        raise InputError("--practise asks questions, so leave out --json")
    with progress_bar("games") as show:
        games, skipped = judge_folder(folder, show)
    if not (games or skipped):
        raise InputError(f"there is no saved game in {folder}")
    players = games_by_player(games)
    if csv:
        save_csv(csv, game_rows(games, players))
    if plot:
        save_plot(partial(plot_progress, players=players), plot)
    if practise:
        practise_in_console(Presenter(PracticePage(puzzles_from(games))), Terminal())
        return
    summaries, kinds = [summarize_player(player) for player in players], totals_by_kind(games)
    if json:
        print_json(
            {
                "players": [asdict(summary) for summary in summaries],
                "mistakes": [asdict(kind) for kind in kinds],
                "skipped": [file._asdict() for file in skipped],
            }
        )
        return
    if summaries:
        _print_players(summaries)
    if kinds:
        _print_kinds(kinds)
        print("Practise the costliest with:\n ", command_line("report", folder, "--practise"))
    if summaries and skipped:
        print()
    _print_skipped(skipped)


def _print_players(summaries: list[PlayerSummary]) -> None:
    anybody_left = any(summary.left for summary in summaries)
    by_heading = collections.defaultdict(list)
    for row in sorted(summaries, key=lambda row: row.games < (row.study_length or 0)):
        verb = "Did not finish" if row.games < (row.study_length or 0) else "Finished"
        study = f"{verb} the study of {pluralize(row.study_length or 0, 'game')}:\n"
        by_heading[study if row.study_length else ""].append(_player_cells(row, anybody_left))
    for heading, rows in by_heading.items():
        print(heading, end="")
        print_table(rows)
    print("Given up: the points of winning chance that mistakes cost in a game. Less is better.")
    print("They are priced for strong play, also against a weak opponent who may not punish them.")
    print("95% intervals in brackets. A game with a hint or an undo is one with help.")
    if anybody_left:
        print("Left: games that a person did not finish. They count in no other column.")


def _player_cells(row: PlayerSummary, with_left: bool) -> dict[str, str]:
    cells = {
        "player": f"{row.name}, with help" if row.help else row.name,
        "against": ", ".join(row.opponents) or "nobody",
        "games": f"{row.games:,}",
    }
    if with_left:
        cells["left"] = f"{row.left:,}"
    if row.win is None or row.loss is None or row.given_up is None:
        return cells
    scale, unit = (100, "") if row.opponents else (1, " turns")
    cells["won %"] = f"{100 * row.win:.0f}{_in_brackets(row.win_interval, 100)}"
    cells["lost %"] = f"{100 * row.loss:.0f}"
    cells["given up"] = (
        f"{scale * row.given_up:.0f}{unit}{_in_brackets(row.given_up_interval, scale)}"
    )
    if row.earlier and row.later:
        cells["won, by half"] = f"{100 * row.earlier.win:.0f} then {100 * row.later.win:.0f}"
        cells["given up, by half"] = (
            f"{scale * row.earlier.given_up:.0f} then {scale * row.later.given_up:.0f}"
        )
    return cells


def _in_brackets(interval: tuple[float, float] | None, scale: int) -> str:
    return " ({:.0f}-{:.0f})".format(*(scale * end for end in interval)) if interval else ""


def _print_kinds(kinds: list[MistakeKindTotal]) -> None:
    all_costs = sum(total.cost for total in kinds)
    print()
    print_table(
        [
            {
                "kind of mistake": total.kind,
                "count": f"{total.count:,}",
                "points given up": f"{100 * total.cost:,.0f}",
                "share": f"{total.cost / all_costs:.0%}",
            }
            for total in kinds
        ]
    )
    print("\nThe worst of each kind:")
    for total in kinds:
        say(f"  {total.kind.capitalize()}, in {total.file}:")
        say(f"    {total.example}")
    print()


def _print_skipped(skipped: list[SkippedFile]) -> None:
    """Print one line for all that are no records, one for all copies, and one for each other."""
    together = {
        SkipReason.NO_RECORD: "with no record",
        SkipReason.COPY: "with a copy of a game that counts already",
    }
    for reason, what in together.items():
        if files := [file.file for file in skipped if file.reason is reason]:
            listed = shorten_list(files, _FILES_NAMED)
            say(f"Passed over {pluralize(len(files), 'file')} {what}: {listed}")
    for file in skipped:
        if file.reason not in together:
            say(f"Passed over a file: {file.cause}")
