"""The folder that a contest leaves: the marks, all that repeats them, and each author's note.

Until all is there, it also has the outcome of each finished job, from which the marking goes on.
"""

import collections
import contextlib
import itertools
import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from fourkind_env.support.documents import serialize_document
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import REPEATED, distinct_names, write_atomically

from ..bots.entry_files import relative_name
from ..evaluation.score import installed_versions
from ..exports import save_csv
from ..folders import LOCK_NAME, lock_folder, make_free_folder
from ..progress import Progress
from ..reports.findings import judge_files
from ..reports.summaries import totals_by_kind
from .entries import MARKS_FILE, PROGRESS_FOLDER
from .marks import ContestSettings, EntryResult, Marks, Standing
from .notes import GAMES_FOLDER, fault_file_name, note_text, output_text
from .seat import MAX_INCIDENTS

Kept = TypeVar("Kept")

FORMAT, FORMAT_VERSION = "fourkind-contest", 2
NOTE_FILE = "note.txt"
_COMMAND = "command"  # among what is kept
_USUAL_PARENT = Path("contests")
_RESERVED_BY_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


@contextlib.contextmanager
def claim_folder(
    out: Path | None, path: Path, settings: ContestSettings
) -> Iterator[tuple[Path, ContestSettings]]:
    """Lock a folder that holds no results, or the unfinished marking of this very command.

    The settings come back with that marking's seed. A folder that gets no marks is left as it was.
    """

    def stored_in(folder: Path) -> ContestSettings | None:
        stored = load_progress(folder, _COMMAND, tuple[str, ContestSettings])
        if stored and stored[0] == str(path.resolve()) and settings.seed in (None, stored[1].seed):
            same = replace(settings, seed=stored[1].seed)
            return same if same == stored[1] else None
        return None

    settings = replace(settings, against=list(settings.against))  # as it is stored
    folder = out or next(filter(stored_in, sorted(_USUAL_PARENT.glob("*"))), None)
    is_new = not (folder and folder.exists())
    folder = folder or make_free_folder(_USUAL_PARENT / str(it) for it in itertools.count(1))
    if not (is_new or stored_in(folder) or (folder.is_dir() and not _holds_results(folder))):
        is_unfinished = (folder / PROGRESS_FOLDER).is_dir()
        held = "holds another command's unfinished marking" if is_unfinished else "is not empty"
        raise InputError(f"{folder} {held}, and results are never overwritten")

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
        yield folder, stored_in(folder) or settings
        shutil.rmtree(folder / PROGRESS_FOLDER, ignore_errors=True)


def save_command(folder: Path, path: Path, settings: ContestSettings) -> None:
    save_progress(folder, _COMMAND, (str(path.resolve()), settings))


def save_progress(folder: Path, key: str, value: object) -> None:
    (folder / PROGRESS_FOLDER).mkdir(exist_ok=True)
    # msgspec's own JSON refuses the surrogates that a file's name may have.
    content = json.dumps(msgspec.to_builtins(value)).encode()
    write_atomically(folder / PROGRESS_FOLDER / f"{key}.json", content)


def load_progress(folder: Path, key: str, kind: type[Kept]) -> Kept | None:
    """What was kept under a key. Whatever is missing or damaged is simply made again."""
    try:
        content = (folder / PROGRESS_FOLDER / f"{key}.json").read_bytes()
        return msgspec.convert(json.loads(content), kind)
    except (OSError, ValueError, msgspec.ValidationError):
        return None


def entry_folders(marks: Marks, folder: Path) -> dict[str, Path]:
    """Each entry's own folder, under a name that every system takes, in any letter case."""
    safe_names = distinct_names(map(_safe_folder_name, marks.names), REPEATED)
    return {name: folder / "entries" / it for name, it in zip(marks.names, safe_names, strict=True)}


def write_marks(marks: Marks, folder: Path, written: set[str]) -> None:
    """Write the most important files first, and then the notes that are not ``written`` yet."""
    document = serialize_document(FORMAT, FORMAT_VERSION, as_document(marks))
    write_atomically(folder / "contest.json", document)
    save_csv(folder / MARKS_FILE, [_marks_row(marks, it) for it in marks.best_first])
    results = [_result_row(it, result) for it in marks.standings for result in it.results]
    save_csv(folder / "results.csv", results)
    folders = entry_folders(marks, folder)
    for standing in (it for it in marks.standings if it.name not in written):
        own, log = folders[standing.name], standing.log
        shutil.rmtree(own, ignore_errors=True)  # It may be from a hand-in that has changed since.
        own.mkdir(parents=True)
        write_atomically(own / NOTE_FILE, note_text(standing, marks.settings, None).encode())
        write_atomically(own / "output.txt", output_text(log).encode())
        for number, incident in enumerate(log.costliest_first[:MAX_INCIDENTS], start=1):
            if incident.record:
                write_atomically(own / fault_file_name(number), incident.record)
        for file, content in zip(_game_files(standing, own), log.saved_games, strict=True):
            file.parent.mkdir(exist_ok=True)
            write_atomically(file, content)
        written.add(standing.name)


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
        "complete": marks.is_complete,
        "confined": not marks.confinement_gap,
        "opponents": [
            {"name": bot.name, "spec": bot.bot.spec, "fingerprint": bot.fingerprint}
            for bot in marks.opponents
            if bot.bot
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


def _result_row(standing: Standing, result: EntryResult) -> dict[str, object]:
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


def _holds_results(folder: Path) -> bool:
    """Whether it has more than a marking leaves that is stopped before its first mark."""
    files = (it.relative_to(folder) for it in folder.rglob("*") if not it.is_dir())
    return any(file.parts[0] not in (LOCK_NAME, PROGRESS_FOLDER) for file in files)


def _safe_folder_name(name: str) -> str:
    safe = re.sub(r'[<>:"/\\|?*]', "_", name)[:60].strip(" .") or "_"
    return f"_{safe}" if _RESERVED_BY_WINDOWS.fullmatch(safe) else safe
