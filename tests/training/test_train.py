import csv
import errno
import json
import os
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import SAMPLES, TINY, TINY_FLAGS, batch_of_positions, contents
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from fourkind_agents import load_agent, run_arena
from fourkind_agents.bots.networks import load_policy
from fourkind_agents.training import CompactPolicy, FourKindVecEnv, loop, train
from fourkind_agents.training.folder import RunFolder
from fourkind_agents.training.muon import Muon
from fourkind_env import InputError, compact

pytestmark = pytest.mark.slow


def logged(folder, tag):
    events = EventAccumulator(str(Path(folder, "tensorboard")))
    events.Reload()
    return {event.step: event.value for event in events.Scalars(tag)}


def at_step(step, action):
    """An ``on_progress`` that acts after the rollout that ends here."""
    return lambda steps, *_: steps == step and action()


def test_a_short_quick_run_beats_greedy_and_says_how_to_play_it(fourkind):
    ran = fourkind(
        "train", "--recipe", "quick", "--steps", "400k", "--eval-games", 2000, "--threads", 1
    )
    win, low, high = map(float, re.findall(r"([\d.]+)%", ran.lines[1].replace("95%", ""))[:3])
    assert 60 < low < win < high
    assert ran.lines[-1] == f"fourkind play --opponent {Path('runs/1')}"
    assert Path("runs/1/curve.png").read_bytes().startswith(b"\x89PNG")
    assert max(logged("runs/1", "rollout/win_rate/greedy").values()) > 0.6
    assert "Your cards are:" in fourkind("play", "--opponent", "runs/1").out


def test_a_seed_repeats_a_run(fourkind):
    for seed in (1, 1, 2):
        fourkind("train", "--steps", 512, "--opponent", "self", "--seed", seed, *TINY_FLAGS)
    first, again, other = (load_policy(Path(f"runs/{n}/policy.npz")).weights for n in (1, 2, 3))
    assert (first["hidden0.weight"] == again["hidden0.weight"]).all()
    assert (first["hidden0.weight"] != other["hidden0.weight"]).any()


def test_a_seed_repeats_a_run_against_styles_and_a_users_seeded_bot(fourkind):
    Path("dice.py").write_text(
        "import numpy\n"
        "class Bot:\n"
        "    def __init__(self, seed): self.rng = numpy.random.default_rng(seed)\n"
        "    def act(self, _, masks): return (masks * self.rng.random(masks.shape)).argmax(1)\n"
    )
    flags = {"opponent": ["style:any", "dice:Bot", "self"], "mixed_share": 0.5, "players": 3}
    results = [train(out=run, steps=1024, **flags, **TINY).results for run in "ab"]
    assert [result.opponent for result in results[0]] == ["style:any", "dice:Bot"]
    assert Path("a/policy.npz").read_bytes() == Path("b/policy.npz").read_bytes()


def test_ctrl_c_saves_and_resume_keeps_the_schedule_and_the_snapshots(fourkind):
    flags = {"steps": 2048, "opponent": ["self", "greedy"], **TINY}
    train(out="whole", **flags)
    with pytest.raises(KeyboardInterrupt):
        train(**flags, on_progress=at_step(1024, lambda: signal.raise_signal(signal.SIGINT)))
    assert load_policy(Path("runs/1/policy.npz")).steps == 1024
    early_snapshots = contents("runs/1/pool")

    assert "going on from step 1,024" in fourkind("train", "--resume").out
    for tag in ("train/ent_coef", "train/learning_rate"):
        assert logged("runs/1", tag) == logged("whole", tag)
    assert early_snapshots.items() < contents("runs/1/pool").items()
    assert len(contents("runs/1/pool")) == len(contents("whole/pool"))
    models = [MaskablePPO.load(f"{run}/model.zip") for run in ("runs/1", "whole")]
    assert [model.policy.optimizer.state_dict()["state"][0]["step"] for model in models] == [16, 16]
    assert models[0].lr_schedule(1) == pytest.approx(logged("whole", "train/learning_rate")[2048])


def test_the_command_says_how_to_go_on_after_ctrl_c(fourkind):
    ran = fourkind("train", "--opponent", "helpers:Interrupter", *TINY_FLAGS)
    assert ran.status == 130
    assert ran.err.split()[-4:] == ["train", "--resume", "--out", str(Path("runs/1"))]


def test_a_full_disk_keeps_the_last_checkpoint(fourkind, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with monkeypatch.context() as disk, pytest.raises(OSError, match=r"No space.*model\.zip"):
        train(steps=1024, **TINY, on_progress=at_step(512, lambda: disk.setattr(os, "fsync", full)))
    assert not list(Path("runs/1").glob("*.draft"))
    assert "going on from step 512" in fourkind("train", "--resume").out


def test_a_checkpoint_that_windows_cannot_replace_does_not_end_the_run(fourkind, monkeypatch):
    replace = Path.replace

    def unless_open(draft, target):
        if target.name == "model.zip" and target.exists():
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(draft, target)

    monkeypatch.setattr(Path, "replace", unless_open)
    ran = fourkind("train", "--steps", 1024, *TINY_FLAGS)
    assert (ran.status, "model-newer.zip" in ran.err) == (0, True)
    assert MaskablePPO.load("runs/1/model-newer.zip").num_timesteps == 1024


def test_a_renamed_run_leaves_a_new_folder_of_its_old_name_alone(fourkind):
    def rename():
        Path("run").rename("moved")
        shutil.copytree(SAMPLES / "run-v1", "run")

    with pytest.raises(InputError, match="was moved"):
        train(out="run", steps=1024, **TINY, on_progress=at_step(512, rename))
    assert list(contents("run").values()) == list(
        contents(shutil.copytree(SAMPLES / "run-v1", "same")).values()
    )
    assert fourkind("train", "--resume", "--out", "moved").status == 0


def test_a_run_keeps_its_opponent_when_resumed_from_another_folder(fourkind, monkeypatch, tmp_path):
    shutil.copytree(SAMPLES / "run-v1", "rival")
    train(out="run", steps=256, opponent=["rival", "./rival/policy.npz", "Greedy", "Self"], **TINY)
    Path("elsewhere/rival").mkdir(parents=True)
    monkeypatch.chdir("elsewhere")
    result = train(out="../run", resume=True, steps=512)
    assert [row.opponent for row in result.results] == [str(tmp_path.resolve() / "rival"), "greedy"]


def test_the_first_command_resumes_a_run_whose_start_has_moved(fourkind):
    shutil.copytree(SAMPLES / "run-v1", "start")
    train(out="run", init="start", steps=256, **TINY)
    assert train(out="run", init=Path("start").rename("moved"), resume=True, steps=512).steps == 512


def test_a_diverged_run_says_so(fourkind):
    arrays = dict(np.load(SAMPLES / "run-v1" / "policy.npz"))
    np.savez(
        "huge.npz", **{k: a if k == "metadata" else np.full_like(a, 9e5) for k, a in arrays.items()}
    )
    fourkind("train", "--init", "huge.npz", "--steps", 512, *TINY_FLAGS).assert_mistake("diverged")


def test_train_returns_what_it_stores(fourkind):
    result = train(steps=1024, policy="MLP", opponent=["greedy", "counter"], out="a", **TINY)
    stored = json.loads(Path("a/result.json").read_bytes())["results"]
    assert result.folder == Path("a")
    assert [(row["opponent"], row["win"]) for row in stored] == [
        (r.opponent, r.win) for r in result.results
    ]
    rows = csv.DictReader(Path("a/metrics.csv").read_text("utf-8").splitlines())
    losses = {int(row["steps"]): float(row["value_loss"]) for row in rows}
    assert losses == pytest.approx(logged("a", "train/value_loss"), rel=1e-4)


def test_self_play_meets_snapshots_of_all_ages_and_improves_on_them(fourkind):
    train(out="run", steps=600_000, opponent="self", past_share=1, n_steps=64, eval_games=2)
    late_shares = list(logged("run", "rollout/win_rate/self").values())[-10:]
    assert max(late_shares) - min(late_shares) > 0.2  # Old ones are beaten, and recent ones not.
    snapshots = sorted(Path("run/pool").iterdir())
    [result] = run_arena(["run", snapshots[len(snapshots) // 4]], games=1000, seed=0)
    assert result.win > 2 * result.loss


def test_a_best_response_starts_from_the_champion(fourkind):
    words = ["--opponent", "champion", "--init", "champion", "--learning-rate", 0, "--steps", 256]
    assert "Against champion" in fourkind("train", *words, *TINY_FLAGS).out
    batch = batch_of_positions(2, 2)
    logits = [load_agent(spec).logits(batch[0]) for spec in ("runs/1", "champion")]
    np.testing.assert_allclose(*logits, atol=1e-5)


@pytest.mark.parametrize("policy", ["compact", "rank", "mlp"])
def test_a_widened_policy_starts_out_playing_the_same_and_its_new_units_learn(fourkind, policy):
    fourkind("train", "--policy", policy, "--width", 6, "--depth", 2, "--steps", 1024, *TINY_FLAGS)
    for rate in (0, 0.01):
        words = ["--init", "runs/1", "--width", 11, "--learning-rate", rate, "--steps", 512]
        fourkind("train", *words, *TINY_FLAGS)
    narrow, wide, trained = (load_agent(f"runs/{number}") for number in (1, 2, 3))
    observations, _ = batch_of_positions(2, 2)
    np.testing.assert_allclose(wide.logits(observations), narrow.logits(observations), atol=1e-6)
    assert wide.network.policy.architecture.width == 11
    head = {"compact": "outputs", "rank": "discard", "mlp": "actions"}[policy] + ".weight"
    assert trained.network.policy.weights[head][:, 6:].any()


def test_going_on_from_a_good_bot_keeps_it_good(fourkind):
    [result] = train(init="master", opponent="master", steps=150_000, eval_games=4000).results
    assert result.win - result.loss > -0.04


@pytest.mark.parametrize("policy", ["rank", "mlp"])
def test_muon_trains_the_other_policies_too(fourkind, policy):
    flags = {"policy": policy, "optimizer": "Muon", "steps": 512, **TINY}
    train(out="still", learning_rate=0, **flags)
    train(out="run", **flags)
    before, after = (load_policy(Path(run, "policy.npz")).weights for run in ("still", "run"))
    assert [name for name in before if (before[name] == after[name]).all()] == []


@pytest.mark.parametrize("run", ["run-v2", "run-v3"])
@pytest.mark.parametrize("optimizer", [torch.optim.Adam, Muon])
def test_a_runs_weights_load_into_a_model_with_any_optimizer(run, optimizer):
    stored = MaskablePPO.load(SAMPLES / run / "model.zip").policy
    options = {"width": 8, "depth": stored.architecture.depth, "players": 2}
    options["optimizer_class"] = optimizer
    own = MaskablePPO(CompactPolicy, FourKindVecEnv(8), n_steps=8, policy_kwargs=options)
    own.set_parameters(str(SAMPLES / run / "model.zip"))
    assert (own.policy.parameters_to_vector() == stored.parameters_to_vector()).all()
    assert (own.learn(64).policy.parameters_to_vector() != stored.parameters_to_vector()).any()


@pytest.mark.filterwarnings("ignore")
def test_a_trace_is_refused_and_the_export_follows_its_input():
    policy = MaskablePPO.load(SAMPLES / "run-v2" / "model.zip").policy
    observations, masks = batch_of_positions(2, 2)
    with pytest.raises(InputError, match="export"):
        torch.jit.trace(policy, torch.tensor(observations))
    features, _, actions = compact.encode(observations, masks)
    traced = torch.jit.trace(policy.compact_network(), torch.zeros(1, features.shape[1]))
    expected = load_agent(SAMPLES / "run-v2").logits(observations)
    logits = traced(torch.tensor(features)).detach().numpy()
    np.testing.assert_allclose(
        logits[:, :2], np.take_along_axis(expected, actions, 1)[:, :2], atol=1e-5
    )


def test_a_lone_run_reports_its_turns(fourkind):
    ran = fourkind("train", "--players", 1, "--steps", 256, *TINY_FLAGS)
    assert re.search("at least .* beside best play.* cut off", ran.out)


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
        (["--out", "new", "--resume"], "holds no run"),
        (["--resume"], "no run under runs"),
        (["--players", "0"], "from 1 to 4"),
        (["--opponent", "gredy"], "greedy"),
        (["--learning-rate", "nan"], "--learning-rate"),
        (["--num-envs", "1M"], "at most"),
        (["--optimizer", "sgd"], "muon or adam"),
        (["--eval-against", "gredy"], "greedy"),
        (["--eval-against", "self"], "not 'self'"),
        (["--eval-against", "greedy", "--players", "1"], "two or more"),
        (["--policy", "cnn"], "rank or mlp"),
        (["--batch-size", "1e30"], "--batch-size"),
        (["--device", "meta"], "--device"),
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
    with RunFolder(Path("old")).lock():
        fourkind("train", "--resume", "--out", "old").assert_mistake("another process")
