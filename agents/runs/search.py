"""A search for an exploiter: what it is asked, in ``exploit.json``, and what it finds."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fourkind_env.layout import MAX_PLAYERS
from fourkind_env.support.errors import InputError
from fourkind_env.support.text import quoted

from ..bots.specs import Bot, Bots
from ..evaluation.arena import MAX_GAMES
from ..evaluation.statistics import Interval
from .folder import RunFolder, read_stored
from .lifecycle import Location, require_same
from .run import fingerprints_of, is_same_bot, require_unchanged
from .settings import MAX_STEPS, checked_count

FORMAT = "fourkind-exploit"
FORMAT_VERSION = 2  # Version 1 has no trial_steps and no fingerprint.
EDGE_FORMAT, EDGE_VERSION = "fourkind-edge", 1
TRIAL_SHARE = 1 / 8  # of the steps first asked for, for each start

_FLAG_LIMITS = {
    "players": (2, MAX_PLAYERS),
    "steps": (1, MAX_STEPS),
    "games": (1, MAX_GAMES),
    "seed": (0, None),
}
DEFAULT_FLAGS: dict[str, Any] = {"players": 2, "steps": 12_000_000, "games": 40_000, "seed": 0}


@dataclass(frozen=True)
class SearchSettings:
    """What ``exploit.json`` holds."""

    target: str
    players: int
    steps: int  # of all its training together
    games: int  # to measure the edge; each candidate gets half as many
    seed: int
    trial_steps: int | None = None  # for each start. They stay when the search gets more steps.
    fingerprint: str = ""  # of the target, if that is a file

    @property
    def fingerprints(self) -> dict[str, str]:
        return {self.target: self.fingerprint} if self.fingerprint else {}

    @property
    def steps_per_trial(self) -> int:
        return self.trial_steps or max(1, int(self.steps * TRIAL_SHARE))


@dataclass(frozen=True)
class Exploitation:
    """The best exploiter that a search found.

    Its edge is its mean reward against the target. A better one may exist, so it is a lower bound.
    """

    target: str
    players: int
    edge: float
    edge_interval: Interval
    games: int
    exploiter: str  # a spec
    deterministic: bool  # whether it makes its likeliest move
    folder: Path  # the run that was trained longest
    candidates: dict[str, float]  # their edges on the deals of the choice

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"folder": str(self.folder)}


@dataclass(frozen=True)
class Search:
    """Short trials in ``trials/``, and in the folder itself a long run from the best of them."""

    folder: RunFolder
    settings: SearchSettings
    bots: Bots


@contextlib.contextmanager
def open_search(location: Location, target: Any, flags: Mapping[str, Any]) -> Iterator[Search]:
    """A search that is checked, stored and locked."""
    bots, flags = Bots(), _checked_flags(flags)
    spec = bots.add(target)
    if location.resumed:
        settings = _resumed_settings(location.resumed, spec, flags, bots)
    else:
        settings = SearchSettings(spec, **DEFAULT_FLAGS | flags)
    bots[spec].load(players=settings.players)
    fingerprint = fingerprints_of([spec], bots).get(spec, "")
    settings = replace(settings, trial_steps=settings.steps_per_trial, fingerprint=fingerprint)
    with location.open() as folder:
        folder.write_document(folder.search, FORMAT, FORMAT_VERSION, settings)
        yield Search(folder, settings, bots)


def _checked_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := flags.keys() - _FLAG_LIMITS.keys():
        known = ", ".join(_FLAG_LIMITS)
        raise InputError(f"the setting {quoted(min(unknown))} is unknown: there are {known}")
    return {name: checked_count(name, value, *_FLAG_LIMITS[name]) for name, value in flags.items()}


def _resumed_settings(
    folder: RunFolder, target: str, flags: dict[str, Any], bots: Bots
) -> SearchSettings:
    """The stored settings, with more steps if they are asked for, and the target's new place."""
    stored = _read_settings(folder)
    if not is_same_bot(stored.target, target, stored.fingerprints, bots):
        raise InputError(f"the bot cannot change: the search to resume has '{stored.target}'")
    if (steps := flags.get("steps", stored.steps)) < stored.steps:
        raise InputError(f"--steps can only grow: the search to resume has {stored.steps:,}")
    settings = replace(stored, target=target, steps=steps, trial_steps=stored.steps_per_trial)
    require_same(flags, asdict(settings), "the search to resume")
    require_unchanged([target], settings.fingerprints, bots)
    return settings


def _read_settings(folder: RunFolder) -> SearchSettings:
    if not folder.search.exists():
        raise InputError(f"{folder.path} holds nothing to resume: it has no {folder.search.name}")
    with read_stored(folder.search, FORMAT, FORMAT_VERSION, SearchSettings) as stored:
        _checked_flags({name: getattr(stored, name) for name in _FLAG_LIMITS})
        checked_count("trial_steps", stored.steps_per_trial, 1, stored.steps)
    return stored


def write_edge(search: Search, found: Exploitation, exploiter: Bot) -> None:
    """Store what the search found, with its steps and what the two bots were."""
    content = found.as_json() | {
        "steps": search.settings.steps,
        "target_fingerprint": search.bots[search.settings.target].fingerprint,
        "exploiter_fingerprint": exploiter.fingerprint,
    }
    search.folder.write_document(search.folder.edge, EDGE_FORMAT, EDGE_VERSION, content)
