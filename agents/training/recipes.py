"""The recipes: for each table size, a whole set of the settings that decide how a run learns."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from fourkind_env.batch.heuristics import ANY_STYLE
from fourkind_env.batch.opponents import SELF

from ..networks.architecture import MLP, RANK

Flags = Mapping[str, Any]

MUON, ADAM = "muon", "adam"
PLAIN, CENTRAL = "plain", "central"
QUICK, STRONG, GRANDMASTER, LEGEND = "quick", "strong", "grandmaster", "legend"
GREEDY = "greedy"


def _rates(
    n_steps: int,
    batch_size: int,
    learning_rate: float,
    gae_lambda: float,
    vf_coef: float,
    ent_coef: float,
    barrier: float,
    final_ent_coef: float = 0.0,
    gamma: float = 0.9998,
) -> dict[str, Any]:
    """The settings that are tuned together, and so are only ever replaced together."""
    return dict(locals())


def _quick(steps: int, max_rounds: int = 100) -> dict[str, Any]:
    games = {"opponent": (GREEDY,), "past_share": 0.25, "unfinished_cost": 0.0}
    size = {"width": 64, "depth": 2, "critic": PLAIN, "num_envs": 512}
    return {"steps": steps, "max_rounds": max_rounds, **games, **size}


def _all_round(
    steps: int, shares: Mapping[str, int], width: int, num_envs: int, cost: float = 0.2
) -> dict[str, Any]:
    """The games of a bot for all rivals, with each opponent's share of the tables.

    Self-play makes it hard to beat, and the others teach it to punish careless play. A cost for
    unfinished games keeps two careful players from blocking each other for ever.
    """
    opponents = tuple(Counter(shares).elements())
    games = {"opponent": opponents, "past_share": 0.0, "unfinished_cost": cost}
    return _quick(steps) | games | {"width": width, "critic": CENTRAL, "num_envs": num_envs}


_ALONE = _quick(6_000_000, max_rounds=200) | _rates(32, 8192, 0.01, 0.8, 2, 0.01, 0.6, gamma=1)
_THREE = {ANY_STYLE: 3, GREEDY: 1, "counter": 1, "blocker": 1}
_FOUR = {ANY_STYLE: 4, GREEDY: 1, "counter": 1, "blocker": 2}

# fmt: off
RECIPES: dict[str, dict[int, Flags]] = {
    #                                 n_steps, batch_size, learning_rate, gae_lambda, vf_coef,
    #                                 ent_coef, barrier, final_ent_coef
    QUICK: {
        1: _quick(2_400_000) | _rates(16, 2048, 0.02, 0.8, 0.5, 0.008, 3),
        2: _quick(1_750_000) | _rates(16, 2048, 0.02, 0.75, 2, 0.006, 4),
        3: _quick(3_400_000) | _rates(16, 2048, 0.014, 0.9, 0.5, 0.015, 1),
        4: _quick(3_600_000) | _rates(16, 2048, 0.008, 0.9, 0.5, 0.015, 1),
    },
    STRONG: {
        1: _ALONE,
        2: _all_round(5_500_000, {SELF: 14, ANY_STYLE: 1, "counter": 1}, 64, 1024)
        | _rates(16, 4096, 0.013, 0.7, 4, 0.01, 0.6, 5e-4),
        3: _all_round(14_000_000, {SELF: 6, ANY_STYLE: 1, "counter": 1}, 128, 512)
        | _rates(64, 8192, 0.01, 0.85, 4, 0.01, 0.6),
        4: _all_round(12_000_000, {SELF: 12, ANY_STYLE: 2, "counter": 1, "blocker": 1}, 128, 512)
        | _rates(64, 8192, 0.01, 0.85, 4, 0.01, 0.6),
    },
    GRANDMASTER: {
        1: _ALONE,
        2: _all_round(120_000_000, {SELF: 12, ANY_STYLE: 1, "counter": 1}, 192, 1024)
        | _rates(32, 16_384, 0.006, 0.7, 4, 0.015, 0.6, 5e-4),
        3: _all_round(240_000_000, {SELF: 12, **_THREE}, 192, 512)
        | _rates(64, 16_384, 0.008, 0.85, 4, 0.01, 0.6),
        4: _all_round(300_000_000, {SELF: 9, **_FOUR}, 192, 512)
        | _rates(64, 16_384, 0.008, 0.85, 4, 0.01, 0.6),
    },
    LEGEND: {
        1: _ALONE,
        2: _all_round(4_000_000_000, {SELF: 62, ANY_STYLE: 1, "counter": 1}, 256, 16_384, cost=0.05)
        | _rates(32, 65_536, 0.006, 0.7, 4, 0.015, 0.6, 5e-4),
        3: _all_round(3_500_000_000, {SELF: 24, **_THREE}, 256, 8192, cost=0.05)
        | _rates(64, 65_536, 0.006, 0.85, 4, 0.01, 0.6, 5e-4),
        4: _all_round(3_500_000_000, {SELF: 24, **_FOUR}, 256, 8192, cost=0.05)
        | _rates(64, 65_536, 0.006, 0.85, 4, 0.01, 0.6, 5e-4),
    },
}
# fmt: on

# A recipe is tuned for a new compact network and Muon. Any other learner has its own rates.
_GENTLE = _rates(32, 2048, 5e-4, 0.9, 0.5, 0.004, 0.4)  # A network that plays well is only nudged.
_FULL_VIEW = _rates(32, 1024, 4e-3, 0.9, 0.5, 0.02, 0.4, gamma=0.999)
_FULL_VIEW_NETWORKS = {
    RANK: {"width": 32, "depth": 1, "critic": PLAIN, "num_envs": 512},
    MLP: {"width": 64, "depth": 2, "critic": PLAIN, "num_envs": 512, "barrier": 0.0},
}
_ADAM_FOR_TWO = _rates(8, 1024, 4e-3, 0.8, 0.5, 0.008, 3)
_ADAM_FOR_MORE = _rates(16, 1024, 4e-3, 0.9, 0.5, 0.015, 1)
# Two players' quick run is as short as greedy allows. Against others, some seeds would fail so.
_STEADY = _rates(16, 2048, 0.02, 0.8, 2, 0.008, 3)


# A card is idle with a processor's sizes. These are factors of the tables, the batch and the steps.
_FOR_A_CARD = {QUICK: (4, 4, 4), STRONG: (4, 4, 4), GRANDMASTER: (16, 4, 2), LEGEND: (1, 1, 1)}


def names_a_card(device: str) -> bool:
    return device.strip().lower().startswith("cuda")


def defaults_for(flags: Flags) -> Flags:
    """The recipe of these flags, with the rates of their learner and the sizes of their device."""
    recipe = _for_a_processor(flags)
    if not names_a_card(flags["device"]):
        return recipe
    factors = _FOR_A_CARD[flags["recipe"] if flags["players"] > 1 else STRONG]
    sizes = zip(("num_envs", "batch_size", "steps"), factors, strict=True)
    return {**recipe, **{name: recipe[name] * factor for name, factor in sizes}}


def _for_a_processor(flags: Flags) -> Flags:
    players, is_quick = flags["players"], flags["recipe"] == QUICK
    recipe = RECIPES[flags["recipe"]][players]
    if flags["init"]:
        rates, quick_steps = _GENTLE, recipe["steps"]
    elif flags["policy"] in _FULL_VIEW_NETWORKS:
        rates, quick_steps = _FULL_VIEW, 2_900_000
    elif flags["optimizer"] == ADAM:
        rates, quick_steps = (
            (_ADAM_FOR_TWO, 3_500_000) if players <= 2 else (_ADAM_FOR_MORE, 6_000_000)
        )
    elif is_quick and players == 2 and set(flags.get("opponent", ())) - {GREEDY}:
        rates, quick_steps = _STEADY, 2_000_000
    else:
        return recipe
    network = _FULL_VIEW_NETWORKS.get(flags["policy"], {})
    return {**recipe, **rates, **network, "steps": quick_steps if is_quick else recipe["steps"]}
