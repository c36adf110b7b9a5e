"""Telling whether a spec still names the bot that it did. Nothing here runs a bot's code."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

from fourkind_env.batch.opponents import SELF
from fourkind_env.support.errors import InputError

from ..bots.specs import Factory, Sb3File, Spec, parse_spec

Fingerprints = Mapping[str, str]  # by spec; only files have one, since a name never changes


def fingerprints_of(specs: Iterable[str]) -> Fingerprints:
    """What those of the specs that are files hold now."""
    files = {text: spec for text in specs if _is_file(spec := parse_spec(text))}
    return {text: digest for text, spec in files.items() if (digest := spec.fingerprint())}


def known_fingerprint(text: str, known: Fingerprints) -> str:
    """The bot that a spec meant when ``known`` was taken, or "" for a file that it lacks."""
    if text in known:
        return known[text]
    spec = parse_spec(text)
    return "" if _is_file(spec) else spec.fingerprint()


def is_same_bot(old: str, new: str, known: Fingerprints) -> bool:
    """Whether ``new`` may take the place of the stored spec ``old``."""
    if old == new or SELF in (old, new):
        return old == new
    before, now = parse_spec(old), parse_spec(new)
    if old in known or before.exists:
        return now.fingerprint() == (known.get(old) or before.fingerprint())
    # Early formats keep no fingerprint. A file may then be the lost one, if it is of its kind.
    if not (_is_file(now) and now.exists and _function_of(before) == _function_of(now)):
        return False
    warnings.warn(f"{new} is taken for {old}, of which no fingerprint is stored", stacklevel=1)
    return True


def require_unchanged(specs: Iterable[str], known: Fingerprints) -> None:
    """Refuse a file that now holds other weights. Edited code may be a repair, so it only warns."""
    for text in specs:
        spec = parse_spec(text)
        if text not in known or spec.fingerprint() == known[text]:
            continue
        if spec.exists and spec.runs_user_code and not isinstance(spec, Sb3File):
            warnings.warn(f"the code of {text} has changed since training began", stacklevel=1)
        else:
            fate = "now holds another bot" if spec.exists else "is gone"
            raise InputError(
                f"{text} {fate} since training began: put the first one back or name a copy of "
                "it, and --resume; or start a new run"
            )


def _is_file(spec: Spec) -> bool:
    """Whether it names a bot by its place, and not as a built-in or an installed one."""
    return Path(spec.text).is_absolute()


def _function_of(spec: Spec) -> tuple[str, str] | None:
    return (spec.module, spec.function) if isinstance(spec, Factory) else None
