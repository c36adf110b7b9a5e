"""Whom a bot was trained against and began from, as far as its own files show."""

import itertools
import shlex
from pathlib import Path
from typing import NamedTuple

from fourkind_env.batch.opponents import SELF

from ..bots.shipped import SHIPPED
from ..bots.specs import PolicyFile, parse_spec
from ..networks.policy_file import load_policy
from ..networks.weights import shipped_file
from .fingerprints import known_fingerprint
from .folder import RunFolder
from .run import read_run


class MetBot(NamedTuple):
    spec: str
    fingerprint: str  # as the run met it, or "" if that is unknown


class Provenance(NamedTuple):
    trained_against: list[MetBot]
    began_from: list[MetBot]  # the latest start first


def provenance_of(path: Path) -> Provenance:
    """The bots behind a run's folder, its policy or model, or a policy file that a run wrote.

    It follows ``--init`` back through the earlier runs that are still there, and unchanged. Bots
    that a run was only measured against do not count, and any other file gives empty lists.
    """
    found = Provenance([], [])
    while True:
        rivals, start = _read_stage(path)
        found.trained_against.extend(bot for bot in rivals if bot not in found.trained_against)
        if start is None or start in found.began_from:
            return found
        found.began_from.append(start)
        path, earlier = Path(start.spec), parse_spec(start.spec)
        if not (path.is_absolute() and path.exists()):
            return found
        if start.fingerprint not in ("", earlier.fingerprint()):
            return found


def _read_stage(path: Path) -> tuple[list[MetBot], MetBot | None]:
    """One run's rivals, and the bot that it began from."""
    folder = RunFolder(path if path.is_dir() else path.parent)
    if folder.is_run() and path in (folder.path, folder.policy, folder.model):
        run = read_run(folder)
        players, known = run.settings.players, run.config.fingerprints
        rivals, init = run.settings.rivals, run.settings.init
    elif isinstance(spec := parse_spec(path), PolicyFile) and spec.file.is_file():
        policy = load_policy(spec.file)
        players, known = next(iter(policy.players), 2), {}
        rivals = [spec for spec in _values_of("--opponent", policy.command) if spec != SELF]
        init = next(iter(_values_of("--init", policy.command)), "")
    else:
        return [], None

    # A copy of a shipped bot's network counts as that bot, or as the earliest that has it.
    shipped = {
        parse_spec(shipped_file(name, players)).fingerprint(): name for name in reversed(SHIPPED)
    }

    def met(spec: str) -> MetBot:
        fingerprint = known_fingerprint(spec, known)
        return MetBot(spec, shipped.get(fingerprint, fingerprint))

    return [met(spec) for spec in rivals if players > 1], met(init) if init else None


def _values_of(flag: str, command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError:  # Another program may have put any text there.
        return []
    return [value for word, value in itertools.pairwise(words) if word == flag]
