"""What a server allows. All that sets a study apart is in its ``Mode``."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence

from fourkind_env.presenting.display import Command
from fourkind_env.presenting.narration import GOAL
from fourkind_env.support.seeds import derive_seed
from fourkind_env.support.text import join_words

from ..bots.specs import LEVELS
from . import history
from .catalog import BotCatalog
from .messages import Lobby, NewGame
from .store import StoredGame


class Mode(ABC):
    """Free play or a study. Its methods get one visitor's games, the earliest first."""

    withheld: tuple[Command, ...]  # from every game
    shows_records: bool  # whether there are reviews, watching, uploads and downloads

    @abstractmethod
    def lobby(self, games: Sequence[StoredGame]) -> Lobby: ...

    @abstractmethod
    def title_of(self, number: int, specs: Sequence[str], rivals: Sequence[str]) -> str: ...

    @abstractmethod
    def opponents_for(self, form: NewGame) -> tuple[str, ...]: ...

    @abstractmethod
    def enrol(self, visitor: str, name: str | None) -> str | None:
        """Take note of the name that a visitor gives, and return the one that they play under."""

    @abstractmethod
    def instead_of_dealing(
        self, games: Sequence[StoredGame], opponents: tuple[str, ...], name: str | None
    ) -> str | None:
        """The path at which a visitor who asks for a game goes on, if they get no new one."""

    @abstractmethod
    def seed_for(self, number: int, games_before: int) -> int | None:
        """The seed of a visitor's game, after so many of all visitors'."""


class FreePlay(Mode):
    """Visitors choose their opponents, and have the coach."""

    withheld, shows_records = (), True

    def __init__(self, catalog: BotCatalog, seed: int | None) -> None:
        self._catalog, self._seed = catalog, seed

    def lobby(self, games: Sequence[StoredGame]) -> Lobby:
        return Lobby(
            goal=GOAL,
            name=history.last_name(games),
            games=history.game_rows(games, self.title_of),
            opponents=tuple(self._catalog.labels.values()),
            levels=len(LEVELS),
            progress=history.progress_rows(games, self.title_of),
        )

    def title_of(self, number: int, specs: Sequence[str], rivals: Sequence[str]) -> str:
        if not specs:
            return "Alone"
        names = zip(specs, rivals or specs, strict=True)
        counts = Counter(self._catalog.labels.get(spec, name) for spec, name in names)
        kinds = [
            f"{count} \N{MULTIPLICATION SIGN} {label}" if count > 1 else label
            for label, count in counts.items()
        ]
        return f"Against {join_words(kinds)}"

    def opponents_for(self, form: NewGame) -> tuple[str, ...]:
        return (self._catalog.spec_at(form.opponent),) * (form.players - 1)

    def enrol(self, visitor: str, name: str | None) -> str | None:
        return name

    def instead_of_dealing(
        self, games: Sequence[StoredGame], opponents: tuple[str, ...], name: str | None
    ) -> str | None:
        """An untouched game serves again, so that a double click deals once."""
        if not games or not (last := games[-1]).is_untouched:
            return None
        return f"/games/{last.number}" if (last.opponents, last.name) == (opponents, name) else None

    def seed_for(self, number: int, games_before: int) -> int | None:
        return None if self._seed is None else derive_seed(self._seed, f"game {games_before}")
