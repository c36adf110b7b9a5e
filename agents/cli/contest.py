"""``fourkind contest``"""

import argparse
from pathlib import Path
from typing import Any

from fourkind_env.console.progress import progress_bar
from fourkind_env.support.interrupts import defer_interrupts, sigterm_as_interrupt
from fourkind_env.support.text import escape_controls

from ..contest.marks_folder import (
    Standing,
    as_document,
    best_first,
    claimed_folder,
    write_reports,
)
from ..contest.running import Contest, ContestSettings, Marks
from .arena import rating_in_words
from .common import SPEC_HELP, count, given_flags, print_json, user_path
from .formatting import REGRET_NOTE, print_table, result_cells


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=user_path, metavar="DIR", help="the folder of entries, or one entry to check")
    add(
        "--against",
        action="append",
        metavar="SPEC",
        help=f"a bot that every entry meets: {SPEC_HELP} (default: a round robin)",
    )
    add(
        "--players",
        type=count,
        metavar="N",
        help=f"seats at the table (default: {ContestSettings.players})",
    )
    add(
        "--games",
        type=count,
        metavar="N",
        help=f"in each match (default: {ContestSettings.games:,})",
    )
    add("--seed", type=count, metavar="S", help="makes the whole contest repeat")
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help=f"an entry's thinking time for one match (default: {ContestSettings.time_limit})",
    )
    add(
        "--memory-limit",
        type=count,
        metavar="MB",
        help=f"for an entry and its children (default: {ContestSettings.memory_limit:,})",
    )
    add("--out", type=user_path, metavar="DIR", help="for the results (default: contests/1, ...)")
    add("--json", action="store_true", help="print JSON instead of tables")


def run(path: Path, out: Path | None, json: bool, **flags: Any) -> None:
    contest = Contest(path, ContestSettings(**given_flags(flags)))
    for file, cause in contest.left_out:
        print(f"Left out {file}: {cause}.", flush=True)
    with sigterm_as_interrupt(), claimed_folder(out) as folder:
        with progress_bar() as show:
            outcome = contest.run(lambda done, total: show(done, total, f"{done:,} games"))
        with defer_interrupts():
            notes = write_reports(outcome, folder)
    if json:
        print_json(as_document(outcome))
    else:
        _print_outcome(outcome, notes)
    print(escape_controls(f"The results and a note for each entry are in {folder}."))


def _print_outcome(outcome: Marks, notes: dict[str, Path]) -> None:
    entries, rules = best_first(outcome), outcome.rules
    rows = [_row(entry, by_opponent=bool(rules.against)) for entry in entries]
    for row, entry in zip(rows, entries, strict=True):
        if entry.rating and len(entries) > 1:
            row["rating"] = rating_in_words(entry.rating)
    print_table(rows)
    games = outcome.results[0].games
    print(f"{games:,} games in each match, with --seed {rules.seed}; 95% intervals in brackets.")
    if rules.players == 1:
        print(REGRET_NOTE)
    for entry in entries:
        if entry.message:
            print(
                f"\n{entry.name}: {entry.message}\n  See {escape_controls(str(notes[entry.name]))}"
            )
    print()


def _row(entry: Standing, by_opponent: bool) -> dict[str, str]:
    row = {"entry": entry.name, "status": entry.status.value}
    if entry.results[0].opponent is None:
        row |= result_cells(entry.results[0])
    elif by_opponent:
        row |= {f"win % vs {r.opponent}": result_cells(r)["win %"] for r in entry.results}
    else:
        row["win %"] = f"{100 * entry.mean('win'):.1f}"
    return row | {"forfeited %": f"{100 * entry.mean('forfeited'):.1f}"}
