"""What users stored with any release still opens whole. A released sample never changes."""

import json
import pkgutil
import shutil
from pathlib import Path

import pytest
from helpers import PINNED, SAMPLES, contents, sample_probabilities, settings_in
from sb3_contrib import MaskablePPO

from fourkind_agents.training import FourKindVecEnv, exploit, train
from fourkind_env import load_record
from fourkind_env.records import serialize_record

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "name",
    [
        "training.policy:CompactPolicy",
        "training.policy:RankPolicy",
        "training.policy:OwnNetworkPolicy",
        "training.muon:Muon",
        "training.networks:ActorAndCritic",
        "training.networks:Extended",
        "bots.specs:LiveFunction",
    ],
)
def test_a_class_that_a_runs_pickles_name_stays_where_it_is(name):
    assert isinstance(pkgutil.resolve_name(f"fourkind_agents.{name}"), type)


@pytest.mark.parametrize("file", ["policy.npz", "model.zip"])
def test_a_version_1_policy_plays_as_it_did(file):
    assert sample_probabilities(SAMPLES / "run-v1" / file) == pytest.approx(
        PINNED["policy-v1"], abs=1e-5
    )


@pytest.mark.parametrize("file", ["policy.npz", "model.zip"])
def test_a_version_2_policy_plays_as_it_did(file):
    assert sample_probabilities(SAMPLES / "run-v2" / file) == pytest.approx(
        PINNED["policy-v2"], abs=1e-5
    )


def test_a_version_1_run_resumes_with_its_pool(fourkind, tmp_path):
    shutil.copytree(SAMPLES / "run-v1", "run")
    ran = fourkind("train", "--resume", "--out", "run")
    assert (ran.status, ran.lines[0]) == (
        0,
        "Training for 1,024 steps in run, going on from step 512.",
    )
    assert len(list((tmp_path / "run" / "pool").iterdir())) == 4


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


def test_a_version_3_run_resumes_with_muons_state(fourkind):
    shutil.copytree(SAMPLES / "run-v3", "run")
    train(out="run", resume=True, steps=1024)
    model = MaskablePPO.load("run/model.zip", FourKindVecEnv(8))
    assert model.policy.optimizer.state_dict()["state"][0]["step"] == 8
    before = model.policy.parameters_to_vector()
    assert (model.learn(128).policy.parameters_to_vector() != before).any()


@pytest.mark.parametrize("version", [3, 4, "4-central", 5, "5-own"])
def test_a_stored_run_is_reported_as_it_was_and_goes_on(fourkind, version):
    shutil.copytree(SAMPLES / f"run-v{version}", "run")
    before, stored = contents("run"), json.loads(Path("run/result.json").read_bytes())["results"]
    results = train(out="run", resume=True).results
    assert [row.mean_rounds for row in results] == [row["mean_rounds"] for row in stored]
    assert [row.reward for row in results] == pytest.approx(
        [row["win"] - row["loss"] for row in stored]
    )
    assert before.items() <= contents("run").items()
    first_settings = settings_in("run")
    assert train(out="run", resume=True, steps=1024).steps == 1024
    assert settings_in("run").items() >= (first_settings | {"steps": 1024}).items()
    assert version != 3 or settings_in("run")["vf_coef"] == 0.5


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_search_resumes(fourkind, version):
    Path("search").mkdir()
    shutil.copy(SAMPLES / f"exploit-v{version}.json", "search/exploit.json")
    assert exploit("greedy", resume=True, out="search").games == 30
    assert settings_in("search")["opponent"] == ["greedy"]


def test_a_search_of_version_2_goes_on_from_its_run_and_keeps_its_trials(fourkind):
    shutil.copytree(SAMPLES / "search-v2", "old")
    found = exploit("greedy", out="old", resume=True, steps=80_000)
    assert "old/trials/master, likeliest move" in found.candidates
    assert [steps for steps, _ in found.curve][1:] == [65_536]


def test_a_version_1_record_opens_whole(tmp_path):
    record = load_record(SAMPLES / "record-v1.json")
    *_, end = record.positions()
    assert [record.name, len(record.moves), end.reshuffles, end.winner] == PINNED["record-v1"]
    (tmp_path / "again.json").write_bytes(serialize_record(record))
    assert load_record(tmp_path / "again.json") == record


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
