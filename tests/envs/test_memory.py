"""Bots that remember: ``ids`` and ``forget``, wherever an Agent plays."""

import gymnasium
import numpy as np
import pytest
from helpers import ENV, TINY, random_actions

from fourkind_agents import load_agent, move_values, run_arena
from fourkind_agents.playing import open_game
from fourkind_agents.training import FourKindVecEnv, train
from fourkind_env import Game
from fourkind_env.layout import DISCARD, HELD, rank_rows

MADE = []


class Bookkeeper:
    """Raises unless each id's hand follows from what it last saw and did under that id."""

    def __init__(self):
        self.bot, self.hands, self.ended = load_agent("greedy", 0), {}, set()
        MADE.append(self)

    def act(self, observations, masks, ids):
        assert (ids.dtype, len(set(ids.tolist()))) == (np.int64, len(masks))
        actions = self.bot.act(observations, masks)
        for key, hand, action in zip(
            ids.tolist(), rank_rows(observations)[:, :, HELD], actions, strict=True
        ):
            assert key not in self.ended
            assert (hand >= self.hands.get(key, 0)).all()
            self.hands[key] = hand - (np.arange(13) == action - DISCARD)
        return actions

    def forget(self, ids):
        for key in ids.tolist():
            del self.hands[key]
            self.ended.add(key)


def in_one_env(spec):
    env, rng = gymnasium.make(ENV, num_players=3, opponents=spec), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    for step in range(400):
        *_, info = env.step(random_actions(info["action_mask"], rng))
        if "winner" in info or step == 5:
            _, info = env.reset()
    env.close()


def in_a_vector_env(spec):
    envs = gymnasium.make_vec(ENV, 8, num_players=4, opponents=spec, max_episode_steps=30)
    rng = np.random.default_rng(0)
    for _ in range(2):
        _, info = envs.reset(seed=0)
        for _ in range(70):
            *_, info = envs.step(random_actions(info["action_mask"], rng))
    envs.close()


def under_sb3(spec):
    env, rng = FourKindVecEnv(8, opponents=spec), np.random.default_rng(0)
    env.reset()
    for _ in range(150):
        env.step(random_actions(env.action_masks(), rng))
    env.set_opponents("greedy")


def with_a_person(spec):
    series = open_game(players=3, opponent=spec, seed=0, first=1)
    for _ in range(3):
        game = series.controller
        for _ in range(4):
            while not (game.is_over or game.persons_turn):
                game.play_computer()
            if not game.is_over:
                game.play(game.scene.hands[0][0] if game.scene.discards_owed else 0)
        game.undo()
        series.play_again()


def in_playouts(spec):
    game = Game(3, 0)
    game.draw()
    move_values([game.observation()], [game.action_mask()], spec, samples=4)


@pytest.mark.parametrize(
    "play",
    [
        in_one_env,
        in_a_vector_env,
        under_sb3,
        with_a_person,
        in_playouts,
        lambda spec: run_arena([spec, spec], players=3, games=30, max_rounds=20),
        lambda spec: train(opponent=spec, steps=2048, **TINY),
    ],
)
def test_an_id_follows_one_seat_through_one_game_and_is_then_forgotten(fourkind, play):
    MADE.clear()
    play(f"{__name__}:Bookkeeper")
    ended = [key for bot in MADE for key in bot.ended]
    assert len(set(ended)) == len(ended) > 5
    assert not any(bot.hands for bot in MADE)
