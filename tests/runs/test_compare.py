import json
import shutil
import sys
from pathlib import Path

import pytest
from helpers import SAMPLES, TINY, contents

from fourkind_agents.training import train


def test_it_shows_what_differs_with_the_results_and_seeds_as_one_band(fourkind):
    runs = [
        train(steps=4096, width=width, seed=seed, **TINY)
        for width, seed in [(8, 0), (8, 1), (9, 0)]
    ]
    ran = fourkind("compare", "runs/1", "runs/2", "runs/3", "--plot", "curves.svg")
    assert ran.lines[0].split() == ["run", "steps", "made", "seed", "width"]
    assert f"{100 * runs[2].results[0].win:.1f} (" in ran.lines[-2]
    picture = Path("curves.svg").read_text("utf-8")
    assert "width 8 (2 seeds)" in picture
    assert "width 9 -" in picture  # the end of matplotlib's comment with the label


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


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["nowhere"], "holds no run"), ([SAMPLES / "run-v1", "--plot", "policy.npz"], ".png")],
)
def test_mistakes(fourkind, words, cause):
    fourkind("compare", *words).assert_mistake(cause)
