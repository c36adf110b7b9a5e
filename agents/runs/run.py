"""Starting a run and resuming one: all that happens before torch is needed."""

import contextlib
import re
import shlex
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from fourkind_env.batch.opponents import SELF
from fourkind_env.support.errors import InputError

from ..bots.specs import Bots, Factory, PythonFile, identity_of, is_built_in, spec_name
from .folder import Config, RunFolder
from .lifecycle import Location, require_same
from .metrics import steps_made
from .settings import ADJUSTABLE, SPEC_SETTINGS, Settings, checked_flags, flag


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
        with self.folder.lock():
            self.folder.write_config(self.config)


def read_run(folder: RunFolder) -> Run:
    return Run(folder, folder.read_config())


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
        given = flags[name] if isinstance(flags[name], list | tuple) else [flags[name]]
        flags[name] = tuple(map(spec_of, given))
    if flags.get("init"):
        flags["init"] = bots.add(flags["init"])
    return checked_flags(flags)


def new_config(flags: Mapping[str, Any], bots: Bots) -> Config:
    """The config of a run that starts with these canonical flags."""
    settings = Settings(**{**flags, **_shape_of_init(flags, bots)})
    specs = [*settings.all_opponents, settings.init]
    return Config(settings, _command_for(flags), fingerprints_of(specs, bots))


def resumed_config(folder: RunFolder, flags: Mapping[str, Any], bots: Bots) -> Config:
    """The stored config, with the flags that may change, and with its bots in their new places."""
    stored, command, known = folder.read_config()
    fixed = canonical_flags({k: v for k, v in asdict(stored).items() if k not in ADJUSTABLE}, bots)
    if len(given := flags.get("opponent", ())) == len(stored.opponent):
        pairs = zip(fixed["opponent"], given, strict=True)
        fixed["opponent"] = tuple(
            new if is_same_bot(old, new, known, bots) else old for old, new in pairs
        )
    if stored.init and flags.get("init") and is_same_bot(fixed["init"], flags["init"], known, bots):
        fixed["init"] = flags["init"]
    require_same(flags, fixed, "the run to resume")
    settings = replace(stored, **{**fixed, **flags})

    if missing := [spec for spec in settings.rivals if not bots.has(spec)]:
        raise InputError(
            f"the run's opponent {missing[0]} is not there: give every --opponent again, "
            "with that one's new place"
        )
    require_unchanged(settings.all_opponents, known, bots)
    if (made := steps_made(folder)) >= settings.steps + settings.rollout_size:
        raise InputError(f"--steps is too low: the run has made {made:,} already")
    # The bot that it began from may have changed since, and the run remembers what that was.
    start = {settings.init: known[stored.init]} if stored.init in known else {}
    return Config(settings, command, {**start, **fingerprints_of(settings.all_opponents, bots)})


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


def _shape_of_init(flags: Mapping[str, Any], bots: Bots) -> dict[str, Any]:
    """The settings that the network in ``--init`` decides. Only its width may grow."""
    if not flags.get("init"):
        return {}
    players = flags.get("players", Settings.players)
    start = bots[flags["init"]].policy(players).architecture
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
