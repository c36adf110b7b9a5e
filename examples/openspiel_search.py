"""OpenSpiel's information-set Monte Carlo tree search against one of our bots."""

import argparse
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.algorithms import evaluate_bots, ismcts, mcts

from fourkind_agents import load_agent
from fourkind_env.layout import HELD, UNACCOUNTED, rank_rows
from fourkind_env.openspiel import AgentBot


class OwnHand(mcts.Evaluator):  # type: ignore[misc]
    """Judges a position by the searcher's groups that can still be completed.

    Random rollouts tell next to nothing here, since random players hardly ever win.
    """

    def __init__(self, seat: int) -> None:
        self.seat = seat

    def evaluate(self, state: Any) -> list[float]:
        rows = rank_rows(np.array(state.observation_tensor(self.seat)))
        held, to_come = rows[:, HELD], rows[:, UNACCOUNTED]
        worth = float((held**3 * 0.3 ** (4 - held - to_come)).sum()) / 100
        return [worth if seat == self.seat else -worth for seat in range(2)]

    def prior(self, state: Any) -> list[tuple[int, float]]:
        actions = state.legal_actions()
        return [(action, 1 / len(actions)) for action in actions]


def match(opponent: str, games: int, simulations: int, seed: int) -> list[float]:
    """What the searcher earns in each game."""
    game, rng = (
        pyspiel.load_game("fourkind", {"players": 2, "max_rounds": 100}),
        np.random.RandomState(seed),
    )
    search = ismcts.ISMCTSBot(
        game,
        OwnHand(seat=0),
        uct_c=0.2,
        max_simulations=simulations,
        max_world_samples=10,
        random_state=rng,
        final_policy_type=ismcts.ISMCTSFinalPolicyType.MAX_VALUE,
    )
    search.set_resampler(lambda state, seat: state.resample_from_infostate(seat, rng.random))
    search.restart_at = lambda state: None  # It keeps nothing between moves.
    bots = [search, AgentBot(load_agent(opponent, seed))]
    return [
        evaluate_bots.evaluate_bots(game.new_initial_state(), bots, rng)[0] for _ in range(games)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opponent", default="greedy", help="any spec (default: greedy)")
    parser.add_argument("--games", type=int, default=100, help="(default: 100)")
    parser.add_argument("--simulations", type=int, default=40, help="for each move (default: 40)")
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    parser.add_argument("-f", "--f", help=argparse.SUPPRESS)  # A notebook's kernel has this one.
    given = parser.parse_args()
    returns = match(given.opponent, given.games, given.simulations, given.seed)
    won, lost, unfinished = map(returns.count, (1, -1, 0))
    print(f"Against {given.opponent}, IS-MCTS: {won} won, {lost} lost, {unfinished} unfinished.")


if __name__ == "__main__":
    main()
