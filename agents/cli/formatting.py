"""Results as tables and sentences."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fourkind_env.support.text import escape_controls

from ..evaluation.arena import ArenaResult
from ..evaluation.intervals import Interval

if TYPE_CHECKING:
    from ..runs.verdicts import Difference, Mean

REGRET_NOTE = "Regret is the turns beyond best play's: a lower bound if games are unfinished."


def print_table(rows: Sequence[Mapping[str, str]]) -> None:
    """Each row has its cells under their headings."""
    headings = list({heading: None for row in rows for heading in row})
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in headings:
        table.add_column(Text(escape_controls(heading)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(escape_controls(row.get(heading, ""))) for heading in headings))
    console = Console()
    if not console.is_terminal:
        console.width = 1_000  # A file has no edge to fold at.
    console.print(table)


def result_cells(result: ArenaResult) -> dict[str, str]:
    unfinished = _percent(result.unfinished, result.unfinished_interval)
    if result.regret is None or result.regret_interval is None:
        return {
            "opponent": str(result.opponent),
            "win %": _percent(result.win, result.win_interval),
            "loss %": _percent(result.loss, result.loss_interval),
            "unfinished %": unfinished,
            "rounds": f"{result.mean_rounds:.1f}",
        }
    return {
        "turns": f"{result.mean_rounds:.2f}",
        "regret": "{:+.2f} ({:+.2f} to {:+.2f})".format(result.regret, *result.regret_interval),
        "unfinished %": unfinished,
    }


def mean_cells(mean: "Mean") -> dict[str, str]:
    row = {"setting": mean.name, "runs": str(mean.runs)}
    if mean.opponent is None:
        spread = mean.mean_rounds_interval
        reach = " ({:.2f} to {:.2f})".format(*spread) if spread else ""
        return row | {"turns": f"{mean.mean_rounds:.2f}{reach}"}
    win = _percent(mean.win, mean.win_interval) if mean.win_interval else f"{100 * mean.win:.1f}"
    return row | {"opponent": mean.opponent, "win %": win}


def difference_cells(gap: "Difference") -> dict[str, str]:
    row, figures = (
        {"first": gap.first, "second": gap.second},
        (gap.difference, *gap.difference_interval),
    )
    if gap.opponent is None:
        return row | {"difference in turns": "{:+.2f} ({:+.2f} to {:+.2f})".format(*figures)}
    points = "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * figure for figure in figures))
    return row | {"opponent": gap.opponent, "difference in points": points}


def describe_result(result: ArenaResult) -> str:
    games = f"{result.games:,} unseen games"
    if result.regret is None:
        low, high = result.win_interval
        return (
            f"Against {result.opponent} it wins {result.win:.1%} of {games} "
            f"(95% interval {low:.1%} to {high:.1%}; {result.unfinished:.1%} unfinished)."
        )
    low, high = result.mean_rounds_interval
    cut_off = round(result.unfinished * result.games)
    return (
        f"Alone it takes {'at least ' * bool(cut_off)}{result.mean_rounds:.2f} turns in {games} "
        f"(95% interval {low:.2f} to {high:.2f}), {result.regret:+.2f} beside best play."
    ) + f" {cut_off:,} of them were cut off unfinished." * bool(cut_off)


def _percent(share: float, interval: Interval) -> str:
    return f"{100 * share:.1f} ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})"
