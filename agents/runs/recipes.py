"""The tuned defaults of training: the named recipes, and what other choices bring with them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from fourkind_env.batch.heuristics import ANY_STYLE
from fourkind_env.batch.opponents import SELF

from ..networks.architecture import COMPACT, MLP, RANK

Flags = Mapping[str, Any]

MUON, ADAM = "muon", "adam"
PLAIN, CENTRAL = "plain", "central"
QUICK, STRONG, GRANDMASTER, LEGEND = "quick", "strong", "grandmaster", "legend"


class Recipe(NamedTuple):
    """The defaults at one table size, where they differ from those of ``Settings``."""

    games: Flags  # whom it plays, and for how long
    learning: Flags  # These are tuned for Muon and a new compact policy, and hold for no other.


def _all_round(steps: int, shares: Mapping[str, int], cost: float = 0.2) -> Flags:
    """The games of a bot for all rivals, with each opponent's share of the tables.

    Self-play makes it hard to beat, and the others teach it to punish careless play. A cost for
    unfinished games keeps two careful players from blocking each other for ever.
    """
    opponents = tuple(Counter(shares).elements())
    return {"steps": steps, "opponent": opponents, "past_share": 0, "unfinished_cost": cost}


# The default run is as short as greedy allows. Against others, some seeds would fail with it.
_STEADY = {"steps": 2_000_000, "gae_lambda": 0.8, "ent_coef": 0.008, "barrier": 3.0}
_LARGE_TABLE = {"gae_lambda": 0.9, "ent_coef": 0.015, "barrier": 1.0, "vf_coef": 0.5}
_LONG_RUN = {
    "n_steps": 32,
    "batch_size": 8192,
    "learning_rate": 0.01,
    "gae_lambda": 0.9,
    "ent_coef": 0.01,
    "barrier": 0.6,
}
_HEAD_TO_HEAD = _LONG_RUN | {
    "critic": CENTRAL,
    "num_envs": 1024,
    "gae_lambda": 0.7,
    "vf_coef": 4,
    "ent_coef": 0.015,
    "final_ent_coef": 5e-4,
}
# With half these steps in a rollout, a seat has too few moves there, and values may drift upwards.
_LARGE_TABLE_LONG_RUN = _LONG_RUN | {
    "critic": CENTRAL,
    "width": 128,
    "n_steps": 64,
    "gae_lambda": 0.85,
    "vf_coef": 4,
}
_LONGEST_RUN = _LARGE_TABLE_LONG_RUN | {"width": 192, "batch_size": 16_384, "learning_rate": 8e-3}
_LEGENDARY = {"width": 256, "batch_size": 65_536, "learning_rate": 6e-3, "final_ent_coef": 5e-4}
_LARGE_TABLE_LEGENDARY = _LARGE_TABLE_LONG_RUN | _LEGENDARY | {"num_envs": 8192}
_ALONE = Recipe(
    {"steps": 6_000_000, "max_rounds": 200}, _LONG_RUN | {"gamma": 1, "gae_lambda": 0.8}
)
RECIPES = {
    QUICK: {
        1: Recipe({}, _STEADY | {"steps": 2_400_000, "vf_coef": 0.5}),
        2: Recipe({}, {}),
        3: Recipe({}, _LARGE_TABLE | {"steps": 3_400_000, "learning_rate": 0.014}),
        4: Recipe({}, _LARGE_TABLE | {"steps": 3_600_000, "learning_rate": 8e-3}),
    },
    STRONG: {
        1: _ALONE,
        2: Recipe(
            _all_round(8_000_000, {SELF: 14, ANY_STYLE: 1, "counter": 1}),
            _HEAD_TO_HEAD | {"n_steps": 16, "batch_size": 4096},
        ),
        3: Recipe(
            _all_round(14_000_000, {SELF: 6, ANY_STYLE: 1, "counter": 1}), _LARGE_TABLE_LONG_RUN
        ),
        4: Recipe(
            _all_round(12_000_000, {SELF: 12, ANY_STYLE: 2, "counter": 1, "blocker": 1}),
            _LARGE_TABLE_LONG_RUN,
        ),
    },
    GRANDMASTER: {
        1: _ALONE,
        2: Recipe(
            _all_round(120_000_000, {SELF: 12, ANY_STYLE: 1, "counter": 1}),
            _HEAD_TO_HEAD | {"width": 192, "batch_size": 16_384, "learning_rate": 6e-3},
        ),
        3: Recipe(
            _all_round(
                240_000_000, {SELF: 12, ANY_STYLE: 3, "greedy": 1, "counter": 1, "blocker": 1}
            ),
            _LONGEST_RUN,
        ),
        4: Recipe(
            _all_round(
                300_000_000, {SELF: 9, ANY_STYLE: 4, "greedy": 1, "counter": 1, "blocker": 2}
            ),
            _LONGEST_RUN,
        ),
    },
    LEGEND: {
        1: _ALONE,
        2: Recipe(
            _all_round(4_000_000_000, {SELF: 62, ANY_STYLE: 1, "counter": 1}, cost=0.05),
            _HEAD_TO_HEAD | _LEGENDARY | {"num_envs": 16_384},
        ),
        3: Recipe(
            _all_round(
                3_500_000_000,
                {SELF: 24, ANY_STYLE: 3, "greedy": 1, "counter": 1, "blocker": 1},
                cost=0.05,
            ),
            _LARGE_TABLE_LEGENDARY,
        ),
        4: Recipe(
            _all_round(
                3_500_000_000,
                {SELF: 24, ANY_STYLE: 4, "greedy": 1, "counter": 1, "blocker": 2},
                cost=0.05,
            ),
            _LARGE_TABLE_LEGENDARY,
        ),
    },
}

_WITH_ADAM = _STEADY | {
    "steps": 3_500_000,
    "n_steps": 8,
    "batch_size": 1024,
    "learning_rate": 4e-3,
    "vf_coef": 0.5,
}
_ADAM_AT_LARGE_TABLES = _LARGE_TABLE | {"steps": 6_000_000, "n_steps": 16}
_FULL_VIEW = {
    "steps": 2_900_000,
    "n_steps": 32,
    "gamma": 0.999,
    "gae_lambda": 0.9,
    "ent_coef": 0.02,
    "vf_coef": 0.5,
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
    "vf_coef": 0.5,
}


def defaults_for(
    recipe: str,
    players: int,
    policy: str,
    optimizer: str,
    has_init: bool,
    has_other_opponents: bool,
) -> Flags:
    """The defaults that these choices put in the place of those of ``Settings``."""
    defaults: dict[str, Any] = dict(_STEADY) if has_other_opponents else {}
    if optimizer == ADAM:
        defaults |= _WITH_ADAM
    games, learning = RECIPES[recipe][players]
    if policy != COMPACT:
        defaults |= _WITH_POLICY[policy]
    elif optimizer == MUON:
        defaults |= learning
    elif players > 2:
        defaults |= _ADAM_AT_LARGE_TABLES
    if has_init:
        defaults |= _WITH_INIT
    if policy == MLP:
        defaults["barrier"] = 0.0
    return {**defaults, **games}
