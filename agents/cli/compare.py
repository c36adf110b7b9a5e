"""``fourkind compare``"""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..evaluation.compare import Comparison, Mean, Summary
from ..exports import save_plot
from .common import (
    plot_path,
    print_differences,
    print_json,
    print_table,
    result_cells,
    share_cell,
    user_path,
    with_interval,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folders",
        nargs="+",
        type=user_path,
        metavar="RUN",
        help="a run, a policy.npz or a folder of them",
    )
    add("--plot", type=plot_path, metavar="FILE", help="save the learning curves as one picture")
    add("--json", action="store_true", help="print JSON instead of tables")


def run(folders: list[Path], plot: Path | None, json: bool) -> None:
    comparison = Comparison(folders)
    if plot:
        save_plot(comparison.plot, plot)
    if json:
        print_json(
            {
                "differing": comparison.differing,
                "runs": [_as_json(summary) for summary in comparison.summaries],
                "groups": [asdict(mean) for mean in comparison.means],
                "differences": [
                    asdict(difference) | {"opponent": opponent}
                    for opponent, differences in comparison.differences.items()
                    for difference in differences
                ],
            }
        )
        return
    _print_settings(comparison)
    _print_results(comparison)
    if any(mean.runs > 1 or mean.notes for mean in comparison.means):
        _print_means(comparison)
    if len(comparison.run_sets) > 1 and any(mean.runs == 1 for mean in comparison.means):
        print("A single run gets no verdict: train several with --seeds.")


def _print_settings(comparison: Comparison) -> None:
    rows = []
    for summary in comparison.summaries:
        steps = f"{summary.member.steps:,}" if summary.member.steps or summary.run else ""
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


def _print_means(comparison: Comparison) -> None:
    print()
    print_table([_mean_cells(mean) for mean in comparison.means])
    print("These 95% intervals are over the runs.")
    differences = comparison.differences.items()
    print_differences(
        {f"Against {who}" if who else "Alone": its for who, its in differences}, "Alone"
    )


def _mean_cells(mean: Mean) -> dict[str, str]:
    row = {"setting": mean.name, "runs": str(mean.runs)}
    if mean.opponent is None:
        row["turns"] = with_interval(mean.mean_rounds, mean.mean_rounds_interval, ".2f")
    else:
        row |= {"opponent": mean.opponent, "win %": share_cell(mean.win, mean.win_interval)}
    return row | {"note": "; ".join(mean.notes)} if mean.notes else row


def _as_json(summary: Summary) -> dict[str, Any]:
    return {
        "run": summary.name,
        "steps": summary.member.steps,
        "settings": asdict(summary.run.settings) if summary.run else None,
        "results": [asdict(result) for result in summary.results.values()],
    }
