"""Times the other card environments, in the environment that ``make bench`` builds for them.

Every player's decision counts as a step here, where ours counts only the learner's.
"""

import json
import random

import jax
import numpy as np
import pgx
import pyspiel
import rlcard
from pgx.experimental import auto_reset
from timing import Workload, rates


def open_spiel_gin_rummy(steps: int = 10_000) -> Workload:
    game, rng = pyspiel.load_game("gin_rummy"), random.Random(0)

    def run() -> int:
        state, done = game.new_initial_state(), 0
        while done < steps:
            if state.is_terminal():
                state = game.new_initial_state()
            if not state.is_chance_node():  # Its chance outcomes are all equally likely.
                state.observation_tensor()
                done += 1
            state.apply_action(rng.choice(state.legal_actions()))
        return steps

    return run


def rlcard_gin_rummy(steps: int = 5_000) -> Workload:
    env, rng = rlcard.make("gin-rummy", config={"seed": 0}), random.Random(0)

    def run() -> int:
        state, _ = env.reset()
        for _ in range(steps):
            state, _ = env.step(rng.choice(list(state["legal_actions"])))
            if env.is_over():
                state, _ = env.reset()
        return steps

    return run


def pgx_leduc(tables: int = 1024, steps: int = 300) -> Workload:
    env, rng = pgx.make("leduc_holdem"), np.random.default_rng(0)
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    first, *keys = jax.random.split(jax.random.PRNGKey(0), (steps + 1, tables))
    start = state = jax.jit(jax.vmap(env.init))(first)
    script = []
    for key in keys:
        mask = np.asarray(state.legal_action_mask)
        script.append((jax.device_put((mask * (1 + rng.random(mask.shape))).argmax(axis=1)), key))
        state = step(state, *script[-1])

    def run() -> int:
        state = start
        for actions, key in script:
            state = step(state, actions, key)
            state.observation.block_until_ready()
        return tables * steps

    return run


if __name__ == "__main__":
    peers = {"open_spiel": open_spiel_gin_rummy(), "rlcard": rlcard_gin_rummy(), "pgx": pgx_leduc()}
    print(json.dumps(rates(peers)))
