"""One registry for every kind of bot."""

import importlib
import os
import zipfile
from pathlib import Path
from typing import Any, TypeAlias

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.opponents import HEURISTICS, HeuristicAgent
from fourkind_env.support.errors import InputError
from fourkind_env.support.text import quoted
from fourkind_env.support.user_code import catch_user_errors, is_fourkind_module

from ..networks.from_sb3 import architecture_of, weights_of
from ..networks.policy_file import POLICY_NAME, Policy, load_policy
from ..networks.weights import shipped_file
from .compat.factories import AtHome, call_factory, is_sb3_model
from .compat.import_isolation import comes_from, home_at, look_in_current_folder
from .levels import Level
from .shipped import CHAMPION, MASTER, Champion, Master
from .solver import OPTIMAL, OptimalAgent
from .specs import BUILT_IN, LEVELS, Factory, built_in, existing_path, factory_in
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
    return _as_asked(_load(spec, seed, statistics), spec, deterministic)


def load_for_table(
    spec: Spec, players: int, seed: int | None = None, deterministic: bool = False
) -> Agent:
    """As ``load_agent``, but refuse at once a bot that cannot play at this table.

    A factory's bot comes in a form that can be pickled with the table, for any process.
    """
    agent = _as_asked(_load(spec, seed, None, portable=True), spec, deterministic)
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
    from .compat.sb3_models import ModelAgent

    agent = ModelAgent(path, spec, None, None)
    if agent.statistics is not None:
        raise InputError(f"{spec} needs VecNormalize, which our trainer does not use")
    return Policy(architecture_of(agent.network), weights_of(agent.network), (players,))


def _as_asked(agent: Agent, spec: Spec, deterministic: bool) -> Agent:
    bot = agent.itself if isinstance(agent, AtHome) else agent
    if deterministic and isinstance(bot, SamplingAgent) and agent is not spec:
        bot.deterministic = True
    return agent


def _load(spec: Spec, seed: int | None, statistics: Any, portable: bool = False) -> Agent:
    text = os.fspath(spec) if isinstance(spec, str | os.PathLike) else None
    name = built_in(spec) if isinstance(spec, str) else None
    path = None if name or text is None else existing_path(text)
    if is_sb3_model(spec) or (path and _is_sb3_file(path)):
        from .compat.sb3_models import ModelAgent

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
        return _from_factory(text, factory, seed, portable)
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


def _from_factory(spec: str, factory: Factory, seed: int | None, portable: bool) -> Agent:
    folder = factory.place
    if factory.folder is None:
        look_in_current_folder()
    home = home_at(folder)
    with (
        home.entered(),
        catch_user_errors(lambda text: InputError(f"cannot make the bot '{spec}': {text}")),
    ):
        module = importlib.import_module(factory.module)
        if folder and not comes_from(module, folder):
            raise ImportError(
                f"'{factory.module}' is not in {folder}, or is also the name of another module"
            )
        made = call_factory(getattr(module, factory.name), seed)
    with home.entered():
        agent: object = _load(made, seed, None) if is_sb3_model(made) else made
    if not isinstance(agent, Agent) or isinstance(agent, type):
        raise InputError(f"'{spec}' returned {quoted(made)}, which has no act(observations, masks)")
    may_hold_users_code = not is_fourkind_module(type(agent).__module__) or hasattr(
        agent, "statistics"
    )
    return AtHome(agent, home) if may_hold_users_code and (portable or home.is_apart) else agent
