import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import batch_space
from helpers import COMPACT, ENV, SIZES, FirstLegal, assert_same, random_actions

from fourkind_env import IllegalMove, InputError
from fourkind_env.engine.table import TABLE

MODES = [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]


def native_and_sync(count, mode=MODES[0], **arguments):
    native = gymnasium.make_vec(ENV, count, autoreset_mode=mode, **arguments)
    makers = [lambda: gymnasium.make(ENV, **arguments)] * count
    return native, SyncVectorEnv(makers, autoreset_mode=mode)


def assert_lockstep(left, right, masks, steps, slips=0.01):
    rng, endings = np.random.default_rng(0), set()
    for _ in range(steps):
        actions = random_actions(masks, rng)
        actions[rng.random(len(actions)) < slips] = 16
        _, _, terminated, truncated, info = step = left.step(actions)
        assert_same(step, right.step(actions))
        masks = info["action_mask"]
        assert masks.any(axis=1).all()
        endings |= {"terminated"} if terminated.any() else set()
        endings |= {"truncated"} if truncated.any() else set()
    return endings


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("players", "opponents"),
    [
        *((size, "greedy") for size in SIZES),
        (2, FirstLegal()),
        (4, ["blocker", FirstLegal(), "greedy"]),
    ],
)
def test_the_native_env_equals_sync_vector_env(mode, players, opponents):
    native, sync = native_and_sync(8, mode, num_players=players, opponents=opponents, max_rounds=12)
    assert native.metadata["autoreset_mode"] is mode
    _, info = start = native.reset(seed=3)
    assert_same(start, sync.reset(seed=3))
    assert assert_lockstep(native, sync, info["action_mask"], 250) == {"terminated", "truncated"}


def test_seed_lists_options_and_partial_resets_equal_sync_vector_env():
    native, sync = native_and_sync(3)
    for arguments in [
        {"seed": [5, 1, 2**70]},
        {"seed": [None, 7, None], "options": {"deck": ["AS", "AH"], "first_player": 1}},
        {"options": {"reset_mask": np.array([False, True, False])}},
        {},
    ]:
        assert_same(native.reset(**arguments), sync.reset(**copy.deepcopy(arguments)))
        assert_lockstep(native, sync, np.eye(17)[[0, 0, 0]], 30, slips=0)


@pytest.mark.parametrize("mode", MODES)
def test_results_do_not_depend_on_the_thread_count(mode):
    one, three = (gymnasium.make_vec(ENV, 6200, num_threads=n, autoreset_mode=mode) for n in (1, 3))
    _, info = start = one.reset(seed=0)
    assert_same(start, three.reset(seed=0))
    assert "terminated" in assert_lockstep(one, three, info["action_mask"], 6)


def test_an_agent_decides_for_all_its_tables_at_once():
    agent = FirstLegal()
    envs = gymnasium.make_vec(ENV, 64, opponents=agent)
    envs.reset(seed=0, options={"deck": "2H 3H 4H 5H 6H 7H 8H 9H", "first_player": 1})
    assert agent.batches == [64, 64]


def test_the_action_after_an_episodes_end_is_ignored():
    envs = gymnasium.make_vec(ENV, 2)
    envs.reset(seed=0)
    assert envs.step([16, 16])[2].all()
    _, rewards, terminated, *_ = envs.step([99, -5])
    assert (rewards.tolist(), terminated.any()) == ([0, 0], False)


@pytest.mark.parametrize(
    ("actions", "error", "cause"),
    [
        ([0, 0, 17], IllegalMove, "table 2: .* from 0 to 16"),
        ([0, -1, 0], IllegalMove, "table 1: .* from 0 to 16"),
        ([0, 0, 16], IllegalMove, "table 2: cannot discard"),
        ([0, 0], InputError, "each of 3 tables"),
        ([0.0, 0.0, 0.0], InputError, "float64"),
    ],
)
def test_bad_actions_move_no_table(actions, error, cause):
    envs, untouched = (gymnasium.make_vec(ENV, 3, on_illegal="raise") for _ in range(2))
    with pytest.raises(ResetNeeded):
        envs.step([0, 0, 0])
    assert_same(envs.reset(seed=0), untouched.reset(seed=0))
    with pytest.raises(error, match=cause):
        envs.step(actions)
    assert_same(envs.step([0, 0, 0]), untouched.step([0, 0, 0]))


@pytest.mark.parametrize("count", [0, 2**20 + 1, 10**15])
def test_too_many_tables_are_refused(count):
    with pytest.raises(InputError, match=r"num_envs .* 1,048,576"):
        gymnasium.make_vec(ENV, count)


def test_the_batched_space_is_gymnasiums():
    envs = gymnasium.make_vec(ENV, 5)
    assert envs.observation_space == batch_space(envs.single_observation_space, 5)
    assert envs.reset(seed=0)[0] in envs.observation_space
    assert envs.observation_space.sample() in envs.observation_space


def test_a_table_takes_under_a_kilobyte():
    assert TABLE.itemsize < 1000


@pytest.mark.parametrize("mode", MODES)
def test_a_step_limit_works_as_time_limit_does(mode):
    native, sync = native_and_sync(5, mode, max_episode_steps=7)
    assert_same(start := native.reset(seed=0), sync.reset(seed=0))
    assert "truncated" in assert_lockstep(native, sync, start[1]["action_mask"], 60)


def test_attributes_and_calls_reach_each_table():
    for envs in native_and_sync(2):
        _, info = envs.reset(seed=0)
        assert_same(np.array(envs.call("action_masks")), info["action_mask"])
        assert len({game.draw_pile for game in envs.get_attr("game")}) == 2
        envs.set_attr("opponents", ["random", bot := FirstLegal()])
        assert envs.get_attr("opponents") == ("random", bot)
        for _ in range(4):
            *_, info = envs.step(info["action_mask"].argmax(axis=1))
        assert set(bot.batches) == {1}
        with pytest.raises(AttributeError):
            envs.get_attr("colour")


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_an_assigned_generator_steers_the_deals(make):
    def deals(seed):
        env = make(ENV)
        env.unwrapped.np_random = np.random.default_rng(seed)
        return np.array([env.reset()[0] for _ in range(3)]).tolist()

    assert deals(1) == deals(1) != deals(2)


def test_each_table_tells_the_seed_from_which_its_deals_follow():
    native, sync = native_and_sync(3)
    for seed in (5, [None, 2**70, None]):
        for envs in (native, sync):
            envs.reset(seed=seed)
        assert native.get_attr("np_random_seed") == sync.get_attr("np_random_seed")
    unseeded = gymnasium.make_vec(ENV, 3)
    observations, _ = unseeded.reset()
    assert_same(native.reset(seed=unseeded.get_attr("np_random_seed"))[0], observations)


@pytest.mark.parametrize("name", [ENV, COMPACT])
def test_without_autoreset_it_equals_gymnasiums_own(name):
    options = {"max_rounds": 9, "num_envs": 6}
    ours = gymnasium.make_vec(name, autoreset_mode="Disabled", **options)
    theirs = gymnasium.make_vec(
        name, vectorization_mode="sync", vector_kwargs={"autoreset_mode": "Disabled"}, **options
    )
    assert_same(ours.reset(seed=3), theirs.reset(seed=3))
    rng, resets = np.random.default_rng(0), 0
    for _ in range(80):
        actions = random_actions(np.array(ours.call("action_masks")), rng)
        step = ours.step(actions)
        assert_same(step, theirs.step(actions))
        if (ended := step[2] | step[3]).any():
            with pytest.raises(gymnasium.error.ResetNeeded, match=f"table {ended.argmax()}"):
                ours.step(actions)
            assert_same(*(envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs)))
            resets += 1
    assert resets > 3
