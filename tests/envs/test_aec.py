import functools

import gymnasium
import numpy as np
import pytest
from helpers import ENV, SIZES, FirstLegal, assert_same
from pettingzoo.test import api_test, render_test, seed_test

import fourkind_env
from fourkind_agents import load_agent
from fourkind_env import IllegalMove
from fourkind_env.env import RENDER_METADATA


def play_out(table, agent):
    """Each seat's total reward and last info, and everything that was seen."""
    totals, infos, seen = dict.fromkeys(table.agents, 0.0), {}, []
    for name in table.agent_iter():
        position, reward, terminated, truncated, infos[name] = table.last()
        totals[name] += reward
        seen.append(position)
        batch = position["observation"][None], position["action_mask"][None]
        table.step(None if terminated or truncated else agent.act(*batch)[0])
    return totals, infos, tuple(seen)


# PettingZoo exempts its own masked games from these two by name.
@pytest.mark.filterwarnings(
    "error", "ignore:Observation is not a NumPy", "ignore:Observation space"
)
@pytest.mark.parametrize("players", SIZES)
@pytest.mark.parametrize("compact", [False, True])
def test_pettingzoos_checks_pass(players, compact, monkeypatch):
    monkeypatch.setitem(RENDER_METADATA, "render_fps", 0)
    make = functools.partial(fourkind_env.aec.env, num_players=players, compact=compact)
    api_test(make(), num_cycles=300)
    seed_test(make)
    render_test(make)


@pytest.mark.parametrize("players", SIZES)
def test_each_seat_gets_its_own_reward_whoever_wins(players):
    table, winners = fourkind_env.aec.env(num_players=players, max_rounds=None), set()
    for seed in range(20):
        table.reset(seed=seed)
        totals, infos, _ = play_out(table, load_agent("greedy", seed))
        winner, turns = table.game.winner, table.game.turns
        won = 1 - 0.01 * turns if players == 1 else 1
        for seat, name in enumerate(table.possible_agents):
            assert totals[name] == pytest.approx(won if seat == winner else -1 / (players - 1))
            assert infos[name] == {"winner": winner, "is_success": seat == winner}
        winners.add(winner)
    assert winners == set(range(players))


def test_seat_0_sees_what_it_sees_in_the_gymnasium_env():
    env = gymnasium.make(ENV, num_players=3, opponents=FirstLegal(), max_rounds=20)
    table = fourkind_env.aec.env(num_players=3, max_rounds=20)
    observation, info = env.reset(seed=1)
    table.reset(seed=1)
    while not table.truncations["player_0"]:
        position = table.last()[0]
        action = position["action_mask"].argmax()
        if table.agent_selection == "player_0":
            assert_same(position, {"observation": observation, "action_mask": info["action_mask"]})
            observation, *_, info = env.step(action)
        else:
            assert not table.observe("player_0")["action_mask"].any()
        table.step(action)
    assert info["winner"] == -1


def test_only_the_offender_pays_for_an_illegal_move():
    table = fourkind_env.aec.env(num_players=3)
    table.reset(seed=0, options={"first_player": 1})
    table.step(16)
    assert list(table.rewards.values()) == [0, -1, 0]
    assert ["illegal_action" in info for info in table.infos.values()] == [False, True, False]
    table = fourkind_env.aec.env(on_illegal="raise")
    table.reset(seed=0)
    with pytest.raises(IllegalMove):
        table.step(np.int64(16))


def test_the_state_holds_every_hand_and_the_cards_to_come():
    table = fourkind_env.aec.env(3)
    table.reset(seed=0)
    state = table.state()
    assert table.state_space.contains(state)
    assert_same(state[321:642], table.observe("player_1")["observation"])
    assert state[-48:].tolist() == [card.rank + 1 for card in table.game.draw_pile] + [0] * 8
