import itertools
import re

import numpy as np
from helpers import SIZES, move_of

from fourkind_agents import load_agent
from fourkind_agents.coach.reasons import NO_SINGLE_FACT, reason_for
from fourkind_env import layout
from fourkind_env.games.words import NUMBERS
from fourkind_env.model.cards import rank_name
from fourkind_env.model.game import Game
from fourkind_env.model.move import play_move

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
    unseen = layout.rank_rows(game.observation())[:, layout.UNACCOUNTED]
    return {
        "the better move gives you four of a kind": wins,
        r"the better move gives you (\w+) (\w+)": lambda n, r: count(hand + taken, r) == number(n),
        "you hold no (.*)": lambda names: (
            not any(count(hand, r) for r in re.split(", | or ", names))
        ),
        r"you hold (\w+) (\w+)": lambda n, r: count(hand, r) == number(n),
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
        r"player (\d) has thrown away an? (\w+)": lambda p, r: did(
            p, r, lambda m, _: m.cards * (m.action >= 4)
        ),
        r"player (\d) has passed over an? (\w+)": lambda p, r: did(
            p, r, lambda m, pile: pile[m.action : rivals]
        ),
        r"picking up an? (\w+) shows the table what you collect": lambda r: count(pile[:rivals], r),
        r"the table knows that you hold an? (\w+)": lambda r: count(hand, r),
        r"three (\w+) have not turned up": lambda r: count(rivals_cards + game.draw_pile, r) == 3,
        r"more (\w+) than (\w+) have yet to turn up": lambda more, fewer: (
            unseen[RANKS[more]] > unseen[RANKS[fewer]] and RANKS[fewer] == action - 4
        ),
        r"picking up an? (\w+) is a bluff": lambda r: (count(hand, r), count(taken, r)) == (0, 1),
        "the reshuffle is near": lambda: len(game.draw_pile) < 7,
        NO_SINGLE_FACT.split(",")[0]: lambda: True,
    }


def test_every_reason_for_every_move_is_true_of_the_position():
    used = set()
    for players, seed, bot in itertools.product(SIZES, range(3), ["blocker", "random", None]):
        game, agent, moves = Game(players, seed), bot and load_agent(bot, seed), []
        while game.winner is None and len(moves) < 200:
            legal = np.flatnonzero(game.action_mask() * (game.current_player == 0)).tolist()
            for better, worse in itertools.permutations(legal, 2):
                reason = reason_for(
                    better, worse, game.observation(), [f"player {n}" for n in SIZES[:players]]
                )
                known, fact = (
                    checks(game, better, moves),
                    reason[0].lower() + re.split("[,.]", reason[1:])[0],
                )
                pattern = next(p for p in known if re.fullmatch(p, fact))
                assert known[pattern](*re.fullmatch(pattern, fact).groups()), reason
                used.add(pattern)
                rows = layout.rank_rows(game.observation())
                if "a draw may bring" in reason:
                    assert (better, rows[RANKS[fact.split()[-1]], layout.UNACCOUNTED] > 0) == (
                        0,
                        True,
                    )
                if "unlikely to want" in reason:
                    assert not rows[better - 4, layout.SHOWN[int(fact.split()[1]) - 1]]
            pile = game.discard_pile[::-1]
            # With no bot, all keep the hand that they were dealt, through every reshuffle.
            keep = game.hands[game.current_player][-1] if game.discards_owed else 0
            moves.append((play_move(game, move_of(agent, game) if agent else keep), pile))
    assert used == set(known)
