"""Who played in a game, and names that tell them all apart.

A bot is its fingerprint, wherever it lay. A person is a name in a folder, since a server keeps
each visitor's games in a folder of their own.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..bots.specs import identity_of
from .findings import Findings


class Identity(NamedTuple):
    """Whoever had one seat."""

    key: str  # equal for the same player
    name: str
    place: str  # a bot's spec, or a person's folder


def identities_in(findings: Findings, path: Path) -> list[Identity]:
    """One for each seat of the game in this file."""
    name, folder = findings.name or "Player 1", str(path.parent)
    own_fingerprint, *fingerprints = findings.fingerprints
    first = Identity(f"{name} in {folder}", name, folder)
    if findings.bot:
        first = _bot(name, findings.bot, own_fingerprint)
    return [first, *map(_bot, findings.rivals, findings.opponents, fingerprints)]


def distinct_labels(identities: Iterable[Identity]) -> dict[str, str]:
    """A label for each key: its name, and where others have that too, what tells it from them.

    A bot that played under several specs gets all their names, as in "level5 = master".
    """
    names_by_key: dict[str, dict[str, str]] = defaultdict(dict)  # each by place
    for identity in identities:
        names_by_key[identity.key].setdefault(identity.place, identity.name)
    places_by_name: dict[str, dict[str, str]] = defaultdict(dict)  # each by key
    for key, names in names_by_key.items():
        places_by_name[" = ".join(sorted(set(names.values())))][key] = min(names)
    labels = {}
    for name, places in places_by_name.items():
        places_differ = len(set(places.values())) == len(places)
        for key, place in places.items():
            labels[key] = (
                name if len(places) == 1 else f"{name} ({place if places_differ else key})"
            )
    return labels


def _bot(name: str, spec: str, fingerprint: str) -> Identity:
    return Identity(identity_of(spec, fingerprint), name, spec)
