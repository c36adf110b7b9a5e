"""``grandmaster`` beside ``master``: the score, the practice rivals, and the edge of ``exploit``.

Each table size takes up to ten minutes of one core. Nothing is timed, so the machine may be busy.
"""

import sys
import tempfile
from typing import Any

from report import print_table
from timing import Target, judge, parse_table_sizes

from fourkind_agents import score
from fourkind_agents.cli.formatting import points
from fourkind_agents.training import exploit

GAMES = 40_000  # against each rival
# In points, by table size.
LEAST_AGAINST_MASTER = {2: -1, 3: 0, 4: 0}
MOST_EDGE = {2: 2, 3: 2, 4: 3}


def measure(players: int, quick: bool) -> list[Target]:
    """Print the figures at one table size, and return its targets."""
    scores = score(["grandmaster", "master"], players, 4 if quick else GAMES)
    (new, old), [lead] = scores.bots, scores.differences
    with tempfile.TemporaryDirectory() as folder:
        tiny: dict[str, Any] = {"steps": 1, "games": 4} if quick else {}
        found = exploit("grandmaster", out=folder, players=players, **tiny)

    rows = [
        [ours.opponent, points(ours.reward, ours.reward_interval), points(theirs.reward)]
        for ours, theirs in zip(new.results, old.results, strict=True)
    ]
    rows += [
        ["practice rivals", points(new.practice), points(old.practice)],
        ["score", points(new.score, new.score_interval), points(old.score, old.score_interval)],
        ["lead in score", points(lead.difference, lead.difference_interval), ""],
        ["edge of exploit", points(found.edge, found.edge_interval), ""],
    ]
    print_table([f"{players} players", "grandmaster", "master"], rows)

    [against_master] = (result.reward for result in new.results if result.opponent == "master")
    return [
        Target(f"{players}: lead in score", [100 * lead.difference], at_least=1),
        Target(f"{players}: lead in practice", [100 * (new.practice - old.practice)], at_least=3),
        Target(f"{players}: against master", [100 * against_master], LEAST_AGAINST_MASTER[players]),
        Target(f"{players}: edge of exploit", [100 * found.edge], at_most=MOST_EDGE[players]),
    ]


def main() -> int:
    sizes, quick = parse_table_sizes(__doc__, MOST_EDGE)
    return judge([target for players in sizes for target in measure(players, quick)], quick)


if __name__ == "__main__":
    sys.exit(main())
