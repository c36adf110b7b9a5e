"""The top of the ladder: each bot's score, and the edge of the best exploiter that is known.

Each table size takes about three minutes. Nothing is timed, so the machine may be busy.
"""

import sys
from pathlib import Path

from timing import Target, judge, parse_table_sizes, print_table

from fourkind_agents import load_agent, run_arena, score
from fourkind_agents.cli.common import points

BOTS = ("legend", "grandmaster", "master")
EXPLOITERS = Path(__file__).with_name("exploiters")
GAMES = 40_000  # against each rival
DUEL_GAMES = 240_000
SEED = 2027
LEAST_AGAINST_MASTER = {2: -1, 3: 0, 4: 0}  # of grandmaster, in points by table size


def duel(first: object, second: str, players: int, games: int) -> str:
    [result] = run_arena([first, second], players, games, SEED)
    assert result.reward is not None
    return points(result.reward, result.reward_interval)


def measure(players: int, quick: bool) -> list[Target]:
    """Print the figures at one table size, and return its targets."""
    bots, games = score(list(BOTS), players, 4 if quick else GAMES).bots, 4 if quick else DUEL_GAMES
    rows = [
        [results[0].opponent, *(points(result.reward) for result in results)]
        for results in zip(*(bot.results for bot in bots), strict=True)
    ]
    exploiters = {
        name: load_agent(EXPLOITERS / f"against-{name}{players}.npz", deterministic=True)
        for name in BOTS[:2]
    }
    unfinished = (run_arena([name], players, games // 4, SEED)[0].unfinished for name in BOTS)
    rows += [
        ["practice rivals", *(points(bot.practice) for bot in bots)],
        ["score", *(points(bot.score, bot.score_interval) for bot in bots)],
        ["against grandmaster", duel("legend", "grandmaster", players, games), "", ""],
        ["edge", *(duel(bot, name, players, games) for name, bot in exploiters.items()), ""],
        ["unfinished against itself", *(f"{share:.1%}" for share in unfinished)],
    ]
    print_table([f"{players} players", *BOTS], rows)

    _, new, old = bots
    [against_master] = (result.reward for result in new.results if result.opponent == "master")
    name = f"grandmaster at {players}"
    return [
        Target(f"{name}: lead in score", [100 * (new.score - old.score)], at_least=1),
        Target(f"{name}: lead in practice", [100 * (new.practice - old.practice)], at_least=3),
        Target(f"{name}: against master", [100 * against_master], LEAST_AGAINST_MASTER[players]),
    ]


def main() -> int:
    sizes, quick = parse_table_sizes(__doc__, LEAST_AGAINST_MASTER)
    return judge([target for players in sizes for target in measure(players, quick)], quick)


if __name__ == "__main__":
    sys.exit(main())
