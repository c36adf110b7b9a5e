"""A run from its flags to its result. A group and a search are loops over runs.

Any of the three is a *job*, and goes the same way:

1. ``locate`` finds the job's folder, and says whether the job is new or is resumed.
2. The job checks its flags against what is stored. Nothing has been written so far.
3. ``Location.open`` locks the folder, and the job stores its settings and trains.
4. If it fails before it has saved a single new step, the folder's settings are rolled back.

torch is loaded only when training begins.
"""

import contextlib
import logging
import os
import pickle
import re
import shlex
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from fourkind_env.batch.opponents import SELF
from fourkind_env.engine.compiling import pause_garbage_collection
from fourkind_env.engine.rules import lone_reward, mean_reward
from fourkind_env.support.errors import InputError, catch_user_errors, require_extra
from fourkind_env.support.interrupts import defer_interrupts, sigterm_as_interrupt

from ..bots.specs import (
    Bot,
    Bots,
    Factory,
    LiveFunction,
    PythonFile,
    identity_of,
    is_built_in,
    read_bot,
    spec_name,
)
from ..evaluation.arena import ArenaResult, run_arena
from ..exports import drop_missing_backend
from .folder import Config, RunFolder, read_stored
from .history import TrainingProgress, steps_made
from .settings import (
    ADJUSTABLE,
    FROM_INIT,
    SPEC_SETTINGS,
    Settings,
    as_list,
    checked_flags,
    flag,
    names_a_card,
)

Out = str | os.PathLike[str] | None  # as ``--out`` gives it

RESULT_FORMAT, RESULT_VERSION = "fourkind-result", 2
PERIODIC_GAMES = 400  # against an eval opponent: few, since they are played again and again
_FUNCTIONS = ("network", "loss")
_LAST_CONFIG_WITH_RESULT_1 = 3


def train(
    *,
    out: Out = None,
    resume: bool = False,
    on_progress: TrainingProgress | None = None,
    auto_resume: bool = False,
    **flags: Any,
) -> "TrainResult":
    """Train a bot, and measure it on unseen deals. It prints nothing.

    Args:
        out: The run's folder; by default the next of ``runs/1``, ``runs/2`` and so on.
        resume: Whether to go on with the run in ``out``, or with the latest under ``runs``.
        auto_resume: Whether to go on with the run in ``out`` if there is one, and else start it.
        on_progress: Called after each rollout with the steps made, the steps in all, and the recent
            share of wins against each opponent.
        **flags: Those of ``fourkind train``, such as ``recipe="quick"`` or ``players=3``. A bot
            may be an object, and ``network`` and ``loss`` may be functions.
    """
    with open_run(locate(out, resume, auto_resume), flags) as run:
        return run.finish(on_progress)


@dataclass(frozen=True)
class TrainResult:
    """Where a run is, and how its bot did against each opponent on unseen deals."""

    folder: Path
    results: list[ArenaResult]
    steps: int


@dataclass(frozen=True)
class _StoredResult:
    steps: int
    results: list[ArenaResult]
    policy_fingerprint: str = ""  # Version 1 has neither.
    opponent_fingerprints: list[str] = field(default_factory=list)  # one for each result


@dataclass(frozen=True)
class Run:
    """One training job: its folder, and what is or will be stored there."""

    folder: RunFolder
    config: Config
    bots: Bots = field(default_factory=Bots)  # those that its settings name

    @property
    def settings(self) -> Settings:
        return self.config.settings

    def identity_of(self, spec: str) -> str:
        """What tells the bot that one of its specs meant, when the run met it, from all others."""
        return identity_of(spec, self.config.fingerprints.get(spec, ""))

    def store(self) -> None:
        folder = self.folder
        with folder.lock():
            functions = {
                spec: bot
                for spec in (self.settings.network, self.settings.loss)
                if isinstance(bot := self.bots.get(spec), LiveFunction) and bot.pickled
            }
            if functions:
                folder.write(folder.functions, pickle.dumps(functions))
            folder.write_config(self.config)

    def keep(self, steps: int, name: str, content: bytes) -> None:
        self.folder.write(self.folder.checkpoints / str(steps) / name, content)

    def finish(self, on_progress: TrainingProgress | None) -> TrainResult:
        """Do what is left of a locked run, which may be nothing."""
        if result := self.finished_result():
            return result
        # An interrupted import can abort torch.
        with pause_garbage_collection(), defer_interrupts():
            drop_missing_backend()
            import matplotlib.figure  # noqa: F401 (for the curve)

            from .loop import Trainer

        Trainer(self).train(on_progress)
        settings, bot = self.settings, read_bot(self.folder.path)
        results = [
            evaluate(bot, self.bots[spec], settings.players, settings.eval_games, settings.seed)
            for spec in settings.closing_opponents
        ]
        opponents = list(map(self.identity_of, settings.closing_opponents))
        stored = _StoredResult(bot.steps, results, bot.fingerprint, opponents)
        self.folder.write_document(self.folder.result, RESULT_FORMAT, RESULT_VERSION, stored)
        return TrainResult(self.folder.path, results, bot.steps)

    def finished_result(self) -> TrainResult | None:
        """The result of a run that has nothing left to do. A damaged one is simply made again."""
        with contextlib.suppress(InputError):
            results = self.stored_results(bot := read_bot(self.folder.bot))
            # Before version 5, only a run without rivals was measured against the baseline.
            wanted = {*self.settings.closing_opponents} - {*self.settings.baseline}
            if results and wanted <= results.keys() and bot.steps >= self.settings.steps:
                return TrainResult(self.folder.path, list(results.values()), bot.steps)
        return None

    def stored_results(self, bot: Bot) -> dict[str, ArenaResult]:
        """By spec, the stored results that still hold for the run's bot and closing games."""
        folder, settings = self.folder, self.settings
        if not folder.result.exists():
            return {}
        with read_stored(folder.result, RESULT_FORMAT, RESULT_VERSION, _StoredResult) as stored:
            stored = _upgraded_result(stored, self, bot)
        if (stored.policy_fingerprint, stored.steps) != (bot.fingerprint, bot.steps):
            return {}

        def has_its_games(spec: str, result: ArenaResult) -> bool:
            """The arena rounds up to whole deals. Release 9a82c13 gave an eval opponent few."""
            few = [PERIODIC_GAMES] if spec not in settings.rivals else []
            wanted = [
                settings.eval_games,
                *(games for games in few if spec in settings.eval_against),
            ]
            return any(0 <= result.games - games < 2 * settings.players for games in wanted)

        return {
            spec: _name_opponent(result, spec)
            for spec in settings.closing_opponents
            for opponent, result in zip(stored.opponent_fingerprints, stored.results, strict=False)
            if opponent == self.identity_of(spec) and has_its_games(spec, result)
        }


def read_run(folder: RunFolder) -> Run:
    return Run(folder, folder.read_config())


def evaluate(bot: Bot, opponent: Bot, players: int, games: int, seed: int) -> ArenaResult:
    """Play on deals that the seed fixes, and that training never sees. Alone, no opponent plays."""
    [result] = run_arena([bot] if players == 1 else [bot, opponent], players, games, seed)
    return _name_opponent(result, opponent.spec)


# Where a job is.


@dataclass(frozen=True)
class Location:
    """Where a job is to be trained."""

    named: RunFolder | None  # None stands for the next free folder under runs/.
    resumes: bool
    prefix: str  # of that free folder's number

    @property
    def resumed(self) -> RunFolder | None:
        """The folder whose job goes on, or None for a new job."""
        return self.named if self.resumes else None

    @contextlib.contextmanager
    def open(self) -> Iterator[RunFolder]:
        """Hold the folder against other trainers, and roll it back if the block fails early.

        Within the block, SIGTERM stops the job as Ctrl-C does.
        """
        folder = self.named or RunFolder.make_next(self.prefix)
        with sigterm_as_interrupt(), folder.lock():
            if not self.resumes:
                folder.require_unused()  # Another process may have been quicker.
            with _roll_back_on_failure(folder):
                yield folder


def locate(out: Out, resume: bool, auto_resume: bool, is_search: bool = False) -> Location:
    """The location that ``--out``, ``--resume`` and ``--auto-resume`` mean."""
    require_extra("train", "torch", "sb3_contrib", "tensorboard", "matplotlib")
    prefix = "exploit-" if is_search else ""
    if out is None:
        if auto_resume:
            raise InputError("--auto-resume needs --out, to know which run is meant")
        return Location(RunFolder.latest(is_search) if resume else None, resume, prefix)
    folder = RunFolder(Path(out).expanduser())
    if auto_resume:
        resume = folder.search.exists() if is_search else folder.is_run() or folder.is_group()
    if not resume:
        folder.require_unused()
    return Location(folder, resume, prefix)


@contextlib.contextmanager
def _roll_back_on_failure(job: RunFolder) -> Iterator[None]:
    """A job that fails without progress leaves nothing in the way of another try."""
    documents = {folder.path: folder.read_documents() for folder in job.all_runs()}
    steps = _steps_in_all(job)
    try:
        yield
    except Exception:
        # The first error is the one to report.
        with defer_interrupts(), contextlib.suppress(OSError, InputError):
            if _steps_in_all(job) == steps:
                for folder in reversed(job.all_runs()):
                    folder.restore_documents(documents.get(folder.path, {}))
        raise


def _steps_in_all(job: RunFolder) -> int:
    return sum(map(steps_made, job.all_runs()))


# From flags to a config.


@contextlib.contextmanager
def open_run(location: Location, flags: Mapping[str, Any]) -> Iterator[Run]:
    """A run that is checked, stored and locked."""
    flags = canonical_flags(flags, bots := Bots())
    if (stored := location.resumed) and stored.is_group():
        raise InputError(f"{stored.path} holds a group of runs: resume it with train_seeds")
    config = resumed_config(stored, flags, bots) if stored else new_config(flags, bots)
    require_playable(config.settings, bots)
    with location.open() as folder:
        run = Run(folder, config, bots)
        run.store()
        yield run


def canonical_flags(flags: Mapping[str, Any], bots: Bots) -> dict[str, Any]:
    """The flags, checked, with specs that mean the same later and from any folder."""

    def spec_of(given: Any) -> str:
        is_self = isinstance(given, str) and given.strip().lower() == SELF
        return SELF if is_self else bots.add(given)

    flags = dict(flags)
    for name in flags.keys() & {"opponent", "eval_against"}:
        flags[name] = tuple(map(spec_of, as_list(flags[name])))
    for name in flags.keys() & {"init", *_FUNCTIONS}:
        if flags[name] is None or (isinstance(flags[name], str) and not flags[name]):
            del flags[name]
        elif name == "init":
            flags[name] = bots.add(flags[name])
        else:
            flags[name] = bots.add_function(flags[name], role=name)
    return checked_flags(flags)


def new_config(flags: Mapping[str, Any], bots: Bots) -> Config:
    """The config of a run that starts with these canonical flags."""
    settings = Settings(**{**flags, **_shape_of_init(flags, bots)})
    if settings.network and flags.keys() & {"width", "depth"}:
        raise InputError("--width and --depth are for our networks: any other has its own size")
    specs = [*settings.all_opponents, settings.init, *(flags.get(it, "") for it in _FUNCTIONS)]
    return Config(settings, _command_for(flags), fingerprints_of(specs, bots))


def resumed_config(folder: RunFolder, flags: Mapping[str, Any], bots: Bots) -> Config:
    """The stored config, with the flags that may change, and with its bots in their new places."""
    stored, command, known, finished_steps = folder.read_config()
    _read_functions(folder, bots)
    fixed = canonical_flags({k: v for k, v in asdict(stored).items() if k not in ADJUSTABLE}, bots)
    if len(given := flags.get("opponent", ())) == len(stored.opponent):
        pairs = zip(fixed["opponent"], given, strict=True)
        fixed["opponent"] = tuple(
            new if is_same_bot(old, new, known, bots) else old for old, new in pairs
        )
    for name in fixed.keys() & flags.keys() & {"init", *_FUNCTIONS}:
        if is_same_bot(fixed[name], flags[name], known, bots):
            fixed[name] = flags[name]
    require_same(flags, dict.fromkeys(("init", *_FUNCTIONS), "") | fixed, "the run to resume")
    settings = replace(stored, **{**fixed, **flags})
    if "device" not in flags and names_a_card(stored.device):
        import torch

        if not torch.cuda.is_available():
            logging.getLogger("fourkind").warning("There is no GPU: the run goes on without one.")
            settings = replace(settings, device="cpu")

    if missing := [spec for spec in settings.rivals if not bots.has(spec)]:
        raise InputError(
            f"the run's opponent {missing[0]} is not there: give every --opponent again, "
            "with that one's new place"
        )
    if settings.loss and not bots.has(settings.loss):
        raise InputError(f"the run's loss {settings.loss} is not there: give --loss again")
    require_unchanged([*settings.all_opponents, settings.loss], known, bots)
    if (made := steps_made(folder)) >= settings.steps + settings.rollout_size:
        raise InputError(f"--steps is too low: the run has made {made:,} already")
    if stored.steps <= made < settings.steps and folder.bot.exists():
        finished_steps = read_bot(folder.bot).steps
    # What it began from may have changed since, and the run remembers what that was.
    starts = ((stored.init, settings.init), (stored.network, settings.network))
    fingerprints = {new: known[old] for old, new in starts if old in known}
    fingerprints |= fingerprints_of([*settings.all_opponents, settings.loss], bots)
    return Config(settings, command, fingerprints, finished_steps)


def require_playable(settings: Settings, bots: Bots) -> None:
    """Refuse an opponent that cannot be loaded, or cannot play at the run's table."""
    for spec in settings.all_opponents:
        bots[spec].load(players=settings.players)


def fingerprints_of(specs: Iterable[str], bots: Bots) -> dict[str, str]:
    """By spec, what a job stores of its bots. A built-in one needs none, since it never changes."""
    return {spec: bots[spec].fingerprint for spec in specs if spec and not is_built_in(spec)}


def is_same_bot(old: str, new: str, known: Mapping[str, str], bots: Bots) -> bool:
    """Whether ``new`` may take the place of the stored spec ``old``."""
    if old == new or SELF in (old, new) or not bots.has(new):
        return old == new
    if old in known or bots.has(old):
        return bots[new].has_fingerprint(known.get(old) or bots[old].fingerprint)
    # Early formats keep no fingerprint. A file may then be the lost one, if it is of its kind.
    functions = {re.sub(r".*?([\w.]+:\w+)?$", r"\1", spec, count=1) for spec in (old, new)}
    if not Path(new).is_absolute() or len(functions) > 1:
        return False
    warnings.warn(f"{new} is taken for {old}, of which no fingerprint is stored", stacklevel=1)
    return True


def require_unchanged(specs: Iterable[str], known: Mapping[str, str], bots: Bots) -> None:
    """Refuse a file that now holds other weights. Edited code may be a repair, so it only warns."""
    for spec in filter(known.__contains__, specs):
        bot = bots[spec] if bots.has(spec) else None
        if bot and bot.has_fingerprint(known[spec]):
            continue
        if isinstance(bot, PythonFile | Factory):
            warnings.warn(f"the code of {spec} has changed since training began", stacklevel=1)
        elif bot and bot.is_live:
            warnings.warn(f"{bot.name} is taken for the bot that training began with", stacklevel=1)
        else:
            fate = "now holds another bot" if bot else "is gone"
            raise InputError(
                f"{spec} {fate} since training began: put the first one back or name a copy of "
                "it, and --resume; or start a new run"
            )


def require_same(flags: Mapping[str, Any], fixed: Mapping[str, Any], source: str) -> None:
    """Refuse any flag that contradicts a setting which ``source`` has fixed."""
    for name, value in fixed.items():
        if flags.get(name, value) != value:
            shown = ", ".join(value) if isinstance(value, tuple) else value
            raise InputError(f"{flag(name)} cannot change: {source} has '{shown}'")


def _read_functions(folder: RunFolder, bots: Bots) -> None:
    """Add the functions that a run was given as objects, unless they have been given again."""
    if folder.functions.exists():
        with catch_user_errors(lambda text: InputError(f"cannot use {folder.functions}: {text}")):
            bots |= pickle.loads(folder.functions.read_bytes()) | bots


def _shape_of_init(flags: Mapping[str, Any], bots: Bots) -> dict[str, Any]:
    """The settings that the network in ``--init`` decides. Only the width of ours may grow."""
    if not flags.get("init"):
        return {}
    players, bot = flags.get("players", Settings.players), bots[flags["init"]]
    policy = bot.policy(players)
    if policy is None or flags.get("network"):
        from .networks import module_of

        module_of(bot, players)  # One that does not fit is refused now.
        return {"network": flags.get("network", FROM_INIT)}
    start = policy.architecture
    fixed = {"policy": start.kind, "depth": start.depth}
    require_same(flags, fixed, "the policy in --init")
    if (width := flags.get("width", start.width)) < start.width:
        raise InputError(f"--width cannot shrink: the policy in --init has '{start.width}'")
    if start.seats not in (None, players):
        raise InputError(
            f"the compact policy in --init is for tables of {start.seats}, not {players}"
        )
    return fixed | {"width": width}


def _command_for(flags: Mapping[str, Any]) -> str:
    """The command line that gives these flags. ``--seed`` comes last, as a group writes it."""
    words = ["fourkind", "train"]
    for name in sorted(flags, key=lambda name: name == "seed"):
        values = flags[name] if isinstance(flags[name], tuple) else [flags[name]]
        for value in values:
            words += [flag(name), spec_name(value) if name in SPEC_SETTINGS else str(value)]
    return shlex.join(words)


def _name_opponent(result: ArenaResult, spec: str) -> ArenaResult:
    return result if result.opponent is None else replace(result, opponent=spec_name(spec))


def _upgraded_result(stored: _StoredResult, run: Run, bot: Bot) -> _StoredResult:
    """Version 1 has no fingerprints, and its earliest results have no reward.

    A run's rivals never change, but its eval opponents may have. A result names them only as they
    were typed, which settles it as long as the config is still the one that it was stored with.
    """
    if stored.policy_fingerprint:
        return stored
    config_is_as_old = run.folder.config_version() <= _LAST_CONFIG_WITH_RESULT_1
    players, results, opponents = run.settings.players, [], []
    for spec, result in zip(run.settings.closing_opponents, stored.results, strict=False):
        typed = os.path.normpath(result.opponent or spec)
        is_certain = spec in run.settings.rivals or typed == os.path.normpath(spec)
        is_likely = config_is_as_old and spec.endswith(os.sep + typed)
        opponents.append(run.identity_of(spec) if is_certain or is_likely else "")
        reward = lone_reward(result.win, result.mean_rounds)
        if players > 1:
            reward = mean_reward(result.win, result.loss, players)
        results.append(replace(result, reward=float(reward)) if result.reward is None else result)
    return _StoredResult(stored.steps, results, bot.fingerprint, opponents)
