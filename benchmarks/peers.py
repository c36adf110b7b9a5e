"""Workloads for other card environments. ``make bench`` builds an environment that has them.

They count as ``stepping`` does: a step is one decision of the first player, with its observation
and legal actions and with the other player's replies. All actions are worked out beforehand.
"""

import random

import numpy as np
from timing import Workload


def open_spiel(games: int = 100, name: str = "gin_rummy") -> Workload:
    import pyspiel

    game, rng, histories = pyspiel.load_game(name), random.Random(0), []
    for _ in range(games):
        state = game.new_initial_state()
        while not state.is_terminal():  # Its chance outcomes are all equally likely.
            state.apply_action(rng.choice(state.legal_actions()))
        histories.append([(step.player, step.action) for step in state.full_history()])

    def run() -> int:
        steps = 0
        for history in histories:
            state = game.new_initial_state()
            for player, action in history:
                if player == 0:
                    state.observation_tensor()
                    state.legal_actions()
                    steps += 1
                state.apply_action(action)
        return steps

    return run


def rlcard_gin_rummy(games: int = 60) -> Workload:
    import rlcard

    env, rng, scripts = rlcard.make("gin-rummy", config={"seed": 0}), random.Random(0), []
    for _ in range(games):
        (state, _), actions = env.reset(), []
        while not env.is_over():
            actions.append(rng.choice(list(state["legal_actions"])))
            state, _ = env.step(actions[-1])
        scripts.append(actions)

    def run() -> int:
        env.seed(0)
        steps = 0
        for actions in scripts:
            _, player = env.reset()
            for action in actions:
                steps += player == 0
                _, player = env.step(action)
            assert env.is_over(), "the seed did not repeat the deal"
        return steps

    return run


def pgx_leduc(tables: int = 1024, steps: int = 200) -> Workload:
    """Like ``SelfPlayEnv``, it shows each position to whoever is to move."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env, rng = pgx.make("leduc_holdem"), np.random.default_rng(0)
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    first, *keys = jax.random.split(jax.random.PRNGKey(0), (steps + 1, tables))
    start = state = jax.jit(jax.vmap(env.init))(first)
    script, decisions = [], 0
    for key in keys:
        mask = np.asarray(state.legal_action_mask)
        decisions += int((np.asarray(state.current_player) == 0).sum())
        script.append((jax.device_put((mask * (1 + rng.random(mask.shape))).argmax(axis=1)), key))
        state = step(state, *script[-1])

    def run() -> int:
        state = start
        for actions, key in script:
            state = step(state, actions, key)
            state.observation.block_until_ready()
        return decisions

    return run
