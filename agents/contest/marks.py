"""A contest's flags, and how it came out: each entry's standing, the ratings and the remarks."""

import collections
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.text import escape_controls, quoted, shorten_list

from ..bots.built_in import SHIPPED
from ..bots.entry_files import relative_name
from ..bots.specs import Bot
from ..evaluation.arena import MAX_LIMIT, ArenaResult, match_score
from ..evaluation.statistics import MatchScore, Rating, fit_ratings
from ..processes.child import Status
from .entries import Entry, LeftOut
from .seat import EntryLog

MAX_TIME_LIMIT = 10**6
MIN_MEMORY_LIMIT = 64  # Python and NumPy alone need most of that.

MatchNames = tuple[str, str]  # the names of a match's first bot and of its opponent


@dataclass(frozen=True)
class ContestSettings:
    """The flags of a contest. The arena checks ``players``, ``games`` and ``seed``."""

    against: Sequence[str] = ()
    players: int = 2
    games: int = 2_000
    seed: int | None = None
    time_limit: float = 60  # seconds on a processor, for one match
    memory_limit: int = 2_048  # MB
    single: bool = False
    save_games: int = 0  # for each entry

    def __post_init__(self) -> None:
        if not 0 < self.time_limit <= MAX_TIME_LIMIT:
            raise InputError(
                f"the time limit must be over 0 and at most {MAX_TIME_LIMIT:,} seconds, "
                f"not {quoted(self.time_limit)}"
            )
        whole_number("the memory limit in MB", self.memory_limit, MIN_MEMORY_LIMIT)
        whole_number("--save-games", self.save_games, 0, MAX_LIMIT)
        if self.against and self.players == 1:
            raise InputError("a lone player has no opponents, so leave out --against")


class Contestant(NamedTuple):
    """An entry, or a bot of ``--against``. Its name is handed back, so it tells of no folder."""

    name: str
    fingerprint: str
    entry: Entry | None = None
    bot: Bot | None = None


@dataclass(frozen=True, kw_only=True)
class EntryResult(ArenaResult):
    """The arena's result, and the share of games that the agent lost by a fault of its own."""

    forfeited: float


@dataclass(frozen=True)
class Standing:
    """One entry, over all its matches."""

    entry: Entry
    fingerprint: str
    file_digests: dict[Path, str]  # SHA-256, of the file that played and of those that it uses
    log: EntryLog
    results: list[EntryResult]
    rating: Rating | None
    remarks: list[str]

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def status(self) -> Status:
        """That of its costliest fault."""
        return next((it.fault.status for it in self.log.costliest_first), Status.OK)

    @property
    def message(self) -> str:
        return next((escape_controls(it.fault.message) for it in self.log.costliest_first), "")

    @property
    def class_name(self) -> str:
        """The class of the bot that its code made. A policy or a model has none."""
        return self.log.loaded.class_name if self.log.loaded else ""

    @property
    def played(self) -> str:
        """The file and the class that played, as its author knows them."""
        if self.entry.file is None:
            return "nothing"
        file = relative_name(self.entry.file, self.entry.folder)
        return f"{self.class_name} in {file}" if self.class_name else file

    @property
    def passed_over(self) -> list[str]:
        """The other classes and files that could have played."""
        classes = self.log.loaded.other_classes if self.log.loaded else []
        return classes + [relative_name(file, self.entry.folder) for file in self.entry.other_files]

    def mean(self, measure: str) -> float:
        """The mean of one field of its results."""
        return statistics.fmean(getattr(result, measure) for result in self.results)


@dataclass(frozen=True)
class Marks:
    """All that a contest has found."""

    path: Path
    settings: ContestSettings  # with the seed and the opponents that were used
    opponents: list[Contestant]  # of ``--against``
    names: list[str]  # of all the entries, in the order of their files
    standings: list[Standing]  # of those that have finished
    ranking: list[Rating]  # with the opponents
    left_out: list[LeftOut]
    confinement_gap: str  # what the system could not keep the entries from doing

    @property
    def is_complete(self) -> bool:
        return len(self.standings) == len(self.names)

    @property
    def best_first(self) -> list[Standing]:
        """The standings by their ratings, or alone by their turns."""
        if self.settings.players == 1:
            return sorted(self.standings, key=lambda it: it.mean("mean_rounds"))
        return sorted(
            self.standings,
            key=lambda it: (-it.rating.rating if it.rating else 0, it.mean("forfeited")),
        )


def rate_against_anchors(
    anchors: Sequence[str], results: Mapping[MatchNames, EntryResult], players: int
) -> list[Rating]:
    """Everybody's rating, best first. ``results`` has each match once.

    The anchors are rated among themselves, around 0. Each other bot is then rated by its matches
    against them, so that it moves nobody else's rating.
    """
    if not anchors:
        return []
    places = {name: place for place, name in enumerate(anchors)}
    newcomer = len(anchors)  # the place of a bot that is no anchor
    among_anchors: list[MatchScore] = []
    against_anchors = collections.defaultdict(list)
    for (first, second), result in results.items():
        first_place, second_place = places.get(first, newcomer), places.get(second, newcomer)
        match = match_score(first_place, second_place, result, players)
        if first in places and second in places:
            among_anchors.append(match)
        elif first in places or second in places:
            against_anchors[second if first in places else first].append(match)
    ranking = fit_ratings(anchors, among_anchors, players) or [Rating(anchors[0], 0.0, (0.0, 0.0))]
    given = {places[rating.agent]: rating.rating for rating in ranking}
    for name, matches in against_anchors.items():
        ranking += fit_ratings([*anchors, name], matches, players, given)
    return sorted(ranking, key=lambda rating: -rating.rating)


def remarks_by_entry(logs: Mapping[str, EntryLog], starters_moves: str) -> dict[str, list[str]]:
    """What a marker may want to look into: what each entry loaded, and whose moves it made."""
    by_moves = collections.defaultdict(list)
    for name, log in logs.items():
        by_moves[log.trial_moves].append(name)
    remarks: dict[str, list[str]] = {name: [] for name in logs}
    for name, log in logs.items():
        for bot in sorted(log.borrowed):
            kind = "shipped network" if bot in SHIPPED else "built-in bot"
            remarks[name].append(f"it loads the {kind} {escape_controls(bot)}")
        alike = by_moves[log.trial_moves] if log.trial_moves else []
        if alike and log.trial_moves == starters_moves:
            remarks[name].append("it makes the same moves as the starter")
        elif len(alike) > 1:
            others = shorten_list([other for other in alike if other != name])
            remarks[name].append(f"it makes the same moves as {others}")
    return remarks
