"""Measures everything in docs/shipped-bots.md but the exploiters, in about twenty minutes."""

import itertools

import gymnasium
import numpy as np
from timing import benchmark_parser, print_table
from workloads import positions_of

from fourkind_agents import ArenaResult, load_agent, run_arena
from fourkind_agents.bots.built_in import LEVELS
from fourkind_agents.bots.solver import turns_after_discard
from fourkind_agents.evaluation.statistics import mean_interval
from fourkind_env import Agent
from fourkind_env.layout import (
    DISCARD,
    DRAW,
    HELD,
    PASSED,
    REACH,
    SHOWN,
    THROWN,
    UNACCOUNTED,
    Flags,
    Masks,
    Observations,
    rank_rows,
)

SEED = 2026
BOTS = ("master", "champion")
HEURISTICS = ("greedy", "counter", "blocker")


def win_cell(result: ArenaResult) -> str:
    low, high = (100 * bound for bound in result.win_interval)
    return f"{100 * result.win:.1f} ({low:.1f}-{high:.1f})"


def print_results(opponents: list[str], games: int) -> None:
    rows = []
    for players, opponent in itertools.product((2, 3, 4), opponents):
        results = [run_arena([bot, opponent], players, games, SEED)[0] for bot in BOTS]
        row = [str(players), str(results[0].opponent)]
        for result in results:
            row += [win_cell(result), f"{100 * result.loss:.1f}", f"{100 * result.unfinished:.1f}"]
        rows.append(row)
    columns = [column for bot in BOTS for column in (f"{bot} won", "lost", "unfinished")]
    print_table(["players", "against", *columns], rows)


def print_lone_regret(games: int) -> None:
    """The sum of what each discard gives away. It has far less noise than counting turns."""
    for name in BOTS:
        envs = gymnasium.make_vec("fourkind_env:FourKind-v0", games, num_players=1, max_rounds=None)
        bot, regrets, going = load_agent(name, SEED), np.zeros(games), np.ones(games, dtype=bool)
        observations, info = envs.reset(seed=SEED * games)
        while going.any():
            actions = bot.act(observations, info["action_mask"])
            rows = np.flatnonzero(going & (actions >= DISCARD))
            turns = turns_after_discard(observations[rows])
            regrets[rows] += turns[range(len(rows)), actions[rows] - DISCARD] - turns.min(axis=1)
            observations, _, ended, _, info = envs.step(actions)
            going &= ~ended
        low, high = mean_interval(regrets)
        print(f"Alone, {name} gives away {regrets.mean():.3f} turns ({low:.3f} to {high:.3f})")


def print_habits(steps: int) -> None:
    batches = [
        positions_of(bot, 2, opponent, steps) for bot in BOTS for opponent in (*HEURISTICS, bot)
    ]
    observations, masks = (np.concatenate(part) for part in zip(*batches, strict=True))
    shares = {bot: habits(load_agent(bot, 0), observations, masks) for bot in (*BOTS, *HEURISTICS)}
    rows = [[habit, *(f"{of[habit]:.0%}" for of in shares.values())] for habit in shares[BOTS[0]]]
    print_table(["when it can, it...", *shares], rows)


def print_levels(games: int) -> None:
    rows = []
    for below, level in itertools.pairwise((None, *LEVELS)):
        [greedy] = run_arena(["greedy", level], 2, games, SEED)
        lead = ""
        if below:
            [step] = run_arena([level, below], 2, games, SEED)
            lead = f"{100 * (step.win - step.loss):+.1f}"
        rows.append([str(level), win_cell(greedy), lead])
    print_table(["bot", "greedy wins against it", "won minus lost against the level below"], rows)


def habits(agent: Agent, observations: Observations, masks: Masks) -> dict[str, float]:
    """For two players: in what share of the positions that offer a kind of move it is made."""
    rows, actions = rank_rows(observations), agent.act(observations, masks)
    held, top, rival = rows[:, :, HELD], rows[:, :, REACH[0]] == 1, rows[:, :, SHOWN[1]]
    alive = held + rows[:, :, UNACCOUNTED] + top == 4
    taking, largest = masks[:, DRAW] == 1, held.max(axis=1)
    discardable = (masks[:, DISCARD:] == 1) & (largest < 4)[:, None]
    chosen = np.arange(held.shape[1]) == (actions - DISCARD)[:, None]

    def picks_up(ranks: Flags) -> float:
        return float(np.mean(actions[taking & (ranks & top).any(axis=1)] != DRAW))

    def discards(ranks: Flags, instead_of: Flags) -> float:
        offered = (ranks & discardable).any(axis=1) & (instead_of & discardable).any(axis=1)
        return float(np.mean((ranks & chosen).any(axis=1)[offered]))

    single, unwanted = held == 1, rows[:, :, THROWN[1]] + rows[:, :, PASSED[1]] > 0
    fresh_single = single & alive & ~unwanted
    return {
        "picks up to make its first pair": picks_up(alive & single & (largest == 1)[:, None]),
        "picks up to make three of a kind": picks_up(alive & (held == 2)),
        "picks up a rank that it does not hold": picks_up(held == 0),
        "gives a rival's known pair or triple a card": discards(
            single & (rival >= 2), single & (rival == 0)
        ),
        "discards what the rival has refused, given the choice": discards(
            single & unwanted, fresh_single
        ),
        "breaks up three of a kind that the rival blocks": discards(
            (held == 3) & (rival == 1), single
        ),
    }


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("--games", type=int, default=40_000, help="in each match")
    arguments = parser.parse_args()
    games = 4 if arguments.quick else arguments.games
    print_results([*HEURISTICS, "champion", "master", "style:hider"], games)
    print_results(["style:picker", "style:clinger"], games // 4)
    print_lone_regret(games)
    print_habits(steps=10 if arguments.quick else 200)
    print_levels(games)


if __name__ == "__main__":
    main()
