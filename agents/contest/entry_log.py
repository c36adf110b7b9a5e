"""What is kept of an entry for its author: its faults, what they cost, and what it printed."""

from dataclasses import dataclass, field

from fourkind_env.games.records import Record

from .faults import Fault, Status

MAX_OUTPUT = 64 << 10  # bytes


@dataclass
class Incident:
    """One kind of fault, as it first happened."""

    fault: Fault
    opponent: str | None  # None if it had none
    games: int = 0  # that it cost, the trial's aside
    table: int | None = None  # until its game has been recorded
    record: Record | None = None
    is_the_position: bool = False  # whether the record's last position alone brings it about


@dataclass
class EntryLog:
    incidents: dict[tuple[Status, str], Incident] = field(default_factory=dict)
    output: bytearray = field(default_factory=bytearray)  # one byte more shows that it was cut
    why_out: str = ""  # why it was given no more matches

    @property
    def costliest_first(self) -> list[Incident]:
        return sorted(self.incidents.values(), key=lambda incident: -incident.games)

    def hear(self, printed: bytes) -> None:
        self.output += printed[: MAX_OUTPUT + 1 - len(self.output)]

    def add(self, incident: Incident) -> None:
        first = self.incidents.setdefault(incident.fault.kind, incident)
        if first is not incident:
            first.games += incident.games

    def absorb(self, later: "EntryLog") -> None:
        self.hear(bytes(later.output))
        self.why_out = self.why_out or later.why_out
        for incident in later.incidents.values():
            self.add(incident)
