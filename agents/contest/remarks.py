"""What a marker may want to look into. A remark changes no mark."""

import collections
import contextlib
import filecmp
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..bots.entry_files import shorten_list
from ..networks import weights
from .entry_log import EntryLog


def remarks_by_entry(logs: Mapping[str, EntryLog], starters_moves: str) -> dict[str, list[str]]:
    """For each entry, the shipped networks that it loaded, and whose moves it made in the trial."""
    by_moves = collections.defaultdict(list)
    for name, log in logs.items():
        by_moves[log.trial_moves].append(name)
    remarks: dict[str, list[str]] = {name: [] for name in logs}
    for name, log in logs.items():
        for network in _shipped_networks_among(log.npz_files):
            remarks[name].append(f"it loads the shipped network {network}")
        alike = by_moves[log.trial_moves] if log.trial_moves else []
        if alike and log.trial_moves == starters_moves:
            remarks[name].append("it makes the same moves as the starter")
        elif len(alike) > 1:
            others = shorten_list([other for other in alike if other != name])
            remarks[name].append(f"it makes the same moves as {others}")
    return remarks


def _shipped_networks_among(files: Iterable[str]) -> list[str]:
    """The names of the shipped networks that these files are, or are copies of."""
    names = set()
    for file in files:
        for shipped in Path(weights.__file__).parent.glob("*.npz"):
            with contextlib.suppress(OSError, ValueError):  # It may be gone, or be no path.
                if filecmp.cmp(file, shipped, shallow=False):
                    names.add(shipped.stem.rstrip("1234"))  # The digit is the table size.
    return sorted(names)
