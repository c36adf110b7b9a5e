import shutil
from pathlib import Path

import pytest
from helpers import SAMPLES, TINY

from fourkind_agents.networks.weights import shipped_file
from fourkind_agents.runs.provenance import provenance_of
from fourkind_agents.training import train


def fingerprints(path):
    found = provenance_of(Path(path))
    return [[bot.fingerprint for bot in bots] for bots in (found.trained_against, found.began_from)]


@pytest.mark.slow
def test_it_follows_a_run_back_for_as_long_as_its_starts_are_unchanged(fourkind):
    shutil.copy(shipped_file("master", 2), "renamed.npz")
    flags = {"steps": 256, "eval_against": "blocker", **TINY}
    train(out="first", init="renamed.npz", opponent=["self", "level2"], **flags)
    train(out="second", init="first", opponent="counter", **flags)
    Path("renamed.npz").unlink()
    rivals, (first, master) = fingerprints("second/model.zip")
    assert (rivals, master) == (["counter", "level2"], "master")

    shutil.copy("second/policy.npz", "loose.npz")
    assert fingerprints("loose.npz") == [["counter"], [""]]
    shutil.rmtree("first")
    shutil.copytree(SAMPLES / "run-v3", "first")
    assert fingerprints("second") == [["counter"], [first]]


def test_an_early_run_has_its_rivals_and_any_other_path_has_none(tmp_path):
    assert fingerprints(SAMPLES / "run-v1") == [["greedy"], []]
    assert fingerprints(tmp_path) == fingerprints(tmp_path / "missing.npz") == [[], []]
