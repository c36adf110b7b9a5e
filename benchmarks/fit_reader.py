"""Fits the network that reads hands: python benchmarks/fit_reader.py agents/coach/reader.npz

It maximises the exact likelihood of the rivals' whole hands, and takes ten minutes on one core.
"""

from typing import NamedTuple

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray
from timing import benchmark_parser

from fourkind_agents import load_agent
from fourkind_agents.coach.reading import KNOWN_BOTS, features_of, run_network
from fourkind_env.layout import HAND_SIZE, MAX_REACH, NUM_RANKS, Observations
from fourkind_env.observations import hand_probabilities

OBSERVERS = ("random", "greedy", "blocker", "level2", "master")
TABLES = {2: 1024, 3: 448, 4: 320}  # for each observer and line-up, by table size
MIXED_LINE_UPS = 6  # beside those in which all rivals are alike
STEPS, KEPT_SHARE, MAX_ROUNDS = 110, 0.09, 45
NAME_HIDDEN = 0.15
WIDTH, BATCH, EPOCHS, RATE = 48, 256, 4, 6e-3


class Examples(NamedTuple):
    observations: Observations
    hands: NDArray[np.int8]  # by position, rival and rank
    bots: NDArray[np.int64]  # by position and rival, as places in KNOWN_BOTS


def real_hands(
    observer: str, rivals: list[str], tables: int, rng: np.random.Generator
) -> tuple[Observations, NDArray[np.int8]]:
    """Some of the observer's positions, with what the rivals held in each."""
    envs = gymnasium.make_vec(
        "fourkind_env:FourKind-v0",
        tables,
        num_players=len(rivals) + 1,
        opponents=rivals,
        max_rounds=MAX_ROUNDS,
        autoreset_mode="SameStep",
    )
    bot, seen, hands = load_agent(observer, int(rng.integers(2**32))), [], []
    observations, info = envs.reset(seed=int(rng.integers(2**62)))
    for _ in range(STEPS):
        kept = rng.random(tables) < KEPT_SHARE
        seen.append(observations[kept])
        hands.append(envs.hands()[kept, 1:])  # type: ignore[attr-defined]
        observations, *_, info = envs.step(bot.act(observations, info["action_mask"]))
    return np.concatenate(seen), np.concatenate(hands)


def examples_for(players: int, tables: int, rng: np.random.Generator) -> Examples:
    line_ups = [[bot] * (players - 1) for bot in range(1, len(KNOWN_BOTS))]
    if players > 2:
        line_ups += rng.integers(1, len(KNOWN_BOTS), (MIXED_LINE_UPS, players - 1)).tolist()
    parts = []
    for bots in line_ups:
        for observer in OBSERVERS:
            seen, hands = real_hands(observer, [KNOWN_BOTS[bot] for bot in bots], tables, rng)
            parts.append((seen, hands, np.tile(bots, (len(seen), 1))))
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def fit(data: dict[int, Examples], rng: np.random.Generator) -> dict[str, torch.Tensor]:
    features = features_of(data[2].observations[:1], 2).shape[-1]
    rows = {"clues": features, "styles": len(KNOWN_BOTS), "own": WIDTH, "hand": WIDTH, "bias": 1}
    weights = {name: torch.randn(size, WIDTH) / WIDTH**0.5 for name, size in rows.items()}
    weights["odds"] = torch.zeros(WIDTH, HAND_SIZE - 1)
    optimizer = torch.optim.Adam([w.requires_grad_() for w in weights.values()], RATE, fused=True)
    for epoch in range(EPOCHS):
        batches = [
            (players, rows)
            for players, examples in data.items()
            for rows in np.array_split(
                rng.permutation(len(examples.hands)), max(1, len(examples.hands) // BATCH)
            )
        ]
        errors = []
        for step, place in enumerate(rng.permutation(len(batches))):
            optimizer.param_groups[0]["lr"] = RATE * (1 - (epoch + step / len(batches)) / EPOCHS)
            players, chosen = batches[place]
            seen, hands, bots = (column[chosen] for column in data[players])
            bots = bots * (rng.random(bots.shape) > NAME_HIDDEN)
            odds = run_network(weights, torch.from_numpy(features_of(seen, players)), bots)
            log_odds = np.zeros((len(seen), MAX_REACH, NUM_RANKS, HAND_SIZE))
            log_odds[:, : players - 1, :, 1:] = odds.detach()
            # The gradient of the likelihood is the forecast minus the truth.
            truth = hands[..., None] == np.arange(HAND_SIZE)
            error = hand_probabilities(seen, log_odds)[:, : players - 1] - truth
            optimizer.zero_grad()
            odds.backward(torch.tensor(error[..., 1:] / len(seen), dtype=torch.float32))
            optimizer.step()
            errors.append((error**2).sum(axis=(2, 3)).mean())
        print(f"epoch {epoch + 1}: squared error for each hand {np.mean(errors):.3f}", flush=True)
    return weights


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("file", nargs="?", help="for the weights; without it, they are not kept")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    sizes = {2: 2} if arguments.quick else TABLES
    weights = fit(
        {players: examples_for(players, tables, rng) for players, tables in sizes.items()}, rng
    )
    if arguments.file and not arguments.quick:
        arrays = {name: weight.detach().numpy() for name, weight in weights.items()}
        np.savez(arguments.file, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
