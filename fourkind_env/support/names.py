"""Finding a name that is not taken, for a file, a folder or a row."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

REPEATED = "{} ({})"  # for a bot whose name another has


def numbered(name: str, pattern: str = "{}-{}") -> Iterator[str]:
    """The name and its substitutes without end: game, game-2, game-3 and so on."""
    yield name
    yield from (pattern.format(name, number) for number in itertools.count(2))


def free_paths(path: Path) -> Iterator[Path]:
    """Those of game.json, game-2.json, game-3.json and so on that do not exist."""
    paths = map(path.with_stem, numbered(path.stem))
    return (candidate for candidate in paths if not candidate.exists())


def make_free_folder(candidates: Iterable[Path]) -> Path:
    """Make the first of the folders that does not exist. Two processes never get the same one."""
    for path in candidates:
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            path.mkdir()
            return path
    raise FileExistsError("every name is taken")


def distinct_names(names: Iterable[str], pattern: str = "{}-{}") -> list[str]:
    """The names, with a number added to each that repeats an earlier one in any letter case."""
    taken: dict[str, str] = {}
    substitutes: dict[str, Iterator[str]] = {}  # Each goes on where it stopped.
    for name in names:
        candidates = substitutes.setdefault(name, numbered(name, pattern))
        free = next(candidate for candidate in candidates if candidate.casefold() not in taken)
        taken[free.casefold()] = free
    return list(taken.values())
