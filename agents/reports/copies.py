"""Finding the files that hold the same game as another: downloads, backups and earlier saves."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path

from fourkind_env.games.record_format import load_record
from fourkind_env.games.records import Record

from .findings import Findings
from .identities import identities_in


def find_copies(games: Mapping[Path, Findings]) -> dict[Path, Path]:
    """For each file that is a copy, the one that counts in its place.

    That is the one in which the game has got furthest, and else the one that lies among most of
    its player's games.
    """
    games_beside = Counter((path.parent, found.name) for path, found in games.items())

    def precedence(path: Path) -> tuple[int, int, Path]:
        return -games_beside[path.parent, games[path].name], len(str(path)), path

    by_start = defaultdict(list)
    for path in sorted(games, key=precedence):
        by_start[_start_of(games[path], path)].append(path)
    candidates = (paths for paths in by_start.values() if len(paths) > 1)
    return {copy: original for paths in candidates for copy, original in _copies_among(paths)}


def _start_of(found: Findings, path: Path) -> Hashable:
    """What all files of one game have in common. A download may name its bots otherwise."""
    if found.started:
        return found.seed, found.started, found.name
    first, *rivals = (identity.key for identity in identities_in(found, path))
    return found.seed, first if found.bot else found.name, *rivals


def _copies_among(paths: list[Path]) -> Iterator[tuple[Path, Path]]:
    records = {path: load_record(path) for path in paths}

    def progress(path: Path) -> tuple[int, bool, bool]:
        return len(records[path].moves), records[path].tie, records[path].had_help

    originals: list[Path] = []
    for path in sorted(paths, key=progress, reverse=True):
        longer = (other for other in originals if _begins_with(records[other], records[path]))
        if original := next(longer, None):
            yield path, original
        else:
            originals.append(path)


def _begins_with(whole: Record, part: Record) -> bool:
    same_deal = (whole.deck, whole.first_player) == (part.deck, part.first_player)
    return same_deal and whole.moves[: len(part.moves)] == part.moves
