"""``fourkind compare``"""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fourkind_env.support.plots import plot_format, save_plot
from fourkind_env.support.text import escape_controls

from ..evaluation.run_statistics import NOT_SETTLED, describe_verdict
from ..runs.comparing import Comparison, Difference, Mean
from ..runs.summaries import Summary, read_summaries
from .common import print_json, user_path
from .formatting import points, print_table, result_cells, share_cell, with_interval


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", type=user_path, metavar="RUN", help="a run, a group or a policy.npz")
    add("--plot", type=user_path, metavar="FILE", help="save the learning curves as one picture")
    add("--json", action="store_true", help="print JSON instead of tables")


def run(folders: list[Path], plot: Path | None, json: bool) -> None:
    if plot:
        plot_format(plot)
    comparison = Comparison(read_summaries(folders))
    if plot:
        save_plot(comparison.plot, plot)
    if json:
        print_json(
            {
                "differing": comparison.differing,
                "runs": [_as_json(summary) for summary in comparison.summaries],
                "groups": [asdict(mean) for mean in comparison.means],
                "differences": [asdict(difference) for difference in comparison.differences],
            }
        )
        return
    _print_settings(comparison)
    _print_results(comparison)
    if any(mean.runs > 1 for mean in comparison.means):
        _print_means(comparison.means, comparison.differences)
    if len(comparison.run_sets) > 1 and any(mean.runs == 1 for mean in comparison.means):
        print("A single run gets no verdict: train several with --seeds.")


def _print_settings(comparison: Comparison) -> None:
    rows = []
    for summary in comparison.summaries:
        steps = f"{summary.steps:,}" if summary.steps or summary.run else ""
        settings = comparison.describe_settings(summary, comparison.differing)
        rows.append({"run": summary.name, "steps made": steps} | settings)
    print_table(rows)


def _print_results(comparison: Comparison) -> None:
    rows = []
    for summary in comparison.summaries:
        for identity, result in summary.results.items():
            row = {"run": summary.name, "games": f"{result.games:,}"} | result_cells(result)
            if result.opponent:
                row["opponent"] = comparison.bot_names[identity]
            rows.append(row)
    if rows:
        print()
        print_table(rows)
        print("On deals unseen in training; 95% intervals in brackets.")


def _print_means(means: list[Mean], differences: list[Difference]) -> None:
    print()
    print_table([_mean_cells(mean) for mean in means])
    if differences:
        print()
        print_table([_difference_cells(difference) for difference in differences])
    print("These 95% intervals are over the runs.")
    for each in differences:
        lead = f"Against {each.opponent}" if each.opponent else "Alone"
        verdict = describe_verdict(each.first, each.second, each.verdict)
        ending = " by so few seeds." if each.verdict == NOT_SETTLED else "."
        print(escape_controls(f"{lead}, {verdict}{ending}"))


def _mean_cells(mean: Mean) -> dict[str, str]:
    row = {"setting": mean.name, "runs": str(mean.runs)}
    if mean.opponent is None:
        return row | {"turns": with_interval(mean.mean_rounds, mean.mean_rounds_interval, ".2f")}
    return row | {"opponent": mean.opponent, "win %": share_cell(mean.win, mean.win_interval)}


def _difference_cells(each: Difference) -> dict[str, str]:
    row = {"first": each.first, "second": each.second}
    figures = each.difference, each.difference_interval
    if each.opponent is None:
        return row | {"difference in turns": with_interval(*figures, "+.2f")}
    return row | {"opponent": each.opponent, "difference in points": points(*figures)}


def _as_json(summary: Summary) -> dict[str, Any]:
    return {
        "run": summary.name,
        "steps": summary.steps,
        "settings": asdict(summary.run.settings) if summary.run else None,
        "results": [asdict(result) for result in summary.results.values()],
    }
