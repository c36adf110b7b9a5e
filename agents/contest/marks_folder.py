"""The folder that a contest leaves: the marks, all that repeats them, and each author's note."""

import collections
import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fourkind_env.games.record_format import serialize_record
from fourkind_env.support.documents import serialize_document
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import write_atomically
from fourkind_env.support.locks import LOCK_NAME, lock_folder
from fourkind_env.support.names import distinct_names, make_free_folder
from fourkind_env.support.progress import Progress
from fourkind_env.support.spreadsheets import as_csv

from ..bots.entry_files import relative_name
from ..evaluation.score import installed_versions
from ..reports.folders import judge_files
from ..reports.mistakes import totals_by_kind
from .entries import MARKS_FILE
from .entry_log import MAX_INCIDENTS
from .marks import Marks, Standing
from .matches import MatchResult
from .notes import GAMES_FOLDER, fault_file_name, note_text, output_text

FORMAT, FORMAT_VERSION = "fourkind-contest", 1
NOTE_FILE = "note.txt"
_USUAL_PARENT = Path("contests")
_RESERVED_BY_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


@contextlib.contextmanager
def claim_folder(out: Path | None) -> Iterator[Path]:
    """Lock a folder that holds no results. One that is made here and stays empty is removed."""
    is_new = not (out and out.exists())
    folder = out or make_free_folder(_USUAL_PARENT / str(number) for number in itertools.count(1))
    if not is_new and (not folder.is_dir() or _holds_files(folder)):
        raise InputError(f"{out} is not an empty folder, and results are never overwritten")

    def tidy_up() -> None:
        with contextlib.suppress(OSError):  # A folder that is not empty stays.
            (folder / LOCK_NAME).unlink(missing_ok=True)
            if is_new:
                folder.rmdir()
            if not out:
                _USUAL_PARENT.rmdir()

    if_locked = f"another contest is writing in {folder}"
    with contextlib.ExitStack() as once_unlocked, lock_folder(folder, if_locked):
        once_unlocked.callback(tidy_up)
        yield folder


def entry_folders(marks: Marks, folder: Path) -> dict[str, Path]:
    """Each entry's own folder, under a name that every system takes, in any letter case."""
    names = [standing.name for standing in marks.standings]
    safe_names = distinct_names(map(_safe_folder_name, names), "{} ({})")
    return {name: folder / "entries" / safe for name, safe in zip(names, safe_names, strict=True)}


def write_marks(marks: Marks, folder: Path) -> None:
    """Write the whole folder, the most important files first."""
    document = serialize_document(FORMAT, FORMAT_VERSION, as_document(marks))
    write_atomically(folder / "contest.json", document)
    _write_csv(folder / MARKS_FILE, [_marks_row(marks, it) for it in marks.best_first])
    results = [_result_row(it, result) for it in marks.standings for result in it.results]
    _write_csv(folder / "results.csv", results)
    folders = entry_folders(marks, folder)
    for standing in marks.standings:
        own, log = folders[standing.name], standing.log
        own.mkdir(parents=True, exist_ok=True)
        write_atomically(own / NOTE_FILE, note_text(standing, marks.settings, None).encode())
        write_atomically(own / "output.txt", output_text(log).encode())
        for number, incident in enumerate(log.costliest_first[:MAX_INCIDENTS], start=1):
            if incident.record:
                write_atomically(own / fault_file_name(number), serialize_record(incident.record))
        for file, content in zip(_game_files(standing, own), log.saved_games, strict=True):
            file.parent.mkdir(exist_ok=True)
            write_atomically(file, content)


def add_mistakes_to_notes(marks: Marks, folder: Path, on_progress: Progress) -> None:
    """Have the coach judge the saved games, and write each entry's note again with its findings."""
    folders = entry_folders(marks, folder)
    files = [file for it in marks.standings for file in _game_files(it, folders[it.name])]
    games_by_folder = collections.defaultdict(list)
    for game in judge_files(files, on_progress, keep_copies=True).games:
        games_by_folder[game.path.parent].append(game)
    for standing in marks.standings:
        own = folders[standing.name]
        if games := games_by_folder[own / GAMES_FOLDER]:
            mistakes = totals_by_kind(games, alone=marks.settings.players == 1)
            write_atomically(
                own / NOTE_FILE, note_text(standing, marks.settings, mistakes).encode()
            )


def as_document(marks: Marks) -> dict[str, Any]:
    """What ``--json`` prints, and contest.json holds."""
    flags = asdict(marks.settings)
    return {
        "seed": flags.pop("seed"),
        "path": str(marks.path.absolute()),
        "flags": flags,
        "versions": installed_versions(),
        "opponents": [
            {"name": bot.name, "spec": bot.spec, "fingerprint": bot.fingerprint}
            for bot in marks.opponents
        ],
        "entries": [_entry_document(marks, standing) for standing in marks.standings],
        "results": [asdict(result) for it in marks.standings for result in it.results],
        "ranking": [asdict(rating) for rating in marks.ranking],
        "left_out": [item._asdict() for item in marks.left_out],
    }


def _entry_document(marks: Marks, standing: Standing) -> dict[str, Any]:
    return {
        "name": standing.name,
        "status": standing.status.value,
        "message": standing.message,
        "file": _file_name(marks, standing.entry.file),
        "class": standing.class_name or None,
        "passed_over": standing.passed_over,
        "remarks": standing.remarks,
        "fingerprint": standing.fingerprint,
        "sha256": {_file_name(marks, file): it for file, it in standing.file_digests.items()},
    }


def _marks_row(marks: Marks, standing: Standing) -> dict[str, object]:
    rating = standing.rating
    low, high = rating.rating_interval if rating else (None, None)
    return {
        "entry": standing.name,
        "status": standing.status.value,
        **{name: standing.mean(name) for name in ("win", "unfinished", "forfeited", "mean_rounds")},
        "rating": rating.rating if rating else None,
        "rating_low": low,
        "rating_high": high,
        "message": standing.message,
        "file": _file_name(marks, standing.entry.file),
        "class": standing.class_name,
        "passed_over": ", ".join(standing.passed_over),
        "remarks": "; ".join(standing.remarks),
    }


def _result_row(standing: Standing, result: MatchResult) -> dict[str, object]:
    measures = ("games", "win", "loss", "unfinished", "forfeited", "mean_rounds", "regret")
    low, high = result.win_interval
    return {
        "entry": standing.name,
        "opponent": result.opponent,
        "status": standing.status.value,
        **{name: getattr(result, name) for name in measures},
        "win_low": low,
        "win_high": high,
        "reward": result.reward,
    }


def _file_name(marks: Marks, file: Path | None) -> str | None:
    """A file's path from the contest's folder."""
    top = marks.path if marks.path.is_dir() else marks.path.parent
    return relative_name(file, top) if file else None


def _game_files(standing: Standing, own_folder: Path) -> list[Path]:
    numbers = range(1, len(standing.log.saved_games) + 1)
    return [own_folder / GAMES_FOLDER / f"game-{number}.json" for number in numbers]


def _write_csv(path: Path, rows: list[dict[str, object]]) -> None:
    write_atomically(path, as_csv(list(rows[0]), rows))


def _holds_files(folder: Path) -> bool:
    """Whether it has more than a contest that was killed leaves behind."""
    return any(not path.is_dir() and path.name != LOCK_NAME for path in folder.rglob("*"))


def _safe_folder_name(name: str) -> str:
    safe = re.sub(r'[<>:"/\\|?*]', "_", name)[:60].strip(" .") or "_"
    return f"_{safe}" if _RESERVED_BY_WINDOWS.fullmatch(safe) else safe
