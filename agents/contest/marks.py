"""How a contest came out: each entry's standing, and the ratings."""

import collections
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fourkind_env.support.text import escape_controls

from ..bots.entry_files import relative_name
from ..evaluation.arena import match_for_rating
from ..evaluation.ranking import Match, Rating, fit_ratings
from .entries import Entry, LeftOut
from .entry_log import EntryLog
from .faults import Status
from .matches import MatchResult, Pair, Participant
from .settings import ContestSettings


@dataclass(frozen=True)
class Standing:
    """One entry, over all its matches."""

    entry: Entry
    fingerprint: str
    file_digests: dict[Path, str]  # SHA-256, of the file that played and of those that it uses
    log: EntryLog
    results: list[MatchResult]
    rating: Rating | None
    remarks: list[str]

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def status(self) -> Status:
        """That of its costliest fault."""
        return self.log.costliest.fault.status if self.log.costliest else Status.OK

    @property
    def message(self) -> str:
        return escape_controls(self.log.costliest.fault.message) if self.log.costliest else ""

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
    opponents: list[Participant]  # of ``--against``
    standings: list[Standing]  # in the order of their files
    ranking: list[Rating]  # with the opponents
    left_out: list[LeftOut]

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
    anchors: Sequence[str], results: Mapping[Pair, MatchResult], players: int
) -> list[Rating]:
    """Everybody's rating, best first. ``results`` has each match once.

    The anchors are rated among themselves, around 0. Each other bot is then rated by its matches
    against them, so that it moves nobody else's rating.
    """
    if not anchors:
        return []
    places = {name: place for place, name in enumerate(anchors)}
    newcomer = len(anchors)  # the place of a bot that is no anchor
    among_anchors: list[Match] = []
    against_anchors = collections.defaultdict(list)
    for (first, second), result in results.items():
        first_place, second_place = places.get(first, newcomer), places.get(second, newcomer)
        match = match_for_rating(first_place, second_place, result, players)
        if first in places and second in places:
            among_anchors.append(match)
        elif first in places or second in places:
            against_anchors[second if first in places else first].append(match)
    ranking = fit_ratings(anchors, among_anchors, players) or [Rating(anchors[0], 0.0, (0.0, 0.0))]
    given = {places[rating.agent]: rating.rating for rating in ranking}
    for name, matches in against_anchors.items():
        ranking += fit_ratings([*anchors, name], matches, players, given)
    return sorted(ranking, key=lambda rating: -rating.rating)
