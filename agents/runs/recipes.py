"""The tuned defaults of training: the named recipes, and what other choices bring with them."""

from collections.abc import Mapping
from typing import Any

from ..networks.architecture import COMPACT, MLP, RANK

Flags = Mapping[str, Any]

SELF = "self"  # the opponent that stands for self-play
MUON, ADAM = "muon", "adam"
QUICK = "quick"

# By table size, for a new compact policy and Muon. Each overrides the defaults of ``Settings``.
_LARGE_TABLE = {"n_steps": 16, "gae_lambda": 0.9, "ent_coef": 0.015, "barrier": 1.0}
RECIPES: dict[str, dict[int, Flags]] = {
    QUICK: {
        1: {},
        2: {},
        3: _LARGE_TABLE | {"steps": 3_400_000, "learning_rate": 0.014},
        4: _LARGE_TABLE | {"steps": 3_600_000, "learning_rate": 8e-3},
    },
}

_WITH_ADAM = {"steps": 3_500_000, "n_steps": 8, "batch_size": 1024, "learning_rate": 4e-3}
_FULL_VIEW = {
    "steps": 2_900_000,
    "n_steps": 32,
    "gamma": 0.999,
    "gae_lambda": 0.9,
    "ent_coef": 0.02,
}
_WITH_POLICY = {
    RANK: _FULL_VIEW | {"width": 32, "depth": 1, "barrier": 0.4},
    MLP: _FULL_VIEW,
}
# A network that plays well already is only nudged.
_WITH_INIT = {
    "learning_rate": 5e-4,
    "n_steps": 32,
    "gae_lambda": 0.9,
    "batch_size": 2048,
    "ent_coef": 0.004,
    "barrier": 0.4,
}


def defaults_for(recipe: str, players: int, policy: str, optimizer: str, has_init: bool) -> Flags:
    """The defaults that these choices put in the place of those of ``Settings``."""
    defaults: dict[str, Any] = dict(_WITH_ADAM) if optimizer == ADAM else {}
    if policy != COMPACT:
        defaults |= _WITH_POLICY[policy]
    elif optimizer == MUON:
        defaults |= RECIPES[recipe][players]
    elif players > 2:
        defaults |= _LARGE_TABLE | {"steps": 6_000_000}
    if has_init:
        defaults |= _WITH_INIT
    if policy == MLP:
        defaults["barrier"] = 0.0
    return defaults
