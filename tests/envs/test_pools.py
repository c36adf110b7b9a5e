"""Pools: each rival's seat draws its bot at each deal."""

import copy
import json
import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from helpers import COMPACT, ENV, assert_same, random_actions

from fourkind_env import InputError
from fourkind_env.selfplay import SelfPlayEnv

POOL = {"style:any": 5, "blocker": 1, "master": 2}


def play(envs, steps=60, seed=0):
    """All that the caller sees, and the rivals at each step."""
    seen, rng = [envs.reset(seed=seed)], np.random.default_rng(0)
    rivals = [envs.unwrapped.rivals()]
    for _ in range(steps):
        seen.append(envs.step(random_actions(seen[-1][-1]["action_mask"], rng)))
        rivals.append(envs.unwrapped.rivals())
    return tuple(seen), np.array(rivals)


class Marked:
    """Always draws, and notes the games that it has moved in and not yet been told to forget."""

    def __init__(self, name):
        self.name, self.open_games = name, set()

    def act(self, observations, masks, ids):
        self.open_games.update(ids.tolist())
        return masks.argmax(axis=1)

    def forget(self, ids):
        self.open_games.difference_update(ids.tolist())


class Picking:
    name = "picking"

    def act(self, observations, masks):
        return np.where(masks[:, 1], 1, masks.argmax(axis=1))


def test_each_seat_draws_by_the_weights_and_apart_from_the_others():
    envs = gymnasium.make_vec(ENV, 8_000, num_players=3, opponents=POOL | {"counter": 0})
    envs.reset(seed=0)
    names = envs.unwrapped.rivals()
    assert names.shape == (8_000, 2)
    is_style = np.strings.startswith(names, "style:")
    assert Counter(names[~is_style].tolist()).keys() == {"blocker", "master"}
    shares = [is_style.mean(), (names == "master").mean(), (names == "master").all(axis=1).mean()]
    assert shares == pytest.approx([5 / 8, 2 / 8, 1 / 16], abs=0.012)
    members = [int(name.removeprefix("style:")) for name in names[is_style]]
    assert len(set(members)) > 0.99 * len(members)
    assert 990_000 < max(members) < 1_000_000


def test_a_rival_stays_for_a_game_and_is_drawn_anew_for_the_next():
    seen, rivals = play(gymnasium.make_vec(ENV, 32, opponents="style:any"), steps=200)
    ended = np.array([terminated | truncated for _, _, terminated, truncated, _ in seen[1:-1]])
    assert ended.sum() > 32
    assert ((rivals[2:, :, 0] != rivals[1:-1, :, 0]) == ended).all()


def test_the_rival_that_is_named_is_the_one_that_plays():
    envs = gymnasium.make_vec(ENV, 200, opponents={Picking(): 1, Marked("drawing"): 1})
    envs.reset(seed=0, options={"first_player": 0})
    for _ in range(2):
        envs.step(np.array(envs.call("action_masks")).argmax(axis=1))
    picked = [len(game.discard_pile) == 1 for game in envs.get_attr("game")]
    assert picked == (envs.unwrapped.rivals()[:, 0] == "picking").tolist()
    assert_same(np.concatenate(envs.call("rivals")), envs.unwrapped.rivals())


def test_a_seed_repeats_the_draws_and_keeps_its_deals():
    envs, plain = (gymnasium.make_vec(ENV, 16, opponents=given) for given in (POOL, "greedy"))
    assert_same(play(envs), play(envs))
    assert (play(envs)[1] != play(envs, seed=100)[1]).any()
    for seed in (3, None, None):
        assert_same(*(each.reset(seed=seed, options={"first_player": 0}) for each in (envs, plain)))


@pytest.mark.parametrize("spec", ["blocker", "master", "style:7", "style:any"])
def test_a_pool_of_one_is_that_bot(spec):
    assert_same(*(play(gymnasium.make_vec(COMPACT, 8, opponents=o)) for o in ({spec: 2}, spec)))


def test_a_single_env_draws_as_the_vector_envs_table_does():
    pool = {"style:any": 1, "greedy": 1}
    envs = gymnasium.make_vec(ENV, 6, num_players=4, opponents=[pool, "counter", pool])
    env = gymnasium.make(ENV, num_players=4, opponents=[pool, "counter", pool])
    observations, _ = envs.reset(seed=0)
    assert (envs.unwrapped.rivals()[:, 1] == "counter").all()
    for table in range(6):
        assert_same(env.reset(seed=table)[0], observations[table])
        assert env.unwrapped.rivals().tolist() == [envs.unwrapped.rivals()[table].tolist()]


def test_set_opponents_seats_a_pool_at_once_and_each_table_may_have_its_own():
    envs = gymnasium.make_vec(ENV, 300)
    envs.reset(seed=0)
    envs.set_attr("opponents", [{f"style:{n}": 1, f"style:{n + 1}": 3} for n in range(300)])
    envs.set_attr("opponents", [{f"style:{n}": 1, f"style:{n + 1}": 1} for n in range(300)])
    steps = [int(name[6:]) - n for n, name in enumerate(envs.unwrapped.rivals()[:, 0])]
    assert set(steps) == {0, 1}
    assert np.mean(steps) == pytest.approx(0.5, abs=0.1)
    envs.set_opponents("level1")
    assert (play(envs, 5)[1] == "level1").all()


def test_a_bot_that_remembers_forgets_each_game_in_a_pool():
    bots = Marked("a"), Marked("b")
    envs = gymnasium.make_vec(ENV, 20, max_rounds=3, opponents=dict.fromkeys(bots, 1))
    _, rivals = play(envs, 45)
    assert [len(bot.open_games) for bot in bots] == [(rivals[-1] == b.name).sum() for b in bots]
    envs.close()
    assert not any(bot.open_games for bot in bots)


def test_a_pool_survives_copies_pickles_and_a_spec_as_json():
    envs = gymnasium.make_vec(ENV, 8, opponents=POOL)
    expected = play(envs)
    for other in (copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))):
        assert_same(play(other), expected)
    stored = gymnasium.make(ENV, opponents=POOL).spec.to_json()
    assert json.loads(stored)["kwargs"]["opponents"] == POOL
    again = gymnasium.make(EnvSpec.from_json(stored))
    again.reset(seed=5)
    assert again.unwrapped.rivals().tolist() == [expected[1][0, 5].tolist()]


@pytest.mark.parametrize(
    ("pool", "cause"),
    [
        ({}, "the pool is empty"),
        ({"greedy": 1, "master": -1}, "weight of 'master' must be a number of 0 or more"),
        ({"greedy": float("nan")}, "not nan"),
        ({"greedy": "3"}, "not '3'"),
        ({"greedy": 0}, "every weight in the pool is 0"),
        ({"master": 1, "mastr": 0}, "unknown bot 'mastr'"),
        ({"greedy": 1, "self": 1}, "unknown bot 'self'"),
        ({"optimal": 1}, "only plays alone"),
    ],
)
def test_a_bad_pool_is_refused_and_changes_nothing(pool, cause):
    envs, untouched = (gymnasium.make_vec(ENV, 4, opponents=POOL) for _ in range(2))
    with pytest.raises(InputError, match=cause):
        envs.set_opponents(pool)
    assert_same(play(envs), play(untouched))


def test_in_self_play_the_caller_moves_for_seat_0_and_the_seats_that_drew_self():
    tables = SelfPlayEnv(400, 3, opponents={"self": 3, "greedy": 1}, final_obs=False)
    seen, rivals = play(tables, 150)
    seats = np.array([step[-1]["seat"] for step in seen])
    occupants = np.concatenate([np.full((*seats.shape, 1), "self"), rivals], axis=2)
    assert (np.take_along_axis(occupants, seats[..., None], axis=2) == "self").all()
    assert set(seats.ravel()) == {0, 1, 2}
    assert (rivals[0] == "self").mean() == pytest.approx(0.75, abs=0.05)
    assert any("final_info" in step[-1] for step in seen)
    assert not any("final_obs" in step[-1] for step in seen)


def test_in_self_play_new_opponents_wait_for_the_next_deal():
    tables = SelfPlayEnv(4, opponents="master")
    _, info = tables.reset(seed=0)
    tables.set_opponents("self", indices=[1, 2])
    tables.set_opponents("greedy", indices=[0, 3])
    for _ in range(4):
        info = tables.step(info["action_mask"].argmax(axis=1))[-1]
    assert (tables.rivals() == "master").all()
    tables.reset()
    assert tables.rivals()[:, 0].tolist() == ["greedy", "self", "self", "greedy"]
    with pytest.raises(InputError, match="from 0 to 3, not 4"):
        tables.set_opponents("greedy", indices=[4])
