"""The flags of a contest."""

from collections.abc import Sequence
from dataclasses import dataclass

from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.text import quoted

from ..evaluation.saving import MAX_LIMIT

MAX_TIME_LIMIT = 10**6
MIN_MEMORY_LIMIT = 64  # Python and NumPy alone need most of that.


@dataclass(frozen=True)
class ContestSettings:
    """The flags of a contest. The arena checks ``players``, ``games`` and ``seed``."""

    against: Sequence[str] = ()
    players: int = 2
    games: int = 2_000
    seed: int | None = None
    time_limit: float = 60  # seconds of thinking, for one match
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
