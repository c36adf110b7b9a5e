"""What users rely on. These tests may grow, but a released line or sample never changes."""

import hashlib
import importlib

import gymnasium
import numpy as np
import pytest
from helpers import COMPACT, ENV, PINNED, move_of, sample_probabilities

from fourkind_agents import load_agent
from fourkind_agents.cli import build_parser
from fourkind_env import Game, compact


def resolve(dotted):
    module, names = dotted.split(":")
    target = importlib.import_module(module)
    for name in names.split("."):
        target = getattr(target, name)
    return target


def flags(command):
    [commands] = build_parser([command])._subparsers._group_actions
    return sorted(commands.choices[command]._option_string_actions)


def episodes(players, opponent, name=ENV):
    """A summary of five whole episodes, with a digest of all that the learner saw and earned."""
    env, digest = gymnasium.make(name, num_players=players, opponents=opponent), hashlib.sha256()
    learner, endings = load_agent("blocker", seed=0), []
    for seed in (2026, None, None, None, None):
        (observation, info), ended = env.reset(seed=seed), []
        while not any(ended):
            action = move_of(learner, game := env.unwrapped.game)
            if name == COMPACT:
                meanings = compact.encode([game.observation()], [game.action_mask()])[2]
                action = meanings[0].tolist().index(action)
            observation, reward, *ended, info = env.step(action)
            seen = np.concatenate([observation, info["action_mask"], [action, reward], ended])
            digest.update(np.round(seen * 10_000).astype("<i4").tobytes())
        endings.append(f"{info['winner']} after {env.unwrapped.game.turns}")
    return f"{', '.join(endings)}: {digest.hexdigest()[:16]}"


@pytest.mark.parametrize("module", PINNED["names"])
def test_public_names(module):
    """A new name has to be pinned too, since it is then kept for good."""
    assert sorted(importlib.import_module(module).__all__) == PINNED["names"][module]
    for name in PINNED["names"][module]:
        assert resolve(f"{module}:{name}") is not None


@pytest.mark.parametrize("command", PINNED["flags"])
def test_flags(command):
    assert flags(command) == PINNED["flags"][command]


def test_a_seeds_deal():
    game = Game(2, seed=0)
    assert " ".join(card.code for card in sum(game.hands, ()) + game.draw_pile) == PINNED["deal"]


@pytest.mark.parametrize("table", PINNED["episodes"])
def test_whole_v0_episodes(table):
    players, opponent = table.split()
    assert episodes(int(players), opponent) == PINNED["episodes"][table]


@pytest.mark.parametrize("table", PINNED["compact episodes"])
def test_whole_compact_episodes(table):
    players, opponent = table.split()
    assert episodes(int(players), opponent, COMPACT) == PINNED["compact episodes"][table]


@pytest.mark.parametrize("name", PINNED["bots"])
def test_a_named_bot_plays_as_it_did(name):
    assert sample_probabilities(name) == pytest.approx(PINNED["bots"][name], abs=1e-4)
