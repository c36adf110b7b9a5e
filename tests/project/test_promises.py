"""What users rely on. These tests may grow, but a released line or sample never changes."""

import hashlib
import importlib
import json
import shutil

import gymnasium
import numpy as np
import pytest
from helpers import COMPACT, ENV, SAMPLES, batch_of_positions, move_of

from fourkind_agents import load_agent
from fourkind_agents.cli import build_parser
from fourkind_env import Game, compact
from fourkind_env.records import load_record, serialize_record

PINNED = json.loads((SAMPLES / "promises.json").read_text("utf-8"))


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


def sample_probabilities(spec):
    observations, masks = batch_of_positions(2, 1)
    return load_agent(spec).probabilities(observations[:12], masks[:12]).max(axis=1).tolist()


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
    (tmp_path / "again.json").write_bytes(serialize_record(record))
    assert load_record(tmp_path / "again.json") == record


@pytest.mark.parametrize("table", PINNED["compact episodes"])
def test_whole_compact_episodes(table):
    players, opponent = table.split()
    assert episodes(int(players), opponent, COMPACT) == PINNED["compact episodes"][table]


@pytest.mark.parametrize("name", PINNED["bots"])
def test_a_named_bot_plays_as_it_did(name):
    assert sample_probabilities(name) == pytest.approx(PINNED["bots"][name], abs=1e-4)


@pytest.mark.parametrize("file", ["policy.npz", "model.zip"])
def test_a_version_2_policy_plays_as_it_did(file):
    assert sample_probabilities(SAMPLES / "run-v2" / file) == pytest.approx(
        PINNED["policy-v2"], abs=1e-5
    )


def test_a_version_2_run_has_its_result_and_resumes(fourkind):
    shutil.copytree(SAMPLES / "run-v2", "run")
    [run] = json.loads(fourkind("compare", "run", "--json").out)["runs"]
    stored = json.loads((SAMPLES / "run-v2/result.json").read_bytes())["results"]
    for row, shown in zip(stored, run["results"], strict=True):
        assert row.items() <= shown.items()
    ran = fourkind("train", "--resume", "--out", "run", "--steps", 1024)
    assert (ran.status, ran.lines[0]) == (
        0,
        "Training for 1,024 steps in run, going on from step 512.",
    )


def test_a_version_1_search_for_an_exploiter_resumes(fourkind, tmp_path):
    (tmp_path / "search").mkdir()
    shutil.copy(SAMPLES / "exploit-v1.json", "search/exploit.json")
    ran = fourkind("exploit", "greedy", "--resume", "--out", "search", "--json")
    assert (json.loads(ran.out)["players"], json.loads(ran.out)["games"]) == (3, 30)


def test_a_version_1_record_gets_a_review(fourkind):
    moves = json.loads(fourkind("replay", SAMPLES / "record-v1.json", "--review", "--json").out)[
        "moves"
    ]
    record = load_record(SAMPLES / "record-v1.json")
    assert [move["number"] for move in moves] == [
        n for n, m in enumerate(record.moves, 1) if not m.seat
    ]


def test_a_version_2_record_opens_whole_and_resumes(fourkind):
    record = load_record(SAMPLES / "record-v2.json")
    notes = [sum(getattr(move, note) for move in record.moves) for note in ("skipped", "hinted")]
    assert [record.name, len(record.moves), *notes] == PINNED["record-v2"]
    assert serialize_record(record) == (SAMPLES / "record-v2.json").read_bytes()
    shutil.copy(SAMPLES / "record-v2.json", "game.json")
    fourkind("play", "--resume", "game.json", answers=[record.taken_back[0].cards[0].code])
    assert load_record("game.json").moves[160].reshuffle == record.reshuffles_ahead[0]
