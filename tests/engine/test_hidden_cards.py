"""A seat learns nothing of cards that it cannot know, and all that it is told is true."""

import itertools
import random
from collections import Counter

import gymnasium
import numpy as np
import pytest
from helpers import ENV, HEURISTICS, SIZES, assert_same, move_of, positions, random_actions

from fourkind_agents import load_agent
from fourkind_env import layout
from fourkind_env.cards import card_number
from fourkind_env.game import Scene


def rearranged(game, seat, rng):
    """The game with the cards that the seat cannot place dealt out anew."""
    twin = game.copy()
    table = twin._tables[0]
    places = [
        (table["hands"][other], place)
        for other, hand in enumerate(game.hands)
        for place, card in enumerate(hand)
        if other not in (seat, game.winner) and not table["shown"] >> card_number(card) & 1
    ]
    places += [(table["draw_pile"], place) for place in range(table["draw_front"], 52)]
    # Cards known to be in some rival's hand can only change places among themselves.
    groups = ([], [])
    for cards, place in places:
        groups[table["traced"] >> int(cards[place]) & 1].append((cards, place))
    for group in groups:
        numbers = rng.sample([cards[place] for cards, place in group], len(group))
        for (cards, place), number in zip(group, numbers, strict=True):
            cards[place] = number
    for other, hand in enumerate(twin.hands):
        table["held"][other] = sum(1 << card_number(card) for card in hand)
    return twin


def long_games(players):
    return itertools.chain(positions(players, 1, "blocker"), positions(players, 2, "random", 500))


@pytest.mark.parametrize("players", SIZES)
def test_hidden_cards_change_no_observation_picture_or_choice(players):
    rng, changed, phases = random.Random(0), 0, set()
    for game in long_games(players):
        phases.add((game.discards_owed, game.reshuffles > 0))
        for seat in range(players):
            twin = rearranged(game, seat, rng)
            changed += (twin.hands, twin.draw_pile) != (game.hands, game.draw_pile)
            assert_same(twin.observation(seat), game.observation(seat))
            assert Scene.of(twin, seat) == Scene.of(game, seat)
        twin = rearranged(game, game.current_player, rng)
        assert_same(twin.action_mask(), game.action_mask())
        for name in HEURISTICS:
            assert move_of(load_agent(name, 1), twin) == move_of(load_agent(name, 1), game)
    assert changed > 400
    assert phases == set(itertools.product(range(max(2, players)), (False, True)))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_hidden_cards_change_nothing_that_a_step_returns(players):
    env, twin = (gymnasium.make(ENV, num_players=players).unwrapped for _ in range(2))
    rng, compared = np.random.default_rng(0), 0
    twin.reset()
    for seed in range(20):
        _, info = env.reset(seed=seed)
        while "winner" not in info:
            action = random_actions(info["action_mask"], rng)
            # A draw, or the turn's end, rightly brings new cards to light.
            reveals_nothing = 0 < action < layout.DISCARD or env.game.discards_owed > 1
            twin.game._tables[:] = rearranged(env.game, 0, random.Random(seed))._tables
            *_, info = step = env.step(action)
            if reveals_nothing:
                assert_same(twin.step(action), step)
                compared += 1
            assert set(info) <= {"action_mask", "winner", "is_success"}
    assert compared > 50


@pytest.mark.parametrize("players", SIZES)
def test_what_an_observation_claims_is_true(players):
    def copies(*groups):
        counts = Counter(card.rank for group in groups for card in group)
        return np.array([counts[rank] for rank in range(13)])

    for game, seat in ((game, seat) for game in long_games(players) for seat in range(players)):
        observation = game.observation(seat)
        assert ((observation >= 0) & (observation <= layout.upper_bounds())).all()
        rows = layout.rank_rows(observation)
        hands = game.hands[seat:] + game.hands[:seat]
        assert (rows[:, layout.HELD] == copies(hands[0])).all()
        assert (rows[:, layout.DISCARDED] == copies(game.discard_pile)).all()
        for column, hand in zip(layout.SHOWN, hands, strict=False):
            assert (rows[:, column] <= copies(hand)).all()
        with_rivals = rows[:, [layout.AMONG_RIVALS, *layout.SHOWN[1:]]].sum(axis=1)
        assert (with_rivals <= copies(*hands[1:])).all()
        assert (
            with_rivals + rows[:, layout.UNACCOUNTED] == copies(*hands[1:], game.draw_pile)
        ).all()
        if game.reshuffles and not game.discard_pile and not game.discards_owed:
            assert (with_rivals == copies(*hands[1:])).all()
            assert players != 2 or rows[:, layout.SHOWN[1]].sum() == 4
