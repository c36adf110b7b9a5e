"""Resuming touches the right run, and a name means the bot that it meant."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from helpers import SAMPLES, TINY, TINY_FLAGS, contents

from fourkind_agents.training import exploit, train
from fourkind_env import InputError


def settings_in(folder):
    return json.loads(Path(folder, "config.json").read_bytes())["settings"]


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


def test_an_opponent_that_is_swapped_during_training_gives_no_result(fourkind):
    def swap(*_):
        shutil.copy(SAMPLES / "run-v3/policy.npz", "rival.npz")

    shutil.copy(SAMPLES / "run-v2/policy.npz", "rival.npz")
    with pytest.raises(InputError, match="another bot"):
        train(out="run", steps=256, opponent="rival.npz", on_progress=swap, **TINY)
    assert "has no result against" in fourkind("compare", "run").err


def test_edited_code_gets_a_warning(fourkind):
    Path("edited.py").write_text("from helpers import FirstLegal as make\n")
    train(out="run", steps=256, opponent="edited:make", **TINY)
    Path("edited.py").write_text("from helpers import FirstLegal as make  # repaired\n")
    ran = fourkind("train", "--resume", "--out", "run", "--steps", 512)
    assert (ran.status, "has changed" in ran.err) == (0, True)


def test_a_failed_resume_leaves_the_settings(fourkind):
    shutil.copytree(SAMPLES / "run-v2", "run")
    fourkind("train", "--resume", "--out", "run", "--steps", "1M", "--device", "abacus")
    assert settings_in("run") == settings_in(SAMPLES / "run-v2")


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
    assert settings_in("master")["steps"] == 37_000
    trial = Path("master/trials/scratch/policy.npz")
    assert trial.read_bytes() == before[trial]
    shutil.copy(SAMPLES / "run-v3/policy.npz", "moved")
    fourkind("exploit", "moved", *resume).assert_mistake("now holds another bot")


def test_a_version_2_search_resumes(fourkind):
    Path("search").mkdir()
    shutil.copy(SAMPLES / "exploit-v2.json", "search/exploit.json")
    assert exploit("greedy", resume=True, out="search").games == 30
    assert settings_in("search/trials/scratch")["steps"] == 100


def test_the_functions_name_an_unknown_flag_and_a_missing_extra_at_once(fourkind, monkeypatch):
    with pytest.raises(InputError, match="'step' is unknown"):
        exploit("greedy", step=5)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for call in (train, lambda: exploit("greedy")):
        with pytest.raises(ImportError, match="'train' extra"):
            call()
    assert not Path("runs").exists()
