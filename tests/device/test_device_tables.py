"""Tables on a device play the games of the NumPy envs. ``make gpu`` runs these on a card."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.error import ResetNeeded
from helpers import COMPACT, DEVICE, ENV, FirstLegal, python

from fourkind_agents import load_agent
from fourkind_env import InputError
from fourkind_env.selfplay import SelfPlayEnv

TABLES = 70  # more than a block of threads
RIVALS = {
    "a heuristic": "counter",
    "a style": "style:7",
    "a pool": {"style:any": 3, "random": 1, "blocker": 1},
    "networks": {"master": 2, "legend": 1, "level2": 1, "greedy": 1},
}


def assert_same(tensors, arrays, where=slice(None)):
    """An info on a device has every key at every step. Each holds where its ``_key`` says."""
    if not isinstance(arrays, dict):
        ours = tensors.cpu().numpy()[where]
        theirs = np.stack(arrays[where]) if arrays.dtype == object else arrays[where]
        np.testing.assert_array_equal(ours, theirs, strict=True)
        return
    for key in (key for key in arrays if not key.startswith("_")):
        assert_same(tensors[f"_{key}"], arrays[f"_{key}"])
        assert_same(tensors[key], arrays[key], arrays[f"_{key}"])


def play_side_by_side(make, steps=150):
    """Returns how many games ended. One move in 200 is a masked one."""
    plain, ours, rng = make(None), make(DEVICE), np.random.default_rng(0)
    plain.tables._seating._use_table_rng = True  # as on a device
    for env in (plain, ours):
        env.set_opponents(env.rivals_to_be)
    theirs, tensors = plain.reset(seed=3), ours.reset(seed=3)
    ended, keys = 0, set()
    for _ in range(steps):
        for pair in zip(tensors, theirs, strict=True):
            assert_same(*pair)
        assert_same(ours.hands(), plain.hands())
        masks = theirs[-1]["action_mask"]
        actions = (masks * (1 + rng.random(masks.shape))).argmax(1)
        slips = rng.random(TABLES) < 0.005
        actions[slips] = masks.argmin(1)[slips]
        theirs, tensors = plain.step(actions), ours.step(torch.tensor(actions, device=DEVICE))
        ended += np.count_nonzero(theirs[2] | theirs[3])
        keys.add(frozenset(tensors[-1]))
    assert len(keys) == 1
    return ended


@pytest.mark.filterwarnings("ignore:a game was forfeited")
@pytest.mark.parametrize("rivals", RIVALS)
@pytest.mark.parametrize("players", [1, 2, 3, 4])
@pytest.mark.parametrize("name", [ENV, COMPACT])
def test_a_vector_env_is_the_same_to_the_bit(name, players, rivals):
    def make(device):
        options = {"num_players": players, "max_rounds": 30, "autoreset_mode": "SameStep"}
        env = gymnasium.make_vec(name, TABLES, device=device, **options)
        env.rivals_to_be = RIVALS[rivals]
        return env

    assert play_side_by_side(make) > TABLES


@pytest.mark.filterwarnings("ignore:a game was forfeited")
@pytest.mark.parametrize("rivals", ["self", {"self": 2, "style:any": 1, "master": 1}], ids=str)
@pytest.mark.parametrize("players", [1, 2, 3, 4])
@pytest.mark.parametrize("compact", [False, True])
def test_self_play_is_the_same_to_the_bit(compact, players, rivals):
    def make(device):
        env = SelfPlayEnv(TABLES, players, 10, "forfeit", compact, device=device)
        env.rivals_to_be = rivals
        return env

    assert play_side_by_side(make) > TABLES


def test_a_network_that_makes_its_likeliest_move_plays_as_it_does_without_a_device():
    def make(device):
        env = SelfPlayEnv(TABLES, 3, 15, "forfeit", True, device=device)
        env.rivals_to_be = load_agent("grandmaster", deterministic=True)
        return env

    with pytest.warns(UserWarning, match="forfeited"):
        assert play_side_by_side(make) > TABLES


def test_an_action_out_of_range_forfeits_its_game_alone():
    env = SelfPlayEnv(5, compact=True, device=DEVICE)
    _, info = env.reset(seed=0)
    actions = info["action_mask"].argmax(1)
    actions[:4] = torch.tensor([-1, -(2**62), env.single_action_space.n, 2**62])
    seats = info["seat"]
    _, rewards, terminated, _, info = env.step(actions)
    assert terminated.tolist() == info["final_info"]["illegal_action"].tolist() == [1, 1, 1, 1, 0]
    assert rewards.gather(1, seats[:, None])[:, 0].tolist() == [-1, -1, -1, -1, 0]


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        (np.zeros(4, dtype=int), "must be a tensor on"),
        (torch.zeros(4, dtype=torch.int64, device="meta"), "not on meta"),
        (torch.zeros(3, dtype=torch.int64, device=DEVICE), r"shape \(3,\)"),
        (torch.zeros(4, 1, dtype=torch.int64, device=DEVICE), r"shape \(4, 1\)"),
        (torch.zeros(4, device=DEVICE), "float32"),
        (torch.zeros(4, dtype=torch.bool, device=DEVICE), "bool"),
    ],
)
def test_wrong_actions_are_refused_before_any_table_moves(actions, cause):
    env = SelfPlayEnv(4, device=DEVICE)
    with pytest.raises(ResetNeeded):
        env.step(actions)
    env.reset(seed=0)
    before = env.tables.state.clone()
    with pytest.raises(InputError, match=cause):
        env.step(actions)
    assert torch.equal(env.tables.state, before)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"opponents": {"greedy": 1, FirstLegal(): 1}}, "FirstLegal cannot play on a device"),
        ({"opponents": "champion"}, "champion cannot play on a device"),
        ({"on_illegal": "raise"}, "leave out"),
        ({"autoreset_mode": "NextStep"}, "leave out"),
        ({"device": "gpu"}, "must be 'cpu' or 'cuda', not 'gpu'"),
        ({"device": "cuda:99"}, "without CUDA|no NVIDIA card|there is no cuda:99"),
    ],
)
def test_what_a_device_cannot_do_is_refused_by_name(options, cause):
    with pytest.raises(InputError, match=cause):
        SelfPlayEnv(4, **{"device": DEVICE} | options)


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_plays_on_alike(twin_of):
    env = gymnasium.make_vec(COMPACT, 8, opponents="master", device=DEVICE)
    _, info = env.reset(seed=0)
    info = env.step(info["action_mask"].argmax(1))[-1]
    twin = twin_of(env)
    for _ in range(30):
        actions = info["action_mask"].argmax(1)
        observations, *_, info = env.step(actions)
        assert torch.equal(twin.step(actions)[0], observations)


@pytest.mark.parametrize("compact", [False, True])
def test_a_step_never_waits_for_its_numbers(compact):
    name = COMPACT if compact else ENV
    vector = gymnasium.make_vec(name, 8, opponents="master", device="meta")
    for env in (vector, SelfPlayEnv(8, 3, compact=compact, device="meta")):
        _, info = env.reset(seed=0)
        assert env.step(info["action_mask"].argmax(1))[0].shape == env.observation_space.shape
        assert env.hands().is_meta


def test_without_a_device_torch_is_not_imported():
    code = "import gymnasium, sys; gymnasium.make_vec(sys.argv[1], 2, opponents='master').reset()"
    python("-c", f"{code}; assert 'torch' not in sys.modules", COMPACT)
