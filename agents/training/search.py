"""``exploit``: how much a bot gives up to a best response that is trained against it."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from fourkind_env.engine.rng import derive_seed
from fourkind_env.layout import MAX_PLAYERS
from fourkind_env.support.errors import InputError
from fourkind_env.support.text import quoted

from ..bots.built_in import SHIPPED
from ..bots.networks import POLICY_NAME
from ..bots.specs import Bots, Spec, full_spec, spec_name
from ..evaluation.arena import MAX_GAMES, Arena, Values, reward_interval
from ..evaluation.statistics import Interval
from .folder import RunFolder, read_stored
from .history import steps_made
from .run import (
    Location,
    Out,
    Run,
    fingerprints_of,
    is_same_bot,
    locate,
    new_config,
    require_same,
    require_unchanged,
    resumed_config,
)
from .settings import CENTRAL, MAX_STEPS, checked_count, names_a_card

FORMAT, FORMAT_VERSION = "fourkind-exploit", 3
EDGE_FORMAT, EDGE_VERSION = "fourkind-edge", 2

DEFAULT_FLAGS: dict[str, Any] = {"players": 2, "steps": 12_000_000, "games": 40_000, "seed": 0}
_FLAG_LIMITS = {
    "players": (2, MAX_PLAYERS),
    "steps": (1, MAX_STEPS),
    "games": (1, MAX_GAMES),
    "seed": (0, None),
}
# Bolder than --init alone, since the start has habits to change.
_TRAINING = {
    "critic": CENTRAL,
    "num_envs": 1024,
    "batch_size": 8192,
    "learning_rate": 1.5e-3,
    "gae_lambda": 0.8,
    "ent_coef": 0.003,
    "barrier": 0.2,
    "vf_coef": 4,
    "keep": 6,
}
_TRAINING_ON_A_CARD = _TRAINING | {
    "num_envs": 16_384,
    "batch_size": 65_536,
    "learning_rate": 4e-3,
    "ent_coef": 0.01,
    "final_ent_coef": 1e-4,
}
_STEPS_ON_A_CARD = 400_000_000
_MAX_CLOSING_GAMES = 2_000  # of the run, since the search measures it itself

SearchProgress = Callable[[int, int, str], None]  # steps made, steps in all, and what is going on


def exploit(
    target: Spec,
    *,
    out: Out = None,
    resume: bool = False,
    on_progress: SearchProgress | None = None,
    auto_resume: bool = False,
    **flags: Any,
) -> "Exploitation":
    """Search for a best response to a bot: ``fourkind exploit``, with its flags as keywords."""
    with open_search(locate(out, resume, auto_resume, is_search=True), target, flags) as search:
        return search.finish(on_progress or (lambda *_: None))


@dataclass(frozen=True)
class SearchSettings:
    """What ``exploit.json`` holds."""

    target: str
    players: int
    steps: int  # of all its training together
    games: int  # to measure the edge; each candidate gets half as many
    seed: int
    fingerprint: str = ""  # of the target, unless that is built in; version 1 has none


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
    folder: Path  # the run
    candidates: dict[str, float]  # their edges on the deals of the choice
    curve: list[tuple[int, float]]  # the steps of the start and of each checkpoint, and its edge

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"folder": str(self.folder)}


class _Candidate(NamedTuple):
    spec: str
    deterministic: bool = True

    @property
    def label(self) -> str:
        name = spec_name(self.spec)
        return f"{name}, likeliest move" if self.deterministic else name


@dataclass(frozen=True)
class Search:
    """A run against the target, from the best bot at hand, whose checkpoints are candidates."""

    folder: RunFolder
    settings: SearchSettings
    bots: Bots
    device: str | None  # if one is asked for

    def finish(self, show: SearchProgress) -> Exploitation:
        """Play the bots at hand, train on from the best, and measure the best of all afresh."""
        folder, settings = self.folder, self.settings
        games = max(1, settings.games // 2)
        choosing = Arena(settings.players, games, derive_seed(settings.seed, "choice"))
        edges: dict[_Candidate, float] = {}

        def edge_of(candidate: _Candidate, steps_made: int) -> float:
            if candidate not in edges:
                show(steps_made, settings.steps, f"playing {spec_name(candidate.spec)}")
                edges[candidate] = float(self._play(choosing, candidate).mean())
            return edges[candidate]

        trials = [full_spec(file) for file in sorted(folder.trials.glob(f"*/{POLICY_NAME}"))]
        at_hand = [_Candidate(spec) for spec in (*SHIPPED, settings.target, *trials)]
        at_hand.sort(key=lambda candidate: -edge_of(candidate, 0))
        spent = sum(self.bots[trial].steps for trial in trials)
        run = self._plan_run([each.spec for each in at_hand], spent)
        run.store()
        note = f"going on from {spec_name(run.settings.init)}"
        run.finish(lambda made, total, _: show(min(made, total), total, note))

        start = _Candidate(run.settings.init)
        curve = [(0, edges[start])] if start in edges else []
        last = steps_made(folder)
        for steps, path in (folder.kept_bots() | {last: folder.path}).items():
            curve.append((steps, edge_of(_Candidate(full_spec(path)), settings.steps)))
        edge_of(_Candidate(full_spec(folder.path), deterministic=False), settings.steps)

        best = max(edges, key=edges.__getitem__)
        measuring = Arena(settings.players, settings.games, derive_seed(settings.seed, "report"))
        rewards = self._play(measuring, best)
        found = Exploitation(
            target=spec_name(settings.target),
            players=settings.players,
            edge=float(rewards.mean()),
            edge_interval=reward_interval(rewards, settings.players),
            games=measuring.games,
            exploiter=spec_name(best.spec),
            deterministic=best.deterministic,
            folder=folder.path,
            candidates={candidate.label: edge for candidate, edge in edges.items()},
            curve=curve,
        )
        stored = found.as_json() | {
            "steps": settings.steps,
            "target_fingerprint": self.bots[settings.target].fingerprint,
            "exploiter_fingerprint": self.bots[best.spec].fingerprint,
        }
        folder.write_document(folder.edge, EDGE_FORMAT, EDGE_VERSION, stored)
        return found

    def _plan_run(self, starts: list[str], steps_spent: int) -> Run:
        """The run that has begun, or else one from the first start that has a compact network."""
        folder, settings = self.folder, self.settings
        steps = max(1, settings.steps - steps_spent)
        flags: dict[str, Any] = {"opponent": (settings.target,)}
        flags |= {} if self.device is None else {"device": self.device}
        if folder.is_run():
            flags["steps"] = max(steps, folder.read_config().settings.steps)
            return Run(folder, resumed_config(folder, flags, self.bots), self.bots)
        flags |= _TRAINING_ON_A_CARD if names_a_card(self.device or "") else _TRAINING
        flags |= {"players": settings.players, "steps": steps}
        flags |= {"seed": settings.seed, "eval_games": min(settings.games, _MAX_CLOSING_GAMES)}
        for start in starts:
            with contextlib.suppress(InputError):
                return Run(folder, new_config(flags | {"init": start}, self.bots), self.bots)
        raise AssertionError("most shipped bots are starts")

    def _play(self, arena: Arena, candidate: _Candidate) -> Values:
        """The candidate's mean reward against the target in each deal."""
        challenger = arena.enter(self.bots[candidate.spec], 0, candidate.deterministic)
        target = arena.enter(self.bots[self.settings.target], 1)
        return arena.play_match(challenger, target).rewards(arena.players)


@contextlib.contextmanager
def open_search(location: Location, target: Any, flags: Mapping[str, Any]) -> Iterator[Search]:
    """A search that is checked, stored and locked."""
    bots, flags = Bots(), dict(flags)
    if (device := flags.pop("device", None)) is not None:
        from .learner import usable_device

        device = str(usable_device(str(device)))  # before minutes go into the bots at hand
    flags = _checked_flags(flags)
    spec = bots.add(target)
    if location.resumed:
        settings = _resumed_settings(location.resumed, spec, flags, bots)
    else:
        steps: dict[str, Any] = {"steps": _STEPS_ON_A_CARD} if names_a_card(device or "") else {}
        settings = SearchSettings(spec, **DEFAULT_FLAGS | steps | flags)
    bots[spec].load(players=settings.players)
    fingerprint = fingerprints_of([spec], bots).get(spec, "")
    settings = replace(settings, fingerprint=fingerprint)
    with location.open() as folder:
        folder.write_document(folder.search, FORMAT, FORMAT_VERSION, settings)
        yield Search(folder, settings, bots, device)


def _checked_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := flags.keys() - _FLAG_LIMITS.keys():
        known = ", ".join([*_FLAG_LIMITS, "device"])
        raise InputError(f"the setting {quoted(min(unknown))} is unknown: there are {known}")
    return {name: checked_count(name, value, *_FLAG_LIMITS[name]) for name, value in flags.items()}


def _resumed_settings(
    folder: RunFolder, target: str, flags: dict[str, Any], bots: Bots
) -> SearchSettings:
    """The stored settings, with more steps if they are asked for, and the target's new place."""
    stored = _read_settings(folder)
    known = {stored.target: stored.fingerprint} if stored.fingerprint else {}
    if not is_same_bot(stored.target, target, known, bots):
        raise InputError(f"the bot cannot change: the search to resume has '{stored.target}'")
    if (steps := flags.get("steps", stored.steps)) < stored.steps:
        raise InputError(f"--steps can only grow: the search to resume has {stored.steps:,}")
    settings = replace(stored, target=target, steps=steps)
    require_same(flags, asdict(settings), "the search to resume")
    require_unchanged([target], known, bots)
    return settings


def _read_settings(folder: RunFolder) -> SearchSettings:
    if not folder.search.exists():
        raise InputError(f"{folder.path} holds nothing to resume: it has no {folder.search.name}")
    with read_stored(folder.search, FORMAT, FORMAT_VERSION, SearchSettings) as stored:
        _checked_flags({name: getattr(stored, name) for name in _FLAG_LIMITS})
    return stored
