import gymnasium
import numpy as np
import pytest
from helpers import ENV, SIZES, batch_of_positions, facing_a_known_triple

from fourkind_agents import load_agent, move_values, save_policy, win_chances
from fourkind_agents.bots.solver import turns_after_discard
from fourkind_env import Game, InputError
from fourkind_env.layout import DISCARD


def test_values_are_nan_just_where_masked_at_any_mix_of_tables_and_repeat_under_a_seed():
    batches = [batch_of_positions(size, 1) for size in SIZES]
    observations, masks = (np.concatenate(part)[::7] for part in zip(*batches, strict=True))
    first, again, other = (move_values(observations, masks, samples=8, seed=s) for s in (0, 0, 1))
    assert (np.isnan(first) == (masks == 0)).all()
    assert first.tobytes() == again.tobytes() != other.tobytes()


def test_a_sure_win_is_worth_1_and_a_sure_loss_minus_1():
    winning = Game(2, 0, "2H 2D 2C 9S  3H 4H 5H 6H  2S", first_player=0)
    winning.draw()
    games = winning, facing_a_known_triple()
    values = move_values(
        [g.observation() for g in games], [g.action_mask() for g in games], "blocker"
    )
    assert values[:, DISCARD + 7].tolist() == [1, -1]
    assert np.nanmax(values[1]) > -0.8


def test_every_move_is_tried_on_the_same_games():
    """Whichever of two single cards goes, the Twos come just as soon."""
    game = Game(1, 0, "2H 2D 2C 9S KS")
    game.draw()
    [values] = move_values([game.observation()], [game.action_mask()], "greedy", samples=5)
    assert values[DISCARD + 7] == values[DISCARD + 11]


def test_alone_the_values_are_the_solvers():
    observations, masks = batch_of_positions(1, 2, "random")
    chosen = np.flatnonzero(masks[:, 0] == 0)[[0, 15, 40, 47]]
    values = move_values(observations[chosen], masks[chosen], "optimal", samples=1000, seed=0)
    exact = 1 - 0.01 * (1 + turns_after_discard(observations[chosen]))
    np.testing.assert_allclose(
        values[:, DISCARD:], np.where(np.isinf(exact), np.nan, exact), atol=0.02
    )


def test_bad_input_is_named():
    game = Game(2, 0)
    for changes, cause in [
        ({"samples": 0}, "samples"),
        ({"masks": np.ones((1, 17))}, "allows action"),
        ({"observations": [game.observation() / 2]}, "add up"),
    ]:
        with pytest.raises(InputError, match=cause):
            move_values(
                **{"observations": [game.observation()], "masks": [game.action_mask()]} | changes
            )


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3, 4])
def test_winning_chances_come_true_in_masters_games(players):
    count, master = 6000, load_agent("master", 1)
    envs = gymnasium.make_vec(ENV, count, num_players=players, opponents="master")
    observations, info = envs.reset(seed=0)
    outcomes, forecasts = np.full(count, np.nan), []
    while (going := np.isnan(outcomes)).any():
        forecasts.append(np.where(going, win_chances(observations), np.nan))
        actions = master.act(observations, info["action_mask"])
        observations, rewards, won, cut_off, info = envs.step(actions)
        ended = going & (won | cut_off)
        outcomes[ended] = np.where(cut_off, 1 / players, rewards > 0)[ended]
    forecasts = np.array(forecasts)
    tenths = [np.floor(10 * forecasts) == tenth for tenth in range(10)]
    filled = [among for among in tenths if among.any(axis=0).sum() > 800]
    assert len(filled) >= 4
    for among in filled:
        assert abs((forecasts - outcomes)[among].mean()) < 0.045  # 3 points, and this test's noise


@pytest.mark.parametrize("bot", ["random", "master", "level1"])
def test_a_positions_values_are_the_same_in_any_batch(bot):
    batches = [batch_of_positions(size, 1) for size in (2, 1, 3, 2)]
    observations, masks = (
        np.concatenate([p[1:4] for p in part]) for part in zip(*batches, strict=True)
    )
    together = move_values(observations, masks, bot, samples=6, seed=0)
    for row in (0, 3, 8, 11):
        alone = move_values(observations[[row]], masks[[row]], bot, samples=6, seed=0)
        np.testing.assert_array_equal(alone[0], together[row])


@pytest.mark.parametrize("nonsense", [np.nan, np.inf, -7])
@pytest.mark.parametrize("place", [slice(None), 9, 313, 315, 317])
@pytest.mark.parametrize("players", [1, 2])
def test_nonsense_anywhere_in_an_observation_is_refused(players, place, nonsense):
    game = Game(players, 0)
    observations, masks = game.observation()[None], game.action_mask()[None]
    observations[0, place] = nonsense
    bots = [load_agent(name).act for name in ("greedy", "master", "champion")]
    for judge in (lambda seen, _: win_chances(seen), move_values, *bots):
        with np.errstate(all="ignore"), pytest.raises(InputError, match="no game gives"):
            judge(observations, masks)


@pytest.mark.parametrize("name", ["champion", "master", "level4"])
def test_a_networks_own_values_follow_the_winning_chances(name):
    observations, _ = batch_of_positions(2, 5)
    values = load_agent(name).values(observations)
    assert np.corrcoef(values, win_chances(observations))[0, 1] > 0.3


def test_a_policy_that_was_saved_without_a_value_has_none(tmp_path):
    save_policy(tmp_path / "bot.npz", [np.ones(shape) for shape in ((4, 185), 4, (7, 4), 7)])
    assert load_agent(tmp_path / "bot.npz").values(Game(2, 0).observation()[None]) is None
