"""What the text that names a bot means. Nothing here loads a bot or runs any of its code."""

import importlib.util
import os
import re
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from fourkind_env.batch.opponents import HEURISTICS

LEVELS = tuple(f"level{number}" for number in range(1, 6))  # from the weakest
BUILT_IN = (*HEURISTICS, "champion", "master", *LEVELS, "optimal")

_FACTORY = re.compile(r"(?:(.*)[/\\])?(\w+(?:\.\w+)*):(\w+)", flags=re.DOTALL)


class Factory(NamedTuple):
    folder: str | None  # where the module is, unless it is installed or in the current folder
    module: str
    name: str


def built_in(spec: str, names: tuple[str, ...] = BUILT_IN) -> str | None:
    """The name that a spec means. Another spelling of it yields to a file that is spelled so."""
    name = spec.strip().lower()
    return name if name in names and (spec == name or existing_path(spec) is None) else None


def existing_path(spec: str) -> Path | None:
    """The file or folder that a spec names. Like SB3, it lets ``.zip`` be left out."""
    try:
        paths = (Path(spec + suffix).expanduser() for suffix in ("", ".zip"))
        return next((path for path in paths if spec and path.exists()), None)
    except (OSError, RuntimeError):  # too long for a path, or ~nobody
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
    if factory := factory_in(spec):
        package = factory.module.partition(".")[0]
        if factory.folder is not None or _is_local(package):
            folder = Path(factory.folder or "").expanduser().resolve()
            return os.path.join(folder, f"{factory.module}:{factory.name}")  # noqa: PTH118
    return spec if factory or isinstance(given, str) else str(Path(spec).absolute())


def brief(spec: str) -> str:
    """A pinned spec as somebody in the current folder would write it."""
    short = spec.removeprefix(f"{Path.cwd()}{os.sep}")
    spellings = (short, f"{os.curdir}{os.sep}{short}")
    return next((s for s in spellings if not s.startswith("-") and pinned(s) == spec), spec)


def look_in(folder: str | None = None, beside: Path | None = None) -> None:
    """Let imports find a user's modules. An installed command does not look in its folder."""
    if folder is not None:
        sys.path.insert(0, str(Path(folder).expanduser().resolve()))
        return
    for place in (Path.cwd(), *([beside.resolve().parent] if beside else [])):
        if str(place) not in sys.path:
            sys.path.append(str(place))


def _is_local(package: str) -> bool:
    here = PathFinder.find_spec(package, [str(Path.cwd())])
    first = None if here is None or package == "__main__" else importlib.util.find_spec(package)
    return here is not None and (first is None or first.origin == here.origin)
