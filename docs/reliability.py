"""Draws how well ``win_chances`` comes true: python docs/reliability.py docs/reliability.png"""

import sys
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from fourkind_agents import load_agent, win_chances
from fourkind_agents.exports import save_plot

GAMES, SEED, WELL_FILLED = 40_000, 2026, 0.005  # the last is a share of all positions


def forecasts_and_outcomes(players: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For every position of seat 0 in master's games against itself."""
    envs = gymnasium.make_vec(
        "fourkind_env:FourKind-v0", GAMES, num_players=players, opponents="master"
    )
    master, outcomes, forecasts, games = load_agent("master", SEED), np.full(GAMES, np.nan), [], []
    observations, info = envs.reset(seed=SEED * GAMES)
    while (going := np.isnan(outcomes)).any():
        forecasts.append(win_chances(observations[going]))
        games.append(np.flatnonzero(going))
        actions = master.act(observations, info["action_mask"])
        observations, rewards, ended, cut_off, info = envs.step(actions)
        outcomes = np.where(
            going & ended, rewards > 0, np.where(going & cut_off, 1 / players, outcomes)
        )
    return np.concatenate(forecasts), outcomes[np.concatenate(games)]


def plot(axes: Any) -> None:
    axes.fill_between([0, 100], [-3, 97], [3, 103], color="0.9", label="within 3 points")
    for players in (2, 3, 4):
        forecasts, outcomes = forecasts_and_outcomes(players)
        tenths = [np.minimum(forecasts // 0.1, 9) == tenth for tenth in range(10)]
        filled = [among for among in tenths if among.mean() >= WELL_FILLED]
        said, came = 100 * np.array([(forecasts[m].mean(), outcomes[m].mean()) for m in filled]).T
        axes.plot(said, came, "o-", linewidth=1, markersize=4, label=f"{players} players")
        print(f"{players} players, forecast minus outcome:", (said - came).round(1))
    axes.set(xlabel="win_chances, %", ylabel="games won, %", xlim=(0, 100), ylim=(0, 100))
    axes.legend()


save_plot(plot, Path(sys.argv[1]))
