"""The path at which scripts find the champion's policy files."""

from .bots.champion import champion_file

__all__ = ["champion_file"]
