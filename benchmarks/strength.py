"""Measures everything in docs/champion.md, and prints its tables. It takes about five minutes."""

import argparse

import numpy as np
from habits import champions_positions, habits
from report import print_table
from styles import Clinger, Hider, RandomPicker

from fourkind_agents import ArenaResult, load_agent, run_arena
from fourkind_agents.bots.champion import Champion, winning_moves
from fourkind_agents.bots.network import SamplingAgent
from fourkind_env import Agent

SEED = 2026
HEURISTICS = ("greedy", "counter", "blocker")


def share(result: ArenaResult) -> str:
    low, high = (100 * bound for bound in result.win_interval)
    return f"{100 * result.win:.1f} ({low:.1f}-{high:.1f})"


def print_results(opponents: list[str | Agent], games: int) -> None:
    rows = []
    for players in (2, 3, 4):
        for opponent in opponents:
            [result] = run_arena(["champion", opponent], players, games, SEED)
            others = (100 * result.loss, 100 * result.unfinished, result.mean_rounds)
            rows.append(
                [str(players), str(result.opponent), share(result), *(f"{x:.1f}" for x in others)]
            )
    print_table(["players", "against", "won %", "lost %", "unfinished %", "rounds"], rows)


def print_habits() -> None:
    batches = [champions_positions(2, opponent) for opponent in HEURISTICS]
    positions = (np.concatenate(part) for part in zip(*batches, strict=True))
    observations, masks = positions
    shares = {
        bot: habits(load_agent(bot, 0), observations, masks) for bot in ("champion", *HEURISTICS)
    }
    rows = [
        [habit, *(f"{of_bot[habit]:.0%}" for of_bot in shares.values())]
        for habit in shares["champion"]
    ]
    print_table(["when it can, it...", *shares], rows)


def print_missed_wins() -> None:
    """What the champion's one rule adds to its networks."""
    for players in (2, 3, 4):
        observations, masks = champions_positions(players, "counter")
        winning = winning_moves(observations, masks)
        chances = SamplingAgent.probabilities(Champion(), observations, masks)
        missed = 1 - (chances * winning).sum(axis=1)[winning.any(axis=1)].mean()
        print(f"{players} players: the bare network turns down {missed:.2%} of winning moves")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=40_000, help="in each match")
    games = parser.parse_args().games
    print_results(list(HEURISTICS), games)
    print_results(["random", RandomPicker(), Clinger(), Hider()], games // 4)
    [alone] = run_arena(["champion"], 1, 5 * games, SEED)
    interval = " to ".join(f"{bound:.2f}" for bound in alone.regret_interval or ())
    print(f"Alone: {alone.mean_rounds:.2f} turns, regret {alone.regret:.2f} ({interval})\n")
    print_habits()
    print_missed_wins()


if __name__ == "__main__":
    main()
