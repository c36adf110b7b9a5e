"""Which bot a seat gets, and how it is asked."""

import shutil
import sys
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from helpers import ENV, SAMPLES, SIZES, FirstLegal, assert_same, random_actions

from fourkind_agents import load_agent, save_policy
from fourkind_agents.bots.built_in import shipped_file
from fourkind_agents.bots.specs import read_bot
from fourkind_agents.training import FourKindVecEnv
from fourkind_env import AgentError, compact


class Forwarding:
    """A wrapper as users write them. Tables ask it by the ordinary way."""

    def __init__(self, bot):
        self.bot, self.calls = bot, 0

    def __getattr__(self, name):
        return getattr(self.bot, name)

    def act(self, observations, masks):
        self.calls += 1
        return self.bot.act(observations, masks)


def steps_against(opponents, players=2, steps=150, tables=48):
    envs = gymnasium.make_vec(ENV, tables, num_players=players, opponents=opponents)
    seen, rng = [envs.reset(seed=0)], np.random.default_rng(0)
    for _ in range(steps):
        seen.append(envs.step(random_actions(seen[-1][-1]["action_mask"], rng)))
    return tuple(seen)


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize("players", SIZES[1:])
@pytest.mark.parametrize("name", ["master", "champion", "level1", "level4"])
def test_our_networks_make_the_same_moves_with_or_without_a_wrapper(name, players, deterministic):
    bot = load_agent(name, 0, deterministic)
    expected = steps_against(wrapper := Forwarding(bot), players, steps=100, tables=70)
    assert wrapper.calls > 60
    assert_same(steps_against(bot, players, steps=100, tables=70), expected)


@pytest.mark.parametrize("method", ["act", "probabilities", "logits"])
@pytest.mark.parametrize("way", ["attribute", "subclass"])
def test_a_replaced_method_is_never_passed_over(method, way):
    calls, ours = [], type(load_agent("master"))
    original = getattr(ours, method)

    def replacement(self, *arguments):
        calls.append(method)
        return original(self, *arguments)

    bot = (type("Mine", (ours,), {method: replacement}) if way == "subclass" else ours)("master")
    if way == "attribute":
        setattr(bot, method, replacement.__get__(bot))
    gymnasium.make_vec(ENV, 8, opponents=bot).reset(seed=0)
    assert calls


def test_a_network_still_warns_at_a_table_that_it_was_not_trained_for():
    with pytest.warns(UserWarning, match="trained for tables of 2, not 3"):
        steps_against(shipped_file("master", 2), players=3, steps=1)


def test_a_network_whose_numbers_overflow_is_named(tmp_path):
    (features, actions), big = compact.shape(2), np.full((64, 64), 9e5)
    layers = [
        np.full((64, features), 9e5),
        big[0],
        *[big, big[0]] * 7,
        big[:actions],
        big[0, :actions],
    ]
    save_policy(tmp_path / "huge.npz", layers)
    with pytest.raises(AgentError, match=r"huge.npz gives NaN"):
        steps_against(tmp_path / "huge.npz")


@pytest.fixture
def made(monkeypatch):
    """The bots that the spec ``counted:make`` has given."""
    bots = []

    def make():
        bots.append(SimpleNamespace(act=lambda observations, masks: masks.argmax(axis=1)))
        return bots[-1]

    module = type(sys)("counted")
    module.make, module.__spec__ = make, SimpleNamespace(origin=None)
    monkeypatch.setitem(sys.modules, "counted", module)
    return bots


def spelled_anew():
    return ":".join(["counted", "make"])


@pytest.mark.parametrize("way", ["list", "set_attr", "call", "each method", "env_method"])
def test_equal_specs_share_one_bot_however_they_are_seated(way, made):
    envs, sb3 = gymnasium.make_vec(ENV, 6, num_players=3), FourKindVecEnv(6, 3)
    if way == "list":
        envs.set_opponents([spelled_anew(), spelled_anew()])
    elif way == "set_attr":
        envs.set_attr("opponents", [["greedy", spelled_anew()] for _ in range(6)])
    elif way == "call":
        envs.call("set_opponents", spelled_anew())
    for index in range(6):
        if way == "each method":
            sb3.get_attr("set_opponents", index)[0](spelled_anew())
        elif way == "env_method":
            sb3.env_method("set_opponents", spelled_anew(), indices=index)
    assert len(made) == 1


def test_a_bot_that_leaves_its_last_table_is_made_anew(made):
    env = gymnasium.make(ENV, opponents=spelled_anew())
    env.unwrapped.set_opponents(spelled_anew())
    assert len(made) == 2


def test_places_in_a_list_keep_their_own_random_streams():
    apart = [load_agent("master"), load_agent("master")]
    assert_same(steps_against(["master", "master"], 3, 20), steps_against(apart, 3, 20))


def test_a_seed_gives_the_same_games_whoever_sat_there_before():
    first, second = load_agent("level1"), load_agent("master")
    envs = gymnasium.make_vec(ENV, 48, num_players=3, opponents=[first, second])

    def play():
        rng, (seen, info) = np.random.default_rng(0), envs.reset(seed=3)
        for _ in range(25):
            seen, *_, info = envs.step(random_actions(info["action_mask"], rng))
        return seen

    before = play()
    envs.set_opponents([second, second])
    envs.set_opponents([first, second])
    assert_same(play(), before)


def test_a_file_that_has_changed_is_loaded_anew_and_its_old_bot_keeps_its_tables(tmp_path):
    def write(picks_up):
        features, actions = compact.shape(2)
        logits = np.eye(actions)[int(picks_up)] * 50
        save_policy(tmp_path / "new.npz", [np.zeros((4, features)), [0] * 4, [[0] * 4] * 7, logits])
        shutil.move(tmp_path / "new.npz", tmp_path / "bot.npz")

    write(picks_up=False)
    envs = FourKindVecEnv(2, opponents=str(tmp_path / "bot.npz"))
    write(picks_up=True)
    envs.set_attr("opponents", str(tmp_path / "bot.npz"), 1)
    envs.set_options({"first_player": 0})
    envs.seed(0)
    envs.reset()
    for _ in range(2):
        envs.step(envs.action_masks().argmax(axis=1))
    assert [len(game.discard_pile) for game in envs.get_attr("game")] == [2, 1]


def test_a_live_model_is_copied_anew_only_once_it_has_changed():
    from sb3_contrib import MaskablePPO

    model = MaskablePPO.load(SAMPLES / "run-v1" / "model.zip")
    before = read_bot(model).fingerprint
    assert read_bot(model).fingerprint == before
    next(model.policy.parameters()).data += 1
    assert read_bot(model).fingerprint != before


def test_a_method_that_is_replaced_on_a_seated_bot_is_called_or_refused():
    network, heuristic, logger = load_agent("master"), load_agent("greedy"), FirstLegal()
    env = gymnasium.make(ENV, num_players=3, opponents=[network, heuristic]).unwrapped
    network.act = logger.act
    env.reset(seed=0, options={"first_player": 1})
    assert logger.batches == [1, 1]
    with pytest.raises(AttributeError, match="replace it before the bot is seated"):
        heuristic.act = logger.act
    env.set_opponents("greedy")
    heuristic.act = logger.act


def test_only_the_bots_whose_games_have_ended_are_told():
    class Remembers:
        def __init__(self):
            self.open = set()

        def act(self, observations, masks, ids):
            self.open.update(ids.tolist())
            return masks.argmax(axis=1)

        def forget(self, ids):
            assert len(ids)
            for ended in ids.tolist():
                self.open.remove(ended)

    bots = [Remembers() for _ in range(50)]
    envs = gymnasium.make_vec(
        ENV, 20, num_players=3, opponents=dict.fromkeys(bots, 1), max_rounds=2
    )
    _, info = envs.reset(seed=0)
    for _ in range(30):
        *_, info = envs.step(info["action_mask"].argmax(axis=1))
        assert sum(len(bot.open) for bot in bots) <= 40
    envs.close()
    assert not any(bot.open for bot in bots)
