"""The texts that an entry's author gets."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from fourkind_env.support.text import escape_controls, pluralize, shell_line, shorten_list

from ..coach.phrases import cost_in_words
from ..processes.child import Status
from ..processes.confinement import installation
from ..reports.summaries import MistakeKindTotal
from .marks import ContestSettings, EntryResult, Standing
from .seat import MAX_INCIDENTS, MAX_OUTPUT, EntryLog, Incident

GAMES_FOLDER = "games"
_KINDS_OF_MISTAKE = 3
_MAX_PASSED_OVER = 20
_ADVICE = {
    Status.NOT_LOADED: "Mend this first, since a bot that cannot be loaded loses every game.",
    Status.CRASHED: "Mend the line that is named, since each error loses a game.",
    Status.ILLEGAL_MOVE: "Return one action for each row, from among those whose mask is 1.",
    Status.OUT_OF_TIME: "Make it quicker. NumPy can work on all the rows of a batch at once.",
    Status.OUT_OF_MEMORY: "Keep less in memory, and free what belongs to games that are over.",
}


def fault_file_name(number: int) -> str:
    return f"fault-{number}.json"


def note_text(
    standing: Standing, settings: ContestSettings, mistakes: Sequence[MistakeKindTotal] | None
) -> str:
    """An entry's note. ``mistakes`` is None unless its saved games have been judged."""
    log, paragraphs = standing.log, [[f"{standing.name}: {standing.status}"]]
    paragraphs.append(list(_describe_choice(standing)))
    if log.why_out:
        paragraphs.append([f"It was taken out and forfeited its matches, since {log.why_out}."])
    for number, incident in enumerate(log.costliest_first[:MAX_INCIDENTS], start=1):
        paragraphs.append(list(_describe_incident(number, incident)))
    if standing.status is not Status.OK:
        is_folder = standing.entry.path.is_dir()
        check = "fourkind contest " + ("FOLDER --single" if is_folder else "FILE")
        paragraphs.append([_ADVICE[standing.status], f"Then check your work with: {check}"])
    paragraphs.append([_describe_result(result) for result in standing.results])
    if mistakes is not None:
        games = len(log.saved_games)
        paragraphs.append(list(_describe_mistakes(mistakes, games, alone=settings.players == 1)))
    limits = (
        f"{settings.time_limit:g} s on a processor for each match, and {settings.memory_limit:,} MB"
    )
    paragraphs.append([f"The limits were {limits}. What it printed is in output.txt."])
    return _escape_lines("\n\n".join(map("\n".join, paragraphs)) + "\n")


def output_text(log: EntryLog) -> str:
    """The start of what a bot printed, made safe for a terminal."""
    text = _escape_lines(log.output[:MAX_OUTPUT].decode(errors="replace"))
    if max(len(log.output), len(text)) > MAX_OUTPUT:
        return f"{text[:MAX_OUTPUT]}\n[cut at {MAX_OUTPUT >> 10} KB]\n"
    return text


def _describe_choice(standing: Standing) -> Iterator[str]:
    yield f"What played: {standing.played}."
    if standing.passed_over:
        yield f"Passed over: {shorten_list(standing.passed_over, _MAX_PASSED_OVER)}."
        yield "To have another bot play, return it from make() in a bot.py at your folder's top."


def _describe_incident(number: int, incident: Incident) -> Iterator[str]:
    cost = pluralize(incident.games, "game") if incident.games else "only games of the trial"
    yield f"Fault {number}, which cost {cost}: {incident.fault.message}"
    yield from (line for line in incident.fault.trace.splitlines() if line.startswith(" "))
    if incident.record:
        against = f" against {incident.opponent}" if incident.opponent else ""
        if incident.is_the_position:
            yield f"It happened in the last position of this game{against}:"
        else:
            yield f"No single position could be blamed. This is one of the games it cost{against}:"
        yield "  " + shell_line(["fourkind", "replay", fault_file_name(number)])


def _describe_result(result: EntryResult) -> str:
    forfeited = f"forfeited {result.forfeited:.1%} of {result.games:,} games"
    if result.opponent is None:
        return f"Alone it took {result.mean_rounds:.2f} turns, and {forfeited}."
    return f"Against {result.opponent} it won {result.win:.1%}, and {forfeited}."


def _describe_mistakes(
    mistakes: Sequence[MistakeKindTotal], games: int, alone: bool
) -> Iterator[str]:
    saved = pluralize(games, "saved game")
    if not mistakes:
        yield f"The coach found no mistake in its {saved}."
        return
    yield f"The costliest kinds of mistake in its {saved}, by the coach's reckoning:"
    for number, total in enumerate(mistakes[:_KINDS_OF_MISTAKE], start=1):
        cost = f"{pluralize(total.count, 'time')}, for {cost_in_words(total.cost, alone)} in all"
        yield f"{number}. {total.kind.capitalize()}: {cost}."
        yield f"   In {GAMES_FOLDER}/{Path(total.file).name}: {total.example}"
    yield f"See them all with: {shell_line(['fourkind', 'report', GAMES_FOLDER])}"


def _escape_lines(text: str) -> str:
    """The text, safe for a terminal, and without the folders of the teacher's machine."""
    text = re.sub(r"[^\s\"']*fourkind-\w+[/\\]entry-\w+[/\\]?(?:work[/\\]?)?", "", text)
    for folder in sorted({*map(str, installation()), str(Path.home())}, key=len, reverse=True):
        text = text.replace(folder, "...") if folder != os.sep else text
    return "\n".join(map(escape_controls, text.expandtabs().replace("\r\n", "\n").split("\n")))
