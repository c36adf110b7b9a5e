"""The settings of a training run. The dataclass is also the command line and ``config.json``."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from fourkind_env.layout import MAX_PLAYERS
from fourkind_env.support.errors import InputError, quoted, whole_number

from ..networks.architecture import COMPACT, KINDS, MAX_DEPTH, MAX_WIDTH, MLP, RANK, Architecture

SELF = "self"
MAX_ROLLOUT = 2**21  # steps; their observations take up to 4 GB
# What may differ when a run is resumed.
ADJUSTABLE = ("steps", "eval_games", "device", "threads")

# The defaults below are for the compact policy at a table of two. These take their place elsewhere.
_RAW_VIEW = {"steps": 2_900_000, "n_steps": 32, "gamma": 0.999, "gae_lambda": 0.9, "ent_coef": 0.02}
POLICY_DEFAULTS: dict[str, dict[str, Any]] = {
    RANK: _RAW_VIEW | {"width": 32, "depth": 1, "barrier": 0.4},
    MLP: _RAW_VIEW | {"barrier": 0.0},
}
_CROWDED = {"steps": 6_000_000, "n_steps": 16, "gae_lambda": 0.9, "ent_coef": 0.015, "barrier": 1.0}
TABLE_DEFAULTS: dict[int, dict[str, Any]] = {
    3: _CROWDED,
    4: _CROWDED,
}


def _setting(default: Any, help: str, low: float = 0, high: float | None = None) -> Any:
    return field(default=default, metadata={"help": help, "low": low, "high": high})


@dataclass(frozen=True)
class Settings:
    players: int = _setting(2, "seats at the table", 1, MAX_PLAYERS)
    opponent: tuple[str, ...] = _setting(
        ("greedy",), "a spec, or 'self' for self-play; repeat it to share the tables among several"
    )
    steps: int = _setting(3_500_000, "moves to learn from, rounded up to whole rollouts", 1, 10**13)
    seed: int = _setting(0, "fixes the deals and the first weights")
    init: str = _setting(
        "", "start from this run, policy file, .zip, 'champion' or 'master'; --width may grow"
    )

    policy: str = _setting(COMPACT, "'compact', 'rank', or 'mlp' for the stock MlpPolicy")
    width: int = _setting(64, "units in a layer", 1, MAX_WIDTH)
    depth: int = _setting(2, "hidden layers, or the mixing blocks of 'rank'", 1, MAX_DEPTH)

    num_envs: int = _setting(512, "tables in play at once", 1, MAX_ROLLOUT)
    n_steps: int = _setting(8, "steps at each table in a rollout", 2, MAX_ROLLOUT)
    batch_size: int = _setting(1024, "steps in a minibatch", 2, 2**62)
    n_epochs: int = _setting(1, "passes over each rollout", 1, 10_000)
    learning_rate: float = _setting(4e-3, "Adam's step size, which falls to a 50th", 0, 1)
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
    eval_games: int = _setting(10_000, "games in the closing evaluation", 1, 1_000_000)
    device: str = _setting("cpu", "where torch computes, such as 'cuda'")
    threads: int = _setting(1, "threads for torch; 0 takes up to 4", 0, 256)

    def __post_init__(self) -> None:
        for name, value in checked_flags(vars(self)).items():
            object.__setattr__(self, name, value)
        if self.barrier and self.policy == MLP:
            raise InputError("--barrier does not work with --policy mlp")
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
        """The flags, and for the rest what suits their policy and table."""
        for_table = TABLE_DEFAULTS.get(flags.get("players", cls.players), {})
        return cls(**POLICY_DEFAULTS.get(flags.get("policy", cls.policy), for_table) | dict(flags))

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


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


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
        whole = isinstance(value, float) and value.is_integer()  # as in steps=2e6
        return whole_number(flag(name), int(value) if whole else value, low, high)
    if isinstance(default, float):
        if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:
            raise InputError(f"{flag(name)} must be from {low} to {high}, not {quoted(value)}")
        return float(value)
    if isinstance(default, tuple):
        specs = value if isinstance(value, list | tuple) else [value]
        if not specs:
            raise InputError(f"{flag(name)} must be one or more specs")
        return tuple(_checked(name, spec, "", limits) for spec in specs)
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{flag(name)} must be text, which a run can store, not {quoted(value)}")
    if name == "policy":
        if (kind := str(value).strip().lower()) not in KINDS:
            raise InputError(f"--policy must be compact, rank or mlp, not {quoted(value)}")
        return kind
    return os.fspath(value)
