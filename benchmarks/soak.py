"""Plays random steps with bounds checks on, and tests the engine's invariants after every one."""

import os

os.environ["NUMBA_BOUNDSCHECK"] = "1"

import numba
import numpy as np
from timing import benchmark_parser

from fourkind_env import layout
from fourkind_env.batch.tables import Tables
from fourkind_env.engine.table import TableArray
from fourkind_env.layout import DISCARD, HELD, ROW_SIZE, UNACCOUNTED, Masks, Observations

TABLES = 2048
# The caller's seats move at random.
RIVALS = {"self": 4, "greedy": 1, "counter": 1, "blocker": 1, "style:any": 1}
HIGH = layout.upper_bounds()


def check(tables: TableArray, observations: Observations, masks: Masks) -> None:
    """Counts everything again from the piles and hands, without the engine's shortcuts."""
    for index, table in enumerate(tables):
        observation, mask = observations[index], masks[index]
        places = np.zeros(52, np.int64)
        held, elsewhere = np.zeros(13, np.int64), np.zeros(13, np.int64)
        in_hands = discarded = 0
        in_play = table["winner"] < 0 and table["turns"] < table["max_turns"]
        observer = table["current"] if in_play else 0
        for seat in range(table["num_players"]):
            hand, cards = table["hands"][seat][: 4 + table["owed"] * (seat == table["current"])], 0
            for card in hand:
                places[card] += 1
                cards |= 1 << int(np.int64(card))
                (held if seat == observer else elsewhere)[card // 4] += 1
            assert cards == table["held"][seat]
            four_alike = len(hand) == 4 and hand.min() // 4 == hand.max() // 4
            assert four_alike == (seat == table["winner"])
            in_hands |= cards
        for card in table["draw_pile"][table["draw_front"] :]:
            places[card] += 1
            elsewhere[card // 4] += 1
        for card in table["discard_pile"][: table["discard_size"]]:
            places[card] += 1
            discarded |= 1 << int(np.int64(card))
        assert (places == 1).all()
        assert discarded == table["discarded"]
        assert (table["shown"] | table["traced"]) & ~in_hands == 0
        assert ((observation >= 0) & (observation <= HIGH)).all()
        for rank in range(13):
            assert observation[rank * ROW_SIZE + HELD] == held[rank]
            assert observation[rank * ROW_SIZE + UNACCOUNTED] <= elsewhere[rank]
            assert not in_play or mask[DISCARD + rank] == (table["owed"] > 0 and held[rank] > 0)
        if in_play:
            assert table["owed"] or table["draw_front"] < 52
            reach = min(table["num_players"] - 1, table["discard_size"])
            assert mask[:DISCARD].sum() == (0 if table["owed"] else 1 + reach)


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("--steps", type=int, default=100_000_000)
    arguments = parser.parse_args()
    rounds = 1 if arguments.quick else -(-arguments.steps // (4 * TABLES))
    rng, checker = np.random.default_rng(0), check if arguments.quick else numba.njit(check)
    for players in (1, 2, 3, 4):
        tables, games = Tables(4 if arguments.quick else TABLES, players, max_rounds=200), 0
        tables.seat_opponents(RIVALS, self_play=True)
        result = tables.reset(range(tables.count))
        for _ in range(rounds):
            noise = rng.integers(1, 128, result.masks.shape, dtype=np.int8)
            result = tables.step((result.masks * noise).argmax(axis=1), strict=True)
            checker(tables.array, result.observations, result.masks)
            games += len(result.ended)
        steps = rounds * tables.count
        print(f"{players} players: {steps:,} steps and {games:,} games, with no fault", flush=True)


if __name__ == "__main__":
    main()
