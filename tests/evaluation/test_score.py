import csv
import json
import shutil
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

import pytest
from helpers import SAMPLES, FirstLegal

from fourkind_agents import run_arena, score
from fourkind_agents.bots.built_in import shipped_file
from fourkind_agents.evaluation.score import PRACTICE, RIVALS, UNMET
from fourkind_env import InputError

PINNED = json.loads((SAMPLES / "suite-1.json").read_bytes())
FEW = "--games", 4


@pytest.fixture(autouse=True)
def one_core(cores):
    """Starting workers takes longer than these few games."""
    cores(1)


def scored(fourkind, *words):
    ran = fourkind("score", *words, *FEW, "--json")
    assert ran.status == 0, ran.err
    return json.loads(ran.out)["bots"], ran.err


def copy_run(folder, sample="run-v3", **settings):
    config = Path(shutil.copytree(SAMPLES / sample, folder), "config.json")
    document = json.loads(config.read_bytes())
    document["settings"] |= settings
    config.write_text(json.dumps(document))


@pytest.mark.parametrize("players", ["2", "3", "4"])
def test_suite_1_never_changes(players):
    scores = score("blocker", int(players), PINNED["games"])
    rewards = {f"{each.set} {each.opponent}": each.reward for each in scores.bots[0].results}
    assert (scores.suite, scores.seed) == (1, PINNED["seed"])
    assert rewards == pytest.approx(PINNED["blocker's rewards"][players], abs=1e-6)


@pytest.mark.slow
def test_the_figures_are_the_arenas_and_the_json_repeats_them(fourkind):
    document = json.loads(fourkind("score", "greedy", "--games", 30, "--players", 3, "--json").out)
    [bot] = document["bots"]
    rewards = {each["opponent"]: each["reward"] for each in bot["results"]}
    flags = {name: document[name] for name in ("players", "games", "seed")}
    assert rewards["level2"] == pytest.approx(run_arena(["greedy", "level2"], **flags)[0].reward)
    assert bot["score"] == pytest.approx(fmean(rewards[rival] for rival in UNMET))
    assert bot["practice"] == pytest.approx(fmean(rewards[rival] for rival in PRACTICE))
    assert bot["worst"] == rewards[bot["worst_opponent"]] == min(rewards.values())
    assert bot["score_interval"][0] < bot["score"] < bot["score_interval"][1]
    assert {"fourkind", "numpy"} <= document["versions"].keys()
    assert json.loads(json.dumps(asdict(score(bot["members"][0]["spec"], **flags)))) == document
    assert score("greedy", 3, 30, seed=1).bots[0].score != bot["score"]


@pytest.mark.slow
def test_a_score_depends_neither_on_the_cores_nor_on_the_other_bots(cores):
    cores(2)
    progress = []
    together = score(["random", "level1"], games=20, on_progress=lambda *at: progress.append(at))
    cores(1)
    assert score("level1", games=20).bots == together.bots[1:]
    assert progress[-1] == (2 * 11 * 20, 2 * 11 * 20)


@pytest.mark.slow
def test_a_bot_that_ends_its_process_is_named(fourkind, cores):
    cores(2)
    Path("quitter.py").write_text("import os\ndef make(): os._exit(7)")
    fourkind("score", "quitter:make", *FEW).assert_mistake("quitter:make", "status 7")


@pytest.mark.slow
def test_the_tables_the_spreadsheet_and_the_plot(fourkind):
    shutil.copy(shipped_file("master", 2), "=mine.npz")
    files = "--csv", "scores.csv", "--plot", "scores.svg"
    ran = fourkind("score", "=mine.npz", "random", "--games", 20, *files)
    assert ran.lines[0].split() == ["rival", "set", "=mine.npz", "random"]
    assert ran.lines[-1] == "On the score, =mine.npz is better than random."
    rows = list(csv.DictReader(Path("scores.csv").read_text("utf-8-sig").splitlines()))
    assert [row["opponent"] for row in rows] == [*RIVALS] * 2
    assert rows[0]["bot"] == "'=mine.npz"
    assert f"{100 * float(rows[0]['score']):+.1f} (" in ran.out
    assert "<!-- random -->" in Path("scores.svg").read_text("utf-8")


@pytest.mark.slow
def test_a_folder_of_policy_files_is_one_method_and_a_copy_counts_once(fourkind):
    Path("mine/old").mkdir(parents=True)
    Path("mine/third").mkdir()
    samples = {"a": "run-v2", "b": "run-v3", "c": "run-v2", "third/last": "run-v1"}
    for name, sample in (samples | {"old/d": "run-v1", "old/e": "run-v1"}).items():
        shutil.copy(SAMPLES / sample / "policy.npz", f"mine/{name}.npz")
    Path("mine/._a.npz").write_text("what macOS leaves behind")
    (method, alone), warnings = scored(fourkind, "mine", "mine/b.npz")
    assert [member["spec"] for member in method["members"]] == [
        "mine/a.npz",
        "mine/b.npz",
        "mine/third/last.npz",
    ]
    assert (method["runs"], method["members"][1]["score"]) == (3, alone["score"])
    assert method["score"] == pytest.approx(fmean(each["score"] for each in method["members"]))
    assert "mine/a.npz and mine/c.npz are the same bot" in warnings
    assert "mine/old does not count as a seed: it holds 2 bots" in warnings


def test_a_group_counts_its_finished_runs_and_says_if_they_are_not_alike(fourkind):
    copy_run("group/seed-0", "run-v2")
    copy_run("group/seed-1", seed=1)
    copy_run("group/seed-2", seed=2, steps=10**6)
    [group], warnings = scored(fourkind, "group")
    assert group["runs"] == 2
    assert "seed-2 has not finished" in warnings
    assert "count as seeds, but differ in" in warnings


@pytest.mark.slow
def test_a_row_says_which_unmet_rivals_its_bot_has_met(fourkind):
    copy_run("honest", opponent=["blocker"], eval_against=["master"])
    copy_run("peeked", opponent=["self", "level5", "style:hider"])
    copy_run("nudged", init="champion")
    bots, _ = scored(fourkind, "honest", "peeked/policy.npz", "nudged", "master")
    assert [bot["notes"] for bot in bots] == [
        [],
        ["trained against master", "trained against style:hider"],
        ["began from champion"],
        ["is one of the unmet rivals"],
    ]
    assert "began from champion" in fourkind("score", "nudged", *FEW).out


def test_no_file_of_the_users_stands_in_for_a_rival(fourkind):
    before = scored(fourkind, "greedy")
    Path("style.py").write_text("def hider(): raise RuntimeError")
    assert scored(fourkind, "greedy") == before


def test_objects_are_scored_and_namesakes_told_apart():
    scores = score([FirstLegal(), FirstLegal(), ["greedy", "counter"]], games=4)
    assert [(bot.name, bot.runs) for bot in scores.bots] == [
        ("FirstLegal", 1),
        ("FirstLegal (2)", 1),
        ("greedy and others", 2),
    ]
    assert (scores.differences[0].difference, scores.differences[0].verdict) == (0, "not settled")
    with pytest.raises(InputError, match="no bot"):
        score([])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nobody"], "no such file"),
        (["optimal"], "only plays alone"),
        (["empty"], "holds no run"),
        (["mixed"], "both policy files and models"),
        (["greedy", "--players", 1], "from 2 to 4"),
        (["greedy", "--games", "2M"], "1,000,000"),
        (["greedy", "--csv", "mixed/a.npz"], "must end in .csv"),
        (["greedy", "--plot", "nowhere/a.png"], "no folder nowhere"),
    ],
)
def test_mistakes(fourkind, words, cause):
    for folder in ("empty", "mixed"):
        Path(folder).mkdir()
    shutil.copy(SAMPLES / "run-v3/policy.npz", "mixed/a.npz")
    shutil.copy(SAMPLES / "run-v3/model.zip", "mixed/a.zip")
    fourkind("score", *words).assert_mistake(cause)
