"""Telling whether a spec still names the bot that it did. Nothing here runs a bot's code."""

import hashlib
import warnings
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from fourkind_env.support.errors import InputError

from ..bots.loading import is_data, policy_of
from ..bots.specs import built_in, existing_path, factory_in
from .settings import SELF

Fingerprints = Mapping[str, str]  # by pinned spec


def fingerprint(spec: str) -> str:
    """A digest of the weights, or of a factory's own file. Names and installed code have none."""
    if spec == SELF or built_in(spec) or is_gone(spec):
        return ""
    parts: list[bytes] = []
    if is_data(spec):
        parts = [array.tobytes() for array in policy_of(spec, players=2).weights.values()]
    elif path := existing_path(spec):
        try:
            with zipfile.ZipFile(path) as archive:
                parts = [archive.read("policy.pth")]
        except Exception as error:  # zipfile and zlib each raise errors of their own.
            raise InputError(f"{path} is damaged, or is not a model") from error
    elif (factory := factory_in(spec)) and factory.folder is not None:
        module = Path(factory.folder, *factory.module.split("."))
        files = filter(Path.is_file, (module.with_suffix(".py"), module / "__init__.py"))
        parts = [factory.name.encode() + file.read_bytes() for file in files]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16] if parts else ""


def fingerprints_of(specs: Iterable[str]) -> Fingerprints:
    return {spec: digest for spec in specs if (digest := fingerprint(spec))}


def is_gone(spec: str) -> bool:
    if spec == SELF or built_in(spec) or existing_path(spec):
        return False
    factory = factory_in(spec)
    return factory is None or (factory.folder is not None and not Path(factory.folder).exists())


def has_changed(spec: str, known: Fingerprints) -> bool:
    return spec in known and fingerprint(spec) != known[spec]


def has_moved(old: str, new: str, known: Fingerprints) -> bool:
    """Whether ``new`` is where the bot of ``old`` is now."""
    if old in known:
        return has_changed(old, known) and fingerprint(new) == known[old]
    # Without a fingerprint, any file may be it, but no name, and no code in a network's place.
    return is_gone(old) and bool(fingerprint(new)) and _factory_name(old) == _factory_name(new)


def require_unchanged(known: Fingerprints) -> None:
    """Other weights are another bot. An edit to code may be a repair, so it gets a warning."""
    for spec in known:
        if not has_changed(spec, known):
            continue
        if factory_in(spec) and not existing_path(spec):
            warnings.warn(f"the code of {spec} has changed since training began", stacklevel=1)
        else:
            fate = "is gone" if is_gone(spec) else "now holds another bot"
            raise InputError(
                f"{spec} {fate} since training began: put the first one back or name a copy of "
                "it, and --resume; or start a new run"
            )


def _factory_name(spec: str) -> tuple[str, str] | None:
    return (factory.module, factory.name) if (factory := factory_in(spec)) else None
