"""Groups of seeds, eval opponents, and jobs that a scheduler stops and starts."""

import csv
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import SAMPLES, TINY, TINY_FLAGS, contents
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from fourkind_agents.bots.networks import load_policy
from fourkind_agents.training import loop, train, train_seeds
from fourkind_agents.training.folder import RunFolder
from fourkind_env import InputError

pytestmark = pytest.mark.slow


@pytest.fixture
def one_worker(cores):
    """Each further one would import torch again."""
    cores(1)


def steps_of(folder):
    return load_policy(Path(folder, "policy.npz")).steps


def test_each_run_of_a_group_is_the_one_that_its_seed_gives_alone(fourkind, one_worker):
    flags, seen = {"steps": 1024, "opponent": "self", **TINY}, []
    results = train_seeds(2, seed=7, out="g", on_progress=lambda *news: seen.append(news), **flags)
    alone = train(seed=8, out="alone", **flags)
    assert [result.folder for result in results] == [Path("g/seed-7"), Path("g/seed-8")]
    for name in ("policy.npz", "config.json"):
        assert Path("g/seed-8", name).read_bytes() == Path("alone", name).read_bytes()
    assert results[1].results[0].mean_rounds == alone.results[0].mean_rounds
    assert seen[-1][:2] == (2048, 2048)

    before = contents("g")
    ran = fourkind("train", "--auto-resume", "--out", "g", "--seeds", 2, "--seed", 7)
    assert ("has finished" in ran.lines[0], ran.lines[-1]) == (True, "fourkind compare g")
    assert contents("g") == before
    fourkind("train", "--out", "g").assert_mistake("already holds")
    fourkind("train", "--resume", "--out", "g", "--seed", 8).assert_mistake("--seed cannot")
    fourkind("train", "--resume", "--out", "alone", "--seeds", 2).assert_mistake("single run")
    with pytest.raises(InputError, match="train_seeds"):
        train(out="g", resume=True)


def test_a_run_that_fails_stops_no_other_and_a_group_can_grow(fourkind, one_worker):
    shutil.copytree(SAMPLES / "run-v3", "g/seed-0")
    with RunFolder(Path("g/seed-0")).lock():
        fourkind("train", "--resume", "--out", "g").assert_mistake("another process")
    Path("g/seed-0/model.zip").write_bytes(b"PK")
    ran = fourkind("train", "--resume", "--out", "g", "--seeds", 2, "--steps", 1024)
    ran.assert_mistake("1 of 2 runs failed", "seed 0", "model.zip is damaged")
    assert ran.lines[-1].startswith("Seed 1: Against")
    assert steps_of("g/seed-1") == 1024


def test_ctrl_c_saves_a_group_and_it_resumes_with_the_seeds_that_had_not_begun(
    fourkind, one_worker
):
    def stop(steps, *_):
        if steps > 256:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train_seeds([3, 5], steps=10**9, on_progress=stop, **TINY)
    made = steps_of("runs/1/seed-3")
    assert made > 256
    assert fourkind("train", "--resume", "--steps", made + 256).status == 0
    assert steps_of("runs/1/seed-3") == steps_of("runs/1/seed-5") == made + 256


@pytest.mark.parametrize("seeds", [0, 1001, [], [1, 1], [-1], "three", None, 2.5])
def test_bad_seeds_leave_nothing(fourkind, seeds):
    with pytest.raises(InputError, match="seed"):
        train_seeds(seeds)
    assert not Path("runs").exists()


def test_one_command_line_serves_a_job_that_sigterm_stops(fourkind):
    words = ["train", "--auto-resume", "--out", "job", *map(str, TINY_FLAGS)]
    command = [sys.executable, "-m", "fourkind_agents", *words, "--steps", "1e9"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        while not Path("job/metrics.csv").exists() and job.poll() is None:
            time.sleep(0.05)
        time.sleep(0.5)
        job.terminate()
    made = steps_of("job")
    assert (job.returncode, made > 256) == (143, True)
    assert f"going on from step {made:,}" in fourkind(*words, "--steps", made + 256).out
    before, ran = contents("job"), fourkind(*words, "--steps", made + 256)
    assert ("has finished" in ran.out, "it wins" in ran.out, contents("job")) == (
        True,
        True,
        before,
    )
    fourkind("train", "--auto-resume").assert_mistake("needs --out")


def test_an_eval_opponent_is_logged_and_changes_nothing_in_the_learning(fourkind):
    measured = train(out="a", steps=1024, eval_against=["random", "greedy"], **TINY)
    train(out="b", steps=1024, **TINY)
    weights = [load_policy(Path(run, "policy.npz")).weights["outputs.weight"] for run in "ab"]
    assert (weights[0] == weights[1]).all()
    assert [row.opponent for row in measured.results] == ["greedy", "random"]
    rows = csv.DictReader(Path("a/metrics.csv").read_text("utf-8").splitlines())
    wins = {int(row["steps"]): float(row["eval/win_rate/random"]) for row in rows}
    events = EventAccumulator("a/tensorboard").Reload().Scalars("eval/win_rate/random")
    assert {event.step: event.value for event in events} == pytest.approx(wins)
    assert list(wins) == [256, 512, 768, 1024]
    fourkind("compare", "a", "--plot", "a.svg")
    assert "against random, unseen deals" in Path("a.svg").read_text("utf-8")


def test_progress_stays_recent_when_measuring_has_used_up_its_time(fourkind, monkeypatch):
    monkeypatch.setattr(loop, "MEASURING_SHARE", 0)  # as after a first measurement that compiled
    shown = {}

    def note(steps, total, scores):
        shown[steps] = scores["random"]

    train(out="a", steps=5120, eval_against="random", on_progress=note, **TINY)
    rows = csv.DictReader(Path("a/metrics.csv").read_text("utf-8").splitlines())
    wins = {int(row["steps"]): row["eval/win_rate/random"] for row in rows}
    tenths = range(512, 5121, 512)
    assert [steps for steps in wins if wins[steps]] == [256, *tenths]
    assert [shown[steps] for steps in tenths] == [float(wins[steps]) for steps in tenths]


def test_self_play_is_measured_on_the_same_deals_each_time(fourkind):
    train(out="a", steps=768, opponent="self", init="master", learning_rate=0, **TINY)
    rows = csv.DictReader(Path("a/metrics.csv").read_text("utf-8").splitlines())
    [win] = {float(row["eval/win_rate/greedy"]) for row in rows}
    assert 0.7 < win < 0.86
