import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from helpers import SAMPLES, TINY, contents

from fourkind_agents.training import train

DOCUMENTS = "config.json", "result.json"


def texts_in(picture):
    """matplotlib draws an SVG's texts as paths, and puts each into a comment."""
    return re.findall("<!-- (.*) -->", Path(picture).read_text("utf-8"))


@pytest.mark.slow
def test_it_shows_what_differs_with_the_results_and_seeds_as_one_band(fourkind):
    runs = [
        train(steps=4096, width=width, seed=seed, **TINY)
        for width, seed in [(8, 0), (8, 1), (9, 0)]
    ]
    ran = fourkind("compare", "runs/1", "runs/2", "runs/3", "--plot", "curves.svg")
    assert ran.lines[0].split() == ["run", "steps", "made", "seed", "width"]
    [row] = [line for line in ran.lines if line.startswith("runs/3") and "greedy" in line]
    assert f"{100 * runs[2].results[0].win:.1f} (" in row
    assert "A single run gets no verdict" in ran.out
    assert {"width 8 (2 seeds)", "width 9"} <= set(texts_in("curves.svg"))


@pytest.mark.slow
def test_a_version_1_run_is_measured_without_writing_or_running_its_code(fourkind):
    config = Path(shutil.copytree(SAMPLES / "run-v1", "old"), "config.json")
    config.write_text(config.read_text("utf-8").replace('"self",', '"stranger:bot",'), "utf-8")
    Path("stranger.py").touch()
    before, ran = contents("."), fourkind("compare", "old", SAMPLES / "run-v2", "--json")
    report = json.loads(ran.out)
    assert "policy" in report["differing"]
    assert [row["opponent"] for row in report["runs"][0]["results"]] == ["greedy"]
    assert "stranger:bot" in ran.err
    assert ("stranger" in sys.modules, contents(".")) == (False, before)


def forged(folder, seed, figure, fingerprints=None, **settings):
    """A finished run with this share of wins, or alone with so many turns."""
    shutil.copytree(SAMPLES / "run-v3", folder)
    config, result = (json.loads(Path(folder, name).read_bytes()) for name in DOCUMENTS)
    config["settings"] |= {"seed": seed, "eval_against": []} | settings
    config["fingerprints"] = fingerprints or {}
    del result["results"][1:]
    result["results"][0]["mean_rounds" if settings.get("players") == 1 else "win"] = figure
    for name, document in zip(DOCUMENTS, (config, result), strict=True):
        Path(folder, name).write_text(json.dumps(document))


def forged_group(name, figures, **settings):
    for seed, figure in enumerate(figures):
        forged(f"{name}/seed-{seed}", seed, figure, **settings)


def test_groups_get_students_and_welchs_intervals_and_a_verdict(fourkind):
    forged_group("high", [0.80, 0.82, 0.84])
    forged_group("low", [0.60, 0.62, 0.64], barrier=0)
    forged_group("wide", [0.5, 0.9], barrier=1)
    forged("lone", 0, 0.1, barrier=2)
    report = json.loads(fourkind("compare", "low", "high", "wide", "lone", "--json").out)
    low, _, _, lone = report["groups"]
    assert (low["name"], low["runs"], low["opponent"]) == ("low", 3, "greedy")
    assert low["win_interval"] == pytest.approx([0.5703, 0.6697], abs=1e-4)
    assert (lone["runs"], lone["win_interval"]) == (1, None)
    assert [each["verdict"] for each in report["differences"]] == ["worse", *["not settled"] * 2]
    gap = report["differences"][0]["difference_interval"]
    assert gap == pytest.approx([-0.2453, -0.1547], abs=1e-4)
    assert (
        fourkind("compare", "high", "low").lines[-1] == "Against greedy, high is better than low."
    )


def test_alone_fewer_turns_are_better(fourkind):
    forged_group("quick", [32, 32.1, 32.2], players=1)
    forged_group("slow", [40, 41, 42], players=1, barrier=0)
    assert fourkind("compare", "quick", "slow").lines[-1] == "Alone, quick is better than slow."


def test_a_seed_counts_once_and_an_unfinished_run_not_at_all(fourkind):
    forged_group("g", [0.5, 0.7, 0.0])
    forged("copy", 1, 0.7)
    Path("g/seed-2/policy.npz").unlink()
    ran = fourkind("compare", "g", "g/seed-0", "copy", "./g", "--json")
    [group] = json.loads(ran.out)["groups"]
    assert (group["runs"], group["win"]) == (2, 0.6)
    assert ("count once" in ran.err, "seed-2 has not finished" in ran.err) == (True, True)


def test_two_bots_that_had_one_place_are_two_opponents(fourkind):
    for name in ("aaaaaa", "bbbbbb"):
        forged_group(name, [0.5, 0.6], opponent=["/rival"], fingerprints={"/rival": name})
    report = json.loads(fourkind("compare", "aaaaaa", "bbbbbb", "--json").out)
    assert (report["differing"], report["differences"]) == (["opponent", "seed"], [])
    assert [group["opponent"] for group in report["groups"]] == ["/rival #aaaaaa", "/rival #bbbbbb"]


def test_one_bot_in_two_places_is_one_opponent(fourkind):
    for seed, place in enumerate(["/here", "/there"]):
        forged(f"low/seed-{seed}", seed, 0.5 + seed / 100, {place: "same"}, opponent=[place])
    rival = {"opponent": ["/elsewhere"], "fingerprints": {"/elsewhere": "same"}}
    forged_group("high", [0.8, 0.81], barrier=0, **rival)
    assert fourkind("compare", "high", "low").lines[-1].endswith("high is better than low.")


@pytest.mark.parametrize(("second_start", "runs"), [("one", [2]), ("other", [1, 1])])
def test_runs_are_of_one_setting_if_they_began_from_one_bot(fourkind, second_start, runs):
    place = "/moved" if second_start == "one" else "/start"
    forged("a", 0, 0.5, {"/start": "one"}, init="/start")
    forged("b", 1, 0.6, {place: second_start}, init=place)
    groups = json.loads(fourkind("compare", "a", "b", "--json").out)["groups"]
    assert [group["runs"] for group in groups] == runs


@pytest.mark.slow
def test_a_line_has_a_label_where_init_is_empty(fourkind):
    forged("a", 0, 0.5)
    forged("b", 0, 0.5, init="master")
    fourkind("compare", "a", "b", "--plot", "curves.svg")
    assert any(text.startswith("init none") for text in texts_in("curves.svg"))


@pytest.mark.slow
def test_a_policy_file_meets_the_opponents_of_the_runs_beside_it(fourkind):
    shutil.copy(SAMPLES / "run-v2/policy.npz", "mine.npz")
    _, file = json.loads(fourkind("compare", "mine.npz", SAMPLES / "run-v3", "--json").out)["runs"]
    assert [row["opponent"] for row in file["results"]] == ["greedy", "counter"]
    assert "10,000" in fourkind("compare", "mine.npz").lines[-2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["nowhere"], "no such file"), ([SAMPLES / "run-v1", "--plot", "policy.npz"], ".png")],
)
def test_mistakes(fourkind, words, cause):
    fourkind("compare", *words).assert_mistake(cause)
