"""Runs under ``make rllib``, whose environment has Ray."""

import importlib.util
import runpy

import pytest
from helpers import ROOT, python

from fourkind_agents import run_arena

EXAMPLE = ROOT / "examples" / "train_rllib.py"


@pytest.mark.skipif(importlib.util.find_spec("ray") is None, reason="needs Ray: make rllib")
def test_it_writes_a_policy_that_beats_greedy(tmp_path):
    """The example's environments raise on an illegal move, which would end it with an error."""
    python(EXAMPLE, cwd=tmp_path, timeout=1200)
    assert run_arena([tmp_path / "policy.npz", "greedy"], seed=1)[0].win > 0.7
    played = python(ROOT / "play.py", "--opponent", tmp_path / "policy.npz", input="2\n" * 6)
    assert "I will discard" in played.stdout


def test_runners_with_neighbouring_seeds_share_no_deals():
    make_env, deals = runpy.run_path(EXAMPLE)["OwnDeals"], set()
    for runner in (1, 2):
        env = make_env(type("Context", (dict,), {"worker_index": runner})())
        for index in range(16):
            env.reset(seed=runner + index)
            deals.add(env.unwrapped.game.draw_pile)
    assert len(deals) == 32
