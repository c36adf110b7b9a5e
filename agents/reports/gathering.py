"""Finding the games in a folder, and having the new ones judged on every core."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, as_completed
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from fourkind_env.games.record_format import read_record, record_document
from fourkind_env.support.errors import InputError
from fourkind_env.support.workers import WorkerDied, Workers

from .findings import Findings, judge, load_findings, save_findings

STUDY_FILE = "study.json"  # A study's settings lie among its games.


class JudgedGame(NamedTuple):
    path: Path
    when: str  # it was started, or else last written
    findings: Findings


class Skipped(NamedTuple):
    file: str
    cause: str


def gathered(
    folder: Path, on_progress: Callable[[int, int], None]
) -> tuple[list[JudgedGame], list[Skipped]]:
    """The games in and below a folder, the earliest first, and the files that hold none."""
    if not folder.exists():
        raise InputError(f"there is no folder {folder}")
    games, skipped = [], []

    def add(path: Path, findings: Findings) -> None:
        written = datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(
            timespec="milliseconds"
        )
        games.append(JudgedGame(path, findings.started or written, findings))

    with Workers() as workers:
        pending: dict[Future[Findings], tuple[Path, bytes]] = {}
        for path in _files_in(folder):
            try:
                content = read_record(path)
                record_document(content, path)  # A stray file is not worth starting a worker for.
            except InputError as error:
                skipped.append(Skipped(str(path), str(error)))
                continue
            if findings := load_findings(path, content):
                add(path, findings)
            else:
                pending[workers.submit(judge, content, str(path))] = path, content
        for done, future in enumerate(as_completed(pending), start=1):
            path, content = pending[future]
            try:
                save_findings(path, content, future.result())
                add(path, future.result())
            except (InputError, WorkerDied) as error:
                skipped.append(Skipped(str(path), str(error)))
            on_progress(done, len(pending))
    return sorted(games, key=lambda game: (game.when, game.path)), sorted(skipped)


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")) if folder.is_dir() else [folder]:
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not (is_hidden or path.is_dir() or path == folder / STUDY_FILE):
            yield path
