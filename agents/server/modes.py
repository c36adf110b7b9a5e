"""What a server allows. All that sets a study apart is in its ``Mode``."""

import functools
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence

from fourkind_env.presenting.commands import Command, offer_of
from fourkind_env.presenting.narration import GOAL
from fourkind_env.support.seeds import derive_seed
from fourkind_env.support.text import join_words

from ..bots.built_in import LADDER
from . import history
from .catalog import BotCatalog, OfferedBot
from .messages import Lobby, NewGame
from .store import Opponent, StoredGame

Games = Sequence[StoredGame]  # all of one visitor's, the earliest first
Bots = tuple[OfferedBot, ...]  # for the seats after the visitor's


class Mode(ABC):
    """Free play or a study."""

    withheld: tuple[Command, ...]  # from every game
    shows_records: bool  # whether there are reviews, watching, uploads and downloads
    names_opponents: bool
    enrols_people: bool  # whether a visitor is one named person, who makes way for the next

    @abstractmethod
    def lobby(self, games: Games, name: str) -> Lobby: ...

    @abstractmethod
    def title_of(self, game: StoredGame, games: Games) -> str: ...

    @abstractmethod
    def again_label(self, finished: int) -> str:
        """What the button after a game says, once a visitor has finished so many."""

    @abstractmethod
    def bots_for(self, form: NewGame) -> Bots: ...

    @abstractmethod
    def bots_in(self, game: StoredGame) -> Bots | None:
        """A stored game's opponents, if they are still on offer."""

    @abstractmethod
    def enrol(self, visitor: str, name: str | None, games: Games) -> str | None:
        """Take note of the name that a visitor gives, and return the one that they play under."""

    @abstractmethod
    def instead_of_dealing(self, games: Games, bots: Bots, name: str | None) -> str | None:
        """The path at which a visitor who asks for a game goes on, if they get no new one."""

    @abstractmethod
    def seed_for(self, number: int, games_before: int) -> int | None:
        """The seed of a visitor's game, after so many of all visitors'."""


class FreePlay(Mode):
    """Visitors choose their opponents, and have the coach."""

    withheld, shows_records, names_opponents, enrols_people = (), True, True, False

    def __init__(self, catalog: BotCatalog, seed: int | None) -> None:
        self._catalog, self._seed = catalog, seed

    def lobby(self, games: Games, name: str) -> Lobby:
        title_against = functools.cache(self._title_against)
        titles = {game.number: title_against(game.opponents) for game in games}
        return Lobby(
            goal=GOAL,
            name=name,
            games=history.game_rows(games, titles),
            opponents=tuple(bot.label for bot in self._catalog.bots),
            ladder=len(LADDER),
            chosen_opponent=self._last_opponent(games),
            chosen_players=len(games[-1].opponents) + 1 if games else 2,
            progress=history.progress_rows(games, titles),
        )

    def title_of(self, game: StoredGame, games: Games) -> str:
        return self._title_against(game.opponents)

    def again_label(self, finished: int) -> str:
        return offer_of(Command.AGAIN).label

    def bots_for(self, form: NewGame) -> Bots:
        return (self._catalog.bot_at(form.opponent),) * (form.players - 1)

    def bots_in(self, game: StoredGame) -> Bots | None:
        bots = tuple(filter(None, (self._catalog.find(*it) for it in game.opponents)))
        return bots if len(bots) == len(game.opponents) else None

    def enrol(self, visitor: str, name: str | None, games: Games) -> str | None:
        return name

    def instead_of_dealing(self, games: Games, bots: Bots, name: str | None) -> str | None:
        """An untouched game serves again, so that a double click deals once."""
        if not games or not (last := games[-1]).is_untouched:
            return None
        return last.page_path if (self.bots_in(last), last.name) == (bots, name) else None

    def seed_for(self, number: int, games_before: int) -> int | None:
        return None if self._seed is None else derive_seed(self._seed, f"game {games_before}")

    def _title_against(self, opponents: tuple[Opponent, ...]) -> str:
        counts = Counter(self._catalog.label_of(*opponent) for opponent in opponents)
        kinds = [
            f"{count} \N{MULTIPLICATION SIGN} {label}" if count > 1 else label
            for label, count in counts.items()
        ]
        return f"Against {join_words(kinds)}" if kinds else "Alone"

    def _last_opponent(self, games: Games) -> int:
        """The index of the bot that was last chosen; at first the host's own, or else level 2."""
        specs = [bot.spec for bot in self._catalog.bots]
        chosen = [game.opponents[0].spec for game in games if game.opponents]
        if chosen and chosen[-1] in specs:
            return specs.index(chosen[-1])
        return specs.index(self._catalog.own[0].spec) if self._catalog.own else 1
