"""Finding the games in a folder, and having the new ones judged on every core."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, as_completed
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from fourkind_env.games.record_format import parse_record, read_record
from fourkind_env.support.errors import InputError
from fourkind_env.support.progress import Progress, ignore_progress
from fourkind_env.support.workers import WorkerDied, Workers

from .findings import Findings, judge_record, load_findings, save_findings

STUDY_FILE = "study.json"  # A study's settings lie above its visitors' folders.


class JudgedGame(NamedTuple):
    path: Path
    findings: Findings

    @property
    def when(self) -> datetime:
        """When it was started, or else last written."""
        return self.findings.started or datetime.fromtimestamp(self.path.stat().st_mtime, UTC)


class SkippedFile(NamedTuple):
    file: str
    cause: str


class JudgedFiles(NamedTuple):
    games: list[JudgedGame]  # the earliest first
    skipped: list[SkippedFile]


def judge_folder(folder: Path, on_progress: Progress = ignore_progress) -> JudgedFiles:
    """Judge the games in and below a folder, or the one in a file."""
    if not folder.exists():
        raise InputError(f"there is no folder {folder}")
    return judge_files(_files_in(folder) if folder.is_dir() else [folder], on_progress)


def judge_files(paths: Iterable[Path], on_progress: Progress = ignore_progress) -> JudgedFiles:
    """Judge the games in these files. Only those without kept findings go to the coach."""
    games, skipped = [], []
    with Workers() as workers:
        pending: dict[Future[Findings], tuple[Path, bytes]] = {}
        for path in paths:
            try:
                content = read_record(path)
                if findings := load_findings(path, content):
                    games.append(JudgedGame(path, findings))
                    continue
                parse_record(content, path)  # A stray file is not worth starting a worker for.
                pending[workers.submit(judge_record, content, str(path))] = path, content
            except InputError as error:
                skipped.append(SkippedFile(str(path), str(error)))
        for done, future in enumerate(as_completed(pending), start=1):
            path, content = pending[future]
            try:
                save_findings(path, content, future.result())
                games.append(JudgedGame(path, future.result()))
            except WorkerDied as error:
                skipped.append(SkippedFile(str(path), str(error)))
            on_progress(done, len(pending))
    return JudgedFiles(sorted(games, key=lambda game: (game.when, game.path)), sorted(skipped))


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not (is_hidden or path.is_dir() or path == folder / STUDY_FILE):
            yield path
