"""``fourkind score``"""

import argparse
import itertools
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fourkind_env.support.errors import InputError

from ..evaluation.score import DEFAULT_GAMES, PRACTICE, RIVALS, SEED, BotScore, Scores, score
from ..evaluation.statistics import Difference
from ..exports import add_legend, save_csv, save_plot
from ..progress import progress_bar
from .common import (
    count,
    csv_path,
    plot_path,
    points,
    print_cells,
    print_differences,
    print_json,
    print_table,
)

_BOTS_IN_A_TABLE = 4  # side by side, so that it fits a terminal
_MARKERS = "os^Dv"  # for each ten bots, after which the colours repeat


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "bots",
        nargs="+",
        metavar="BOT",
        help="a spec; or a folder of bots, such as a group of runs, as one method's seeds",
    )
    add("--players", type=count, default=2, metavar="N", help="2 to 4 (default: 2)")
    add(
        "--games",
        type=count,
        default=DEFAULT_GAMES,
        metavar="N",
        help="games against each rival (default: %(default)s)",
    )
    add("--seed", type=count, metavar="S", help="play other deals than the suite's own")
    add("--csv", type=csv_path, metavar="FILE", help="save a row for each bot and rival")
    add("--plot", type=plot_path, metavar="FILE", help="save a picture of the bots side by side")
    add("--json", action="store_true", help="print JSON instead of tables")


def run(csv: Path | None, plot: Path | None, json: bool, **flags: Any) -> None:
    for path in filter(None, (csv, plot)):
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    with progress_bar("games") as show:
        scores = score(**flags, on_progress=show)
    try:
        if csv:
            save_csv(csv, _csv_rows(scores))
        if plot:
            save_plot(partial(_plot, bots=scores.bots), plot)
    finally:  # A file that cannot be written must not cost the results.
        if json:
            print_json(asdict(scores))
        else:
            _print_scores(scores)


def _print_scores(scores: Scores) -> None:
    for start in range(0, len(scores.bots), _BOTS_IN_A_TABLE):
        _print_rewards(scores.bots[start : start + _BOTS_IN_A_TABLE])
        print()
    print_table([_summary_cells(bot) for bot in scores.bots])
    deals = "" if scores.seed == SEED else f", on the deals of seed {scores.seed}"
    print(
        f"Suite {scores.suite}, {scores.players} players, "
        f"{scores.games:,} games against each rival{deals}.",
        "Rewards are in points, and the score is their mean over the unmet rivals.",
        "The 95% intervals in brackets cover the luck of training only with several runs.",
        sep="\n",
    )
    print_differences({"On the score": (differences := _differences_to_print(scores))})
    if len(differences) < len(scores.differences):
        print("These are neighbours by score; --json has every pair.")


def _print_rewards(bots: Sequence[BotScore]) -> None:
    """A row for each rival, and a column for each bot. Only two have room for their intervals."""
    rows = []
    for results in zip(*(bot.results for bot in bots), strict=True):
        cells = [points(r.reward, r.reward_interval if len(bots) <= 2 else None) for r in results]
        rows.append([results[0].opponent, results[0].set, *cells])
    print_cells(["rival", "set", *(bot.name for bot in bots)], rows)


def _summary_cells(bot: BotScore) -> dict[str, str]:
    cells = {
        "bot": bot.name,
        "runs": str(bot.runs),
        "score": points(bot.score, bot.score_interval),
        "practice": points(bot.practice),
        "worst": f"{points(bot.worst)} {bot.worst_opponent}",
    }
    return cells | {"note": "; ".join(bot.notes)} if bot.notes else cells


def _differences_to_print(scores: Scores) -> list[Difference]:
    """Every pair of a few bots, but of many only those that are next to each other in score."""
    if len(scores.bots) <= _BOTS_IN_A_TABLE:
        return scores.differences
    by_pair = {frozenset((each.first, each.second)): each for each in scores.differences}
    ranked = [bot.name for bot in sorted(scores.bots, key=lambda bot: -bot.score)]
    return [by_pair[frozenset(pair)] for pair in itertools.pairwise(ranked)]


def _csv_rows(scores: Scores) -> list[dict[str, object]]:
    rows = []
    for bot in scores.bots:
        for result in bot.results:
            row: dict[str, object] = {"bot": bot.name, "runs": bot.runs}
            row |= {"opponent": result.opponent, "set": result.set, "reward": result.reward}
            row["reward_low"], row["reward_high"] = result.reward_interval
            row["score"] = bot.score
            row["score_low"], row["score_high"] = bot.score_interval
            row |= {"notes": "; ".join(bot.notes), "suite": scores.suite}
            rows.append(row | {"players": scores.players, "games": scores.games})
    return rows


def _plot(axes: Any, bots: Sequence[BotScore]) -> None:
    """A dot with its interval for each bot: against each rival, and at the right for its score."""
    places = np.arange(len(RIVALS) + 1)
    offsets = np.linspace(-0.45, 0.45, len(bots) + 2)[1:-1]
    dots = []
    for number, (bot, offset) in enumerate(zip(bots, offsets, strict=True)):
        rewards = 100 * np.array([*(result.reward for result in bot.results), bot.score])
        intervals = [*(result.reward_interval for result in bot.results), bot.score_interval]
        margins = np.abs(100 * np.transpose(intervals) - rewards)
        marker = _MARKERS[number // 10 % len(_MARKERS)]
        dots.append(axes.errorbar(places + offset, rewards, margins, fmt=marker, markersize=4))
    labels = [rival.replace(":", ":\n") for rival in RIVALS]
    axes.set_xticks(places, [*labels, "score"], fontsize="x-small")
    axes.set_xlim(-0.5, places[-1] + 0.5)
    axes.axvspan(-0.5, len(PRACTICE) - 0.5, color="grey", alpha=0.12, linewidth=0)
    axes.axvline(places[-1] - 0.5, color="grey", linewidth=0.8)
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.grid(visible=False, axis="x")
    axes.set_ylabel("reward in points (shaded: practice rivals)")
    add_legend(axes, dots, [bot.name for bot in bots])
