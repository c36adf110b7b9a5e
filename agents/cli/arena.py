"""``fourkind arena``"""

import argparse
import json
from dataclasses import asdict

from rich import box
from rich.console import Console
from rich.table import Table

from fourkind_env.support.errors import plain

from ..evaluation.arena import DEFAULT_GAMES, ArenaResult, run_arena
from ..evaluation.intervals import Interval
from .shared import SPEC_HELP, count, progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("specs", nargs="+", metavar="SPEC", help=f"{SPEC_HELP}; three or more play a round robin")
    add("--players", type=count, default=2, metavar="N", help="seats at the table (default: 2)")
    add(
        "--games",
        type=count,
        default=DEFAULT_GAMES,
        metavar="N",
        help="games in each match (default: %(default)s)",
    )
    add("--seed", type=count, metavar="S", help="makes the deals and the bots' choices repeat")
    add(
        "--max-rounds",
        type=count,
        metavar="N",
        help="rounds after which a game is unfinished (default: 100, or 1000 alone)",
    )
    add("--json", action="store_true", help="print JSON instead of a table")


def run(arguments: argparse.Namespace) -> None:
    with progress_bar() as show:
        results = run_arena(
            arguments.specs,
            arguments.players,
            arguments.games,
            arguments.seed,
            arguments.max_rounds,
            on_progress=lambda played, total: show(played, total, f"{played:,} games"),
        )
    if arguments.json:
        print(json.dumps({"results": [asdict(result) for result in results]}, indent=2))
        return
    rows = [_cells(result) for result in results]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in rows[0]:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*row.values())
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1_000  # A file has no edge to fold at.
    console.print(table)
    print(f"{results[0].games:,} games in each row; 95% intervals in brackets.")
    if arguments.players == 1:
        print("Regret is the turns beyond best play's: a lower bound if games are unfinished.")


def _cells(result: ArenaResult) -> dict[str, str]:
    unfinished = _percent(result.unfinished, result.unfinished_interval)
    if result.opponent is not None:
        return {
            "agent": plain(result.agent),
            "opponent": plain(result.opponent),
            "win %": _percent(result.win, result.win_interval),
            "loss %": _percent(result.loss, result.loss_interval),
            "unfinished %": unfinished,
            "rounds": f"{result.mean_rounds:.1f}",
        }
    assert result.regret is not None
    assert result.regret_interval is not None
    return {
        "agent": plain(result.agent),
        "turns": f"{result.mean_rounds:.2f}",
        "regret": "{:+.2f} ({:+.2f} to {:+.2f})".format(result.regret, *result.regret_interval),
        "unfinished %": unfinished,
    }


def _percent(share: float, interval: Interval) -> str:
    return f"{100 * share:.1f} ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})"
