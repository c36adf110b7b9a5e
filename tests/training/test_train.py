import errno
import os
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, batch_of_positions
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from fourkind_agents import load_agent
from fourkind_agents.networks.policy_file import load_policy
from fourkind_agents.runs.folder import RunFolder
from fourkind_agents.training import FourKindVecEnv, trainer

TINY = ["--num-envs", 16, "--n-steps", 16, "--batch-size", 128, "--eval-games", 20, "--threads", 1]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def logged(folder, tag):
    events = EventAccumulator(str(Path(folder, "tensorboard")))
    events.Reload()
    return {event.step: event.value for event in events.Scalars(tag)}


def interrupt_at(monkeypatch, steps, action):
    """Act once, just before the rollout that begins at this step."""
    chores, pending = trainer.Trainer._on_rollout_start, [action]

    def with_action(self):
        if self.steps == steps and pending:
            pending.pop()(self)
        chores(self)

    monkeypatch.setattr(trainer.Trainer, "_on_rollout_start", with_action)


def test_a_short_default_run_beats_greedy_and_says_how_to_play_it(fourkind):
    ran = fourkind("train", "--steps", "700k", "--eval-games", 2000, "--threads", 1)
    win, low, high = map(float, re.findall(r"([\d.]+)%", ran.lines[-3].replace("95%", ""))[:3])
    assert 60 < low < win < high
    assert ran.lines[-1] == f"fourkind play --opponent {Path('runs/1')}"
    assert "vs greedy" in ran.err
    assert Path("runs/1/curve.png").read_bytes().startswith(b"\x89PNG")
    assert max(logged("runs/1", "rollout/win_rate/greedy").values()) > 0.6
    assert "Your cards are:" in fourkind("play", "--opponent", "runs/1").out


@pytest.mark.parametrize("policy", ["rank", "mlp"])
def test_numpy_and_torch_give_the_same_probabilities(fourkind, policy):
    fourkind("train", "--steps", 4096, "--policy", policy, "--depth", 2, "--players", 3, *TINY)
    batch = batch_of_positions(3, 4)
    in_numpy = load_agent("runs/1").probabilities(*batch)
    np.testing.assert_allclose(
        in_numpy, load_agent("runs/1/model.zip").probabilities(*batch), atol=1e-5
    )
    assert np.abs(in_numpy - batch[1] / batch[1].sum(axis=1, keepdims=True)).max() > 0.01


def test_a_seed_repeats_a_run(fourkind):
    for seed in (1, 1, 2):
        fourkind("train", "--steps", 512, "--opponent", "self", "--seed", seed, *TINY)
    first, again, other = (load_policy(Path(f"runs/{n}/policy.npz")).weights for n in (1, 2, 3))
    assert (first["embed.weight"] == again["embed.weight"]).all()
    assert (first["embed.weight"] != other["embed.weight"]).any()


def test_ctrl_c_saves_and_resume_keeps_the_schedule_and_the_pool(fourkind, monkeypatch):
    words = ["train", "--steps", 2048, "--opponent", "self", "--opponent", "greedy", *TINY]
    fourkind(*words, "--out", "whole")
    openings, reset = [], FourKindVecEnv.reset
    monkeypatch.setattr(
        FourKindVecEnv, "reset", lambda env: openings.append(reset(env)) or openings[-1]
    )
    interrupt_at(monkeypatch, 1024, lambda _: signal.raise_signal(signal.SIGINT))
    stopped = fourkind(*words)
    assert stopped.status == 130
    assert "--resume" in stopped.err
    assert load_policy(Path("runs/1/policy.npz")).steps == 1024
    early_pool = contents("runs/1/pool")

    assert "going on from step 1,024" in fourkind("train", "--resume").out
    assert not np.array_equal(*openings)
    for tag in ("train/ent_coef", "train/learning_rate"):
        resumed, whole = logged("runs/1", tag), logged("whole", tag)
        assert resumed.items() <= whole.items()
        assert len(resumed) >= len(whole) - 1 >= 6
    assert early_pool.items() < contents("runs/1/pool").items()
    assert len(contents("runs/1/pool")) == len(contents("whole/pool"))
    adam = [MaskablePPO.load(f"{run}/model.zip").policy.optimizer for run in ("runs/1", "whole")]
    assert [optimizer.state_dict()["state"][0]["step"] for optimizer in adam] == [16, 16]


def test_a_full_disk_keeps_the_last_checkpoint(fourkind, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    with monkeypatch.context() as disk:
        interrupt_at(disk, 512, lambda _: disk.setattr(os, "fsync", full))
        ran = fourkind("train", "--steps", 1024, *TINY)
    assert ran.status == 2
    assert re.search("cannot write .*model.zip: No space", ran.err.splitlines()[-1])
    assert not list(Path("runs/1").glob("*.draft"))
    assert "going on from step 256" in fourkind("train", "--resume").out


def test_a_best_response_starts_from_the_champion(fourkind):
    words = ["--opponent", "champion", "--init", "champion", "--learning-rate", 0, "--steps", 256]
    assert "Against champion" in fourkind("train", *words, *TINY).out
    batch = batch_of_positions(2, 2)
    logits = [load_agent(spec).logits(batch[0]) for spec in ("runs/1", "champion")]
    np.testing.assert_allclose(*logits, atol=1e-5)


@pytest.mark.parametrize("policy", ["rank", "mlp"])
def test_a_widened_policy_starts_out_playing_the_same_and_its_new_units_learn(fourkind, policy):
    fourkind("train", "--policy", policy, "--width", 6, "--depth", 2, "--steps", 1024, *TINY)
    for rate in (0, 0.01):
        words = ["--init", "runs/1", "--width", 11, "--learning-rate", rate, "--steps", 512]
        fourkind("train", *words, *TINY)
    narrow, wide, trained = (load_agent(f"runs/{number}") for number in (1, 2, 3))
    observations, _ = batch_of_positions(2, 2)
    np.testing.assert_allclose(wide.logits(observations), narrow.logits(observations), atol=1e-6)
    assert wide.policy.architecture.width == 11
    head = "discard.weight" if policy == "rank" else "actions.weight"
    assert trained.policy.weights[head][:, 6:].any()


def test_a_lone_run_reports_its_turns(fourkind):
    assert "beside best play" in fourkind("train", "--players", 1, "--steps", 256, *TINY).out


def test_a_runs_model_trains_on_with_plain_sb3():
    model = MaskablePPO.load(SAMPLES / "run-v1" / "model.zip", FourKindVecEnv(4))
    assert model.learn(64).num_timesteps == 64


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--out", "old"], "already holds a run"),
        (["--out", "old/config.json"], "is a file"),
        (["--out", "old/config.json/below"], "cannot write"),
        (["--out", "old", "--resume", "--gamma", "0.5"], "--gamma cannot change"),
        (["--out", "old", "--resume", "--steps", "1"], "already"),
        (["--out", "new", "--resume"], "no run to resume"),
        (["--resume"], "no run under runs"),
        (["--players", "0"], "from 1 to 4"),
        (["--opponent", "gredy"], "greedy"),
        (["--learning-rate", "nan"], "--learning-rate"),
        (["--num-envs", "1M"], "at most"),
        (["--policy", "cnn"], "rank or mlp"),
        (["--policy", "mlp", "--barrier", "1"], "--barrier"),
        (["--init", "~nobody-here/1"], "nobody-here"),
        (["--device", "abacus"], "--device"),
        (["--init", "missing.npz"], "missing.npz"),
        (["--init", "old", "--width", "1"], "--width cannot shrink"),
        (["--init", "old", "--depth", "5"], "--depth cannot change"),
    ],
)
def test_mistakes_change_nothing(fourkind, words, cause):
    shutil.copytree(SAMPLES / "run-v1", "old")
    before = contents(".")
    fourkind("train", *words).assert_mistake(cause)
    assert {path: data for path, data in contents(".").items() if data} == before
    assert list(Path().iterdir()) == [Path("old")]


def test_a_damaged_checkpoint_is_named_and_kept(fourkind):
    shutil.copytree(SAMPLES / "run-v1", "old")
    Path("old/model.zip").write_bytes(b"PK")
    fourkind("train", "--resume", "--out", "old").assert_mistake("model.zip is damaged", "--init")
    assert Path("old/model.zip").read_bytes() == b"PK"


def test_a_policy_without_its_checkpoint_is_not_trained_over(fourkind):
    shutil.copytree(SAMPLES / "run-v1", "old")
    Path("old/model.zip").unlink()
    fourkind("train", "--resume", "--out", "old").assert_mistake("model.zip is missing", "--init")
    assert load_policy(Path("old/policy.npz")).steps == 512


def test_two_trainers_cannot_share_a_folder(fourkind):
    shutil.copytree(SAMPLES / "run-v1", "old")
    with RunFolder(Path("old")).claimed():
        fourkind("train", "--resume", "--out", "old").assert_mistake("another process")
