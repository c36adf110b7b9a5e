"""One registry for every kind of bot."""

import importlib
import inspect
import os
import sys
import zipfile
from pathlib import Path
from typing import Any, TypeAlias

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.opponents import HEURISTICS, HeuristicAgent
from fourkind_env.support.errors import InputError, quoted

from ..networks.from_sb3 import architecture_of, weights_of
from ..networks.policy_file import POLICY_NAME, Policy, load_policy
from ..networks.weights import shipped_file
from .levels import Level
from .shipped import CHAMPION, MASTER, Champion, Master
from .solver import OPTIMAL, OptimalAgent
from .specs import BUILT_IN, LEVELS, Factory, built_in, existing_path, factory_in, look_in
from .stochastic import NetworkAgent, SamplingAgent

Spec: TypeAlias = Any  # text, a path, a Stable-Baselines3 model, or an Agent


def load_agent(
    spec: Spec, seed: int | None = None, deterministic: bool = False, statistics: Any = None
) -> Agent:
    """The bot that a spec names.

    Args:
        spec: A built-in bot's name, a run folder, a ``policy.npz``, a Stable-Baselines3 model or
            its ``.zip``, or ``package.module:factory``. The last two run code, so they must be
            trusted. A live model is copied as it is now.
        seed: Fixes the bot's random choices.
        deterministic: Whether a bot that samples its moves makes its likeliest one instead.
        statistics: For a model trained under ``VecNormalize``: that wrapper, or its saved file.
    """
    agent = _load(spec, seed, statistics)
    if deterministic and isinstance(agent, SamplingAgent) and agent is not spec:
        agent.deterministic = True
    return agent


def load_for_table(
    spec: Spec, players: int, seed: int | None = None, deterministic: bool = False
) -> Agent:
    """As ``load_agent``, but refuse at once a bot that cannot play at this table."""
    agent = load_agent(spec, seed, deterministic)
    if isinstance(agent, OptimalAgent) and players != 1:
        raise InputError(f"'{OPTIMAL}' only plays alone, not at a table of {players}")
    return agent


def is_data(spec: str) -> bool:
    """Whether the bot is there, and loading it runs no code but ours."""
    path = existing_path(spec)
    return bool(built_in(spec) or (path and not _is_sb3_file(path)))


def policy_of(spec: str, players: int) -> Policy:
    """The network behind a spec, for training to start from."""
    name = built_in(spec)
    if name in (CHAMPION, MASTER):
        return load_policy(shipped_file(name, players))
    path = None if name else existing_path(spec)
    if path is None:
        raise InputError(
            f"there is no network to start from in {quoted(spec)}: give a run folder, a "
            f"policy.npz, a model's .zip, {CHAMPION} or {MASTER}"
        )
    if not _is_sb3_file(path):
        return load_policy(_policy_in(path))
    from .sb3_models import ModelAgent

    agent = ModelAgent(path, spec, None, None)
    if agent.statistics is not None:
        raise InputError(f"{spec} needs VecNormalize, which our trainer does not use")
    return Policy(architecture_of(agent.network), weights_of(agent.network), (players,))


def _load(spec: Spec, seed: int | None, statistics: Any) -> Agent:
    text = os.fspath(spec) if isinstance(spec, str | os.PathLike) else None
    name = built_in(spec) if isinstance(spec, str) else None
    path = None if name or text is None else existing_path(text)
    if _is_sb3_model(spec) or (path and _is_sb3_file(path)):
        from .sb3_models import ModelAgent

        return ModelAgent(path or spec, text or type(spec).__name__, seed, statistics)
    if statistics is not None:
        raise InputError("statistics are only for Stable-Baselines3 models")
    if name:
        return _built_in(name, seed)
    if text is None:
        if isinstance(spec, Agent) and not isinstance(spec, type):
            return spec
        raise InputError(f"a bot is an SB3 model, a path, a name or an Agent, not {quoted(spec)}")
    if path:
        return NetworkAgent(load_policy(_policy_in(path)), text, seed)
    if factory := factory_in(text):
        return _from_factory(text, factory, seed)
    raise InputError(
        f"unknown opponent {quoted(text)}: there is no such file, and the built-in ones are "
        f"{', '.join(BUILT_IN)}; a run folder, a policy.npz, an SB3 model's .zip or "
        "package.module:factory works too"
    )


def _built_in(name: str, seed: int | None) -> Agent:
    if name in HEURISTICS:
        return HeuristicAgent(name, seed)
    if name in LEVELS[:-1]:
        return Level(name, seed)
    if name == OPTIMAL:
        return OptimalAgent(seed)
    agent = Champion(seed) if name == CHAMPION else Master(seed)
    agent.name = name
    return agent


def _is_sb3_model(spec: object) -> bool:
    base = sys.modules.get("stable_baselines3.common.base_class")  # Without it there can be none.
    return base is not None and isinstance(spec, base.BaseAlgorithm)


def _is_sb3_file(path: Path) -> bool:
    """By its content: SB3 adds no ``.zip`` to a name that has a dot."""
    if not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except (OSError, zipfile.BadZipFile, ValueError, NotImplementedError):
        names = set()
    return "policy.pth" in names or (path.suffix.lower() == ".zip" and "metadata.npy" not in names)


def _policy_in(path: Path) -> Path:
    return path / POLICY_NAME if path.is_dir() else path


def _from_factory(spec: str, factory: Factory, seed: int | None) -> Agent:
    look_in(factory.folder)
    try:
        make = getattr(importlib.import_module(factory.module), factory.name)
        agent = make(seed=seed) if "seed" in inspect.signature(make).parameters else make()
    except Exception as error:  # It is the user's code, which can raise anything.
        raise InputError(
            f"cannot make the bot '{spec}': {type(error).__name__}: {error}"
        ) from error
    if _is_sb3_model(agent):
        return _load(agent, seed, None)
    if not isinstance(agent, Agent):
        raise InputError(
            f"'{spec}' returned {quoted(agent)}, which has no act(observations, masks)"
        )
    return agent
