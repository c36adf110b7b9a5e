"""``GameService``: carries out whatever the page asks for. It knows nothing of HTTP."""

import contextlib
import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fourkind_env.games.record_file import RecordFile
from fourkind_env.games.record_format import serialize_record
from fourkind_env.games.records import Record, checked_name
from fourkind_env.games.series import GameSeries, Outcome, deal_record, outcome_of
from fourkind_env.games.words import sentence
from fourkind_env.presenting.display import Command
from fourkind_env.presenting.game import GamePage
from fourkind_env.presenting.review import ReviewPage
from fourkind_env.support.errors import AgentError, InputError, whole_number
from fourkind_env.support.locks import lock_folder

from ..playing.provider import BOT_PROVIDER
from ..reports.findings import findings_in, save_findings
from .catalog import BotCatalog
from .coach_pool import CoachPool
from .errors import (
    BadRequest,
    BotFailed,
    Conflict,
    Forbidden,
    Gone,
    NotFound,
    StorageFull,
    tell_host,
)
from .messages import Address, Answer, BotGame, Lobby, NewGame, Press, Redirect, Section, Wait
from .modes import FreePlay, Mode
from .session_cache import SessionCache
from .sessions import BOT_FAILED, GameSession, PendingReview, ReplaySession
from .store import GameStore
from .study import Study, require_no_study
from .watching import play_bot_game

OPEN_EACH = 3  # reviews, and viewings, that one visitor keeps open


@contextlib.contextmanager
def open_service(
    games: Path, opponents: Sequence[str] = (), study: int | None = None, seed: int | None = None
) -> Iterator["GameService"]:
    """The service for these flags of ``fourkind serve``, with its folder locked."""
    seed = None if seed is None else whole_number("--seed", seed, 0)
    store, catalog = GameStore(games), BotCatalog(opponents)
    with lock_folder(games, f"another server keeps its games in {games}: choose another --games"):
        mode: Mode
        if study is None:
            require_no_study(store)
            mode = FreePlay(catalog, seed)
        else:
            mode = Study(store, catalog, study, seed)
        with (
            contextlib.closing(CoachPool()) as coaches,
            contextlib.closing(GameService(store, catalog, coaches, mode)) as service,
        ):
            yield service


class GameService:
    """Its methods may block, and are called from many threads: for one address, one at a time."""

    def __init__(
        self, store: GameStore, catalog: BotCatalog, coaches: CoachPool, mode: Mode
    ) -> None:
        self._store, self._catalog, self._coaches, self._mode = store, catalog, coaches, mode
        self._provider = replace(
            BOT_PROVIDER,
            load_bot=catalog.load_bot,
            # In a study, not even where `skip` stops may tell who the opponent is.
            coach_against=lambda specs: coaches.coach_against(None if mode.withheld else specs),
        )
        self._games = SessionCache[GameSession](Section.GAMES)
        self._replays = {
            section: SessionCache[PendingReview | ReplaySession](section)
            for section in (Section.REVIEWS, Section.VIEWINGS)
        }

    def lobby(self, visitor: str) -> Lobby:
        return self._mode.lobby(self._store.games_of(visitor))

    def start(self, visitor: str, form: NewGame) -> Redirect:
        try:
            name = checked_name(form.name) if form.name.strip() else None
        except InputError as error:
            raise BadRequest(sentence(str(error))) from None
        return self._deal(visitor, self._mode.opponents_for(form), self._mode.enrol(visitor, name))

    def watch(self, visitor: str, form: BotGame) -> Redirect:
        self._require_records()
        specs = [self._catalog.spec_at(index) for index in form.bots]
        address = self._next_viewing(visitor)
        with _refuse_if_a_bot_fails():
            page = play_bot_game(self._catalog, self._provider, specs)
        session = ReplaySession(", ".join(page.record.names), page.record, page)
        self._replays[address.section].put(address, session)
        return Redirect(address.path)

    def open_record(self, visitor: str, content: bytes) -> Redirect:
        """Begin to review an upload. That loads no bot, and the record is not kept."""
        self._require_records()
        try:
            record = self._coaches.parse_upload(content)
        except InputError as error:
            raise BadRequest(sentence(str(error))) from None
        address = self._next_viewing(visitor)
        self._begin_review(address, "Your record", record)
        return Redirect(address.path)

    def respond(self, address: Address, press: Press | None) -> Answer:
        """What is at an address, after the press if there is one."""
        if address.section is Section.GAMES:
            return self._respond_in_game(address, press)
        return self._respond_in_replay(address, press)

    def download(self, address: Address) -> bytes:
        self._require_records()
        if address.section is Section.VIEWINGS:
            record = self._replay_at(address).record
        else:
            record = self._finished_record(address)
        return serialize_record(self._catalog.without_paths(record))

    def close_idle_sessions(self) -> None:
        self._games.close_idle()
        for cache in self._replays.values():
            cache.close_idle()

    def close(self) -> None:
        self._games.close_unused(0)
        for cache in self._replays.values():
            cache.close_unused(0)

    def _respond_in_game(self, address: Address, press: Press | None) -> Answer:
        session, review = self._game_at(address), address.in_section(Section.REVIEWS)
        command = press.command if press else None
        if command is Command.REVIEW and session.offers(command):
            return Redirect(review.path)
        if command is Command.AGAIN and session.offers(command):
            return self._deal(address.visitor, session.record.opponents, session.record.name)
        if command is Command.UNDO:
            self._replays[Section.REVIEWS].close(review)
        if command in (Command.REVIEW, Command.AGAIN):
            press = None
        download = f"{address.path}/record" if self._mode.shows_records else None
        return session.respond(press, download)

    def _respond_in_replay(self, address: Address, press: Press | None) -> Answer:
        session, cache = self._replay_at(address), self._replays[address.section]
        if isinstance(session, PendingReview):
            job = session.job
            if not job.future.done():
                return Wait("Reviewing the moves", job.done, job.total)
            cache.close(address)
            review = job.future.result()
            session = ReplaySession(session.title, session.record, ReviewPage(review))
            cache.put(address, session)
            if address.section is Section.REVIEWS:
                content = serialize_record(review.record)
                save_findings(self._store.path_of(address), content, findings_in(review))
        return session.respond(press, f"{address.path}/record")

    def _deal(self, visitor: str, opponents: tuple[str, ...], name: str | None) -> Redirect:
        if path := self._mode.instead_of_dealing(self._store.games_of(visitor), opponents, name):
            return Redirect(path)
        self._games.make_room()
        try:
            address, games_before = self._store.allocate(visitor)
            seed = self._mode.seed_for(address.number, games_before)
            record = deal_record(self._provider, opponents, name, seed)
            self._open_game(address, record, RecordFile(self._store.path_of(address)))
        except OSError as error:
            tell_host(error)
            raise StorageFull(f"A new game cannot be saved: {error.strerror}.") from None
        return Redirect(address.path)

    def _game_at(self, address: Address) -> GameSession:
        if session := self._games.get(address):
            return session
        self._games.make_room()
        file, record = self._read(address)
        return self._open_game(address, record, file)

    def _open_game(self, address: Address, record: Record, file: RecordFile) -> GameSession:
        with _refuse_if_a_bot_fails():
            series = GameSeries(record, self._provider, file)
        for game in self._store.games_of(address.visitor):
            is_alike = game.number != address.number and game.opponents == record.opponents
            if is_alike and game.outcome is not Outcome.UNFINISHED:
                series.earlier += Counter({game.outcome: 1, "turns": game.turns})
        title = self._mode.title_of(address.number, record.opponents, record.rivals)
        captions = ("", *(self._catalog.labels[spec] for spec in record.opponents))
        session = GameSession(title, captions, GamePage(series, self._mode.withheld))
        self._games.put(address, session)
        return session

    def _replay_at(self, address: Address) -> PendingReview | ReplaySession:
        if session := self._replays[address.section].get(address):
            return session
        if address.section is Section.VIEWINGS:
            raise Gone("This is no longer open: please open it again.")
        self._require_records()
        record = self._finished_record(address)
        title = self._mode.title_of(address.number, record.opponents, record.rivals)
        self._make_room(address.visitor, Section.REVIEWS)
        return self._begin_review(address, title, record)

    def _begin_review(self, address: Address, title: str, record: Record) -> PendingReview:
        session = PendingReview(title, record, self._coaches.begin_review(record))
        self._replays[address.section].put(address, session)
        return session

    def _next_viewing(self, visitor: str) -> Address:
        numbers = [it.number for it in self._replays[Section.VIEWINGS].addresses_of(visitor)]
        self._make_room(visitor, Section.VIEWINGS)
        return Address(visitor, Section.VIEWINGS, max(numbers, default=0) + 1)

    def _make_room(self, visitor: str, section: Section) -> None:
        cache = self._replays[section]
        for address in cache.addresses_of(visitor)[: 1 - OPEN_EACH]:
            cache.close(address)
        cache.make_room()

    def _read(self, address: Address) -> tuple[RecordFile, Record]:
        if not (path := self._store.path_of(address)).exists():
            raise NotFound("You have no such game.")
        try:
            return RecordFile.opened(path)
        except InputError as error:
            tell_host(error)
            raise Gone("This game's record is damaged.") from None

    def _finished_record(self, address: Address) -> Record:
        """A game's record. It holds all the cards, so it is refused while the game goes on."""
        session = self._games.get(address.in_section(Section.GAMES))
        record = copy.deepcopy(session.record) if session else self._read(address)[1]
        *_, end = record.positions()
        if outcome_of(end.winner, record.tie) is Outcome.UNFINISHED:
            raise Conflict("That is for a game that has ended.")
        return record

    def _require_records(self) -> None:
        if not self._mode.shows_records:
            raise Forbidden("That is not part of this study.")


@contextlib.contextmanager
def _refuse_if_a_bot_fails() -> Iterator[None]:
    try:
        yield
    except (AgentError, InputError) as error:
        tell_host(error)
        raise BotFailed(BOT_FAILED) from None
