"""Resuming touches the right run, and a name means the bot that it meant."""

import json
import os
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import SAMPLES, TINY, TINY_FLAGS, contents, settings_in

from fourkind_agents.bots.built_in import shipped_file
from fourkind_agents.training import exploit, train
from fourkind_env import InputError

pytestmark = pytest.mark.slow


def rewrite(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_bytes()) | changes))


def test_the_latest_run_is_the_one_trained_last_whatever_is_put_into_others(fourkind):
    for name, time in (("a", 100), ("b", 300), ("c", 200)):
        shutil.copytree(SAMPLES / "run-v2", f"runs/{name}")
        os.utime(f"runs/{name}/model.zip", (time, time))
    Path("runs/a/notes.txt").touch()
    assert train(resume=True, steps=768).folder == Path("runs/b")
    assert settings_in("runs/b")["optimizer"] == "adam"


def test_a_run_notices_another_bot_in_its_opponents_place(fourkind):
    shutil.copy(SAMPLES / "run-v2/policy.npz", "rival.npz")
    train(out="run", steps=256, opponent="rival.npz", **TINY)
    Path("rival.npz").rename("kept.npz")
    resume = ["train", "--resume", "--out", "run", "--steps", 512]
    for other in ("greedy", SAMPLES / "run-v3"):
        fourkind(*resume, "--opponent", other).assert_mistake("--opponent cannot change")
    shutil.copy(SAMPLES / "run-v3/policy.npz", "rival.npz")
    fourkind(*resume).assert_mistake("rival.npz now holds another bot")
    assert "Against kept.npz" in fourkind(*resume, "--opponent", "kept.npz").out


def test_an_opponent_that_is_swapped_during_training_stays_the_one_that_was_read(fourkind):
    def swap(*_):
        shutil.copy(SAMPLES / "run-v3/policy.npz", "rival.npz")

    shutil.copy(SAMPLES / "run-v2/policy.npz", "rival.npz")
    calm, swapped = (
        train(steps=512, opponent="rival.npz", on_progress=call, **TINY).results[0]
        for call in (None, swap)
    )
    assert replace(swapped, agent=calm.agent) == calm


def test_a_run_keeps_its_built_in_opponent_beside_a_folder_of_that_name(fourkind):
    train(out="run", steps=256, opponent="grandmaster", **TINY)
    shutil.copytree(SAMPLES / "run-v2", "grandmaster")
    assert fourkind("train", "--resume", "--out", "run", "--steps", 512).status == 0
    assert settings_in("run")["opponent"] == ["grandmaster"]


def test_edited_code_gets_a_warning(fourkind):
    Path("edited.py").write_text("from helpers import settings_in, FirstLegal as make\n")
    train(out="run", steps=256, opponent="edited:make", **TINY)
    Path("edited.py").write_text(
        "from helpers import settings_in, FirstLegal as make  # repaired\n"
    )
    ran = fourkind("train", "--resume", "--out", "run", "--steps", 512)
    assert (ran.status, "has changed" in ran.err) == (0, True)


def test_a_copy_of_its_opponent_is_the_same_bot(fourkind):
    shutil.copy(SAMPLES / "run-v2/policy.npz", "rival.npz")
    first = train(out="run", steps=256, opponent="rival.npz", **TINY)
    shutil.copy("rival.npz", "copy.npz")
    ran = fourkind("train", "--resume", "--out", "run", "--opponent", "copy.npz")
    assert ("has finished" in ran.out, "Against copy.npz" in ran.out) == (True, True)
    assert train(out="run", resume=True).results[0].mean_rounds == first.results[0].mean_rounds


@pytest.mark.parametrize("as_released", [False, True])
def test_a_result_against_one_bot_is_not_kept_for_another_of_its_name(
    fourkind, monkeypatch, as_released
):
    shutil.copytree(SAMPLES / "run-v2", "weak/bot")
    Path("strong/bot").mkdir(parents=True)
    shutil.copy(shipped_file("master", 2), "strong/bot/policy.npz")
    monkeypatch.chdir("weak")
    flags = {"init": "master", "learning_rate": 0, "steps": 256, **TINY}
    assert train(out="../run", eval_against="bot", **flags).results[1].win > 0.9
    monkeypatch.chdir("..")
    if as_released:
        rewrite("run/config.json", format_version=3)
        rewrite(
            "run/result.json", format_version=1, opponent_fingerprints=[], policy_fingerprint=""
        )
    assert "has finished" in fourkind("train", "--resume", "--out", "run").out
    assert train(out="run", resume=True, eval_against="strong/bot").results[1].win < 0.8


def test_a_result_is_not_kept_for_another_policy_of_as_many_steps(fourkind):
    train(out="run", steps=512, init="master", **TINY)
    shutil.copy(SAMPLES / "run-v3/policy.npz", "run")
    [run] = json.loads(fourkind("compare", "run", "--json").out)["runs"]
    assert run["results"][0]["win"] < 0.2


def test_a_run_that_has_not_begun_needs_the_very_start_that_it_stored(fourkind):
    shutil.copy(SAMPLES / "run-v2/policy.npz", "start.npz")
    train(out="run", init="start.npz", steps=256, **TINY)
    shutil.copy(shipped_file("master", 2), "start.npz")
    assert train(out="run", resume=True, steps=512).steps == 512
    Path("unbegun").mkdir()
    shutil.copy("run/config.json", "unbegun")
    fourkind("train", "--resume", "--out", "unbegun").assert_mistake("now holds another bot")


def test_a_file_is_taken_for_a_lost_one_without_a_fingerprint_and_it_says_so(fourkind):
    shutil.copytree(SAMPLES / "run-v2", "run")
    rewrite("run/config.json", settings=settings_in("run") | {"opponent": ["/lost/rival"]})
    resume = ["train", "--resume", "--out", "run", "--opponent"]
    fourkind(*resume, "greedy").assert_mistake("--opponent cannot change")
    ran = fourkind(*resume, SAMPLES / "run-v3")
    assert (ran.status, "is taken for" in ran.err) == (0, True)


@pytest.mark.parametrize("run", ["job", "job/seed-0"])
def test_a_failed_resume_leaves_a_run_and_a_group_as_they_were(fourkind, run):
    shutil.copytree(SAMPLES / "run-v3", run)
    before, more_seeds = contents("job"), [] if run == "job" else ["--seeds", 2]
    failing = ["--steps", "1M", "--device", "abacus", *more_seeds]
    fourkind("train", "--resume", "--out", "job", *failing).assert_mistake("abacus")
    assert {path: data for path, data in contents("job").items() if data} == before


def test_a_search_that_fails_at_its_start_leaves_nothing_in_the_way(fourkind):
    Path("broken.py").write_text("class Bot:\n    def act(self, *_):\n        raise KeyError\n")
    fourkind("exploit", "broken:Bot", "--out", "job").assert_mistake("KeyError")
    assert not any(contents("job").values())
    assert fourkind("exploit", "greedy", "--steps", 8, "--games", 4, "--out", "job").status == 0


@pytest.mark.parametrize("name", ["self", "master", "-x"])
def test_a_path_is_no_name_and_the_printed_commands_keep_it_so(fourkind, name):
    for keyword in ("opponent", "init", "eval_against"):
        with pytest.raises(InputError, match=name):
            train(**{keyword: Path(name)}, steps=256)
    ran = fourkind("train", f"--out={name}", "--steps", 256, *TINY_FLAGS)
    assert shlex.split(ran.lines[-1])[-1] == f"./{name}"
    train(out="run", opponent=Path(name), init=Path(name), steps=256, **TINY)
    command = json.loads(Path("run/config.json").read_bytes())["command"]
    fourkind(*shlex.split(command)[1:], "--out", "again")
    assert settings_in("again") == settings_in("run")
    assert settings_in("run")["opponent"] == [str(Path(name).resolve())]


def test_a_search_takes_more_steps_but_no_other_bot(fourkind):
    shutil.copytree(SAMPLES / "run-v2", "greedy")
    found = exploit(Path("greedy"), steps=8e3, games=20, out="master")
    assert found.target != "greedy"
    Path("greedy").rename("moved")
    resume, before = ["--resume", "--out", "master"], contents("master")
    for other in ("blocker", SAMPLES / "run-v3"):
        fourkind("exploit", other, *resume).assert_mistake("the bot cannot change")
    fourkind("exploit", "moved", *resume, "--steps", 100).assert_mistake("only grow")
    assert contents("master") == before

    ran = fourkind("exploit", "moved", *resume, "--steps", 40_000)
    assert ran.lines[-1] == "fourkind play --opponent ./master"
    assert settings_in("master")["steps"] == 40_000
    kept = Path("master/checkpoints/32768/policy.npz")
    assert kept.read_bytes() == before[kept]
    shutil.copy(SAMPLES / "run-v3/policy.npz", "moved")
    fourkind("exploit", "moved", *resume).assert_mistake("now holds another bot")


def test_the_functions_name_an_unknown_flag_and_a_missing_extra_at_once(fourkind, monkeypatch):
    with pytest.raises(InputError, match="'step' is unknown"):
        exploit("greedy", step=5)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for call in (train, lambda: exploit("greedy")):
        with pytest.raises(ImportError, match="'train' extra"):
            call()
    assert not Path("runs").exists()
