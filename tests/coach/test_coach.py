import itertools
import re

import numpy as np
import pytest
from helpers import SIZES, move_of, positions

from fourkind_agents import load_agent
from fourkind_agents.coach.reasons import ChampionCoach, reason_for
from fourkind_env.model.cards import rank_name
from fourkind_env.model.game import Game
from fourkind_env.play.controller import play_move, player_names
from fourkind_env.play.words import NUMBERS

RANKS = {rank_name(rank, copies): rank for rank in range(13) for copies in (1, 2)}


def checks(game, action, moves):
    """For each kind of fact, a test against the real cards and the real history."""
    hand, rivals = game.hands[0], game.num_players - 1
    pile = game.discard_pile[::-1]
    taken = pile[:action] if action < 4 else ()
    buried = pile[max(0, rivals - game.discards_owed) :] if game.draw_pile else pile

    def count(cards, name):
        return sum(card.rank == RANKS[name] for card in cards)

    def seat(player):
        return int(player) - 1

    def did(player, name, cards_of):
        return any(m.seat == seat(player) and count(cards_of(m, pile), name) for m, pile in moves)

    def wins():
        after = game.copy()
        after.apply(action)
        return max(count(after.hands[0], name) for name in RANKS) == 4

    number = NUMBERS.index
    rivals_cards = sum(game.hands[1:], ())
    return {
        "that gives you four of a kind": wins,
        r"that gives you (\w+) (\w+)": lambda n, r: count(hand + taken, r) == number(n),
        "there is nothing to pick up": lambda: not pile[:rivals],
        "you hold no (.*)": lambda names: (
            not any(count(hand, r) for r in re.split(", | or ", names))
        ),
        r"you hold (\w+) (\w+)": lambda n, r: count(hand, r) == number(n),
        r"it is your only (\w+)": lambda r: count(hand, r) == 1,
        r"you keep an? (\w+) back": lambda r: (
            count(hand, r) and RANKS[r] != action - 4 and game.discards_owed == 1
        ),
        r"(\w+) (\w+) (?:is|are) buried until the reshuffle": lambda n, r: (
            count(buried, r) == number(n)
        ),
        r"(\w+) more (\w+) could be in the draw pile": lambda n, r: (
            count(game.draw_pile, r) <= number(n) <= len(game.draw_pile)
        ),
        r"player (\d) is known to hold (\w+) (\w+)": lambda p, n, r: (
            count(game.hands[seat(p)], r) >= number(n)
        ),
        r"the reshuffle showed that your rivals hold (\w+) (\w+)": lambda n, r: (
            count(rivals_cards, r) >= number(n)
        ),
        r"player (\d) has thrown away an? (\w+)": lambda p, r: did(
            p, r, lambda m, _: m.cards * (m.action >= 4)
        ),
        r"player (\d) has passed over an? (\w+)": lambda p, r: did(
            p, r, lambda m, pile: pile[m.action : rivals]
        ),
        r"picking up an? (\w+) would show the table what you collect": lambda r: (
            count(hand, r) and count(pile[:rivals], r)
        ),
        "picking up leaves the draw pile as it is": lambda: 0 < action < 4,
    }


def test_every_reason_for_every_move_is_true_of_the_position():
    used = set()
    for players, seed, bot in itertools.product(SIZES, range(3), ["blocker", "random", None]):
        game, agent, moves = Game(players, seed), bot and load_agent(bot, seed), []
        while game.winner is None and len(moves) < 200:
            mask, names = game.action_mask(), player_names(players, None)
            for action in np.flatnonzero(mask) if game.current_player == 0 else []:
                reason = reason_for(action, game.observation(), mask, names)
                known = checks(game, action, moves)
                for fact in re.split("; |, and ", reason.removesuffix(".")):
                    fact = fact[0].lower() + fact[1:]
                    pattern = next(p for p in known if re.fullmatch(p, fact))
                    assert known[pattern](*re.fullmatch(pattern, fact).groups()), reason
                    used.add(pattern)
            pile = game.discard_pile[::-1]
            # With no bot, all keep the hand that they were dealt, through every reshuffle.
            keep = game.hands[game.current_player][-1] if game.discards_owed else 0
            moves.append((play_move(game, move_of(agent, game) if agent else keep), pile))
    assert used == set(known)


@pytest.mark.parametrize("players", SIZES)
def test_a_hint_gives_the_champions_probabilities_best_first(players):
    coach, champion = ChampionCoach(), load_agent("champion")
    for game in positions(players, 0, "greedy"):
        observation, mask = game.observation(), game.action_mask()
        advice = coach.advise(observation, mask, player_names(players, None))
        expected = champion.probabilities(observation[None], mask[None])[0]
        assert dict(advice.chances) == {action: expected[action] for action in np.flatnonzero(mask)}
        assert expected[advice.action] == expected.max()
