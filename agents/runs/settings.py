"""The settings of a training run. The dataclass is also the command line and ``config.json``."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from fourkind_env.layout import MAX_PLAYERS
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.text import quoted

from ..bots.specs import brief, pinned
from ..networks.architecture import COMPACT, KINDS, MAX_DEPTH, MAX_WIDTH, MLP, RANK, Architecture

SELF = "self"
YARDSTICK = "greedy"  # for a run that has no other opponent than itself
OPTIMIZERS = MUON, ADAM = ("muon", "adam")
MAX_ROLLOUT = 2**21  # steps; their observations take up to 4 GB
# What may differ when a run is resumed.
ADJUSTABLE = ("steps", "eval_against", "eval_games", "device", "threads")
_CHOICES = {"policy": KINDS, "optimizer": OPTIMIZERS}

# The defaults below are for Muon and a new compact policy at a table of two. These replace them.
_ADAM = {
    "steps": 3_500_000,
    "n_steps": 8,
    "batch_size": 1024,
    "learning_rate": 4e-3,
}
_RAW_VIEW = {"steps": 2_900_000, "n_steps": 32, "gamma": 0.999, "gae_lambda": 0.9, "ent_coef": 0.02}
_CROWDED = {"n_steps": 16, "gae_lambda": 0.9, "ent_coef": 0.015, "barrier": 1.0}
_TABLE_DEFAULTS: dict[tuple[str, int], dict[str, Any]] = {
    (MUON, 3): _CROWDED | {"steps": 3_400_000, "learning_rate": 0.014},
    (MUON, 4): _CROWDED | {"steps": 3_600_000, "learning_rate": 8e-3},
    (ADAM, 3): _CROWDED | {"steps": 6_000_000},
    (ADAM, 4): _CROWDED | {"steps": 6_000_000},
}
_POLICY_DEFAULTS: dict[str, dict[str, Any]] = {
    RANK: _RAW_VIEW | {"width": 32, "depth": 1, "barrier": 0.4},
    MLP: _RAW_VIEW | {"barrier": 0.0},
}
# A network that plays well already is only nudged.
_GENTLE = {"n_steps": 32, "gae_lambda": 0.9, "batch_size": 2048, "ent_coef": 0.004, "barrier": 0.4}
_GENTLE_RATE = 5e-4


def _setting(default: Any, help: str, low: float = 0, high: float | None = None) -> Any:
    return field(default=default, metadata={"help": help, "low": low, "high": high})


@dataclass(frozen=True)
class Settings:
    players: int = _setting(2, "seats at the table", 1, MAX_PLAYERS)
    opponent: tuple[str, ...] = _setting(
        ("greedy",), "a spec, or 'self' for self-play; repeat it to share the tables among several"
    )
    steps: int = _setting(2_400_000, "moves to learn from, rounded up to whole rollouts", 1, 10**13)
    seed: int = _setting(0, "fixes the deals and the first weights")
    init: str = _setting(
        "", "start from this run, policy file, .zip, 'champion' or 'master'; --width may grow"
    )

    policy: str = _setting(COMPACT, "'compact', 'rank', or 'mlp' for the stock MlpPolicy")
    width: int = _setting(64, "units in a layer", 1, MAX_WIDTH)
    depth: int = _setting(2, "hidden layers, or the mixing blocks of 'rank'", 1, MAX_DEPTH)

    num_envs: int = _setting(512, "tables in play at once", 1, MAX_ROLLOUT)
    n_steps: int = _setting(16, "steps at each table in a rollout", 2, MAX_ROLLOUT)
    batch_size: int = _setting(2048, "steps in a minibatch", 2, 2**62)
    n_epochs: int = _setting(1, "passes over each rollout", 1, 10_000)
    optimizer: str = _setting(MUON, "'muon', or 'adam', which 'rank' and 'mlp' take unless told")
    learning_rate: float = _setting(0.02, "the step size, which falls to a 50th", 0, 1)
    gamma: float = _setting(0.9998, "the discount for each step", 0, 1)
    gae_lambda: float = _setting(0.8, "GAE's trade of bias for variance", 0, 1)
    clip_range: float = _setting(0.2, "PPO's limit on a change of probability", 0, 1)
    ent_coef: float = _setting(0.008, "the entropy bonus at the start", 0, 10)
    final_ent_coef: float = _setting(0.0, "the entropy bonus at the end", 0, 10)
    barrier: float = _setting(
        3.0, "multiple of that bonus that keeps rare moves alive (not mlp)", 0, 10
    )

    past_share: float = _setting(0.25, "share of the 'self' tables that face a snapshot", 0, 1)
    mixed_share: float = _setting(0.0, "share of the tables where each rival is drawn apart", 0, 1)
    max_rounds: int = _setting(100, "rounds after which a game is cut off", 1)
    unfinished_cost: float = _setting(0.0, "what each seat pays when a game is cut off", 0, 10)
    eval_against: tuple[str, ...] = _setting(
        (), "a spec to measure against during training; repeatable; self-play alone takes greedy"
    )
    eval_games: int = _setting(10_000, "games in the closing evaluation", 1, 1_000_000)
    device: str = _setting("cpu", "where torch computes, such as 'cuda'")
    threads: int = _setting(1, "threads for torch; 0 takes up to 4", 0, 256)

    def __post_init__(self) -> None:
        for name, value in checked_flags(vars(self)).items():
            object.__setattr__(self, name, value)
        if self.barrier and self.policy == MLP:
            raise InputError("--barrier does not work with --policy mlp")
        if self.eval_against and self.players == 1:
            raise InputError("--eval-against needs a table of two or more")
        if SELF in self.eval_against:
            raise InputError("--eval-against needs a bot that stays the same, so not 'self'")
        if self.num_envs < len(self.opponent):
            raise InputError("--num-envs must give each --opponent at least one table")
        if self.rollout_size > MAX_ROLLOUT:
            raise InputError(f"--num-envs times --n-steps must be at most {MAX_ROLLOUT:,}")
        if self.rollout_size % self.batch_size == 1:
            raise InputError(
                "this --batch-size leaves a minibatch of one step, which PPO cannot use"
            )

    @classmethod
    def with_defaults(cls, flags: Mapping[str, Any]) -> "Settings":
        """The flags, and for the rest what suits their policy, optimiser, table and start."""
        policy = flags.get("policy", cls.policy)
        optimizer = flags.get("optimizer", MUON if policy == COMPACT else ADAM)
        defaults: dict[str, Any] = {"optimizer": optimizer} | (_ADAM if optimizer == ADAM else {})
        for_table = _TABLE_DEFAULTS.get((optimizer, flags.get("players", cls.players)), {})
        defaults |= _POLICY_DEFAULTS.get(policy, for_table)
        if flags.get("init"):
            defaults |= _GENTLE | {"learning_rate": _GENTLE_RATE}
            defaults |= {"barrier": 0.0} if policy == MLP else {}
        return cls(**defaults | dict(flags))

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
    def yardsticks(self) -> list[str]:
        """The bots that it is measured against as it trains."""
        usual = [] if self.rivals or self.players == 1 else [YARDSTICK]
        return list(dict.fromkeys(self.eval_against)) or usual

    @property
    def bots(self) -> list[str]:
        """All that it meets."""
        return list(dict.fromkeys([*self.rivals, *self.yardsticks]))


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_typed(spec: str) -> str:
    """As ``brief``, and never a folder's name that would be taken for self-play."""
    short = brief(spec)
    return f"{os.curdir}{os.sep}{short}" if short != spec and short.lower() == SELF else short


def checked_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Some settings, each within its limits and in its own type."""
    known = {setting.name: setting for setting in fields(Settings)}
    for name in flags.keys() - known.keys():
        raise InputError(f"the setting {quoted(name)} is unknown")
    return {
        name: _checked(name, value, known[name].default, known[name].metadata)
        for name, value in flags.items()
    }


def _checked(name: str, value: Any, default: Any, limits: Mapping[str, Any]) -> Any:
    low, high = limits["low"], limits["high"]
    if isinstance(default, int):
        return checked_count(name, value, low, high)
    if isinstance(default, float):
        if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:
            raise InputError(f"{flag(name)} must be from {low} to {high}, not {quoted(value)}")
        return float(value)
    if isinstance(default, tuple):
        specs = value if isinstance(value, list | tuple) else [value]
        if default and not specs:
            raise InputError(f"{flag(name)} must be one or more specs")
        return tuple(_checked(name, spec, "", limits) for spec in specs)
    text = checked_text(flag(name), value)
    if name not in _CHOICES:
        return text
    if (choice := text.strip().lower()) not in _CHOICES[name]:
        *some, last = _CHOICES[name]
        raise InputError(f"{flag(name)} must be {', '.join(some)} or {last}, not {quoted(value)}")
    return choice


def checked_count(name: str, value: Any, low: int, high: int | None = None) -> int:
    whole = isinstance(value, float) and value.is_integer()  # as in steps=2e6
    return whole_number(flag(name), int(value) if whole else value, low, high)


def checked_text(what: str, value: Any) -> str:
    """A path is spelled out in full, so that it is never taken for a built-in name."""
    if isinstance(value, os.PathLike):
        return pinned(value)
    if not isinstance(value, str):
        raise InputError(f"{what} must be text, which a run can store, not {quoted(value)}")
    return value
