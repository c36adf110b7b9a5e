"""``fourkind compare``"""

import argparse
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from fourkind_env.support.plots import plot_format, save_plot
from fourkind_env.support.text import escape_controls

from ..runs.comparing import differing, plot_settings, settings_of, shown
from ..runs.summaries import Summary, summaries_of
from ..runs.verdicts import Difference, Mean, judged
from .common import print_json, user_path
from .formatting import difference_cells, mean_cells, print_table, result_cells


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", type=user_path, metavar="RUN", help="a run, a group or a policy.npz")
    add("--plot", type=user_path, metavar="FILE", help="save the learning curves as one picture")
    add("--json", action="store_true", help="print JSON instead of tables")


def run(folders: list[Path], plot: Path | None, json: bool) -> None:
    if plot:
        plot_format(plot)
    runs = summaries_of(folders)
    names, settings = differing(runs), settings_of(runs)
    means, differences = judged(settings)
    if plot:
        save_plot(partial(plot_settings, settings=settings), plot)
    if json:
        verdicts = {"groups": [*map(asdict, means)], "differences": [*map(asdict, differences)]}
        print_json({"differing": names, "runs": [*map(_entry, runs)]} | verdicts)
        return
    _print_runs(runs, names)
    if any(mean.runs > 1 for mean in means):
        _print_means(means, differences)
    if len(settings) > 1 and any(mean.runs == 1 for mean in means):
        print("A single run gets no verdict: train several with --seeds.")


def _print_runs(runs: list[Summary], names: list[str]) -> None:
    steps = [f"{run.steps:,}" if run.steps or run.settings else "" for run in runs]
    print_table(
        [
            {"run": run.name, "steps made": made} | shown(run, names)
            for run, made in zip(runs, steps, strict=True)
        ]
    )
    if rows := [
        {"run": run.name, "games": f"{result.games:,}"} | result_cells(result)
        for run in runs
        for result in run.results.values()
    ]:
        print()
        print_table(rows)
        print("On deals unseen in training; 95% intervals in brackets.")


def _print_means(means: list[Mean], differences: list[Difference]) -> None:
    print()
    print_table([mean_cells(mean) for mean in means])
    if differences:
        print()
        print_table([difference_cells(difference) for difference in differences])
    print(
        "These 95% intervals are over the runs.",
        *(escape_controls(d.sentence) for d in differences),
        sep="\n",
    )


def _entry(run: Summary) -> dict[str, Any]:
    return {
        "run": run.name,
        "steps": run.steps,
        "settings": run.settings and asdict(run.settings),
        "results": [asdict(result) for result in run.results.values()],
    }
