import importlib.util
import itertools

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from helpers import ENV, SIZES, FirstLegal, assert_same, move_of, python

from fourkind_agents import load_agent
from fourkind_env import AgentError, Game, IllegalMove, InputError
from fourkind_env.wrappers import DictObservation


def play_out(env, info, choose):
    steps = []
    while "winner" not in info:
        steps.append(env.step(choose(info["action_mask"])))
        info = steps[-1][-1]
    return tuple(steps)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("players", SIZES)
def test_gymnasiums_checker_passes(players):
    has_pygame = importlib.util.find_spec("pygame") is not None
    check_env(gymnasium.make(ENV, num_players=players).unwrapped, skip_render_check=not has_pygame)


@pytest.mark.parametrize("players", SIZES)
def test_steps_have_the_right_rewards_types_and_infos(players):
    env, greedy = gymnasium.make(ENV, num_players=players, max_rounds=None), load_agent("greedy", 0)
    outcomes = set()
    for seed in range(30):
        observation, info = env.reset(seed=seed)
        game, total = env.unwrapped.game, 0
        while "winner" not in info:
            assert game.current_player == 0
            assert_same(observation, game.observation(0))
            assert_same(info["action_mask"], env.unwrapped.action_masks())
            observation, reward, terminated, truncated, info = env.step(move_of(greedy, game))
            assert (type(reward), terminated, truncated) == (float, game.winner is not None, False)
            assert reward == 0 or terminated or players == 1
            total += reward
        assert_same((info["winner"], info["is_success"]), (game.winner, game.winner == 0))
        lost = -1 / max(1, players - 1)
        expected = 1 - 0.01 * game.turns if players == 1 else 1 if game.winner == 0 else lost
        assert total == pytest.approx(expected)
        outcomes.add(game.winner)
    assert outcomes == set(range(players))


@pytest.mark.parametrize("first", [0, 1, 2])
def test_max_rounds_truncates_after_as_many_turns_for_each_seat(first):
    env = gymnasium.make(ENV, num_players=3, opponents="random", max_rounds=2)
    _, info = env.reset(seed=0, options={"first_player": first})
    *_, (_, reward, terminated, truncated, info) = play_out(env, info, np.argmax)
    assert (reward, terminated, truncated, env.unwrapped.game.turns) == (0, False, True, 6)
    assert (info["winner"], info["is_success"]) == (-1, False)


def test_a_seed_gives_the_same_deals_whoever_plays():
    hands = []
    for opponents in ("random", "blocker", FirstLegal()):
        env = gymnasium.make(ENV, opponents=opponents)
        _, info = env.reset(seed=4)
        assert env.unwrapped.game.hands[0] == Game(2, 4).hands[0]
        play_out(env, info, np.argmax)
        env.reset()
        hands.append(env.unwrapped.game.hands[0])
    assert hands[0] == hands[1] == hands[2] != Game(2, 4).hands[0]


def test_a_seed_repeats_an_episode_against_a_bot_that_samples():
    env = gymnasium.make(ENV, opponents=load_agent("champion"))
    assert_same(*(play_out(env, env.reset(seed=1)[1], np.argmax) for _ in range(2)))


def test_a_masked_action_forfeits_or_raises():
    env = gymnasium.make(ENV, num_players=3)
    env.reset(seed=0)
    _, reward, terminated, truncated, info = env.step(16)
    assert (reward, terminated, truncated) == (-1, True, False)
    assert (info["illegal_action"], info["winner"], info["is_success"]) == (True, -1, False)

    env = gymnasium.make(ENV, on_illegal="raise")
    before, _ = env.reset(seed=0)
    with pytest.raises(IllegalMove, match="action 16"):
        env.step(16)
    assert_same(env.unwrapped.game.observation(), before)
    assert not env.step(np.array(0))[2]


@pytest.mark.parametrize("action", [17, -1, 2**70, 0.0, "0", None, np.array([0, 0])])
def test_an_action_outside_the_space_always_raises(action):
    env = gymnasium.make(ENV).unwrapped
    before, _ = env.reset(seed=0)
    with pytest.raises(IllegalMove, match="from 0 to 16"):
        env.step(action)
    assert_same(env.game.observation(), before)


def test_a_step_before_reset_or_after_the_end_raises():
    env = gymnasium.make(ENV).unwrapped
    with pytest.raises(ResetNeeded):
        env.step(0)
    play_out(env, env.reset(seed=0)[1], np.argmax)
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("opponents", ["greedy", load_agent("champion")])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"deck": "2H 2D 2C 2S"}, "over before the first step"),
        ({"deck": "3H 4H 5H 6H 2H 2D 2C 9S 2S", "first_player": 1}, "over before the first step"),
        ({"deck": ["2H", "2H"]}, "repeated"),
        ({"first_player": 2}, "first_player"),
    ],
)
def test_a_refused_reset_leaves_the_episode_as_it_was(opponents, options, cause):
    env = gymnasium.make(ENV, opponents=opponents).unwrapped
    before, _ = env.reset(seed=0)
    with pytest.raises(InputError, match=cause):
        env.reset(seed=1, options=options)
    assert_same(env.game.observation(), before)
    assert not env.step(0)[2]


def test_a_game_that_ends_before_seat_0_moves_is_dealt_again():
    env, deck = gymnasium.make(ENV), "3H 4H 5H 6H 2H 2D 2C 9S 2S"
    options = {"deck": deck, "unknown": 1}
    for seed in range(10):  # Seat 1 would win at once in the half of these in which it starts.
        env.reset(seed=seed, options=options)
        assert env.unwrapped.game.turns == 0
    assert options == {"deck": deck, "unknown": 1}
    env.reset()
    assert env.unwrapped.game.hands[0] != Game(deck=deck).hands[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"num_players": 5}, "from 1 to 4"),
        ({"opponents": "gredy"}, "random, greedy, counter, blocker"),
        ({"opponents": "gredy", "num_players": 1}, "unknown bot"),
        ({"opponents": ["greedy", "greedy"]}, "needs 1 opponent"),
        ({"opponents": FirstLegal}, "name or an Agent"),
        ({"max_rounds": 0}, "max_rounds"),
        ({"on_illegal": "ignore"}, "on_illegal"),
    ],
)
@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_bad_arguments_name_the_cause(make, arguments, cause):
    with pytest.raises(InputError, match=cause):
        make(ENV, **arguments)


def test_each_seat_can_have_its_own_opponent():
    agent = FirstLegal()
    env = gymnasium.make(ENV, num_players=3, opponents=["greedy", agent])
    env.reset(seed=0, options={"first_player": 1})
    assert agent.batches == [1, 1]


def test_after_an_opponent_fails_the_episode_cannot_go_on():
    agent = FirstLegal()
    env = gymnasium.make(ENV, opponents=agent)
    _, info = env.reset(seed=0)
    agent.act = lambda observations, masks: np.array([16])
    with pytest.raises(AgentError, match="'FirstLegal' chose the illegal action 16"):
        play_out(env, info, np.argmax)
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_every_step_returns_fresh_arrays():
    env = gymnasium.make(ENV)
    steps = play_out(env, env.reset(seed=0)[1], np.argmax)
    arrays = [array for step in steps for array in (step[0], step[-1]["action_mask"])]
    assert not any(np.shares_memory(*pair) for pair in itertools.combinations(arrays, 2))


def test_ansi_shows_seat_0s_view():
    env = gymnasium.make(ENV, render_mode="ansi")
    env.reset(seed=0, options={"deck": "2H 3H 4H 10H", "first_player": 0})
    assert env.render().splitlines()[:2] == ["Player 1: 2H 3H 4H 10H", "Player 2: ?? ?? ?? ??"]


def test_the_dict_wrapper_carries_the_mask():
    env = DictObservation(gymnasium.make(ENV))
    for advance in (lambda: env.reset(seed=0), lambda: env.step(0)):
        observation, *_, info = advance()
        assert observation in env.observation_space
        assert_same(observation["observations"], env.unwrapped.game.observation())
        assert (observation["action_mask"] == info["action_mask"]).all()


def test_the_env_imports_nothing_heavy_before_it_renders():
    code = f"""
import sys, gymnasium
gymnasium.make("{ENV}", render_mode="rgb_array").reset()
print(sorted({{"torch", "pygame", "pettingzoo", "fourkind_agents"}} & set(sys.modules)))"""
    assert python("-c", code).stdout == "[]\n"
