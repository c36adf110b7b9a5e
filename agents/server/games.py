"""Dealing the visitors' games, and bringing them into memory."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from fourkind_env.games.advice import Coach
from fourkind_env.games.provider import BotProvider
from fourkind_env.games.records import Record
from fourkind_env.games.results import GameResult, Outcome, result_of
from fourkind_env.games.series import GameSeries, deal_record
from fourkind_env.presenting.commands import Command, offer_of
from fourkind_env.presenting.game import GameOptions, GamePage

from ..bots import specs
from ..playing.provider import provider_for
from .catalog import OfferedBot
from .errors import Conflict, Gone, StorageFull, tell_host
from .messages import Address, Redirect, Section
from .modes import Bots, Mode
from .session_cache import Locks, SessionCache
from .sessions import GameSession, GameSetup
from .store import GameFile, GameStore, summarize

CoachAgainst = Callable[[tuple[str, ...]], Coach]


def provider_of(bots: Iterable[tuple[str, OfferedBot]], coach_against: CoachAgainst) -> BotProvider:
    """A provider that knows only these bots, each by the spec that a record has for it."""
    known = dict(bots)
    return replace(
        provider_for(specs.Bots()),
        load_bot=lambda spec, players, seed: known[spec].load(players, seed),
        describe_bot=lambda spec: (known[spec].name, known[spec].bot.fingerprint),
        coach_against=coach_against,
    )


class VisitorGames:
    """All visitors' games. A visitor's lock is for dealing, and is taken before any game's."""

    def __init__(self, store: GameStore, mode: Mode, coach_against: CoachAgainst) -> None:
        self.cache = SessionCache[GameSession](Section.GAMES)
        self._store, self._mode, self._coach_against = store, mode, coach_against
        self._visitor_locks = Locks()

    def deal(self, visitor: str, bots: Bots, name: str | None) -> Redirect:
        """Begin a visitor's next game, or lead to the one that the mode has them go on with."""
        with self._visitor_locks[visitor]:
            games = self._store.games_of(visitor)
            name = self._mode.enrol(visitor, name, games)
            try:
                if self._mode.enrols_people:
                    self._rename(visitor, name)
                path = self._mode.instead_of_dealing(games, bots, name)
                return Redirect(path or self._deal_new(visitor, bots, name).path)
            except OSError as error:
                tell_host(error)
                raise StorageFull(f"A new game cannot be saved: {error.strerror}.") from None

    def deal_again(self, visitor: str, bots: Bots) -> Redirect:
        """As ``deal``, under the name that the visitor gave last."""
        with self._visitor_locks[visitor]:
            return self.deal(visitor, bots, self._store.last_name(visitor))

    def session_at(self, address: Address) -> GameSession:
        """The game as its file has it. The caller holds its lock."""
        if session := self.cache.get(address):
            if not session.file.was_replaced():
                return session
            self.cache.close(address)
        self.cache.make_room()
        file = self._store.file_of(address)
        return self._open(address, file.read(), file)

    def finished_record(self, address: Address) -> Record:
        """A game's record. It holds all the cards, so it is refused while the game goes on."""
        address = address.in_section(Section.GAMES)
        with self.cache.locks[address]:
            session = self.cache.get(address)
            if session and not session.file.was_replaced():
                record = copy.deepcopy(session.record)
            else:
                record = self._store.file_of(address).read()
        if result_of(record).outcome is Outcome.UNFINISHED:
            raise Conflict("That is for a game that has ended.")
        return record

    def _deal_new(self, visitor: str, bots: Bots, name: str | None) -> Address:
        self.cache.make_room()
        provider = provider_of(((bot.spec, bot) for bot in bots), self._coach_against)
        address, games_before = self._store.allocate(visitor)
        seed = self._mode.seed_for(address.number, games_before)
        record = deal_record(provider, tuple(bot.spec for bot in bots), name, seed)
        with self.cache.locks[address]:
            (file := self._store.file_of(address)).save(record)
            self._open(address, record, file, bots).is_new = True
        return address

    def _open(
        self, address: Address, record: Record, file: GameFile, bots: Bots | None = None
    ) -> GameSession:
        mode, game = self._mode, summarize(file.path, record)
        bots = bots or mode.bots_in(game)
        if bots is None and game.goes_on:
            raise Gone("This game's opponent is no longer on offer here.")
        games = self._store.games_of(address.visitor)
        finished = sum(other.is_finished for other in games if other.number != game.number)

        def other_results() -> Iterator[GameResult]:
            for other in self._store.games_of(address.visitor):
                is_alike = mode.enrols_people or other.lineup == game.lineup
                if other.is_finished and is_alike and other.number != game.number:
                    yield other.result

        provider = provider_of(zip(record.opponents, bots or (), strict=False), self._coach_against)
        without = mode.withheld if bots is not None else (Command.UNDO, Command.AGAIN)
        options = GameOptions(
            without=without,
            labels={Command.AGAIN: mode.again_label(finished + 1)},
            tips=not finished,
        )
        again = replace(offer_of(Command.AGAIN), label=mode.again_label(finished), primary=True)
        setup = GameSetup(
            bots,
            captions=("", *(bot.label for bot in bots)) if bots and mode.names_opponents else (),
            offers_if_spoiled=() if bots is None else (again,),
        )
        page = GamePage(GameSeries(record, provider, other_results=other_results), options)
        session = GameSession(mode.title_of(game, games), record, page, file, setup)
        self.cache.put(address, session)
        return session

    def _rename(self, visitor: str, name: str | None) -> None:
        """Put this name on all of a visitor's games."""
        for game in self._store.games_of(visitor):
            if game.name != name:
                address = Address(visitor, Section.GAMES, game.number)
                with self.cache.locks[address]:
                    self.cache.close(address)
                    file = self._store.file_of(address)
                    file.save(replace(file.read(), name=name))
