"""Trains and scores the baselines of docs/measuring.md, and prints that page's tables.

It takes under an hour of one core. Finished runs and scores stay in a folder, so the same
command goes on after a stop.
"""

import io
import itertools
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from timing import benchmark_parser, print_table

from fourkind_agents import score
from fourkind_agents.bots.specs import read_bot
from fourkind_agents.cli.common import points
from fourkind_agents.evaluation.score import DEFAULT_GAMES, BotScore, Scores
from fourkind_env.support.documents import read_document, serialize_document
from fourkind_env.support.files import write_atomically

STOCK, GREEDY, SELF_PLAY = "stock MaskablePPO", "against greedy", "self-play"
MANY_STYLES, ONE_STYLE, BLOCKER = "against style:any", "against one style", "against blocker"
OPPONENTS = {  # of the quick recipe
    GREEDY: "greedy",
    MANY_STYLES: "style:any",
    ONE_STYLE: "style:{seed}",  # another member of the family for each seed
    BLOCKER: "blocker",
    SELF_PLAY: "self",
}
ONLY_FOR_TWO = (ONE_STYLE, BLOCKER)  # to save time
# Rows that are scored together, and so get their differences.
PARTS = {
    "heuristics": ("random", "greedy", "counter", "blocker"),
    "stock": (STOCK,),
    "styles": (MANY_STYLES, GREEDY, ONE_STYLE, BLOCKER),
    "self-play": (SELF_PLAY,),
    "shipped": ("champion", "master"),
}
_FORMAT = "fourkind-baselines"


class Sizes(NamedTuple):
    seeds: int
    games: int
    stock_steps: int
    flags: dict[str, Any]  # for ``train``


FULL = Sizes(5, DEFAULT_GAMES, 1_500_000, {})
QUICK = Sizes(1, 4, 1, {"steps": 1, "num_envs": 16, "eval_games": 4})


def train_stock_ppo(path: Path, players: int, seed: int, steps: int) -> None:
    """sb3-contrib's MaskablePPO with its MlpPolicy, on the compact view against ``greedy``."""
    import torch
    from sb3_contrib import MaskablePPO

    from fourkind_agents.training import FourKindVecEnv

    torch.set_num_threads(1)
    env = FourKindVecEnv(512, players, compact=True)
    model = MaskablePPO(
        "MlpPolicy", env, 3e-3, n_steps=16, batch_size=1024, n_epochs=1, seed=seed, device="cpu"
    )
    content = io.BytesIO()
    model.learn(steps).save(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content.getvalue())


def train_row(row: str, folder: Path, players: int, sizes: Sizes) -> list[str]:
    """Train what is missing of a row's bots, and return their specs."""
    from fourkind_agents.training import train

    if row != STOCK and row not in OPPONENTS:
        return [row]
    specs = []
    for seed in range(sizes.seeds):
        path = folder / row.replace(" ", "-").replace(":", "-") / f"seed-{seed}"
        if row in OPPONENTS:
            opponent = OPPONENTS[row].format(seed=seed)
            train(
                out=path,
                auto_resume=True,
                players=players,
                seed=seed,
                opponent=opponent,
                **sizes.flags,
            )
        elif not (path := path.with_suffix(".zip")).exists():
            train_stock_ppo(path, players, seed, sizes.stock_steps)
        specs.append(str(path))
    return specs


def score_once(methods: list[list[str]], file: Path, players: int, games: int) -> Scores:
    """The scores in the file, if those are of these very bots. Otherwise they are made and kept."""
    if file.exists():
        kept = read_document(file.read_bytes(), _FORMAT, 1, Scores)
        theirs = [member.fingerprint for bot in kept.bots for member in bot.members]
        if theirs == [read_bot(spec).fingerprint for method in methods for spec in method]:
            return kept
    with warnings.catch_warnings():  # The seeds against one style each have another style.
        warnings.filterwarnings("ignore", ".* but differ in opponent")
        scores = score(methods, players, games)
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, serialize_document(_FORMAT, 1, scores))
    return scores


def print_baselines(bots: dict[str, dict[int, BotScore]], table_sizes: list[int]) -> None:
    heading, rows = ["bot"], []
    for players in table_sizes:
        heading += [f"score, {players} players", "worst"]
    for row, by_size in bots.items():
        if row not in ONLY_FOR_TWO:
            cells = [row]
            for bot in by_size.values():
                cells += [points(bot.score, bot.score_interval), points(bot.worst)]
            rows.append(cells)
    print_table(heading, rows)


def compare_styles(scores: Scores, rows: list[str]) -> list[list[str]]:
    """How far training against many styles is ahead of each other row."""
    row_of = {bot.name: row for bot, row in zip(scores.bots, rows, strict=True)}
    return [
        [
            str(scores.players),
            row_of[each.second],
            points(each.difference, each.difference_interval),
            each.verdict,
        ]
        for each in scores.differences
        if row_of[each.first] == MANY_STYLES
    ]


def make_tables(out: Path, table_sizes: list[int], parts: list[str], sizes: Sizes) -> None:
    bots: dict[str, dict[int, BotScore]] = {}
    differences = []
    for players, part in itertools.product(table_sizes, parts):
        print(f"{players} players: {part}", file=sys.stderr)
        folder = out / f"{players}-players"
        rows = [row for row in PARTS[part] if players == 2 or row not in ONLY_FOR_TWO]
        methods = [train_row(row, folder, players, sizes) for row in rows]
        scores = score_once(methods, folder / f"{part}.json", players, sizes.games)
        for row, bot in zip(rows, scores.bots, strict=True):
            bots.setdefault(row, {})[players] = bot
        differences += compare_styles(scores, rows)
    print_baselines(bots, table_sizes)
    print_table(["players", f"{MANY_STYLES}, less", "difference in score", "verdict"], differences)


def main() -> None:
    parser = benchmark_parser(__doc__)
    add = parser.add_argument
    add("--out", type=Path, default="runs/baselines", help="(default: %(default)s)")
    add("--players", type=int, nargs="+", default=[2, 3, 4], help="(default: 2 3 4)")
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="(default: all)")
    arguments = parser.parse_args()
    if arguments.quick:
        with tempfile.TemporaryDirectory() as scratch:
            make_tables(Path(scratch), [2], ["stock", "styles"], QUICK)
    else:
        make_tables(arguments.out, arguments.players, arguments.parts, FULL)


if __name__ == "__main__":
    main()
