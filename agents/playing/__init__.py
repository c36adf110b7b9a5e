"""Games with a person in them, against any bots and with the coach at hand."""

from .opening import open_game

__all__ = ["open_game"]
