"""Results as tables and sentences."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fourkind_env.support.text import escape_controls

from ..evaluation.arena import ArenaResult
from ..evaluation.statistics import Difference, Interval

REGRET_NOTE = "Regret is the turns beyond best play's: a lower bound if games are unfinished."


def print_table(rows: Sequence[Mapping[str, str]]) -> None:
    """Print rows that each have their cells by heading. A row may leave some out."""
    headings = list({heading: None for row in rows for heading in row})
    print_cells(headings, [[row.get(heading, "") for heading in headings] for row in rows])


def print_cells(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table whose headings may be users' names, and so need not differ."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in headings:
        table.add_column(Text(escape_controls(heading)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(escape_controls(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1_000  # A file has no edge to fold at.
    console.print(table)


def print_differences(differences: Mapping[str, Sequence[Difference]], in_turns: str = "") -> None:
    """Print the differences and their verdicts, by the words that say what was measured.

    They are in points, but for those under the words ``in_turns``.
    """
    rows = []
    for measure, each in ((key, it) for key, listed in differences.items() for it in listed):
        row = {"first": each.first, "second": each.second}
        row |= {"measured": measure.lower()[0] + measure[1:]} if len(differences) > 1 else {}
        figures = each.difference, each.difference_interval
        if measure == in_turns:
            rows.append(row | {"difference in turns": with_interval(*figures, "+.2f")})
        else:
            rows.append(row | {"difference in points": points(*figures)})
    if rows:
        print()
        print_table(rows)
    for measure, listed in differences.items():
        for each in listed:
            print(escape_controls(f"{measure}, {each.describe()}."))


def with_interval(value: float, interval: Interval | None, style: str) -> str:
    """A figure such as "3.1 (2.9 to 3.3)", with each number in this format."""
    if interval is None:
        return f"{value:{style}}"
    low, high = interval
    return f"{value:{style}} ({low:{style}} to {high:{style}})"


def points(value: float, interval: Interval | None = None) -> str:
    """A reward, or a difference of shares, in hundredths and with its sign."""
    if interval is None:
        return f"{100 * value:+z.1f}"
    low, high = interval
    return with_interval(100 * value, (100 * low, 100 * high), "+z.1f")


def share_cell(share: float, interval: Interval | None) -> str:
    """A share in per cent, such as "81.7 (81.0-82.4)"."""
    if interval is None:
        return f"{100 * share:.1f}"
    low, high = interval
    return f"{100 * share:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def result_cells(result: ArenaResult) -> dict[str, str]:
    """A match as a table's row, without its first bot's name."""
    unfinished = share_cell(result.unfinished, result.unfinished_interval)
    if result.regret is None:
        return {
            "opponent": str(result.opponent),
            "win %": share_cell(result.win, result.win_interval),
            "loss %": share_cell(result.loss, result.loss_interval),
            "unfinished %": unfinished,
            "rounds": f"{result.mean_rounds:.1f}",
        }
    return {
        "turns": f"{result.mean_rounds:.2f}",
        "regret": with_interval(result.regret, result.regret_interval, "+.2f"),
        "unfinished %": unfinished,
    }


def describe_result(result: ArenaResult) -> str:
    """A trained bot's match as a sentence or two."""
    games = f"{result.games:,} unseen games"
    if result.regret is None:
        low, high = result.win_interval
        return (
            f"Against {result.opponent} it wins {result.win:.1%} of {games} "
            f"(95% interval {low:.1%} to {high:.1%}; {result.unfinished:.1%} unfinished)."
        )
    low, high = result.mean_rounds_interval
    turns = (
        f"{result.mean_rounds:.2f} turns in {games} "
        f"(95% interval {low:.2f} to {high:.2f}), {result.regret:+.2f} beside best play."
    )
    if cut_off := round(result.unfinished * result.games):
        return f"Alone it takes at least {turns} {cut_off:,} of them were cut off unfinished."
    return f"Alone it takes {turns}"
