"""What the text that names a bot means. Nothing here loads a bot or runs any of its code."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from fourkind_env.batch.opponents import HEURISTICS

from .compat.import_isolation import is_local

LEVELS = tuple(f"level{number}" for number in range(1, 6))  # from the weakest
BUILT_IN = (*HEURISTICS, "champion", "master", *LEVELS, "optimal")

_FACTORY = re.compile(r"(?:(.*)[/\\])?(\w+(?:\.\w+)*):(\w+)", flags=re.DOTALL)


class Factory(NamedTuple):
    folder: str | None  # where the module is, unless it is installed or in the current folder
    module: str
    name: str

    @property
    def place(self) -> Path | None:
        """The folder that its module is taken from, unless that is found anyway."""
        if self.folder is None:
            return Path.cwd().resolve() if is_local(self.module.partition(".")[0]) else None
        return _expanded(self.folder or os.sep).resolve()


def built_in(spec: str, names: tuple[str, ...] = BUILT_IN) -> str | None:
    """The name that a spec means. Another spelling of it yields to a file that is spelled so."""
    name = spec.strip().lower()
    return name if name in names and (spec == name or existing_path(spec) is None) else None


def existing_path(spec: str) -> Path | None:
    """The file or folder that a spec names. Like SB3, it lets ``.zip`` be left out."""
    try:
        paths = (_expanded(spec + suffix) for suffix in ("", ".zip"))
        return next((path for path in paths if spec and path.exists()), None)
    except OSError:  # too long for a path
        return None


def factory_in(spec: str) -> Factory | None:
    match = _FACTORY.fullmatch(spec)
    return Factory(*match.groups()) if match else None


def pinned(given: str | os.PathLike[str]) -> str:
    """The one spelling of a spec that means the same bot later, and from any folder.

    A ``Path`` is never a built-in name.
    """
    if isinstance(given, str) and (name := built_in(given)):
        return name
    spec = os.fspath(given)
    if path := existing_path(spec):
        real = path.resolve()
        return str(real.parent if real.name == "policy.npz" else real)
    if (factory := factory_in(spec)) and (folder := factory.place):
        return os.path.join(folder, f"{factory.module}:{factory.name}")  # noqa: PTH118
    return spec if factory or isinstance(given, str) else str(Path(spec).absolute())


def brief(spec: str) -> str:
    """A pinned spec as somebody in the current folder would write it."""
    short = spec.removeprefix(f"{Path.cwd()}{os.sep}")
    spellings = (short, f"{os.curdir}{os.sep}{short}")
    return next((s for s in spellings if not s.startswith("-") and pinned(s) == spec), spec)


def _expanded(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's takes ./~ for ~)
