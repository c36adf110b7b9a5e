import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import COMPACT, ENV, SIZES, assert_same, batch_of_positions, random_actions

import fourkind_env
from fourkind_env import Game, IllegalMove, InputError, compact, layout

KEYS = {"action_mask", "winner", "is_success", "illegal_action"}


def varied_positions(players):
    batches = [batch_of_positions(players, 6, bot) for bot in ("blocker", "random")]
    return tuple(map(np.concatenate, zip(*batches, strict=True)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("players", SIZES)
def test_gymnasiums_checker_passes(players):
    check_env(gymnasium.make(COMPACT, num_players=players).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("players", SIZES)
@pytest.mark.parametrize("opponents", ["blocker", "master"])
def test_the_vector_env_is_in_lockstep_with_v0(players, opponents):
    arguments = {"num_players": players, "opponents": opponents, "max_rounds": 60}
    raw, short = (gymnasium.make_vec(name, 32, **arguments) for name in (ENV, COMPACT))
    (seen, info), (features, short_info) = raw.reset(seed=1), short.reset(seed=1)
    rng, endings = np.random.default_rng(0), 0
    for _ in range(300):
        *expected, meanings = compact.encode(seen, info["action_mask"])
        assert_same((features, short_info["action_mask"]), tuple(expected))
        assert short.observation_space.contains(features)
        assert {key for key in short_info if key[0] != "_"} == KEYS
        actions = random_actions(short_info["action_mask"], rng)
        seen, *outcome, info = raw.step(meanings[range(32), actions])
        features, *short_outcome, short_info = short.step(actions)
        assert_same(tuple(outcome), tuple(short_outcome))
        endings += (outcome[1] | outcome[2]).sum()
    assert endings > 32


@pytest.mark.parametrize("players", SIZES)
def test_one_table_and_pettingzoo_show_what_encode_gives(players):
    env, rng = gymnasium.make(COMPACT, num_players=players), np.random.default_rng(0)
    table = fourkind_env.aec.env(players, compact=True)
    table.reset(seed=0)
    features, info = env.reset(seed=0)
    for _ in range(40):
        assert info.keys() == KEYS
        for game, shown in [
            (env.unwrapped.game, (features, info["action_mask"])),
            (table.game, tuple(table.last()[0].values())),
        ]:
            expected = compact.encode([game.observation()], [game.action_mask()])
            assert_same(shown, (expected[0][0], expected[1][0]))
        table.step(random_actions(shown[1], rng))
        features, _, *over, info = env.step(random_actions(info["action_mask"], rng))
        if any(over):
            features, info = env.reset()


@pytest.mark.parametrize("players", SIZES)
def test_every_legal_move_has_exactly_one_slot_in_its_own_view_and_in_larger_ones(players):
    observations, masks = varied_positions(players)
    for view in range(players, 5):
        _, legal, meanings = compact.encode(observations, masks, view)
        slots = np.zeros_like(masks)
        np.add.at(slots, (np.arange(len(masks))[:, None], meanings), legal)
        assert_same(slots, masks)


@pytest.mark.parametrize("players", SIZES)
def test_renaming_the_ranks_changes_no_feature(players):
    observations, masks = varied_positions(players)
    order, renamed = np.random.default_rng(0).permutation(13), observations.copy()
    layout.rank_rows(renamed)[:] = layout.rank_rows(observations)[:, order]
    renamed_masks = masks[:, [0, 1, 2, 3, *(4 + order)]]
    assert_same(compact.encode(observations, masks)[:2], compact.encode(renamed, renamed_masks)[:2])


@pytest.mark.parametrize("players", SIZES)
def test_no_hidden_card_changes_a_feature(players):
    """The env writes its view straight from the table, so the cards to come are changed there."""
    envs = [gymnasium.make(COMPACT, num_players=players).unwrapped for _ in range(2)]
    rng, compared = np.random.default_rng(0), 0
    for seed in range(10):
        game = Game(players, seed)
        deck, to_come = [*sum(game.hands, ()), *game.draw_pile], 52 - 12
        swapped = deck[:to_come] + deck[to_come:][::-1]
        (first, info), (second, _) = (
            env.reset(seed=seed, options={"deck": cards, "first_player": 0})
            for env, cards in zip(envs, (deck, swapped), strict=True)
        )
        while len(envs[0].game.draw_pile) >= 12 and envs[0].game.winner is None:
            assert_same(first, second)
            # All that it holds can be worked out from FourKind-v0's view of the same position.
            seen = [envs[0].game.observation()], [envs[0].game.action_mask()]
            assert_same(first, compact.encode(*seen)[0][0])
            action, compared = random_actions(info["action_mask"], rng), compared + 1
            (first, *_, info), (second, *_) = (env.step(action) for env in envs)
    assert compared > 50


def test_a_masked_action_forfeits_or_raises():
    env = gymnasium.make(COMPACT)
    env.reset(options={"first_player": 0})
    _, reward, terminated, _, info = env.step(6)
    assert (reward, terminated, info["illegal_action"]) == (-1, True, True)
    env = gymnasium.make(COMPACT, on_illegal="raise")
    env.reset(options={"first_player": 0})
    for action in (6, 7):
        with pytest.raises(IllegalMove):
            env.step(action)


def test_encode_refuses_what_is_no_batch_of_v0():
    games = [Game(2, 0), Game(3, 0)]
    seen, masks = np.array([g.observation() for g in games]), [g.action_mask() for g in games]
    for batch, cause in [
        ((seen, masks), "several sizes"),
        ((seen[0], masks[0]), r"observation\[None\]"),
        ((seen[:1] / 4, masks[:1]), "do not add up"),
    ]:
        with pytest.raises(InputError, match=cause):
            compact.encode(*batch)
