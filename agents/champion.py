"""Where scripts find the champion's policy files. The bot itself is in ``bots.shipped``."""

from pathlib import Path

from .networks.weights import shipped_file


def champion_file(players: int) -> Path:
    return shipped_file("champion", players)
