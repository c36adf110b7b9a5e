"""The settings of a training run. The dataclass is also the command line and ``config.json``."""

import os
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from numbers import Real
from typing import Any

from fourkind_env.batch.opponents import SELF
from fourkind_env.layout import MAX_PLAYERS
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.text import join_words, quoted

from ..bots.specs import full_spec
from ..networks.architecture import COMPACT, KINDS, MAX_DEPTH, MAX_WIDTH, MLP, Architecture
from .recipes import ADAM, CENTRAL, MUON, PLAIN, QUICK, RECIPES, defaults_for

DEFAULT_OPPONENT = "greedy"
MAX_STEPS = 10**13
MAX_ROLLOUT = 2**21  # steps; their observations take up to 4 GB
AUTOMATIC_THREADS = 4  # the most that --threads 0 takes
SPEC_SETTINGS = ("opponent", "eval_against", "init")
# What may differ when a run is resumed.
ADJUSTABLE = ("steps", "eval_against", "eval_games", "device", "threads")
_CHOICES = {
    "recipe": tuple(RECIPES),
    "policy": KINDS,
    "critic": (PLAIN, CENTRAL),
    "optimizer": (MUON, ADAM),
}


def _setting(default: Any, help: str, low: float = 0, high: float | None = None) -> Any:
    return field(default=default, metadata={"help": help, "low": low, "high": high})


@dataclass(frozen=True, init=False)
class Settings:
    """All of a run's settings, from any of them as keywords.

    The defaults below are those of the quick recipe at a table of two. ``recipes.py`` has the ones
    that other recipes, tables, policies, optimisers and starts bring.
    """

    recipe: str = _setting(QUICK, f"a named set of defaults: {join_words(list(RECIPES), 'or')}")
    players: int = _setting(2, "seats at the table", 1, MAX_PLAYERS)
    opponent: tuple[str, ...] = _setting(
        (DEFAULT_OPPONENT,),
        "a spec, or 'self' for self-play; repeat it to share the tables among several",
    )
    steps: int = _setting(
        1_750_000, "moves to learn from, rounded up to whole rollouts", 1, MAX_STEPS
    )
    seed: int = _setting(0, "fixes the deals and the first weights")
    init: str = _setting(
        "", "start from this run, policy file, .zip or shipped bot; --width may grow"
    )

    policy: str = _setting(COMPACT, "'compact', 'rank', or 'mlp' for the stock MlpPolicy")
    width: int = _setting(64, "units in a layer", 1, MAX_WIDTH)
    depth: int = _setting(2, "hidden layers, or the mixing blocks of 'rank'", 1, MAX_DEPTH)
    critic: str = _setting(PLAIN, "'plain', or 'central', which knows the rivals' hands (compact)")

    num_envs: int = _setting(512, "tables in play at once", 1, MAX_ROLLOUT)
    n_steps: int = _setting(16, "steps at each table in a rollout", 2, MAX_ROLLOUT)
    batch_size: int = _setting(2048, "steps in a minibatch", 2, 2**62)
    n_epochs: int = _setting(1, "passes over each rollout", 1, 10_000)
    optimizer: str = _setting(MUON, "'muon', or 'adam', which 'rank' and 'mlp' take unless told")
    learning_rate: float = _setting(0.02, "the step size, which falls to a 50th", 0, 1)
    gamma: float = _setting(0.9998, "the discount for each step", 0, 1)
    gae_lambda: float = _setting(0.75, "GAE's trade of bias for variance", 0, 1)
    clip_range: float = _setting(0.2, "PPO's limit on a change of probability", 0, 1)
    vf_coef: float = _setting(2.0, "the weight of the value loss", 0, 100)
    ent_coef: float = _setting(0.006, "the entropy bonus at the start", 0, 10)
    final_ent_coef: float = _setting(0.0, "the entropy bonus at the end", 0, 10)
    barrier: float = _setting(
        4.0, "multiple of that bonus that keeps rare moves alive (not mlp)", 0, 10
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

    def __init__(self, /, **flags: Any) -> None:
        flags = checked_flags(flags)
        given: dict[str, Any] = {setting.name: setting.default for setting in fields(self)}
        given |= flags
        optimizer = flags.get("optimizer", MUON if given["policy"] == COMPACT else ADAM)
        defaults = defaults_for(
            given["recipe"],
            given["players"],
            given["policy"],
            optimizer,
            has_init=bool(given["init"]),
            has_other_opponents=set(given["opponent"]) != {DEFAULT_OPPONENT},
        )
        vars(self).update(given | checked_flags(defaults) | flags, optimizer=optimizer)
        self._require_consistent()

    def _require_consistent(self) -> None:
        if self.barrier and self.policy == MLP:
            raise InputError("--barrier does not work with --policy mlp")
        if self.critic == CENTRAL and self.policy != COMPACT:
            raise InputError(f"--critic {CENTRAL} needs --policy {COMPACT}")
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
    def eval_opponents(self) -> list[str]:
        """The bots that it is measured against as it trains."""
        only_self_play = not self.rivals and self.players > 1
        return list(dict.fromkeys(self.eval_against)) or (
            [DEFAULT_OPPONENT] if only_self_play else []
        )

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
    """A flag's whole number, which may be written as in ``steps=2e6``."""
    is_whole_float = isinstance(value, float) and value.is_integer()
    return whole_number(flag(name), int(value) if is_whole_float else value, low, high)


def checked_text(what: str, value: Any) -> str:
    """A flag's text. A path is spelled out in full, so that it is never a built-in name."""
    if isinstance(value, os.PathLike):
        return full_spec(value)
    if not isinstance(value, str):
        raise InputError(f"{what} must be text, which a run can store, not {quoted(value)}")
    return value


def _checked_value(setting: Field[Any], value: Any) -> Any:
    name, low, high = setting.name, setting.metadata["low"], setting.metadata["high"]
    if isinstance(setting.default, int):
        return checked_count(name, value, low, high)
    if isinstance(setting.default, float):
        if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:
            raise InputError(f"{flag(name)} must be from {low} to {high}, not {quoted(value)}")
        return float(value)
    if isinstance(setting.default, tuple):
        specs = value if isinstance(value, list | tuple) else [value]
        if setting.default and not specs:
            raise InputError(f"{flag(name)} must be one or more specs")
        return tuple(checked_text(flag(name), spec) for spec in specs)
    text = checked_text(flag(name), value)
    if name not in _CHOICES:
        return text
    if (choice := text.strip().lower()) not in _CHOICES[name]:
        choices = join_words(_CHOICES[name], "or")
        raise InputError(f"{flag(name)} must be {choices}, not {quoted(value)}")
    return choice
