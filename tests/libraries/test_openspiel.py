"""The game as OpenSpiel's own tests, tools and algorithms use it."""

import pickle
import random
import re

import numpy as np
import pyspiel
import pytest
from helpers import ROOT, SIZES, python
from open_spiel.python.rl_environment import Environment

from fourkind_agents import load_agent
from fourkind_env import Card, IllegalMove, InputError
from fourkind_env.cards import card_number
from fourkind_env.layout import DISCARD, DRAW
from fourkind_env.openspiel import AgentBot


def game_of(players=2, max_rounds=100):
    return pyspiel.load_game("fourkind", {"players": players, "max_rounds": max_rounds})


def state_after(*actions, players=2):
    state = game_of(players).new_initial_state()
    for action in actions:
        state.apply_action(action)
    return state


def cards(codes):
    return [card_number(Card.parse(code)) for code in codes.split()]


def seen_by(state, seat):
    return (
        state.observation_string(seat),
        state.observation_tensor(seat),
        state.information_state_string(seat),
        state.information_state_tensor(seat),
    )


@pytest.mark.parametrize("players", SIZES)
@pytest.mark.parametrize(
    ("max_rounds", "games"), [(1, 20), pytest.param(50, 1, marks=pytest.mark.slow)]
)
def test_openspiels_random_simulation_test_passes(players, max_rounds, games):
    pyspiel.random_sim_test(game_of(players, max_rounds), games, serialize=True, verbose=False)


@pytest.mark.parametrize("players", SIZES)
def test_games_that_a_seat_cannot_tell_apart_give_it_the_same(players):
    rng, state, differing = random.Random(0), game_of(players, 60 // players).new_initial_state(), 0
    while not state.is_terminal():
        state.apply_action(rng.choice(state.legal_actions()))
        if len(state.history()) % 5 == 0:
            seat = rng.randrange(players)
            twin = state.resample_from_infostate(seat, rng.random)
            assert seen_by(twin, seat) == seen_by(state, seat)
            ours, its = (it.resample_from_infostate(seat, lambda: 0.25) for it in (state, twin))
            assert ours.history() == its.history()
            differing += twin.history() != state.history()
    assert (differing > 10) == (players > 1)


def test_a_rivals_cards_show_to_the_rival_alone():
    [king] = cards("KD")
    one, other = (
        state_after(1, *cards(f"2H 2D 5C 9S {rival}"), DRAW, *cards(drawn), DISCARD + king)
        for rival, drawn in (("3H 3D 3C KD", "4S"), ("7H 8D JC AS", "KD"))
    )
    assert seen_by(one, 0) == seen_by(other, 0)
    assert all(a != b for a, b in zip(seen_by(one, 1), seen_by(other, 1), strict=True))
    worlds = [
        [state.resample_from_infostate(0, sampler).history() for _ in range(20)]
        for state in (one, other)
        for sampler in [pyspiel.UniformProbabilitySampler(7, 0.0, 1.0)]
    ]
    assert worlds[0] == worlds[1]
    assert len(set(map(tuple, worlds[0]))) == 20


def test_an_information_state_recalls_what_the_observation_forgets():
    one, other = (state_after(0, *cards(f"{own} 5C 9S 3H 3D 3C KD")) for own in ("2H 7D", "7D 2H"))
    alike = [a == b for a, b in zip(seen_by(one, 0), seen_by(other, 0), strict=True)]
    assert alike == [True, True, False, False]


def test_a_draw_is_a_chance_node_over_every_card_in_the_pile():
    state = state_after(0, *range(0, 16, 2), DRAW)
    assert state.chance_outcomes() == [(n, 1 / 44) for n in range(52) if n % 2 or n >= 16]
    for outcome in (1, 51):
        assert DISCARD + outcome in state.child(outcome).legal_actions()
    with pytest.raises(IllegalMove):
        state.apply_action(0)
    assert len(state.history()) == 10


@pytest.mark.parametrize("first", [0, 1])
def test_a_deal_that_wins_is_shown_by_one_move_in_openspiels_own_environment(first):
    outcomes = iter([first, *cards("7H 7D 7C 7S 3H 3D 3C KD")])
    env = Environment("fourkind", chance_event_sampler=lambda state: next(outcomes))
    step = env.reset()
    state = env.get_state
    assert (step.current_player(), step.observations["legal_actions"]) == (0, [[0], []])
    assert (state.action_to_string(0), state.returns()) == ("show", [0, 0])
    twin = state.resample_from_infostate(1, lambda: 0.5)
    assert twin.information_state_string(1) == state.information_state_string(1)
    step = env.step([AgentBot(load_agent("master")).step(state)])
    assert (step.last(), step.rewards) == (True, [1, -1])


def test_openspiel_lists_the_game_by_its_name():
    assert game_of().get_type().long_name == "First to Four of a Kind"


def test_games_and_states_survive_pickle():
    assert pickle.loads(pickle.dumps(game_of(3, 7))).new_initial_state().num_players() == 3
    state = state_after(0, *range(0, 16, 2), DRAW, 51)
    twin = pickle.loads(pickle.dumps(state))
    assert seen_by(twin.child(DISCARD), 1) == seen_by(state.child(DISCARD), 1)


@pytest.mark.parametrize("bad", [{"players": 0}, {"players": 5}, {"max_rounds": 10**9}])
def test_bad_parameters_are_refused(bad):
    with pytest.raises(InputError):
        pyspiel.load_game("fourkind", bad)


@pytest.mark.slow
def test_a_playthrough_leaves_out_the_views_that_the_game_lacks():
    from open_spiel.python.algorithms.generate_playthrough import playthrough

    text = playthrough("fourkind(max_rounds=2)", None, seed=0)
    assert "InformationStateString(0)" in text
    assert "PublicObservationString" not in text


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_its_mccfr_stays_finite_with_the_default_parameters(players):
    from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver

    np.random.seed(0)  # noqa: NPY002 (the solver draws from NumPy's global stream)
    solver = OutcomeSamplingSolver(pyspiel.load_game("fourkind", {"players": players}))
    with np.errstate(all="raise"):
        solver.iteration()
    assert len(solver._infostates) > 50
    assert all(np.isfinite(tables).all() for tables in solver._infostates.values())


@pytest.mark.slow
def test_our_bots_are_as_strong_in_openspiel_as_in_the_arena():
    bots = [AgentBot(load_agent(name, 0)) for name in ("master", "greedy")]
    earned = [pyspiel.evaluate_bots(state_after(), bots, seed)[0] for seed in range(100)]
    assert 65 < earned.count(1) < 92


@pytest.mark.slow
def test_its_search_beats_random():
    flags = ["--opponent", "random", "--games", 3, "--simulations", 20]
    printed = python(ROOT / "examples" / "openspiel_search.py", *flags).stdout
    assert int(re.findall(r"(\d+) won", printed)[0]) == 3


@pytest.mark.slow
def test_its_nfsp_learns_on_the_game():
    from open_spiel.python.pytorch import nfsp

    env = Environment("fourkind", players=2, max_rounds=10)
    env.seed(0)
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"], [32]
    soon = {"batch_size": 16, "min_buffer_size_to_learn": 32, "learn_every": 8}
    agents = [nfsp.NFSP(seat, *sizes, 1000, anticipatory_param=0.5, **soon) for seat in range(2)]
    for _ in range(30):
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.observations["current_player"]].step(step).action])
        for agent in agents:
            agent.step(step)
    assert np.isfinite([float(loss) for agent in agents for loss in agent.loss]).all()


@pytest.mark.slow
def test_nothing_else_imports_openspiel():
    modules = "sys, fourkind_agents.cli, fourkind_env.env, fourkind_env.selfplay"
    python("-c", f"import {modules}; assert 'pyspiel' not in sys.modules")
