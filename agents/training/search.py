"""``exploit``: how much a bot gives up to a best response that is trained against it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.support.errors import InputError
from fourkind_env.support.seeds import derive_seed

from ..bots.shipped import MASTER
from ..bots.specs import Bots, Spec, full_spec, spec_name
from ..evaluation.arena import Arena, reward_interval
from ..runs.folder import RunFolder
from ..runs.lifecycle import Out, locate
from ..runs.run import Run, new_config
from ..runs.search import Exploitation, Search, SearchSettings, open_search, write_edge
from .run import finish_run

_FROM_SCRATCH = {"width": 128}
_FROM_A_BOT = {"learning_rate": 1.5e-3}  # bolder than --init alone, since it has a habit to change
# A start that is not compact learns far more slowly, and gets a share of the steps.
_FROM_A_SLOW_BOT = {"learning_rate": 7e-4, "gamma": 0.9998, "barrier": 0.0}
_SLOW_SHARE = 1 / 4
_MAX_CLOSING_GAMES = 2_000  # of each run, since the search measures them itself

SearchProgress = Callable[[int, int, str], None]  # steps made, steps in all, and what is going on


class _Candidate(NamedTuple):
    spec: str
    deterministic: bool = True

    @property
    def label(self) -> str:
        name = spec_name(self.spec)
        return f"{name}, likeliest move" if self.deterministic else name


def exploit(
    target: Spec,
    *,
    out: Out = None,
    resume: bool = False,
    on_progress: SearchProgress | None = None,
    auto_resume: bool = False,
    **flags: int,
) -> Exploitation:
    """Search for a best response to a bot: ``fourkind exploit``, with its flags as keywords."""
    with open_search(locate(out, resume, auto_resume, is_search=True), target, flags) as search:
        return finish_search(search, on_progress)


def finish_search(search: Search, on_progress: SearchProgress | None) -> Exploitation:
    """Try each start briefly, train on from the best, choose a candidate, and measure it afresh."""
    folder, settings, bots = search.folder, search.settings, search.bots
    show, steps_done = on_progress or (lambda *_: None), 0

    def train_in(place: RunFolder, init: str, steps: int, note: str) -> None:
        def report(made: int, total: int, _: object) -> None:
            show(steps_done + steps * min(made, total) // total, settings.steps, note)

        with place.lock():
            run = _plan_run(place, settings, init, steps, bots)
            run.store()
            finish_run(run, report)

    trials = []
    for name, init in _starts(settings, bots).items():
        trial = RunFolder(folder.trials / name)
        train_in(trial, init, settings.steps_per_trial, f"trying a start from {name}")
        trials.append(_Candidate(full_spec(trial.path)))
        steps_done += settings.steps_per_trial

    games = max(1, settings.games // 2)
    choosing = Arena(settings.players, games, derive_seed(settings.seed, "choice"))
    edges = {trial: _play(choosing, trial, search).mean() for trial in trials}
    start = _earlier_start(folder) or max(edges, key=edges.__getitem__).spec
    steps_left = max(1, settings.steps - steps_done)
    train_in(folder, start, steps_left, f"going on from {Path(start).name}")

    show(settings.steps, settings.steps, "measuring")
    longest = full_spec(folder.path)
    sampling = _Candidate(longest, deterministic=False)
    for candidate in (_Candidate(longest), sampling, _Candidate(settings.target)):
        edges[candidate] = _play(choosing, candidate, search).mean()
    best = max(edges, key=edges.__getitem__)
    measuring = Arena(settings.players, settings.games, derive_seed(settings.seed, "report"))
    rewards = _play(measuring, best, search)
    found = Exploitation(
        target=spec_name(settings.target),
        players=settings.players,
        edge=float(rewards.mean()),
        edge_interval=reward_interval(rewards, settings.players),
        games=measuring.games,
        exploiter=spec_name(best.spec),
        deterministic=best.deterministic,
        folder=folder.path,
        candidates={candidate.label: float(edge) for candidate, edge in edges.items()},
    )
    write_edge(search, found, bots[best.spec])
    return found


def _starts(settings: SearchSettings, bots: Bots) -> dict[str, str]:
    """Each trial's ``--init``. The target is one if we can train its network at this table."""
    starts = {"scratch": "", MASTER: MASTER}
    try:
        seats = bots[settings.target].policy(settings.players).architecture.seats
    except InputError:
        return starts
    if settings.target != MASTER and seats in (None, settings.players):
        starts["target"] = settings.target
    return starts


def _earlier_start(folder: RunFolder) -> str | None:
    """The trial that the long run of a resumed search went on from."""
    if not folder.is_run():
        return None
    return full_spec(folder.trials / Path(folder.read_config().settings.init).name)


def _plan_run(
    folder: RunFolder, settings: SearchSettings, init: str, steps: int, bots: Bots
) -> Run:
    """One of the search's runs. If it has begun, only its steps and its bots' places change."""
    flags: dict[str, Any] = {
        "players": settings.players,
        "opponent": (settings.target,),
        "seed": settings.seed,
        "eval_games": min(settings.games, _MAX_CLOSING_GAMES),
    }
    flags |= _FROM_A_BOT | {"init": init} if init else _FROM_SCRATCH
    if init and not bots[init].policy(settings.players).architecture.seats:
        steps = max(1, int(steps * _SLOW_SHARE))
        flags |= _FROM_A_SLOW_BOT
    config = new_config(flags | {"steps": steps}, bots)
    if folder.is_run():
        begun = folder.read_config()
        kept = replace(begun.settings, steps=steps, opponent=(settings.target,), init=init)
        config = config._replace(settings=kept, command=begun.command)
    return Run(folder, config, bots)


def _play(arena: Arena, candidate: _Candidate, search: Search) -> NDArray[np.float64]:
    """The candidate's mean reward against the target in each deal."""
    challenger = arena.enter(search.bots[candidate.spec], 0, candidate.deterministic)
    target = arena.enter(search.bots[search.settings.target], 1)
    return arena.play_match(challenger, target).rewards(arena.players)
