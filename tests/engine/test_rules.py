import itertools
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from helpers import SIZES, move_of, positions
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import Referee

from fourkind_agents import load_agent
from fourkind_env import Card, Game, IllegalMove, InputError
from fourkind_env.engine import kernels
from fourkind_env.layout import DISCARD


def state(game):
    piles = game.hands, game.draw_pile, game.discard_pile
    return *piles, game.current_player, game.discards_owed, game.turns, game.winner


def assert_agree(game, referee):
    piles = tuple(map(tuple, referee.hands)), tuple(referee.draw_pile), tuple(referee.discard_pile)
    assert state(game) == (*piles, referee.current, referee.owed, referee.turns, referee.winner)
    cards = [*itertools.chain(*game.hands), *game.draw_pile, *game.discard_pile]
    assert len(cards) == len(set(cards)) == 52
    if game.winner is None:
        assert set(np.flatnonzero(game.action_mask())) == referee.legal_actions()
    for seat in range(game.num_players):
        np.testing.assert_allclose(game.observation(seat), referee.observation(seat), rtol=1e-6)


@pytest.mark.parametrize("players", SIZES)
@settings(max_examples=15)
@given(seed=st.integers(0, 2**70), skill=st.sampled_from([0, 0.5, 1]), draws=st.floats(0, 1))
def test_the_engine_agrees_with_the_referee(players, seed, skill, draws):
    game, rng, bot = Game(players, seed), random.Random(seed), load_agent("blocker", seed)
    deck = [*itertools.chain(*game.hands), *game.draw_pile]
    referee = Referee(deck, players, game.current_player)
    for _ in range(260):
        assert_agree(game, referee)
        if game.winner is not None:
            break
        legal = referee.legal_actions()
        with pytest.raises(IllegalMove):
            game.apply(rng.choice(sorted(set(range(17)) - legal)))
        action = move_of(bot, game) if rng.random() < skill else rng.choice(sorted(legal))
        if action < DISCARD:
            action = 0 if rng.random() < draws else action
            game.apply(action)
            referee.take(action)
        elif rng.random() < 0.2:
            card = rng.choice(referee.hands[referee.current])
            game.discard(card)
            referee.discard(card, game.draw_pile)
        else:
            game.apply(action)
            referee.discard(referee.card_for(action), game.draw_pile)


def test_the_tests_run_with_bounds_checks():
    with pytest.raises(IndexError):
        kernels.mask_table(Game()._tables, 0, None, np.zeros(16, dtype=np.int8))


@pytest.mark.parametrize(("first", "winner"), [(0, 0), (1, 2), (2, 2), (3, 0)])
def test_of_several_dealt_wins_the_first_in_playing_order_counts(first, winner):
    game = Game(4, 0, "2H 2D 2C 2S  3H 4H 5H 6H  7H 7D 7C 7S  8H 9H 10H JH", first)
    assert (game.winner, game.turns) == (winner, 0)
    with pytest.raises(IllegalMove, match="the game is over"):
        game.draw()


def test_four_of_a_kind_in_mid_turn_wins_nothing_yet():
    game = Game(1, 0, "2H 2D 2C 9S 2S")
    game.draw()
    assert game.winner is None
    thrown_away = game.copy()
    thrown_away.discard("2S")
    game.discard("9S")
    assert (game.winner, thrown_away.winner) == (0, None)


@pytest.mark.parametrize("players", SIZES)
def test_the_whole_pile_is_reshuffled_and_the_next_player_must_draw(players):
    game, thrown = Game(players, 5), []
    for _ in range(52 - 4 * players):
        assert game.reshuffles == 0
        game.draw()
        thrown.append(game.hands[game.current_player][-1])
        game.discard(thrown[-1])
    assert sorted(game.draw_pile) == sorted(thrown)
    assert list(game.draw_pile) not in (thrown, thrown[::-1])
    assert game.discard_pile == ()
    assert np.flatnonzero(game.action_mask()).tolist() == [0]


def test_a_win_on_the_last_card_comes_before_the_reshuffle():
    deck = [Card(rank, suit) for rank in range(13) for suit in range(4)]
    game = Game(1, 0, [*deck[:3], *deck[4:], deck[3]])
    for _ in range(48):
        game.draw()
        game.discard(game.hands[0][3])
    assert (game.winner, game.draw_pile, game.reshuffles) == (0, (), 0)


def test_deals_and_first_players_are_uniform():
    games = [Game(3, seed) for seed in range(5200)]
    for draws, kinds, limit in [  # Each limit is chi-square's 99.9th percentile.
        ([game.hands[0][0] for game in games], 52, 88),
        ([game.draw_pile[-1] for game in games], 52, 88),
        ([game.current_player for game in games], 3, 13.9),
    ]:
        counts, expected = Counter(draws), len(games) / kinds
        assert len(counts) == kinds
        assert sum((count - expected) ** 2 / expected for count in counts.values()) < limit


def test_choosing_the_first_player_does_not_change_the_cards():
    assert state(Game(3, 9, first_player=0))[:3] == state(Game(3, 9, first_player=2))[:3]


def test_no_global_random_state_is_touched():
    before = random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002
    assert Game().draw_pile != Game().draw_pile
    assert len(list(positions(2, 1))) > 100
    assert before == (random.getstate(), pickle.dumps(np.random.get_state()))  # noqa: NPY002


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *[({"num_players": n}, "from 1 to 4") for n in (0, 5, 2.0, "2", True, None)],
        ({"deck": ["QH", "qh"]}, "Queen of Hearts .* repeated"),
        ({"deck": "QH 1X"}, "unknown card '1x'"),
        ({"deck": [7]}, "unknown card 7"),
        ({"deck": 7}, "list of cards"),
        ({"first_player": 2}, "from 0 to 1"),
        ({"seed": -1}, "seed"),
        ({"seed": -(10**5000)}, "seed"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Game(**arguments)


def test_illegal_moves_name_the_cause_and_change_nothing():
    game = Game(2, 0, "2H 3H 4H 5H  6H 7H 8H 9H  KS", 0)

    def refused(move, argument, cause):
        before = pickle.dumps(game)
        with pytest.raises(IllegalMove, match=cause):
            move(argument)
        assert pickle.dumps(game) == before

    refused(game.pick_up, 1, "0 within reach")
    refused(game.pick_up, 0, "from 1 to 3")
    refused(game.pick_up, 4, "from 1 to 3")
    refused(game.discard, "2H", "begins with taking")
    game.draw()
    refused(game.apply, 0, "discard is owed")
    refused(game.discard, "2S", "not in the hand")
    refused(game.apply, 16, "the hand has none")
    for action in (17, -1, 4.0, "4", None):
        refused(game.apply, action, "from 0 to 16")
