import itertools
import re

import numpy as np
import pytest
from helpers import SIZES, move_of, recorded

from fourkind_agents import hand_chances, load_agent
from fourkind_agents.coach.judging import Coach, Explainer
from fourkind_agents.coach.phrases import NUMBERS
from fourkind_env import Game
from fourkind_env.cards import rank_name

RANKS = {rank_name(rank, copies): rank for rank in range(13) for copies in (1, 2)}


def checks(game, action):
    """For each kind of fact, a test against the real cards."""
    hand, rivals = game.hands[0], game.num_players - 1
    pile = game.discard_pile[::-1]
    taken = pile[:action] if action < 4 else ()
    buried = pile[max(0, rivals - game.discards_owed) :] if game.draw_pile else pile

    def count(cards, name):
        return sum(card.rank == RANKS[name] for card in cards)

    def seat(player):
        return int(player) - 1

    def wins():
        after = game.copy()
        after.apply(action)
        return max(count(after.hands[0], name) for name in RANKS) == 4

    number = NUMBERS.index
    rivals_cards = sum(game.hands[1:], ())
    return {
        "the better move gives you four of a kind": wins,
        r"the better move gives you (\w+) (\w+)": lambda n, r: count(hand + taken, r) == number(n),
        "you hold no (.*)": lambda names: (
            not any(count(hand, r) for r in re.split(", | or ", names))
        ),
        r"beside your three (\w+) there is no room for a pair": lambda r: count(hand, r) == 3,
        r"your (\w+) (\w+) are worth keeping together": lambda n, r: (
            count(hand, r) == number(n) and RANKS[r] != action - 4
        ),
        r"(\w+) (\w+) (?:is|are) buried": lambda n, r: count(buried, r) == number(n),
        r"player (\d) is known to hold (\w+) (\w+)": lambda p, n, r: (
            count(game.hands[seat(p)], r) >= number(n)
        ),
        r"the reshuffle showed that your rivals hold (\w+) (\w+)": lambda n, r: (
            count(rivals_cards, r) >= number(n)
        ),
        r"picking up an? (\w+) shows the table what you collect": lambda r: (
            count(pile[:rivals], r) and count(hand + pile[:rivals], r) > 1
        ),
    }


@pytest.mark.slow
def test_every_reason_for_every_move_is_true_of_the_position():
    used, hands = set(), np.tile([1.0, 0, 0, 0], (3, 13, 1))  # It guesses at nothing.
    for players, seed, bot in itertools.product(SIZES, range(3), ["blocker", "random", None]):
        game, agent = Game(players, seed), bot and load_agent(bot, seed)
        while game.winner is None and game.turns < 100:
            legal = np.flatnonzero(game.action_mask() * (game.current_player == 0)).tolist()
            position = Explainer(game.observation(), hands, None)
            for better, worse in itertools.permutations(legal, 2):
                if reason := position.explain(better, worse).reason([f"player {n}" for n in SIZES]):
                    known = checks(game, better)
                    fact = reason[0].lower() + re.split("[,.]", reason[1:])[0]
                    pattern = next(p for p in known if re.fullmatch(p, fact))
                    assert known[pattern](*re.fullmatch(pattern, fact).groups()), reason
                    used.add(pattern)
            # With no bot, all keep the hand that they were dealt, through every reshuffle.
            if agent or not game.discards_owed:
                game.apply(move_of(agent, game) if agent else 0)
            else:
                game.discard(game.hands[game.current_player][-1])
    assert used == set(known)


def explanations_after(deck, moves, opponent):
    *_, game = recorded(deck, moves).positions()
    advice = Coach((opponent,)).advise(game.observation(), game.action_mask())
    return game, {
        it: (explanation.kind, explanation.reason("AB"))
        for it, explanation in advice.explanations.items()
    }


def test_what_a_rival_probably_holds_is_the_reason_only_where_it_explains_the_gap():
    game, explanations = explanations_after(
        "9H KS KD 2C  9S 3D 4D 5D  9D 9C", "0 9H 1 3D 0 9D 1 4D 0", "greedy"
    )
    chance = hand_chances([game.observation()], "greedy")[0, 0, 7, 3]
    assert chance > 0.9
    assert explanations[4 + 7][0] == "feeding a rival"
    assert re.fullmatch(
        r"B probably holds three Nines \(\S+%\), so keep yours back.", explanations[4 + 7][1]
    )
    assert explanations[4 + 11] == (
        "breaking up a group",
        "Your two Kings are worth keeping together.",
    )


def test_a_group_that_a_rival_probably_blocks_is_named_as_clinging():
    *_, game = recorded("9H 9D 9C 2C  KS 3D 4D 5D  7S", "0").positions()
    hands = np.tile([1.0, 0, 0, 0], (3, 13, 1))
    for chance, kind in [(0.3, "other"), (0.8, "clinging to a blocked rank")]:
        hands[0, 7, :2] = 1 - chance, chance
        explanation = Explainer(game.observation(), hands, None).explain(4 + 7, 4 + 0)
        assert explanation.kind == kind
    assert explanation.reason("AB") == "B probably holds one Nine (80%), which blocks that rank."
