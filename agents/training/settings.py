"""A run's settings, and the recipes that fill in those that are not given."""

import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from numbers import Real
from typing import Any

import numpy as np

from fourkind_env.batch.opponents import ANY_STYLE, SELF
from fourkind_env.engine.networks import COMPACT, KINDS, MLP, RANK
from fourkind_env.layout import MAX_PLAYERS
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.text import join_words, parse_count, quoted

from ..bots.networks import MAX_DEPTH, MAX_WIDTH, Architecture

# A recipe has, for each table size, a whole set of the settings that decide how a run learns.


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


# The settings. Their dataclass is also the command line and config.json.


MAX_STEPS = 10**13
MAX_ROLLOUT = 2**21  # steps; their observations take up to 4 GB
AUTOMATIC_THREADS = 4  # the most that --threads 0 takes
SPEC_SETTINGS = ("opponent", "eval_against", "init", "network", "loss")
FROM_INIT = "<that of --init>"  # the network of a run that began from one that is not ours
# What may differ when a run is resumed.
ADJUSTABLE = ("steps", "keep", "eval_against", "eval_games", "device", "threads")
_CHOICES = {
    "recipe": tuple(RECIPES),
    "policy": KINDS,
    "critic": (PLAIN, CENTRAL),
    "optimizer": (MUON, ADAM),
}


def _setting(help: str, low: float = 0, high: float | None = None, default: Any = None) -> Any:
    """A setting's field. Without a default, its value comes from the recipe."""
    return field(default=default, metadata={"help": help, "low": low, "high": high})


@dataclass(frozen=True, init=False)
class Settings:
    """All of a run's settings, from any of them as keywords and the rest from the recipe."""

    recipe: str = _setting(
        f"{join_words(list(RECIPES), 'or')} (default: {STRONG}, or with --opponent {QUICK})"
    )
    players: int = _setting("seats at the table", 1, MAX_PLAYERS, default=2)
    opponent: tuple[str, ...] = _setting(
        "a spec, or 'self' for self-play; repeat it to share the tables among several"
    )
    steps: int = _setting("moves to learn from, rounded up to whole rollouts", 1, MAX_STEPS)
    seed: int = _setting("fixes the deals and the first weights", default=0)
    init: str = _setting("start from this bot's network; --width may grow", default="")
    keep: int = _setting("bots to keep, evenly spaced over the run", 0, 10_000, default=0)

    network: str = _setting("module:function that makes a torch network of your own", default="")
    loss: str = _setting("module:function that is the loss, in the place of PPO's", default="")
    policy: str = _setting("'compact', 'rank', or 'mlp' for the stock MlpPolicy", default=COMPACT)
    width: int = _setting("units in a layer", 1, MAX_WIDTH)
    depth: int = _setting("hidden layers, or the mixing blocks of 'rank'", 1, MAX_DEPTH)
    critic: str = _setting("'plain', or 'central', which knows the rivals' hands (compact)")

    num_envs: int = _setting("tables in play at once", 1, MAX_ROLLOUT)
    n_steps: int = _setting("steps at each table in a rollout", 2, MAX_ROLLOUT)
    batch_size: int = _setting("steps in a minibatch", 2, 2**62)
    n_epochs: int = _setting("passes over each rollout", 1, 10_000, default=1)
    optimizer: str = _setting("'muon', or 'adam', which 'rank' and 'mlp' take unless told")
    learning_rate: float = _setting("the step size, which falls to a 50th", 0, 1)
    gamma: float = _setting("the discount for each step", 0, 1)
    gae_lambda: float = _setting("GAE's trade of bias for variance", 0, 1)
    clip_range: float = _setting("PPO's limit on a change of probability", 0, 1, default=0.2)
    vf_coef: float = _setting("the weight of the value loss", 0, 100)
    ent_coef: float = _setting("the entropy bonus at the start", 0, 10)
    final_ent_coef: float = _setting("the entropy bonus at the end", 0, 10)
    barrier: float = _setting("multiple of that bonus that keeps rare moves alive", 0, 10)

    past_share: float = _setting("share of the 'self' tables that face a snapshot", 0, 1)
    mixed_share: float = _setting(
        "share of the tables where each rival is drawn apart", 0, 1, default=0.0
    )
    max_rounds: int = _setting("rounds after which a game is cut off", 1)
    unfinished_cost: float = _setting("what each seat pays when a game is cut off", 0, 10)
    eval_against: tuple[str, ...] = _setting(
        "a spec to measure against during training; repeatable", default=()
    )
    eval_games: int = _setting("closing games against each bot", 1, 1_000_000, default=10_000)
    device: str = _setting("where it trains, such as 'cuda'", default="cpu")
    threads: int = _setting("threads for torch; 0 takes up to 4", 0, 256, default=1)

    def __init__(self, /, **flags: Any) -> None:
        flags = checked_flags(flags)
        given = {it.name: it.default for it in fields(self) if it.default is not None} | flags
        given.setdefault("recipe", QUICK if "opponent" in flags else STRONG)
        given.setdefault("optimizer", MUON if given["policy"] == COMPACT else ADAM)
        values = checked_flags(defaults_for(given)) | given
        vars(self).update({setting.name: values[setting.name] for setting in fields(self)})
        self._require_consistent()

    def _require_consistent(self) -> None:
        if self.network and self.policy != COMPACT:
            raise InputError("a --network reads the compact view, so it takes no --policy")
        if self.critic == CENTRAL and self.policy != COMPACT:
            raise InputError(f"--critic {CENTRAL} needs --policy {COMPACT}")
        if self.eval_against and self.players == 1:
            raise InputError("--eval-against needs a table of two or more")
        if SELF in self.eval_against:
            raise InputError("--eval-against needs a bot that stays the same, so not 'self'")
        if self.rollout_size > MAX_ROLLOUT:
            raise InputError(f"--num-envs times --n-steps must be at most {MAX_ROLLOUT:,}")
        if self.rollout_size % self.batch_size == 1:
            raise InputError(
                "this --batch-size leaves a minibatch of one step, which PPO cannot use"
            )

    @property
    def architecture(self) -> Architecture:
        seats = self.players if self.policy == COMPACT else None
        return Architecture(self.policy, self.width, self.depth, seats)

    @property
    def rollout_size(self) -> int:
        return self.num_envs * self.n_steps

    @property
    def rivals(self) -> list[str]:
        """The distinct opponents other than ``self``."""
        return [spec for spec in dict.fromkeys(self.opponent) if spec != SELF]

    @property
    def baseline(self) -> list[str]:
        """``greedy``, for a run that is not about particular rivals."""
        return [GREEDY] if self.recipe != QUICK or not self.rivals or self.players == 1 else []

    @property
    def has_snapshots(self) -> bool:
        return SELF in self.opponent and self.past_share > 0

    @property
    def eval_opponents(self) -> list[str]:
        """The bots that it is measured against as it trains."""
        return list(dict.fromkeys([*self.baseline, *self.eval_against] if self.players > 1 else []))

    @property
    def closing_opponents(self) -> list[str]:
        """The bots of its results. Alone, the one name stands for the lone game."""
        others = [*self.rivals, *self.eval_against] if self.players > 1 else []
        return list(dict.fromkeys([*self.baseline, *others]))

    @property
    def all_opponents(self) -> list[str]:
        """The distinct bots that it trains against or is measured against."""
        return list(dict.fromkeys([*self.rivals, *self.eval_opponents]))


def flag(name: str) -> str:
    """A setting's name on the command line."""
    return "--" + name.replace("_", "-")


def checked_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Some settings, each within its limits and in its own type."""
    known = {setting.name: setting for setting in fields(Settings)}
    if unknown := flags.keys() - known.keys():
        raise InputError(f"the setting {quoted(min(unknown))} is unknown")
    return {name: _checked_value(known[name], value) for name, value in flags.items()}


def checked_count(name: str, value: Any, low: int, high: int | None = None) -> int:
    """A flag's whole number, which may be written as in ``steps=2e6`` or ``steps="20k"``."""
    if isinstance(value, str):
        value = value if (count := parse_count(value)) is None else count
    is_whole_float = isinstance(value, float) and value.is_integer()
    return whole_number(flag(name), int(value) if is_whole_float else value, low, high)


def as_list(value: Any) -> list[Any]:
    """The items of any sequence, or else the one value."""
    is_listed = isinstance(value, Sequence | np.ndarray) and not isinstance(value, str | bytes)
    return list(value) if is_listed else [value]


def _checked_value(setting: Field[Any], value: Any) -> Any:
    name, low, high = setting.name, setting.metadata["low"], setting.metadata["high"]
    if setting.type is int:
        return checked_count(name, value, low, high)
    if setting.type is float:
        with contextlib.suppress(ValueError):  # YAML takes 1e-3 for text.
            value = float(value) if isinstance(value, str) else value
        if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:
            raise InputError(f"{flag(name)} must be from {low} to {high}, not {quoted(value)}")
        return float(value)
    texts = [value] if setting.type is str else as_list(value)
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"{flag(name)} must be text, not {quoted(text)}")
    if setting.type is not str:
        if setting.default is None and not texts:
            raise InputError(f"{flag(name)} must be one or more specs")
        return tuple(map(str, texts))
    if name not in _CHOICES:
        return str(value)
    if (choice := value.strip().lower()) not in _CHOICES[name]:
        choices = join_words(_CHOICES[name], "or")
        raise InputError(f"{flag(name)} must be {choices}, not {quoted(value)}")
    return choice
