"""Who meets whom in a contest."""

import collections
from collections.abc import Container
from dataclasses import dataclass

from ..evaluation.arena import round_robin_pairs
from .matches import Pair, Participant

_MAX_TILE_SIZE = 6

Pairing = tuple[Participant, Participant]


@dataclass(frozen=True)
class Schedule:
    """Every entry meets each opponent. Without any, the entries meet one another, or play alone."""

    entries: list[Participant]
    opponents: list[Participant]
    players: int

    @property
    def is_round_robin(self) -> bool:
        return not self.opponents and self.players > 1

    @property
    def anchors(self) -> list[Participant]:
        """The bots that all meet one another, and so fix the scale of the ratings."""
        return self.entries if self.is_round_robin else self.opponents

    @property
    def tile_size(self) -> int:
        """How many entries stay loaded in a tile of a round robin, while others come and go."""
        return min(max(len(self.entries) // 4, 1), _MAX_TILE_SIZE)

    def rivals_of(self, entry: Participant) -> list[Participant]:
        """Those whom an entry meets. Alone, that is itself."""
        if self.is_round_robin:
            return [other for other in self.entries if other is not entry]
        return self.opponents or [entry]

    def anchor_matches(self) -> list[Pairing]:
        return [(self.anchors[first], self.anchors[second]) for first, second in self._pairs()]

    def all_matches(self) -> list[Pairing]:
        if self.is_round_robin:
            return self.anchor_matches()
        of_entries = [(entry, rival) for entry in self.entries for rival in self.rivals_of(entry)]
        return self.anchor_matches() + of_entries

    def tiles(self) -> list[list[Pairing]]:
        """A round robin's grid in squares, so that few processes are started and few are alive.

        The tiles do not depend on the cores, so neither does what an entry has been through.
        """
        tiles = collections.defaultdict(list)
        for first, second in sorted(self._pairs(), key=lambda pair: (max(pair), min(pair))):
            square = frozenset({first // self.tile_size, second // self.tile_size})
            tiles[square].append((self.entries[first], self.entries[second]))
        return list(tiles.values())

    def games_to_save(self, for_each_entry: int, out: Container[str]) -> dict[Pair, int]:
        """Each entry's games to save, spread evenly over its rivals that are not out."""
        counts = {}
        for entry in self.entries:
            rivals = [rival.name for rival in self.rivals_of(entry) if rival.name not in out]
            for place, rival in enumerate(rivals[:for_each_entry]):
                counts[entry.name, rival] = len(range(place, for_each_entry, len(rivals)))
        return counts

    def _pairs(self) -> list[tuple[int, int]]:
        """The matches among the anchors, as their places."""
        pairs = round_robin_pairs(len(self.anchors), self.players, both_ways=True)
        return [(first, second) for first, second in pairs if first != second]
