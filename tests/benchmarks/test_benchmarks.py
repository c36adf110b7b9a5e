"""That each benchmark still runs, and how they reach a verdict. Nothing here is timed."""

import importlib

import pytest
from helpers import ROOT, python

FOLDER = ROOT / "benchmarks"
SCRIPTS = [
    path
    for path in sorted(FOLDER.glob("*.py"))
    if "__main__" in path.read_text("utf-8") and path.name != "timing.py"
]


@pytest.fixture
def timing(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module("timing")


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_benchmark_runs_and_prints_its_figures(script, tmp_path):
    printed = python(script, "--quick", cwd=tmp_path).stdout
    assert any(map(str.isdigit, printed))


def test_sides_take_turns_and_the_first_round_does_not_count(timing):
    clock = iter(range(8))
    samples = timing.in_turns({"a": clock.__next__, "b": clock.__next__}, rounds=3)
    assert samples == {"a": [2, 5, 6], "b": [3, 4, 7]}


def test_one_lucky_round_does_not_meet_a_target(timing, capsys):
    lucky = timing.Target("gain", timing.ratios([13, 30, 27], [10, 10, 20]), at_least=2)
    assert timing.judge([lucky]) == 1
    assert "| gain | 1.35 (1.30 to 3.00) | at least 2 | missed |" in capsys.readouterr().out
    assert timing.judge([lucky._replace(at_least=1.4, room=0.1)]) == 0
    assert "missed, within the noise" in capsys.readouterr().out
    assert timing.judge([lucky._replace(at_least=1.4)]) == 1
    assert timing.judge([lucky._replace(at_least=1.3, at_most=1.4)]) == 0
