"""The shipped weights. A change to the engine or the observation that breaks them fails here."""

from collections import Counter

import gymnasium
import numpy as np
import pytest
from helpers import ENV, SIZES, batch_of_positions, facing_a_known_triple, positions

from fourkind_agents import load_agent, run_arena
from fourkind_agents.bots.built_in import shipped_file
from fourkind_agents.bots.solver import turns_after_discard
from fourkind_env.layout import DISCARD

FLOORS = {2: (0.81, 0.78, 0.63), 3: (0.61, 0.57, 0.49), 4: (0.43, 0.42, 0.36)}


@pytest.mark.slow
@pytest.mark.parametrize("players", FLOORS)
@pytest.mark.parametrize("column", range(3), ids=["greedy", "counter", "blocker"])
def test_the_champion_is_not_below_its_floor(players, column):
    opponent = ("greedy", "counter", "blocker")[column]
    [result] = run_arena(["champion", opponent], players, games=3000, seed=0)
    standard_error = (result.win_interval[1] - result.win) / 1.96
    assert result.win + 3 * standard_error > FLOORS[players][column]
    assert (players, opponent) != (2, "greedy") or result.mean_rounds_interval[0] < 20


@pytest.mark.parametrize(("name", "limit"), [("champion", 0.3), ("master", 0.05)])
def test_alone_it_is_close_to_best_play(name, limit):
    """Its regret is the sum of what each of its discards gives away, which has little noise."""
    envs = gymnasium.make_vec(ENV, 500, num_players=1, max_rounds=None, autoreset_mode="SameStep")
    bot, given_away, games = load_agent(name, 0), 0.0, 0
    observations, info = envs.reset(seed=0)
    for _ in range(400):
        actions = bot.act(observations, info["action_mask"])
        discarding = actions >= DISCARD
        turns = turns_after_discard(observations[discarding])
        chosen = np.take_along_axis(turns, actions[discarding, None] - DISCARD, axis=1)
        given_away += (chosen[:, 0] - turns.min(axis=1)).sum()
        observations, _, terminated, _, info = envs.step(actions)
        games += terminated.sum()
    assert given_away / games < limit


def can_win_this_turn(game):
    """By trying every pick-up and discard."""
    for action in np.flatnonzero(game.action_mask()[1:]) + 1:
        after = game.copy()
        after.apply(action)
        if after.winner is not None or (after.discards_owed and can_win_this_turn(after)):
            return True
    return False


@pytest.mark.parametrize("players", SIZES)
@pytest.mark.parametrize("name", ["champion", "master", "grandmaster", "level1", "level3"])
def test_it_never_misses_a_win_within_reach(name, players):
    bot, chances = load_agent(name), 0
    for game in (game for seed in range(12) for game in positions(players, seed, "greedy")):
        hand = game.hands[game.current_player] + game.discard_pile[::-1][: players - 1]
        if max(Counter(card.rank for card in hand).values()) < 4 or not can_win_this_turn(game):
            continue
        chances += 1
        odds = bot.probabilities(game.observation()[None], game.action_mask()[None])[0]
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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("players", "opponent", "floor"),
    [
        (2, "greedy", 0.77),
        (2, "blocker", 0.59),
        (3, "greedy", 0.57),
        (3, "champion", 0.35),
        (4, "greedy", 0.40),
        (4, "champion", 0.27),
    ],
)
def test_master_is_not_below_its_floor(players, opponent, floor):
    [result] = run_arena(["master", opponent], players, games=2400, seed=0)
    assert result.win + 1.5 * (result.win_interval[1] - result.win) > floor


@pytest.mark.slow
def test_master_beats_the_champion():
    [result] = run_arena(["master", "champion"], games=4000, seed=0)
    assert result.win_interval[0] > result.loss_interval[1]


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3, 4])
def test_grandmaster_takes_more_than_master_from_a_careless_rival(players):
    new, old = (
        run_arena([bot, "counter"], players, games=24_000, seed=0)[0]
        for bot in ("grandmaster", "master")
    )
    assert new.reward > old.reward


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3, 4])
def test_grandmaster_holds_its_own_against_master(players):
    [result] = run_arena(["grandmaster", "master"], players, games=12_000, seed=0)
    assert result.reward_interval[1] > 0


def test_alone_grandmaster_plays_as_master_does():
    batch = batch_of_positions(1, 2)
    new, old = (load_agent(name).probabilities(*batch) for name in ("grandmaster", "master"))
    assert (new == old).all()


@pytest.mark.parametrize("name", ["master", "grandmaster"])
def test_it_hands_over_no_sure_loss(name):
    game = facing_a_known_triple()
    [odds] = load_agent(name).probabilities([game.observation()], [game.action_mask()])
    assert game.action_mask()[DISCARD + 7]
    assert odds[DISCARD + 7] == 0


@pytest.mark.slow
def test_each_level_beats_the_one_below_and_greedy_beats_the_first():
    assert run_arena(["greedy", "level1"], games=3000, seed=0)[0].win > 0.6
    for level in (2, 3, 4, 5):
        [result] = run_arena([f"level{level}", f"level{level - 1}"], games=3000, seed=0)
        assert result.win - result.loss > (0.1 if level < 5 else 0), level
    batch = batch_of_positions(3, 2)
    assert (
        load_agent("level5").probabilities(*batch) == load_agent("master").probabilities(*batch)
    ).all()


@pytest.mark.parametrize("names", [["champion"], ["master", "chances"], ["grandmaster"]])
def test_the_weights_are_small(names):
    files = [path for name in names for path in shipped_file(name, 2).parent.glob(f"{name}*")]
    assert 100_000 < sum(path.stat().st_size for path in files) < 2_000_000
