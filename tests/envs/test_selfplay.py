import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from helpers import COMPACT, ENV, SIZES, assert_same, random_actions

import fourkind_env.aec
from fourkind_agents import load_agent
from fourkind_agents.training import FourKindVecEnv
from fourkind_env import IllegalMove, InputError
from fourkind_env.selfplay import SelfPlayEnv


def counted(game, observer=0):
    hands = game.hands[observer:] + game.hands[:observer]
    return [np.bincount([card.rank for card in hand], minlength=13).tolist() for hand in hands]


def greedy_action(table, bot, compact):
    position = table.game.observation()[None], table.game.action_mask()[None]
    [action] = bot.act(*position)
    return (
        fourkind_env.compact.encode(*position)[2][0].tolist().index(action) if compact else action
    )


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("players", SIZES)
def test_it_is_pettingzoos_env_move_for_move(players, compact):
    rules = {"max_rounds": [30, 12, 8, 5][players - 1], "on_illegal": "forfeit", "compact": compact}
    batch, bot, endings = SelfPlayEnv(3, players, **rules), load_agent("greedy", 0), set()
    tables = [fourkind_env.aec.env(players, **rules) for _ in range(3)]
    observations, info = batch.reset(seed=7)
    for index, table in enumerate(tables):
        table.reset(seed=7 + index)
    for step in range(220):
        for index, table in enumerate(tables):
            seen, seat = table.last()[0], info["seat"][index]
            assert table.agent_selection == f"player_{seat}"
            assert (observations[index] == seen["observation"]).all()
            assert (info["action_mask"][index] == seen["action_mask"]).all()
            assert batch.hands()[index].tolist() == counted(table.game, seat)
        actions = [greedy_action(table, bot, compact) for table in tables]
        if step == 9:
            actions[0] = info["action_mask"][0].argmin()
        observations, rewards, terminated, truncated, info = batch.step(actions)
        assert ("final_obs" in info) == (terminated | truncated).any()
        for index, table in enumerate(tables):
            table.step(actions[index])
            assert rewards[index].tolist() == list(table.rewards.values())
            ending = table.terminations["player_0"], table.truncations["player_0"]
            assert (terminated[index], truncated[index]) == ending
            assert ("final_obs" in info and info["_final_obs"][index]) == any(ending)
            if any(ending):
                last = [table.observe(agent)["observation"] for agent in table.agents]
                assert_same(info["final_obs"][index], np.array(last))
                final = {key: values[index] for key, values in info["final_info"].items()}
                assert final["winner"] == table.infos["player_0"]["winner"]
                assert final["turns"] == table.game.turns
                endings.add((*ending, bool(final["illegal_action"])))
                table.reset()
    assert endings == {(True, False, False), (False, True, False), (True, False, True)}


@pytest.mark.parametrize(
    ("actions", "error", "cause"),
    [
        ([0, 0, 1], IllegalMove, "table 2"),
        ([0, 17, 0], IllegalMove, "table 1"),
        ([0, 0], InputError, "each of 3 tables"),
        ([0.0, 0.0, 0.0], InputError, "integer"),
    ],
)
def test_bad_actions_move_no_table(actions, error, cause):
    tables, untouched = SelfPlayEnv(3), SelfPlayEnv(3)
    for each in (tables, untouched):
        each.reset(seed=0)
    with pytest.raises(error, match=cause):
        tables.step(actions)
    assert_same(tables.step([0] * 3), untouched.step([0] * 3))


@pytest.mark.parametrize(
    "bad", [{"num_envs": 0}, {"num_players": 5}, {"max_rounds": 0}, {"on_illegal": 1}]
)
def test_bad_arguments_are_refused(bad):
    with pytest.raises(InputError):
        SelfPlayEnv(**bad)


def test_there_is_nothing_to_see_or_do_before_a_reset():
    tables = SelfPlayEnv(2)
    for early in (tables.hands, lambda: tables.step([0, 0]), gymnasium.make_vec(ENV, 2).hands):
        with pytest.raises(ResetNeeded):
            early()


def test_resetting_some_tables_leaves_the_others_with_their_movers():
    tables, untouched = (SelfPlayEnv(9, 3, compact=True) for _ in range(2))
    for each in (tables, untouched):
        each.reset(seed=0)
        observations, *_, info = each.step([0] * 9)
    again, after = tables.reset(options={"reset_mask": np.arange(9) == 0, "first_player": 2})
    assert after["seat"].tolist() == [2, *info["seat"][1:]]
    assert_same(again[1:], observations[1:])
    assert_same(tables.step([0] + [4] * 8)[0][1:], untouched.step([4] * 9)[0][1:])


def test_results_do_not_depend_on_threads():
    def course(threads):
        tables, rng = (
            SelfPlayEnv(4100, 2, 2, compact=True, num_threads=threads),
            np.random.default_rng(0),
        )
        _, info = tables.reset(seed=0)
        for _ in range(9):
            *step, info = tables.step(random_actions(info["action_mask"], rng))
        return tuple(step)

    assert_same(course(1), course(2))


@pytest.mark.parametrize("compact", [False, True])
def test_hidden_cards_reach_nothing_but_hands(compact):
    def played(rival):
        tables = SelfPlayEnv(1, compact=compact)
        deck = f"2H 2D 5C 9S {rival} KD"
        shown = tables.reset(seed=0, options={"deck": deck, "first_player": 0})
        tables.hands()[:] = 0
        return (shown, tables.step([0])), tables.hands()

    (seen, hands), (seen_too, other_hands) = played("3H 3D 3C 4S"), played("7H 8D JC AS")
    assert_same(seen, seen_too)
    assert (hands[0, 1, 1], other_hands[0, 1, 1]) == (3, 0)


@pytest.mark.parametrize("kind", ["NextStep", "SameStep", "SB3"])
def test_the_vector_envs_hands_start_from_seat_0_also_when_a_rival_has_won(kind):
    if kind == "SB3":
        envs = FourKindVecEnv(6, 3)
    else:
        envs = gymnasium.make_vec(COMPACT, 6, num_players=3, autoreset_mode=kind)
    envs.reset()
    for _ in range(60):
        envs.step(np.argmax(masks_of(envs), axis=1))
        assert envs.hands().tolist() == [counted(game) for game in envs.get_attr("game")]


def masks_of(envs):
    return envs.action_masks() if isinstance(envs, FourKindVecEnv) else envs.call("action_masks")


def test_without_autoreset_it_plays_the_same_games():
    at_once, by_hand = (
        SelfPlayEnv(5, 3, max_rounds=4, autoreset_mode=mode) for mode in ("SameStep", "Disabled")
    )
    (_, info), rng = at_once.reset(seed=0), np.random.default_rng(0)
    by_hand.reset(seed=0)
    for _ in range(100):
        actions = random_actions(info["action_mask"], rng)
        observations, *outcome, info = at_once.step(actions)
        seen, *same_outcome, its_info = by_hand.step(actions)
        assert_same(tuple(outcome), tuple(same_outcome))
        if (ended := outcome[1] | outcome[2]).any():
            assert_same(info["final_obs"], its_info["final_obs"])
            assert not its_info["seat"][ended].any()
            seen, its_info = by_hand.reset(options={"reset_mask": ended})
        assert_same((observations, info["seat"]), (seen, its_info["seat"]))
