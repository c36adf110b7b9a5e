"""What users rely on. These tests may grow, but a released line or sample never changes."""

import hashlib
import importlib
import inspect
import json
import shutil

import gymnasium
import numpy as np
import pytest
from helpers import ENV, SAMPLES, batch_of_positions

from fourkind_agents import load_agent
from fourkind_agents.cli import build_parser
from fourkind_env import Game
from fourkind_env.play.records import load_record, save_record

PINNED = json.loads((SAMPLES / "promises.json").read_text("utf-8"))


def resolve(dotted):
    module, names = dotted.split(":")
    target = importlib.import_module(module)
    for name in names.split("."):
        target = getattr(target, name)
    return target


def parameters(dotted):
    """Each as ``name`` or ``name=default``."""
    listed = inspect.signature(resolve(dotted)).parameters.values()
    named = [p for p in listed if p.kind != p.VAR_KEYWORD]
    return [p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in named]


def flags(command):
    [commands] = build_parser([command])._subparsers._group_actions
    return sorted(commands.choices[command]._option_string_actions)


def episodes(players, opponent):
    """A summary of five whole episodes, with a digest of all that the learner saw and earned."""
    env, digest = gymnasium.make(ENV, num_players=players, opponents=opponent), hashlib.sha256()
    learner, endings = load_agent("blocker", seed=0), []
    for seed in (2026, None, None, None, None):
        observation, info = env.reset(seed=seed)
        while "winner" not in info:
            action = learner.act(observation[None], info["action_mask"][None])[0]
            observation, reward, *ended, info = env.step(action)
            seen = np.concatenate([observation, info["action_mask"], [action, reward], ended])
            digest.update(np.round(seen * 10_000).astype("<i4").tobytes())
        endings.append(f"{info['winner']} after {env.unwrapped.game.turns}")
    return f"{', '.join(endings)}: {digest.hexdigest()[:16]}"


def sample_probabilities(spec):
    observations, masks = batch_of_positions(2, 1)
    return load_agent(spec).probabilities(observations[:12], masks[:12]).max(axis=1).tolist()


@pytest.mark.parametrize("module", PINNED["names"])
def test_public_names(module):
    """A new name has to be pinned too, since it is then kept for good."""
    assert sorted(importlib.import_module(module).__all__) == PINNED["names"][module]
    for name in PINNED["names"][module]:
        assert resolve(f"{module}:{name}") is not None


@pytest.mark.parametrize("dotted", PINNED["members"])
def test_public_members(dotted):
    assert set(PINNED["members"][dotted]) <= {
        *dir(resolve(dotted)),
        *inspect.get_annotations(resolve(dotted)),
    }


@pytest.mark.parametrize("dotted", PINNED["parameters"])
def test_parameters_keep_their_order_and_defaults(dotted):
    pinned, now = PINNED["parameters"][dotted], parameters(dotted)
    assert now[: len(pinned)] == pinned
    assert all("=" in added for added in now[len(pinned) :])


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


@pytest.mark.parametrize("file", ["policy.npz", "model.zip"])
def test_a_version_1_policy_plays_as_it_did(file):
    assert sample_probabilities(SAMPLES / "run-v1" / file) == pytest.approx(
        PINNED["policy-v1"], abs=1e-5
    )


def test_a_version_1_run_resumes_with_its_pool(fourkind, tmp_path):
    shutil.copytree(SAMPLES / "run-v1", "run")
    ran = fourkind("train", "--resume", "--out", "run")
    assert (ran.status, ran.lines[0]) == (
        0,
        "Training for 1,024 steps in run, going on from step 512.",
    )
    assert len(list((tmp_path / "run" / "pool").iterdir())) == 4


def test_a_version_1_record_opens_whole(tmp_path):
    record = load_record(SAMPLES / "record-v1.json")
    *_, end = record.positions()
    assert [record.name, len(record.moves), end.reshuffles, end.winner] == PINNED["record-v1"]
    save_record(record, tmp_path / "again.json")
    assert load_record(tmp_path / "again.json") == record
