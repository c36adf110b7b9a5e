"""``fourkind contest``"""

import argparse
from pathlib import Path
from typing import Any

from fourkind_env.support.interrupts import sigterm_as_interrupt
from fourkind_env.support.text import shorten_list

from ..bots.specs import KINDS_OF_SPEC
from ..contest.entries import FolderContents
from ..contest.folder import (
    NOTE_FILE,
    add_mistakes_to_notes,
    as_document,
    claim_folder,
    entry_folders,
)
from ..contest.marking import Contest
from ..contest.marks import ContestSettings, Marks, Standing
from ..processes.confinement import confinement_gap
from ..progress import progress_bar
from .arena import rating_in_words
from .common import (
    REGRET_NOTE,
    command_line,
    count,
    given_flags,
    print_json,
    print_table,
    result_cells,
    say,
    user_path,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, ContestSettings()
    add("path", type=user_path, metavar="PATH", help="the folder of entries, or one entry to check")
    add("--single", action="store_true", help="the folder is one student's")
    add(
        "--against",
        action="append",
        metavar="SPEC",
        help=f"a bot that every entry meets: {KINDS_OF_SPEC} (default: a round robin)",
    )
    add("--players", type=count, metavar="N", help=f"seats at the table (default: {usual.players})")
    add("--games", type=count, metavar="N", help=f"in each match (default: {usual.games:,})")
    add("--seed", type=count, metavar="S", help="makes the whole contest repeat")
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help=f"an entry's time on a processor, for one match (default: {usual.time_limit})",
    )
    add(
        "--memory-limit",
        type=count,
        metavar="MB",
        help=f"for an entry and its children (default: {usual.memory_limit:,})",
    )
    add(
        "--save-games",
        type=count,
        metavar="N",
        help="keep so many games of each entry, and name its costliest mistakes in its note",
    )
    add("--out", type=user_path, metavar="DIR", help="for the results (default: contests/1, ...)")
    add("--json", action="store_true", help="print JSON instead of tables")


def run(path: Path, out: Path | None, json: bool, **flags: Any) -> None:
    contest = Contest(path, ContestSettings(**given_flags(flags)))
    with sigterm_as_interrupt(), claim_folder(out, path, contest.settings) as (folder, settings):
        _print_contents(contest.contents)
        if gap := confinement_gap():
            say(f"This system cannot confine the entries, which can therefore {gap}.")
        if settings.seed != contest.settings.seed:
            say(f"Going on with the marking in {folder}.")
        marks = _play(contest, folder, settings)
        if json:
            print_json(as_document(marks))
        else:
            folders = entry_folders(marks, folder)
            _print_marks(marks, {name: own / NOTE_FILE for name, own in folders.items()})
        if marks.settings.save_games:
            with progress_bar("games judged") as show:
                add_mistakes_to_notes(marks, folder, show)
    say(f"The results and a note for each entry are in {folder}.")


def _print_contents(contents: FolderContents) -> None:
    say(contents.reading)
    for item in contents.left_out:
        say(f"Left out {item.file}: {item.cause}.")
    for folder in contents.possible_classes:
        say(
            f"{folder} counts as one entry, but holds several bots. If they are different "
            f"students', mark it apart: {command_line('contest', folder)}"
        )


def _play(contest: Contest, folder: Path, settings: ContestSettings) -> Marks:
    """Run the contest. If it is cut short, show the entries that it has finished."""
    try:
        with progress_bar("games") as show:
            contest.run(folder, settings, show)
    except (KeyboardInterrupt, OSError, MemoryError):
        marks = contest.marks()
        if marks.standings:
            _print_marks(marks, notes={})
        say(f"The marking in {folder} was cut short. The same command goes on from there.")
        raise
    return contest.marks()


def _print_marks(marks: Marks, notes: dict[str, Path]) -> None:
    standings, settings = marks.best_first, marks.settings
    print()
    print_table([_table_row(standing, bool(settings.against)) for standing in standings])
    games = standings[0].results[0].games
    print(f"{games:,} games in each match, with --seed {settings.seed}; 95% intervals in brackets.")
    if settings.players == 1:
        print(REGRET_NOTE)
    if settings.against:
        names = [bot.name for bot in marks.opponents]
        anchors = [it for it in marks.ranking if it.agent in names]
        scale = ", ".join(f"{rating.agent} is {rating.rating:+.0f}" for rating in anchors)
        say(f"Ratings are on the Elo scale, where {scale}.")
    for standing in standings:
        if standing.message or standing.remarks:
            print()
            say(
                f"{standing.name}: {'; '.join(filter(None, [standing.message, *standing.remarks]))}"
            )
            if standing.message and notes:
                say(f"  See {notes[standing.name]}")
    print()


def _table_row(standing: Standing, by_opponent: bool) -> dict[str, str]:
    row = {"entry": standing.name, "status": standing.status.value, "played": standing.played}
    if standing.passed_over:
        row["played"] += f", not {shorten_list(standing.passed_over, 3, 'or')}"
    if standing.results[0].opponent is None:
        row |= result_cells(standing.results[0])
    elif by_opponent:
        row |= {f"win % vs {it.opponent}": result_cells(it)["win %"] for it in standing.results}
    else:
        row["win %"] = f"{100 * standing.mean('win'):.1f}"
    row["forfeited %"] = f"{100 * standing.mean('forfeited'):.1f}"
    if standing.rating:
        row["rating"] = rating_in_words(standing.rating)
    return row
