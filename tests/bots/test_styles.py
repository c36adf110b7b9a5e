"""The family of styles, and the three named ones."""

import hashlib
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from helpers import ENV, SAMPLES, SIZES, batch_of_positions, move_of, random_actions

from fourkind_agents import load_agent, move_values, run_arena
from fourkind_env import Game, InputError, load_record
from fourkind_env.layout import DISCARD, DRAW
from fourkind_env.observations import sure_moves

MEMBERS = [f"style:{number}" for number in (*range(60), 999_999, 2**32 - 1)]
PINNED = json.loads((SAMPLES / "promises.json").read_text("utf-8"))["styles"]


def first_member(**numbers):
    """The first member of the family that has these numbers."""
    bots = (load_agent(f"style:{number}", seed=0) for number in range(100_000))
    return next(bot for bot in bots if numbers.items() <= bot.style._asdict().items())


def digest_of_games(opponents):
    digest = hashlib.sha256()
    for players in SIZES[1:]:
        envs = gymnasium.make_vec(ENV, 64, num_players=players, opponents=opponents)
        learner, (observations, info) = load_agent("blocker", seed=0), envs.reset(seed=0)
        for _ in range(120):
            observations, *_, info = envs.step(learner.act(observations, info["action_mask"]))
            digest.update(np.round(observations * 10_000).astype("<i4").tobytes())
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("spec", PINNED)
def test_their_moves_never_change(spec):
    assert digest_of_games(spec) == PINNED[spec]


@pytest.mark.parametrize("players", SIZES)
def test_every_member_moves_legally_and_takes_a_sure_win(players):
    observations, masks = batch_of_positions(players, 25, "greedy")
    winning, _ = sure_moves(observations, masks)
    can_win, rows = winning.any(axis=1), np.arange(len(masks))
    assert can_win.sum() > 15
    for spec in [*MEMBERS, "style:any"]:
        actions = load_agent(spec, seed=0).act(observations, masks)
        assert masks[rows, actions].all()
        assert winning[rows, actions][can_win].all(), spec


def test_a_member_plays_alike_inside_the_engine_and_from_observations():
    """So it uses nothing but what its seat sees. Ties are broken by other streams."""
    for spec in MEMBERS[:12]:
        env = gymnasium.make(ENV, opponents=spec).unwrapped
        bot, rng, (_, info) = load_agent(spec, seed=0), np.random.default_rng(0), env.reset(seed=0)
        for _ in range(60):
            game, action = env.game.copy(), random_actions(info["action_mask"], rng)
            *_, terminated, _, info = env.step(action)
            if terminated:
                break
            game.apply(action)
            if game.current_player == 1 and not env.game.reshuffles:
                drew = len(env.game.draw_pile) < len(game.draw_pile)
                for made in (DRAW if drew else 1, DISCARD + env.game.discard_pile[-1].rank):
                    seen = np.tile(game.observation(), (900, 1))
                    assert made in bot.act(seen, np.tile(game.action_mask(), (900, 1)))
                    game.apply(made)


@pytest.mark.parametrize(("turns", "blocks"), [(0, True), (1, True), (2, False)])
def test_a_member_that_forgets_stops_blocking(turns, blocks):
    bot = first_member(memory=2, blocking=100, blunders=0, caution=0, pair_worth=6)
    game = Game(
        2,
        deck="9S 9D KH KS  6H 2H 3H 5H  KD QD" + " 4C 4D 7C 7D"[: 6 * turns] + " 9H",
        first_player=0,
    )
    for thrown, reply in [("9S", "2H"), ("9D", "3H")]:
        game.draw(), game.discard(thrown), game.pick_up(), game.discard(reply)
    for _ in range(2 * turns):
        game.draw()
        game.discard(game.hands[game.current_player][-1])
    game.draw()
    assert (move_of(bot, game) != DISCARD + game.hands[0][-1].rank) == blocks


@pytest.mark.slow
def test_the_family_is_wide():
    def rewards(rival):
        return np.array([run_arena([s, rival], games=600, seed=0)[0].reward for s in MEMBERS])

    against_greedy = rewards("greedy")
    assert 2 <= (against_greedy < 0).sum() < len(MEMBERS) / 4
    assert against_greedy.min() > -0.5
    assert (rewards("blocker") > -0.05).sum() >= 5


def test_a_member_says_how_it_plays():
    assert load_agent("style:2").describe() == (
        "It picks up 75% of the time for a pair and always for three of a kind, counts buried "
        "cards, blocks hard, and forgets a rival's pick-up after 6 turns."
    )


def test_any_style_is_another_member_in_each_game_however_it_is_asked():
    observations, masks = batch_of_positions(2, 6)
    bot = load_agent("style:any", seed=0)
    picks = [
        np.count_nonzero(bot.act(observations, masks, np.full(len(masks), game)) == 1)
        for game in range(1, 30)
    ]
    assert max(picks) > 2 * min(picks)
    values = [move_values(observations[:2], masks[:2], "style:any", 8, seed=0) for _ in range(2)]
    np.testing.assert_array_equal(*values)


def test_saved_games_against_any_style_are_the_games_that_were_played(fourkind):
    flags = "--games", 40, "--seed", 0, "--save-games", ".", "--save-limit", 40, "--json"
    [result] = json.loads(fourkind("arena", "blocker", "style:any", *flags).out)["results"]
    ends = [[*load_record(path).positions()][-1] for path in Path().glob("*.json")]
    assert np.mean([end.turns / 2 for end in ends]) == pytest.approx(result["mean_rounds"])


@pytest.mark.parametrize(
    "spec", ["style:4294967296", "style:-1", "style:", "style:hidr", "style:1.5"]
)
def test_an_unknown_style_is_refused_with_those_that_there_are(spec):
    with pytest.raises(InputError, match=r"style:hider.*from 0 to 4294967295"):
        load_agent(spec)
