"""Starting a run and resuming one: all that happens before torch is needed."""

import contextlib
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from fourkind_env.batch.opponents import SELF
from fourkind_env.support.errors import InputError

from ..bots.built_in import BUILT_IN
from ..bots.specs import name_among, parse_spec
from .fingerprints import fingerprints_of, is_same_bot, known_fingerprint, require_unchanged
from .folder import Config, RunFolder
from .lifecycle import Location, require_same
from .metrics import steps_made
from .settings import ADJUSTABLE, SPEC_SETTINGS, Settings, checked_flags, flag, spec_name


@dataclass(frozen=True)
class Run:
    """One training job: its folder, and what is or will be stored there."""

    folder: RunFolder
    config: Config

    @property
    def settings(self) -> Settings:
        return self.config.settings

    def fingerprint_of(self, spec: str) -> str:
        """What one of the run's specs meant when the run met it, or "" if that is unknown."""
        return known_fingerprint(spec, self.config.fingerprints)

    def store(self) -> None:
        with self.folder.lock():
            self.folder.write_config(self.config)


def read_run(folder: RunFolder) -> Run:
    return Run(folder, folder.read_config())


@contextlib.contextmanager
def open_run(location: Location, flags: Mapping[str, Any]) -> Iterator[Run]:
    """A run that is checked, stored and locked."""
    flags = canonical_flags(flags)
    if (stored := location.resumed) and stored.is_group():
        raise InputError(f"{stored.path} holds a group of runs: resume it with train_seeds")
    config = resumed_config(stored, flags) if stored else new_config(flags)
    require_playable(config.settings)
    with location.open() as folder:
        run = Run(folder, config)
        run.store()
        yield run


def canonical_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags, checked, with specs that mean the same later and from any folder."""
    flags = checked_flags(flags)
    for name in flags.keys() & {"opponent", "eval_against"}:
        flags[name] = tuple(
            name_among(spec, [SELF]) or parse_spec(spec).text for spec in flags[name]
        )
    if flags.get("init"):
        flags["init"] = parse_spec(flags["init"]).text
    return flags


def new_config(flags: Mapping[str, Any]) -> Config:
    """The config of a run that starts with these canonical flags."""
    settings = Settings(**{**flags, **_shape_of_init(flags)})
    specs = [*settings.all_opponents, settings.init]
    return Config(settings, _command_for(flags), fingerprints_of(specs))


def resumed_config(folder: RunFolder, flags: Mapping[str, Any]) -> Config:
    """The stored config, with the flags that may change, and with its bots in their new places."""
    stored, command, known = folder.read_config()
    if folder.config_version() > 1:  # Version 1 keeps specs as typed, so a name may be a file.
        _require_names_not_hidden(stored.all_opponents)
    fixed = canonical_flags({k: v for k, v in asdict(stored).items() if k not in ADJUSTABLE})
    if len(given := flags.get("opponent", ())) == len(stored.opponent):
        pairs = zip(fixed["opponent"], given, strict=True)
        fixed["opponent"] = tuple(
            new if is_same_bot(old, new, known) else old for old, new in pairs
        )
    if stored.init and flags.get("init") and is_same_bot(fixed["init"], flags["init"], known):
        fixed["init"] = flags["init"]
    require_same(flags, fixed, "the run to resume")
    settings = replace(stored, **{**fixed, **flags})

    if missing := [spec for spec in settings.rivals if not parse_spec(spec).exists]:
        raise InputError(
            f"the run's opponent {missing[0]} is not there: give every --opponent again, "
            "with that one's new place"
        )
    require_unchanged(settings.all_opponents, known)
    if (made := steps_made(folder)) >= settings.steps + settings.rollout_size:
        raise InputError(f"--steps is too low: the run has made {made:,} already")
    # The bot that it began from may have changed since, and the run remembers what that was.
    start = {settings.init: known[stored.init]} if stored.init in known else {}
    return Config(settings, command, {**start, **fingerprints_of(settings.all_opponents)})


def require_playable(settings: Settings) -> None:
    """Refuse an opponent that cannot be loaded, or cannot play at the run's table."""
    for spec in settings.all_opponents:
        parse_spec(spec).load(players=settings.players)


def _require_names_not_hidden(specs: list[str]) -> None:
    """Refuse a built-in name that has since given way to a file."""
    for name in specs:
        if name in BUILT_IN and (now := parse_spec(name).text) != name:
            raise InputError(
                f"the run's opponent is the built-in {name}, but here that name means {now}: "
                "resume it from another folder"
            )


def _shape_of_init(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that the network in ``--init`` decides. Only its width may grow."""
    if not flags.get("init"):
        return {}
    players = flags.get("players", Settings.players)
    start = parse_spec(flags["init"]).policy(players).architecture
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
