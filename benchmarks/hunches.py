"""Fits the coach's guess at the rivals' hands, and checks it against master's real ones."""

import gymnasium
import numpy as np
from numpy.typing import NDArray
from report import print_table

from fourkind_agents import load_agent
from fourkind_agents.coach.hunches import WEIGHTS, clues_in
from fourkind_env import Game
from fourkind_env.layout import NUM_RANKS, Observations
from fourkind_env.model.game import game_at
from fourkind_env.model.positions import sample_tables

Counts = NDArray[np.int64]  # by position, rival and rank
SIZES, TABLES, STEPS = (2, 3, 4), 600, 40


def rivals_hands(games: list[Game]) -> Counts:
    ranks = [[[card.rank for card in hand] for hand in game.hands[1:]] for game in games]
    return np.asarray((np.array(ranks)[..., None] == np.arange(NUM_RANKS)).sum(axis=2))


def real_positions(players: int) -> tuple[Observations, Counts]:
    """From the first steps of games, which is where people spend their time."""
    envs = gymnasium.make_vec(
        "fourkind_env:FourKind-v0",
        TABLES,
        num_players=players,
        opponents="master",
        max_rounds=30,
        autoreset_mode="SameStep",
    )
    master, seen, hands = load_agent("master", 0), [], []
    observations, info = envs.reset(seed=0)
    for step in range(STEPS):
        if step % 7 == 3:
            seen.append(observations)
            hands.append(rivals_hands(list(envs.get_attr("game"))))  # type: ignore[attr-defined]
        observations, *_, info = envs.step(master.act(observations, info["action_mask"]))
    return np.concatenate(seen), np.concatenate(hands)


def sampled_hands(seen: Observations, weights: NDArray[np.float64], seed: int) -> Counts:
    tables = sample_tables(seen, np.arange(len(seen)), seed, clues_in(seen) @ weights)
    return rivals_hands([game_at(tables[index : index + 1]) for index in range(len(seen))])


def clues_that_hold(seen: Observations, hands: Counts) -> NDArray[np.float64]:
    clues = clues_in(seen)[:, : hands.shape[1]]
    return np.asarray(np.take_along_axis(clues, hands[..., None, None], axis=3).sum(axis=(1, 2, 3)))


def main() -> None:
    data, weights = [real_positions(players) for players in SIZES], np.zeros(len(WEIGHTS))
    real = np.concatenate([clues_that_hold(*pair) for pair in data])
    for seed in range(20):  # Newton's method, until sampled hands show each clue as real ones do.
        samples = [
            np.concatenate(
                [clues_that_hold(s, sampled_hands(s, weights, 2 * seed + n)) for s, _ in data]
            )
            for n in (0, 1)
        ]
        gap = real.mean(axis=0) - np.mean(samples, axis=(0, 1))
        step = np.linalg.solve(np.cov((samples[0] - samples[1]).T) / 2, gap)
        weights += step / max(1.5, np.abs(step).max())
    print_table(["clue", "fitted weight"], zip(WEIGHTS, map("{:.1f}".format, weights), strict=True))

    rows = []
    for players, (seen, hands) in zip(SIZES, data, strict=True):
        guesses = (sampled_hands(seen, np.array(w), 0) for w in (0 * weights, [*WEIGHTS.values()]))
        rows.append(
            [str(players), *(f"{(h.max(axis=2) == 3).mean():.0%}" for h in (hands, *guesses))]
        )
    print_table(
        ["players", "rivals with three of a kind", "sampled uniformly", "by the coach"], rows
    )


if __name__ == "__main__":
    main()
