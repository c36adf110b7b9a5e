"""``fourkind compare``"""

import argparse
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from fourkind_env.support.plots import kind_of_picture, save_plot

from ..runs.comparing import RunSummary, differing, plot_runs, shown, summary_of
from .shared import print_json, user_path
from .tables import cells, print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", type=user_path, metavar="RUN", help="a run's folder")
    add("--plot", type=user_path, metavar="FILE", help="save the learning curves as one picture")
    add("--json", action="store_true", help="print JSON instead of tables")


def run(folders: list[Path], plot: Path | None, json: bool) -> None:
    if plot:
        kind_of_picture(plot)
    runs = [summary_of(folder) for folder in folders]
    names = differing(runs)
    if plot:
        save_plot(partial(plot_runs, runs=runs), plot)
    if json:
        print_json({"differing": names, "runs": [_entry(run) for run in runs]})
        return
    print_table(
        [{"run": run.name, "steps made": f"{run.steps:,}"} | shown(run, names) for run in runs]
    )
    if rows := [
        {"run": run.name, "games": f"{result.games:,}"} | cells(result)
        for run in runs
        for result in run.results
    ]:
        print()
        print_table(rows)
        print("On deals unseen in training; 95% intervals in brackets.")


def _entry(run: RunSummary) -> dict[str, Any]:
    results = [asdict(result) for result in run.results]
    return {
        "run": run.name,
        "steps": run.steps,
        "settings": asdict(run.settings),
        "results": results,
    }
