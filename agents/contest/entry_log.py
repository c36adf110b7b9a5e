"""What is kept of an entry while it plays: what was loaded, its faults, its output, its games."""

from dataclasses import dataclass, field

from fourkind_env.games.records import Record

from .faults import Fault, Status
from .protocol import Loaded

MAX_OUTPUT = 64 << 10  # bytes
MAX_INCIDENTS = 10  # whose game is kept, and which a note tells of
_MAX_NPZ_FILES = 1_000


@dataclass
class Incident:
    """One kind of fault, as it first happened, with all that it has cost since."""

    fault: Fault
    opponent: str | None = None
    games: int = 0  # that it cost, apart from the trial's
    table: int | None = None  # where it happened, until that game has been recorded
    record: Record | None = None
    is_the_position: bool = False  # whether the record's last position alone brings it about


@dataclass
class EntryLog:
    """All that an entry's note and remarks are made from, apart from its results."""

    loaded: Loaded | None = None
    incidents: dict[tuple[Status, str], Incident] = field(default_factory=dict)
    output: bytearray = field(default_factory=bytearray)  # One byte more shows that it was cut.
    why_out: str = ""  # why it was given no more matches
    npz_files: set[str] = field(default_factory=set)  # that it opened
    trial_moves: str = ""  # a digest; empty if it did not finish the trial
    saved_games: list[bytes] = field(default_factory=list)  # as record files

    @property
    def costliest_first(self) -> list[Incident]:
        return sorted(self.incidents.values(), key=lambda incident: -incident.games)

    @property
    def costliest(self) -> Incident | None:
        return next(iter(self.costliest_first), None)

    def add_output(self, printed: bytes) -> None:
        self.output += printed[: MAX_OUTPUT + 1 - len(self.output)]

    def add_npz_file(self, path: str) -> None:
        if len(self.npz_files) < _MAX_NPZ_FILES:
            self.npz_files.add(path)

    def add_incident(self, incident: Incident) -> None:
        first = self.incidents.setdefault(incident.fault.kind, incident)
        if first is not incident:
            first.games += incident.games

    def extend(self, later: "EntryLog") -> None:
        """Add what another job has logged of the same entry."""
        self.loaded = self.loaded or later.loaded
        self.why_out = self.why_out or later.why_out
        self.trial_moves = self.trial_moves or later.trial_moves
        self.npz_files |= later.npz_files
        self.saved_games += later.saved_games
        self.add_output(bytes(later.output))
        for incident in later.incidents.values():
            self.add_incident(incident)
