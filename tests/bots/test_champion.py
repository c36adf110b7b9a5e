"""The shipped weights. A change to the engine or the observation that breaks them fails here."""

import re
import shutil
import subprocess
from collections import Counter

import gymnasium
import numpy as np
import pytest
from helpers import ENV, ROOT, SIZES, batch_of_positions, positions

from fourkind_agents import load_agent, run_arena
from fourkind_agents.bots.champion import champion_file
from fourkind_agents.bots.solver import solve, turns_after_discard
from fourkind_agents.cli import build_parser
from fourkind_agents.networks.policy_file import load_policy
from fourkind_env.layout import DISCARD

FLOORS = {2: (0.81, 0.78, 0.63), 3: (0.61, 0.57, 0.49), 4: (0.43, 0.42, 0.36)}


@pytest.mark.parametrize("players", FLOORS)
@pytest.mark.parametrize("column", range(3), ids=["greedy", "counter", "blocker"])
def test_the_champion_is_not_below_its_floor(players, column):
    opponent = ("greedy", "counter", "blocker")[column]
    [result] = run_arena(["champion", opponent], players, games=3000, seed=0)
    standard_error = (result.win_interval[1] - result.win) / 1.96
    assert result.win + 3 * standard_error > FLOORS[players][column]
    assert (players, opponent) != (2, "greedy") or result.mean_rounds_interval[0] < 20


def test_alone_it_is_within_a_hundredth_of_best_play():
    """Its regret is the sum of what each of its discards gives away, which has little noise."""
    envs = gymnasium.make_vec(ENV, 500, num_players=1, max_rounds=None, autoreset_mode="SameStep")
    champion, given_away, games = load_agent("champion", 0), 0.0, 0
    observations, info = envs.reset(seed=0)
    for _ in range(400):
        actions = champion.act(observations, info["action_mask"])
        discarding = actions >= DISCARD
        turns = turns_after_discard(observations[discarding])
        chosen = np.take_along_axis(turns, actions[discarding, None] - DISCARD, axis=1)
        given_away += (chosen[:, 0] - turns.min(axis=1)).sum()
        observations, _, terminated, _, info = envs.step(actions)
        games += terminated.sum()
    assert given_away / games < 0.01 * solve().expected_turns


def can_win_this_turn(game):
    """By trying every pick-up and discard."""
    for action in np.flatnonzero(game.action_mask()[1:]) + 1:
        after = game.copy()
        after.apply(action)
        if after.winner is not None or (after.discards_owed and can_win_this_turn(after)):
            return True
    return False


@pytest.mark.parametrize("players", SIZES)
def test_it_never_misses_a_win_within_reach(players):
    champion, chances = load_agent("champion"), 0
    for game in (game for seed in range(12) for game in positions(players, seed, "greedy")):
        hand = game.hands[game.current_player] + game.discard_pile[::-1][: players - 1]
        if max(Counter(card.rank for card in hand).values()) < 4 or not can_win_this_turn(game):
            continue
        chances += 1
        odds = champion.probabilities(game.observation()[None], game.action_mask()[None])[0]
        for action in np.flatnonzero(odds):
            after = game.copy()
            after.apply(action)
            assert after.winner is not None or (
                action and after.discards_owed and can_win_this_turn(after)
            )
    assert chances >= 12


def test_one_batch_may_mix_table_sizes():
    champion, batches = load_agent("champion"), [batch_of_positions(size, 1) for size in SIZES]
    together = champion.probabilities(*map(np.concatenate, zip(*batches, strict=True)))
    apart = np.concatenate([champion.probabilities(*batch) for batch in batches])
    np.testing.assert_allclose(together, apart, atol=1e-4)


def test_the_weights_are_small():
    assert sum(champion_file(size).stat().st_size for size in SIZES) < 2_000_000


@pytest.mark.skipif(not shutil.which("sh"), reason="the recipe is a shell script")
def test_the_weights_come_from_the_documented_recipe():
    def training_options(command):
        return vars(build_parser(["train"]).parse_args(command.split()[1:])) | {"eval_games": None}

    page = (ROOT / "docs" / "champion.md").read_text("utf-8")
    [recipe] = re.findall("```bash(.*?)```", page, flags=re.DOTALL)
    printed = subprocess.check_output(
        ["sh", "-c", 'fourkind() { echo fourkind "$@"; }' + recipe], text=True
    )
    stages = [training_options(command) for command in printed.splitlines()]
    for size in SIZES:
        policy = load_policy(champion_file(size))
        assert policy.players == (size,)
        assert training_options(policy.command) in stages
