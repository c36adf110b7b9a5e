"""The settings of a training run. The dataclass is also the command line and ``config.json``."""

from dataclasses import dataclass, field, fields
from typing import Any

from fourkind_env.layout import MAX_PLAYERS
from fourkind_env.support.errors import InputError, quoted, whole_number

from ..networks.architecture import KINDS, MAX_DEPTH, MAX_WIDTH, Architecture

SELF = "self"
MAX_ROLLOUT = 2**21  # steps; their observations take 2.7 GB
# What may differ when a run is resumed.
ADJUSTABLE = ("steps", "eval_games", "device", "threads")


def _setting(default: Any, help: str, low: float = 0, high: float | None = None) -> Any:
    return field(default=default, metadata={"help": help, "low": low, "high": high})


@dataclass(frozen=True)
class Settings:
    players: int = _setting(2, "seats at the table", 1, MAX_PLAYERS)
    opponent: tuple[str, ...] = _setting(
        ("greedy",), "a spec, or 'self' for self-play; repeat it to share the tables among several"
    )
    steps: int = _setting(2_900_000, "moves to learn from, rounded up to whole rollouts", 1, 10**13)
    seed: int = _setting(0, "fixes the deals and the first weights")
    init: str = _setting(
        "", "start from this policy file, run folder or 'champion'; --width may grow"
    )

    policy: str = _setting("rank", "'rank' for RankPolicy, or 'mlp' for the stock MlpPolicy")
    width: int = _setting(32, "units in a layer", 1, MAX_WIDTH)
    depth: int = _setting(1, "mixing blocks, or the MLP's hidden layers", 1, MAX_DEPTH)

    num_envs: int = _setting(512, "tables in play at once", 1, MAX_ROLLOUT)
    n_steps: int = _setting(32, "steps at each table in a rollout", 2, MAX_ROLLOUT)
    batch_size: int = _setting(1024, "steps in a minibatch", 2)
    n_epochs: int = _setting(1, "passes over each rollout", 1)
    learning_rate: float = _setting(4e-3, "Adam's step size, which falls to a 50th", 0, 1)
    gamma: float = _setting(0.999, "the discount for each step", 0, 1)
    gae_lambda: float = _setting(0.9, "GAE's trade of bias for variance", 0, 1)
    clip_range: float = _setting(0.2, "PPO's limit on a change of probability", 0, 1)
    ent_coef: float = _setting(0.02, "the entropy bonus at the start", 0, 10)
    final_ent_coef: float = _setting(0.0, "the entropy bonus at the end", 0, 10)
    barrier: float = _setting(
        0.4, "share of that bonus to keep rare moves alive (rank only)", 0, 10
    )

    past_share: float = _setting(0.25, "share of the 'self' tables that face a snapshot", 0, 1)
    max_rounds: int = _setting(100, "rounds after which a game is cut off", 1)
    unfinished_cost: float = _setting(0.0, "what each seat pays when a game is cut off", 0, 10)
    eval_games: int = _setting(10_000, "games in the closing evaluation", 1, 1_000_000)
    device: str = _setting("cpu", "where torch computes, such as 'cuda'")
    threads: int = _setting(0, "threads for torch; 0 takes up to 4", 0, 256)

    def __post_init__(self) -> None:
        for setting in fields(self):
            _check(setting.name, getattr(self, setting.name), setting.default, setting.metadata)
        if self.policy not in KINDS:
            raise InputError(f"--policy must be {' or '.join(KINDS)}, not {quoted(self.policy)}")
        if self.barrier and self.policy != "rank":
            raise InputError("--barrier works only with --policy rank")
        if self.num_envs < len(self.opponent):
            raise InputError("--num-envs must give each --opponent at least one table")
        if self.rollout_size > MAX_ROLLOUT:
            raise InputError(f"--num-envs times --n-steps must be at most {MAX_ROLLOUT:,}")
        if self.rollout_size % self.batch_size == 1:
            raise InputError(
                "this --batch-size leaves a minibatch of one step, which PPO cannot use"
            )

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.policy, self.width, self.depth)

    @property
    def rollout_size(self) -> int:
        return self.num_envs * self.n_steps

    @property
    def rivals(self) -> list[str]:
        """The distinct opponents other than ``self``."""
        return [spec for spec in dict.fromkeys(self.opponent) if spec != SELF]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check(name: str, value: Any, default: Any, limits: Any) -> None:
    low, high = limits["low"], limits["high"]
    if isinstance(default, int):
        whole_number(flag(name), value, low, high)
    elif isinstance(default, float):
        if type(value) not in (int, float) or not low <= value <= high:
            raise InputError(f"{flag(name)} must be from {low} to {high}, not {quoted(value)}")
    elif isinstance(default, tuple):
        if not (isinstance(value, tuple) and value and all(isinstance(v, str) for v in value)):
            raise InputError(f"{flag(name)} must be one or more specs, not {quoted(value)}")
    elif not isinstance(value, str):
        raise InputError(f"{flag(name)} must be text, not {quoted(value)}")
