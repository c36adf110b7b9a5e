"""How often bots make certain kinds of move, all in the same positions."""

import gymnasium
import numpy as np

from fourkind_agents import load_agent
from fourkind_env import Agent
from fourkind_env.layout import (
    DISCARD,
    DRAW,
    HELD,
    PASSED,
    REACH,
    SHOWN,
    THROWN,
    UNACCOUNTED,
    Flags,
    Masks,
    Observations,
    rank_rows,
)


def positions_of(
    name: str, players: int, opponent: str, steps: int = 200
) -> tuple[Observations, Masks]:
    """What a bot meets in real games."""
    envs = gymnasium.make_vec(
        "fourkind_env:FourKind-v0",
        512,
        num_players=players,
        opponents=opponent,
        autoreset_mode="SameStep",
    )
    bot, seen = load_agent(name, 0), []
    observations, info = envs.reset(seed=0)
    for _ in range(steps):
        seen.append((observations, info["action_mask"]))
        observations, *_, info = envs.step(bot.act(*seen[-1]))
    return np.concatenate([pair[0] for pair in seen]), np.concatenate([pair[1] for pair in seen])


def habits(agent: Agent, observations: Observations, masks: Masks) -> dict[str, float]:
    """For two players: in what share of the positions that offer a kind of move it is made."""
    rows, actions = rank_rows(observations), agent.act(observations, masks)
    held, top, rival = rows[:, :, HELD], rows[:, :, REACH[0]] == 1, rows[:, :, SHOWN[1]]
    alive = held + rows[:, :, UNACCOUNTED] + top == 4
    taking, largest = masks[:, DRAW] == 1, held.max(axis=1)
    discardable = (masks[:, DISCARD:] == 1) & (largest < 4)[:, None]
    chosen = np.arange(held.shape[1]) == (actions - DISCARD)[:, None]

    def picks_up(ranks: Flags) -> float:
        return float(np.mean(actions[taking & (ranks & top).any(axis=1)] != DRAW))

    def discards(ranks: Flags, instead_of: Flags) -> float:
        offered = (ranks & discardable).any(axis=1) & (instead_of & discardable).any(axis=1)
        return float(np.mean((ranks & chosen).any(axis=1)[offered]))

    single, unwanted = held == 1, rows[:, :, THROWN[1]] + rows[:, :, PASSED[1]] > 0
    fresh_single = single & alive & ~unwanted
    return {
        "picks up to make its first pair": picks_up(alive & single & (largest == 1)[:, None]),
        "picks up to make three of a kind": picks_up(alive & (held == 2)),
        "picks up a rank that it does not hold": picks_up(held == 0),
        "gives a rival's known pair or triple a card": discards(
            single & (rival >= 2), single & (rival == 0)
        ),
        "discards what the rival has refused, given the choice": discards(
            single & unwanted, fresh_single
        ),
        "breaks up three of a kind that the rival blocks": discards(
            (held == 3) & (rival == 1), single
        ),
    }
