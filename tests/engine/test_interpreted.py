"""``NUMBA_DISABLE_JIT=1`` runs every kernel as plain Python, with the same results."""

import cProfile
import os
import pickle
import re
import sys
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
import pytest
from helpers import COMPACT, ENV, ROOT, batch_of_positions, python

from fourkind_agents import load_agent, run_arena, win_chances
from fourkind_agents.bots.lookahead import playouts
from fourkind_env import Game
from fourkind_env.observations import sure_moves


def whole_games():
    tables = [(ENV, 1, "greedy"), (ENV, 3, "counter"), (COMPACT, 2, "style:any")]
    tables += [(COMPACT, 4, {"random": 1, "greedy": 1}), (COMPACT, 3, "master")]
    for name, players, opponents in tables:
        envs = gymnasium.make_vec(name, 2, num_players=players, opponents=opponents)
        _, info = envs.reset(seed=0)
        for _ in range(4 if opponents == "master" else 110 // players):  # past a reshuffle
            observations, rewards, *_, info = envs.step(info["action_mask"].argmax(axis=1))
        yield from (observations, rewards, envs.hands())
        yield envs.reset(options={"reset_mask": np.array([True, False])})[0]
    yield load_agent("style:7").style
    env = gymnasium.make(COMPACT, opponents="greedy")
    yield from (env.reset(seed=0)[0], env.step(0)[0], env.unwrapped.action_masks())
    yield run_arena(["champion", "style:hider"], 3, 6, 0, max_rounds=3)[0].mean_rounds


def positions_from_outside():
    observations, masks = (part[-2:] for part in batch_of_positions(3, 1))
    yield load_agent("level1").probabilities(observations, masks)
    yield load_agent("level1", 0).act(observations, masks)
    yield sure_moves(observations, masks)
    yield win_chances(observations[:1])
    yield next(playouts(observations[:1], masks[:1], load_agent("master"), 1, 1, 0)).observations
    game = Game.sample(observations[-1], seed=0)
    game.discard(game.hands[0][0])
    yield game.observation(0)


def coaching():
    from fourkind_agents import hand_chances
    from fourkind_agents.coach.reading import hand_log_odds

    observations, masks = (part[-1:] for part in batch_of_positions(3, 1))
    bot, log_odds = load_agent("greedy"), hand_log_odds(observations, None)
    yield hand_chances(observations)
    for games in playouts(observations, masks, bot, 2, 1, 0, log_odds):
        yield games.observations


def saved_games(folder):
    from fourkind_agents.cli import main

    flags = ["--games", "2", "--seed", "0", "--max-rounds", "9", "--save-games", str(folder)]
    yield main(["arena", "greedy", "random", *flags])


def training(folder):
    from fourkind_agents.training import train

    sizes = {"num_envs": 4, "n_steps": 8, "batch_size": 32, "eval_games": 2, "max_rounds": 3}
    with mock.patch("fourkind_agents.training.loop.PERIODIC_GAMES", 2):
        train(out=folder, steps=32, seed=0, recipe="quick", critic="central", **sizes)
    yield load_agent(folder).probabilities(*(part[:3] for part in batch_of_positions(2, 1)))


def on_a_device():
    envs = gymnasium.make_vec(COMPACT, 2, opponents="master", device="cpu")
    _, info = envs.reset(seed=0)
    yield envs.step(info["action_mask"].argmax(1))[0].numpy()
    yield envs.hands().numpy()


def results(folder):
    on_disk = saved_games(folder / "games"), training(folder / "run")
    parts = whole_games(), positions_from_outside(), coaching(), on_a_device(), *on_disk
    return [result for part in parts for result in part]


@pytest.mark.slow
def test_every_kernel_gives_the_same_without_the_compiler(tmp_path):
    settings = {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(ROOT / "tests")}
    python(__file__, tmp_path / "plain", env=os.environ | settings)
    plain, called = pickle.loads((tmp_path / "plain" / "results").read_bytes())
    for one, other in zip(plain, results(tmp_path / "compiled"), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-3)
    sources = [*ROOT.glob("fourkind_env/**/*.py"), *ROOT.glob("agents/**/*.py")]
    kernels = {
        name
        for path in sources
        for name in re.findall(r"@kernel\ndef (\w+)", path.read_text("utf-8"))
    }
    assert len(kernels) > 20
    assert kernels - called == set()


if __name__ == "__main__":
    import fourkind_agents.training.loop  # noqa: F401  (Imports are slow under the profiler.)

    with cProfile.Profile() as profile:
        found = results(Path(sys.argv[1]))
    profile.create_stats()
    Path(sys.argv[1], "results").write_bytes(
        pickle.dumps((found, {key[2] for key in profile.stats}))
    )
