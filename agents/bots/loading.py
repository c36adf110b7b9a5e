"""One registry for every kind of bot."""

import importlib
import inspect
import os
import re
import sys
from pathlib import Path

from fourkind_env.batch.agent import Agent, HeuristicAgent
from fourkind_env.engine.heuristics import HEURISTICS
from fourkind_env.support.errors import InputError, quoted

from ..networks.policy_file import POLICY_NAME, load_policy
from .champion import CHAMPION, Champion, champion_file
from .network import NetworkAgent
from .solver import OPTIMAL, OptimalAgent

Spec = str | os.PathLike[str]

BUILT_IN = (*HEURISTICS, CHAMPION, OPTIMAL)
_FACTORY = re.compile(r"(\w+(?:\.\w+)*):(\w+)")


def load_agent(spec: Spec, seed: int | None = None) -> Agent:
    """The bot that a spec names. The seed fixes its random choices.

    A spec is a heuristic's name, ``champion``, ``optimal`` (alone only), a run folder, a
    ``policy.npz``, a MaskablePPO ``.zip``, or ``package.module:factory``. The last two run code, so
    they must be trusted.
    """
    if spec in HEURISTICS:
        return HeuristicAgent(str(spec), seed)
    if spec == CHAMPION:
        return Champion(seed)
    if spec == OPTIMAL:
        return OptimalAgent(seed)
    name = os.fspath(spec)
    path = _existing_path(name)
    if path is None and (factory := _FACTORY.fullmatch(name)):
        return _from_factory(name, factory[1], factory[2], seed)
    if path is None:
        raise InputError(
            f"unknown opponent {quoted(name)}: there is no such file, and the built-in ones are "
            f"{', '.join(BUILT_IN)}; a run folder, a policy.npz, a MaskablePPO .zip or "
            "package.module:factory works too"
        )
    if path.suffix.lower() == ".zip" and path.is_file():
        from ..training.convert import ModelAgent

        return ModelAgent(path, name, seed)
    return NetworkAgent(load_policy(_policy_in(path)), name, seed)


def load_for_table(spec: Spec, players: int, seed: int | None = None) -> Agent:
    """As ``load_agent``, but refuse at once a bot that cannot play at this table."""
    if spec == OPTIMAL and players != 1:
        raise InputError(f"'{OPTIMAL}' only plays alone, not at a table of {players}")
    return load_agent(spec, seed)


def policy_path(spec: str, players: int) -> Path:
    """The policy file behind ``champion``, a run folder or a path."""
    return (
        champion_file(players)
        if spec == CHAMPION
        else _policy_in(_existing_path(spec) or Path(spec))
    )


def _policy_in(path: Path) -> Path:
    return path / POLICY_NAME if path.is_dir() else path


def _existing_path(name: str) -> Path | None:
    try:
        path = Path(name).expanduser()
        return path if name and path.exists() else None
    except (OSError, RuntimeError):  # too long for a path, or ~nobody
        return None


def _from_factory(spec: str, module: str, factory_name: str, seed: int | None) -> Agent:
    # The installed command, unlike `python play.py`, does not look in the current folder.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        factory = getattr(importlib.import_module(module), factory_name)
        agent = factory(seed=seed) if "seed" in inspect.signature(factory).parameters else factory()
    except Exception as error:  # It is the user's code, which can raise anything.
        raise InputError(
            f"cannot make the bot '{spec}': {type(error).__name__}: {error}"
        ) from error
    if not isinstance(agent, Agent):
        raise InputError(
            f"'{spec}' returned {quoted(agent)}, which has no act(observations, masks)"
        )
    return agent
