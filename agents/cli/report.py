"""``fourkind report``"""

import argparse
from dataclasses import asdict
from functools import partial
from pathlib import Path

from fourkind_env.console.practice import practise as practise_in_console
from fourkind_env.console.progress import progress_bar
from fourkind_env.console.terminal import Terminal
from fourkind_env.presenting.practice import PracticePage
from fourkind_env.presenting.presenter import Presenter
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import write_atomically
from fourkind_env.support.plots import plot_format, save_plot
from fourkind_env.support.text import escape_controls, pluralize

from ..reports.export import games_as_csv, plot_progress
from ..reports.folders import judge_folder
from ..reports.mistakes import MistakeKindTotal, puzzles_from, totals_by_kind
from ..reports.players import PlayerSummary, group_games, summarize_group
from .common import command_line, print_json, user_path
from .formatting import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=user_path, metavar="DIR", help="games saved by play, arena or serve")
    add("--csv", type=user_path, metavar="FILE", help="save a row for each game")
    add("--plot", type=user_path, metavar="FILE", help="save each player's progress as a picture")
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--practise", action="store_true", help="play the costliest mistakes again")


def run(folder: Path, csv: Path | None, plot: Path | None, json: bool, practise: bool) -> None:
    if json and practise:
        raise InputError("--practise asks questions, so leave out --json")
    if csv and csv.suffix.lower() != ".csv":  # This keeps a slip from overwriting a record.
        raise InputError(f"the name after --csv must end in .csv, and {csv} does not")
    if plot:
        plot_format(plot)
    with progress_bar() as show:
        games, skipped = judge_folder(
            folder, lambda done, total: show(done, total, f"{done:,} games")
        )
    if not (games or skipped):
        raise InputError(f"there is no saved game in {folder}")
    groups = group_games(games)
    if csv:
        write_atomically(csv, games_as_csv(games, groups))
    if plot:
        save_plot(partial(plot_progress, groups=groups), plot)
    if practise:
        practise_in_console(Presenter(PracticePage(puzzles_from(games))), Terminal())
        return
    players, kinds = [summarize_group(group) for group in groups], totals_by_kind(games)
    if json:
        lists = {"players": map(asdict, players), "mistakes": map(asdict, kinds)}
        print_json(
            {k: list(v) for k, v in lists.items()} | {"skipped": [s._asdict() for s in skipped]}
        )
        return
    if players:
        _print_players(players)
    if kinds:
        _print_kinds(kinds)
        print("Practise the costliest with:\n ", command_line("report", folder, "--practise"))
    if skipped:
        print(f"{chr(10) * bool(games)}Passed over {pluralize(len(skipped), 'file')}:")
        for file, cause in skipped:
            print(escape_controls(f"  {cause}" if file in cause else f"  {file}: {cause}"))


def _print_players(players: list[PlayerSummary]) -> None:
    def cells(row: PlayerSummary) -> dict[str, str]:
        scale, unit = (100, "") if row.opponents else (1, " turns")
        low, high = row.given_up_interval or (0, 0)
        spread = f" ({scale * low:.0f}-{scale * high:.0f})" * bool(row.given_up_interval)
        shown = {
            "player": row.name + ", with help" * row.help,
            "against": ", ".join(row.opponents) or "nobody",
            "games": f"{row.games:,}",
            "won %": "{:.0f} ({:.0f}-{:.0f})".format(
                *(100 * x for x in (row.win, *row.win_interval))
            ),
            "lost %": f"{100 * row.loss:.0f}",
            "given up": f"{scale * row.given_up:.0f}{unit}{spread}",
        }
        if row.earlier and row.later:
            shown["won, by half"] = f"{100 * row.earlier.win:.0f} then {100 * row.later.win:.0f}"
            shown["given up, by half"] = (
                f"{scale * row.earlier.given_up:.0f} then {scale * row.later.given_up:.0f}"
            )
        return shown

    print_table([cells(row) for row in players])
    print("Given up: the points of winning chance that mistakes cost in a game. Less is better.")
    print("95% intervals in brackets. A game with a hint or an undo is one with help.")


def _print_kinds(kinds: list[MistakeKindTotal]) -> None:
    total = sum(pattern.cost for pattern in kinds)
    print()
    print_table(
        [
            {
                "kind of mistake": pattern.kind,
                "count": f"{pattern.count:,}",
                "points": f"{100 * pattern.cost:,.0f}",
                "share": f"{pattern.cost / total:.0%}",
            }
            for pattern in kinds
        ]
    )
    print("\nThe worst of each kind:")
    for pattern in kinds:
        print(escape_controls(f"  {pattern.kind.capitalize()}, in {pattern.file}:"))
        print(escape_controls(f"    {pattern.example}"))
    print()
