"""What a contest leaves behind: the marks for the teacher, and a note for each author."""

import collections
import contextlib
import itertools
import re
import statistics
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from fourkind_env.games.record_format import serialize_record
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import write_atomically
from fourkind_env.support.spreadsheets import as_csv
from fourkind_env.support.text import escape_controls, shell_line

from ..evaluation.ranking import Rating
from .entry_log import MAX_OUTPUT, EntryLog, Incident
from .faults import Status
from .matches import MatchResult
from .process_agent import MAX_RECORDS
from .running import Marks

USUAL_PARENT = Path("contests")
ENTRIES = "entries"  # the folder with a folder for each
_NOT_FOR_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Standing(NamedTuple):
    """One entry, over all its matches."""

    name: str
    status: Status
    message: str
    results: list[MatchResult]
    rating: Rating | None

    def mean(self, measure: str) -> float:
        return statistics.fmean(getattr(result, measure) for result in self.results)


def standings(outcome: Marks) -> list[Standing]:
    """In the order of their files."""
    ratings, results = {r.agent: r for r in outcome.ranking}, collections.defaultdict(list)
    for result in outcome.results:
        results[result.agent].append(result)
    return [
        Standing(name, *_verdict(conduct), results[name], ratings.get(name))
        for name, conduct in outcome.conducts.items()
    ]


def best_first(outcome: Marks) -> list[Standing]:
    """In the ranking's order, or alone by their turns."""
    places = {rating.agent: place for place, rating in enumerate(outcome.ranking)}
    return sorted(standings(outcome), key=lambda s: places.get(s.name, s.mean("mean_rounds")))


def as_document(outcome: Marks) -> dict[str, Any]:
    return {
        "entries": [
            {"name": s.name, "status": s.status, "message": s.message} for s in standings(outcome)
        ],
        "results": [asdict(result) for result in outcome.results],
        "ranking": [asdict(rating) for rating in outcome.ranking],
        "left_out": [item._asdict() for item in outcome.left_out],
        "seed": outcome.rules.seed,
    }


def _verdict(conduct: EntryLog) -> tuple[Status, str]:
    for incident in conduct.costliest_first[:1]:
        return incident.fault.status, escape_controls(incident.fault.message)
    return Status.OK, ""


@contextlib.contextmanager
def claimed_folder(out: Path | None) -> Iterator[Path]:
    """A folder that holds no earlier results. If the block writes nothing, it is given back."""
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder, and results are never overwritten")
    was_there = bool(out and out.exists())
    numbered = (USUAL_PARENT / str(number) for number in itertools.count(1))
    for folder in [out] if out else (path for path in numbered if not path.exists()):
        with contextlib.suppress(FileExistsError):  # Another contest was quicker.
            (folder / ENTRIES).mkdir(parents=True)
            break
    else:
        raise InputError(f"another contest is writing in {out}")
    try:
        yield folder
    except BaseException:
        with contextlib.suppress(OSError):
            (folder / ENTRIES).rmdir()
            if not was_there:
                folder.rmdir()
        raise


def write_reports(outcome: Marks, folder: Path) -> dict[str, Path]:
    """Return where each entry's note is."""
    entries = standings(outcome)
    for name, rows in [
        ("results.csv", [_result_row(entry, r) for entry in entries for r in entry.results]),
        ("marks.csv", [_marks_row(entry) for entry in best_first(outcome)]),
    ]:
        write_atomically(folder / name, as_csv(list(rows[0]), rows))
    notes = {}
    for entry in entries:
        own, conduct = _new_folder(folder / ENTRIES, entry.name), outcome.conducts[entry.name]
        notes[entry.name] = own / "note.txt"
        write_atomically(notes[entry.name], _note(entry, conduct, outcome).encode())
        write_atomically(own / "output.txt", _printed(conduct).encode())
        for number, incident in enumerate(conduct.costliest_first[:MAX_RECORDS], start=1):
            if incident.record:
                write_atomically(own / f"fault-{number}.json", serialize_record(incident.record))
    return notes


def _result_row(entry: Standing, result: MatchResult) -> dict[str, object]:
    measures = ("win", "loss", "unfinished", "forfeited", "mean_rounds", "regret")
    return (
        {"entry": entry.name, "opponent": result.opponent, "status": entry.status.value}
        | {"games": result.games}
        | {name: getattr(result, name) for name in measures}
        | dict(zip(("win_low", "win_high"), result.win_interval, strict=True))
    )


def _marks_row(entry: Standing) -> dict[str, object]:
    rating = (entry.rating.rating, *entry.rating.rating_interval) if entry.rating else [None] * 3
    return (
        {"entry": entry.name, "status": entry.status.value}
        | {name: entry.mean(name) for name in ("win", "unfinished", "forfeited", "mean_rounds")}
        | dict(zip(("rating", "rating_low", "rating_high"), rating, strict=True))
        | {"message": entry.message}
    )


def _new_folder(parent: Path, name: str) -> Path:
    """Under a name that every system takes, also one that ignores letter case."""
    stem = re.sub(r'[<>:"/\\|?*]', "_", name)[:60].strip(" .") or "_"
    stem = "_" * bool(_NOT_FOR_WINDOWS.fullmatch(stem)) + stem
    names = itertools.chain([stem], (f"{stem} ({number})" for number in itertools.count(2)))
    folder = next(path for name in names if not (path := parent / name).exists())
    folder.mkdir()
    return folder


def _printed(conduct: EntryLog) -> str:
    text = _harmless(conduct.output[:MAX_OUTPUT].decode(errors="replace"))
    is_cut = max(len(conduct.output), len(text)) > MAX_OUTPUT
    return text[:MAX_OUTPUT] + f"\n[cut at {MAX_OUTPUT >> 10} KB]\n" * is_cut


def _harmless(text: str) -> str:
    return "\n".join(map(escape_controls, text.expandtabs().replace("\r\n", "\n").split("\n")))


def _note(entry: Standing, conduct: EntryLog, outcome: Marks) -> str:
    lines = [f"{entry.name}: {entry.status}", ""]
    if conduct.why_out:
        lines += [f"It was taken out and forfeited its matches, since {conduct.why_out}.", ""]
    for number, incident in enumerate(conduct.costliest_first[:MAX_RECORDS], start=1):
        lines += [*_account(number, incident), ""]
    lines += map(_result_in_words, entry.results)
    rules = outcome.rules
    limits = f"{rules.time_limit:g} s of thinking for each match, and {rules.memory_limit:,} MB"
    lines += ["", f"The limits were {limits}. What it printed is in output.txt.", ""]
    return _harmless("\n".join(lines))


def _account(number: int, incident: Incident) -> Iterator[str]:
    cost = f"{incident.games:,} game{'s' * (incident.games != 1)}"
    cost = cost if incident.games else "only games of the trial"
    yield f"Fault {number}, which cost {cost}: {incident.fault.message}"
    yield from (line for line in incident.fault.trace.splitlines() if line.startswith(" "))
    if incident.record:
        against = f" against {incident.opponent}" if incident.opponent else ""
        yield (
            f"It happened in the last position of this game{against}:"
            if incident.is_the_position
            else f"No single position could be blamed. This is one of the games it cost{against}:"
        )
        yield "  " + shell_line(["fourkind", "replay", f"fault-{number}.json"])


def _result_in_words(result: MatchResult) -> str:
    forfeited = f"forfeited {result.forfeited:.1%} of {result.games:,} games"
    if result.opponent is None:
        return f"Alone it took {result.mean_rounds:.2f} turns, and {forfeited}."
    return f"Against {result.opponent} it won {result.win:.1%}, and {forfeited}."
