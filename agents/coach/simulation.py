"""Trying a position's moves on sampled games, with more games where the moves are close."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.playouts import playouts
from fourkind_env.games.advice import Grade
from fourkind_env.layout import NUM_ACTIONS, NUM_RANKS, Masks, Observations
from fourkind_env.model.positions import LogOdds, table_sizes
from fourkind_env.model.rewards import chance_from

from ..bots.lookahead import win_chances
from ..bots.shipped import Master

# Games played to their end are too noisy to tell moves apart in time. So they stop after ROUNDS,
# and win_chances judges where they have got to.
ROUNDS = 2
# By table size: the games for each move at first, and the most for all moves together.
FIRST_GAMES = {2: 256, 3: 128, 4: 64}
MOST_GAMES = {2: 12_000, 3: 4_000, 4: 1_000}
STANDARD_ERRORS = 3  # A review makes hundreds of comparisons, so 2 would find false mistakes.

Chances = NDArray[np.float64]


@dataclass(frozen=True)
class Simulation:
    """What came of each move in the sampled games."""

    outcomes: dict[int, Chances]  # by action, the chance of winning in each of the first games
    hands: NDArray[np.int8]  # by game, rival and rank

    def gaps(self, better: int, worse: int) -> Chances:
        """How much better the first action did, in each game in which both were tried."""
        shared = min(len(self.outcomes[better]), len(self.outcomes[worse]))
        return self.outcomes[better][:shared] - self.outcomes[worse][:shared]

    def noise(self, better: int, worse: int) -> float:
        """How large a mean gap between the two actions sampling alone might give."""
        gaps = self.gaps(better, worse)
        return float(STANDARD_ERRORS * gaps.std() / np.sqrt(len(gaps)))

    def outlooks(self) -> dict[int, float]:
        """Each action's chance. One that dropped out early is corrected for its games' luck."""
        longest, outlooks = max(self.outcomes.values(), key=len), {}
        for action, own in self.outcomes.items():
            luck = longest[: len(own)] - longest[: len(own)].mean()
            slope = (own @ luck) / ((luck @ luck) or 1)
            corrected = own.mean() + slope * (longest.mean() - longest[: len(own)].mean())
            outlooks[action] = float(np.clip(corrected, 0, 1))
        return outlooks


def simulate_moves(observation: Observations, mask: Masks, log_odds: LogOdds) -> Simulation:
    """Try the legal moves. The games follow from the position, so its advice never changes."""
    players, open_moves = int(table_sizes(observation[None])[0]), np.flatnonzero(mask).tolist()
    no_hands = np.zeros((0, players - 1, NUM_RANKS), dtype=np.int8)
    simulation = Simulation({action: np.zeros(0) for action in open_moves}, no_hands)
    games, left = FIRST_GAMES[players], MOST_GAMES[players]
    while games >= FIRST_GAMES[players]:
        simulation = _play_more_games(simulation, observation, open_moves, games, log_odds)
        left -= games * len(open_moves)
        open_moves = _unsettled(simulation, open_moves)
        if len(open_moves) == 1:
            break
        games = min(2 * len(simulation.hands), left // len(open_moves))
    return simulation


def _play_more_games(
    simulation: Simulation,
    observation: Observations,
    actions: list[int],
    games: int,
    log_odds: LogOdds,
) -> Simulation:
    mask = np.isin(np.arange(NUM_ACTIONS), actions).astype(np.int8)
    outcomes = np.zeros((NUM_ACTIONS, games))
    hands = np.zeros((games, *simulation.hands.shape[1:]), np.int8)
    position, seed = (observation[None], mask[None]), len(simulation.hands)
    for played in playouts(*position, Master(seed), games, ROUNDS, seed, log_odds):
        chances = chance_from(played.returns, 1 + hands.shape[1]).round(9)
        chances[played.cut_off] = win_chances(played.observations[played.cut_off])
        outcomes[played.actions, played.samples] = chances
        assert played.hands is not None
        hands[played.samples] = played.hands[:, 1:]
    longer = {
        action: np.append(simulation.outcomes[action], outcomes[action]) for action in actions
    }
    return Simulation(simulation.outcomes | longer, np.concatenate([simulation.hands, hands]))


def _unsettled(simulation: Simulation, actions: list[int]) -> list[int]:
    """The leader, and the moves that more games might yet show to be mistakes, or not to be."""
    leader = max(actions, key=lambda action: simulation.outcomes[action].mean())

    def is_settled(action: int) -> bool:
        gap, noise = simulation.gaps(leader, action).mean(), simulation.noise(leader, action)
        return bool(gap > 2 * noise or gap + noise / 2 < Grade.INACCURACY.chance)

    return [action for action in actions if action == leader or not is_settled(action)]
