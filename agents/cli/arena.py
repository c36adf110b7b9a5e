"""``fourkind arena``"""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fourkind_env.support.errors import InputError

from ..bots.specs import KINDS_OF_SPEC
from ..evaluation.arena import (
    DEFAULT_GAMES,
    DEFAULT_LIMIT,
    OUTCOMES,
    ArenaResult,
    GameSaver,
    Tournament,
    run_tournament,
)
from ..evaluation.statistics import Rating
from ..progress import progress_bar
from .common import (
    REGRET_NOTE,
    command_line,
    count,
    points,
    print_json,
    print_table,
    result_cells,
    say,
    user_path,
    with_interval,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "specs",
        nargs="+",
        metavar="SPEC",
        help=f"{KINDS_OF_SPEC}; three or more play a round robin",
    )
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
    add("--deterministic", action="store_true", help="networks make their likeliest move")
    add("--save-games", type=user_path, metavar="DIR", help="save games as records, for replay")
    add("--only", type=str.lower, choices=OUTCOMES, help="save only these, for a row's first bot")
    add("--save-limit", type=count, metavar="N", help=f"for each row (default: {DEFAULT_LIMIT})")
    add("--json", action="store_true", help="print JSON instead of a table")


def run(
    save_games: Path | None, only: str | None, save_limit: int | None, json: bool, **flags: Any
) -> None:
    if not save_games and (only or save_limit is not None):
        raise InputError("--only and --save-limit need --save-games")
    limit = DEFAULT_LIMIT if save_limit is None else save_limit
    saver = GameSaver(save_games, only, limit) if save_games else None
    with progress_bar("games") as show:
        tournament = run_tournament(**flags, saver=saver, on_progress=show)
    if json:
        print_json(asdict(tournament) | ({"saved": list(map(str, saver.saved))} if saver else {}))
        return
    _print_results(tournament)
    if saver:
        print()
        say(f"Games saved in {save_games}: {len(saver.saved):,}.")
        for path in saver.saved[:1]:
            print("Review one with:\n ", command_line("replay", path, "--review"))


def _print_results(tournament: Tournament) -> None:
    results = tournament.results
    print_table([_result_row(result) for result in results])
    games, seed = results[0].games, tournament.seed
    print(f"{games:,} games in each row, with --seed {seed}; 95% intervals in brackets.")
    if tournament.players == 1:
        print(REGRET_NOTE)
    elif tournament.players > 2:
        print(
            f"In won minus lost a loss counts 1/{tournament.players - 1}, as in the env's reward."
        )
    if len(tournament.ranking) > 2:
        rows = [
            {"place": str(place), "agent": rating.agent, "rating": rating_in_words(rating)}
            for place, rating in enumerate(tournament.ranking, start=1)
        ]
        print()
        print_table(rows)
        print("Bradley-Terry ratings on the Elo scale. A lower bot may still beat a higher one.")


def _result_row(result: ArenaResult) -> dict[str, str]:
    row = {"agent": result.agent} | result_cells(result)
    if result.opponent is not None and result.reward is not None and result.reward_interval:
        row["won minus lost"] = points(result.reward, result.reward_interval)
    return row


def rating_in_words(rating: Rating) -> str:
    return with_interval(rating.rating, rating.rating_interval, "+.0f")
