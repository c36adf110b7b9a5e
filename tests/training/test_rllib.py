"""Runs under ``make rllib``, whose environment has Ray."""

import importlib.util
import re

import pytest
from helpers import ROOT, python


@pytest.mark.skipif(importlib.util.find_spec("ray") is None, reason="needs Ray: make rllib")
def test_masked_ppo_makes_no_illegal_move_and_its_return_rises():
    """The example's environments raise on an illegal move, which would end it with an error."""
    printed = python(ROOT / "examples" / "train_rllib.py").stdout
    returns = [float(mean) for mean in re.findall(r"mean return (\S+)", printed)]
    assert len(returns) > 20
    assert min(returns[-3:]) > max(returns[:3]) + 0.3
