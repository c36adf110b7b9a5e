"""What the routes call: dealing, opening and reviewing games, and watching bots."""

import contextlib
import copy
import hashlib
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

from fourkind_env.engine.rng import derive_seed
from fourkind_env.records import (
    GameResult,
    NotARecord,
    Outcome,
    Record,
    checked_name,
    result_of,
    serialize_record,
)
from fourkind_env.support.errors import AgentError, InputError, whole_number

from ..coach.phrases import sentence
from ..folders import lock_folder
from ..playing.controller import Controller, GameSeries, deal_record
from ..playing.display import Command, offer_of
from ..playing.game_pages import GameOptions, GamePage
from ..playing.presenter import Presenter
from ..playing.review_pages import ReviewPage
from ..reports.findings import findings_in, save_findings
from .bots import BotCatalog, OfferedBot, play_bot_game
from .coach_pool import CoachPool
from .lobby import free_lobby, study_lobby
from .messages import (
    Address,
    Answer,
    BotGame,
    Lobby,
    NewGame,
    Press,
    Redirect,
    Refusal,
    Section,
    Wait,
    log_for_host,
)
from .sessions import Session, SessionCache
from .store import MAX_GAMES_EACH, GameFile, GameStore, StoredGame, summarize
from .study import Study, default_opponent, require_no_study

OPEN_EACH = 3  # reviews, and viewings, that one visitor keeps open


@contextlib.contextmanager
def open_service(
    games: Path, opponents: Sequence[str] = (), study: int | None = None, seed: int | None = None
) -> Iterator["GameService"]:
    """The service for these flags of ``fourkind serve``, with its folder locked."""
    seed = None if seed is None else whole_number("--seed", seed, 0)
    if study is not None:
        whole_number("--study", study, 1, MAX_GAMES_EACH)
        if len(opponents) > 1:
            raise InputError("a study has one opponent, so give --opponent at most once")
        opponents = opponents or [default_opponent(games)]
    with contextlib.ExitStack() as stack:
        store = GameStore(games)
        catalog = stack.enter_context(contextlib.closing(BotCatalog(opponents)))
        for bot in catalog.own:
            bot.check(players=1 if bot.plays_only_alone and study is None else 2)
        in_use = f"another server keeps its games in {games}: choose another --games"
        stack.enter_context(lock_folder(games, in_use))
        if study is None:
            require_no_study(store)
        its_study = None if study is None else Study(store, catalog.own[0], study, seed)
        yield stack.enter_context(contextlib.closing(GameService(store, catalog, its_study, seed)))


class GameService:
    """Its methods may block, and any thread may call them.

    Locks are taken in this order: a visitor's, for dealing; a review's; a game's.
    """

    def __init__(
        self, store: GameStore, catalog: BotCatalog, study: Study | None, seed: int | None
    ) -> None:
        self._store, self._catalog, self.study, self._seed = store, catalog, study, seed
        self._coaches, self.sessions = CoachPool(), SessionCache()
        if not study:
            self._coaches.warm_up()

    def person_at(self, visitor: str) -> str:
        """A tag for whoever is at this browser. In a study, another name is another person."""
        name = self.study and self.study.name_of(visitor)
        return hashlib.sha256(ascii((visitor, name)).encode()).hexdigest()[:16]

    def lobby(self, visitor: str) -> Lobby:
        games, name = self._store.games_of(visitor), self._store.last_name(visitor) or ""
        if self.study:
            return study_lobby(self.study, games, name)
        return free_lobby(self._catalog, games, name)

    def start(self, visitor: str, form: NewGame) -> Redirect:
        try:
            name = checked_name(form.name) if form.name.strip() else None
        except InputError as error:
            raise Refusal(HTTPStatus.BAD_REQUEST, sentence(str(error))) from None
        if self.study:
            return self._deal(visitor, (self.study.bot,), name)
        rivals = self._catalog.at_a_table([form.opponent] * (form.players - 1), form.players)
        return self._deal(visitor, rivals, name)

    def respond(self, address: Address, press: Press | None) -> Answer:
        """What is at an address, after the press if there is one."""
        download = None if self.study else f"{address.path}/record"
        with self.sessions.lock(address):
            session = self._session_at(address)
            if (job := session.job) and not session.presenter:
                if not job.future.done():
                    return Wait("Reviewing the moves", job.done, job.total)
                self._finish_review(address, session)
            # These two lead to other addresses, so the presenter does not get them.
            if not any(session.would_do(press, it) for it in (Command.REVIEW, Command.AGAIN)):
                return session.respond(press, download)
        if press and press.command is Command.AGAIN:
            with self.sessions.lock(address.visitor):
                name = self._store.last_name(address.visitor)
                return self._deal(address.visitor, session.bots, name)
        with self.sessions.lock(review := address.in_section(Section.REVIEWS)):
            if earlier := self.sessions.get(review):
                earlier.presenter = None  # It begins with its summary again.
                if earlier.record != self._finished_record(address):
                    self.sessions.close(review)
        return Redirect(review.path)

    def watch(self, visitor: str, form: BotGame) -> Redirect:
        bots = self._catalog.at_a_table(form.bots, len(form.bots))
        address = self._new_viewing(visitor)
        try:
            page = play_bot_game(bots, self._coaches)
        except (AgentError, InputError, MemoryError) as error:
            log_for_host(error)
            message = "A bot has failed, so there is no game to watch."
            raise Refusal(HTTPStatus.BAD_GATEWAY, message) from None
        title = ", ".join(page.record.names)
        self.sessions.put(address, Session(title, page.record, Presenter(page)))
        return Redirect(address.path)

    def review_upload(self, visitor: str, content: bytes) -> Redirect:
        """Begin to review a record. That loads no bot."""
        address = self._new_viewing(visitor)
        try:
            record = self._coaches.parse_upload(content)
        except NotARecord:
            message = "That is not a record of a game: you get one from 'Download the record'."
            raise Refusal(HTTPStatus.BAD_REQUEST, message) from None
        except InputError as error:
            raise Refusal(HTTPStatus.BAD_REQUEST, sentence(str(error))) from None
        job = self._coaches.begin_review(record)
        self.sessions.put(address, Session("Your record", record, job=job))
        return Redirect(address.path)

    def download(self, address: Address) -> bytes:
        self._require_no_study()
        with self.sessions.lock(address):
            is_stored = address.section is not Section.VIEWINGS
            record = (
                self._finished_record(address) if is_stored else self._session_at(address).record
            )
        return serialize_record(self._catalog.without_paths(record))

    def close(self) -> None:
        self._catalog.close()  # A bot that hangs must not hold up the rest.
        self.sessions.close_idle(every_one=True)
        self._coaches.close()

    def _session_at(self, address: Address) -> Session:
        """The caller holds the address's lock. A game is as its file has it."""
        if address.section is not Section.GAMES:
            self._require_no_study()
        if session := self.sessions.get(address):
            if session.is_thinking or not (session.file and session.file.was_replaced()):
                return session
            self.sessions.close(address)
        if address.section is Section.VIEWINGS:
            raise Refusal(HTTPStatus.GONE, "This is no longer open: please open it again.")
        file = self._store.file_of(address)
        if address.section is Section.GAMES:
            self.sessions.make_room(address.section)
            return self._open_game(address, file.read(), file)
        record = self._finished_record(address)
        title = self._catalog.title_against(summarize(file.path, record).opponents)
        self._make_room(address.visitor, address.section)
        job = self._coaches.begin_review(record)
        return self.sessions.put(address, Session(title, record, job=job))

    # Games.

    def _deal(self, visitor: str, bots: tuple[OfferedBot, ...], name: str | None) -> Redirect:
        """Begin a visitor's next game, or lead to the one that they are to go on with."""
        with self.sessions.lock(visitor):
            games = self._store.games_of(visitor)
            try:
                if self.study:
                    name = self.study.enrol(visitor, name, games)
                    self._rename(visitor, games, name)
                    if self.study.is_complete(games):
                        return Redirect("/")
                    waiting = [game for game in games if game.goes_on]
                else:  # An untouched game serves again, so that a double click deals once.
                    untouched = (game for game in games[-1:] if game.is_untouched)
                    waiting = [
                        it for it in untouched if (self._bots_in(it), it.name) == (bots, name)
                    ]
                path = waiting[0].page_path if waiting else self._deal_new(visitor, bots, name).path
                return Redirect(path)
            except OSError as error:
                log_for_host(error)
                message = f"A new game cannot be saved: {error.strerror}."
                raise Refusal(HTTPStatus.INSUFFICIENT_STORAGE, message) from None

    def _deal_new(self, visitor: str, bots: tuple[OfferedBot, ...], name: str | None) -> Address:
        self.sessions.make_room(Section.GAMES)
        address, games_before = self._store.allocate(visitor)
        seed = None if self._seed is None else derive_seed(self._seed, f"game {games_before}")
        seed = self.study.seed_for(address.number) if self.study else seed
        specs = tuple(bot.spec for bot in bots)
        record = deal_record(dict(zip(specs, bots, strict=True)), specs, name, seed)
        with self.sessions.lock(address):
            (file := self._store.file_of(address)).save(record)
            self._open_game(address, record, file).is_new = True
        return address

    def _open_game(self, address: Address, record: Record, file: GameFile) -> Session:
        study, game = self.study, summarize(file.path, record)
        if (bots := self._bots_in(game)) is None and game.goes_on:
            raise Refusal(HTTPStatus.GONE, "This game's opponent is no longer on offer here.")
        games = self._store.games_of(address.visitor)
        finished = sum(other.is_finished for other in games if other.number != game.number)

        def other_results() -> Iterator[GameResult]:
            for other in self._store.games_of(address.visitor):
                is_alike = study or other.lineup == game.lineup
                if other.is_finished and is_alike and other.number != game.number:
                    yield other.result

        again = replace(offer_of(Command.AGAIN), primary=True)
        options = GameOptions(tips=not finished, ending_is_final=True)
        if study:
            again = replace(again, label=study.again_label(finished))
            labels = {Command.AGAIN: study.again_label(finished + 1)}
            withheld = Command.HINT, Command.UNDO, Command.REVIEW
            options = replace(options, without=withheld, labels=labels)
        elif bots is None:
            options = replace(options, without=[Command.AGAIN])
        # It can load only these bots, each by the spec that the record has for it.
        known = dict(zip(record.opponents, bots or (), strict=False))
        controller = Controller(record, known, coach=self._coaches.coach_against(record.opponents))
        page = GamePage(GameSeries(controller, other_results), options)
        session = Session(
            study.title_of(game, games) if study else self._catalog.title_against(game.opponents),
            record,
            Presenter(page),
            controller=controller,
            file=file,
            bots=bots or (),
            captions=("", *(bot.label for bot in bots)) if bots and not study else (),
            offers_if_spoiled=() if bots is None else (again,),
            is_spoiled=file.is_spoiled,
        )
        return self.sessions.put(address, session)

    def _bots_in(self, game: StoredGame) -> tuple[OfferedBot, ...] | None:
        return (self.study.bot,) if self.study else self._catalog.find_all(game.opponents)

    def _rename(self, visitor: str, games: list[StoredGame], name: str | None) -> None:
        for game in (game for game in games if game.name != name):
            address = Address(visitor, Section.GAMES, game.number)
            with self.sessions.lock(address):
                self.sessions.close(address)
                file = self._store.file_of(address)
                file.save(replace(file.read(), name=name))

    # Reviews and viewings, which are not stored.

    def _finished_record(self, address: Address) -> Record:
        """A game's record. It holds all the cards, so it is refused while the game goes on."""
        with self.sessions.lock(address := address.in_section(Section.GAMES)):
            session = self.sessions.get(address)
            if (
                session
                and session.file
                and not (session.is_thinking or session.file.was_replaced())
            ):
                record = copy.deepcopy(session.record)
            else:
                record = self._store.file_of(address).read()
        if result_of(record).outcome is Outcome.UNFINISHED:
            raise Refusal(HTTPStatus.CONFLICT, "That is for a game that has ended.")
        return record

    def _finish_review(self, address: Address, session: Session) -> None:
        assert session.job
        if session.job.future.exception():
            self.sessions.close(address)  # It is begun afresh at the next look.
        review = session.job.future.result()
        session.presenter = Presenter(ReviewPage(review))
        if address.section is Section.REVIEWS:  # The lobby then says what the mistakes cost.
            path = self._store.file_of(address).path
            save_findings(path, serialize_record(review.record), findings_in(review))

    def _new_viewing(self, visitor: str) -> Address:
        """An address with a random number, which a tab from before a restart does not have."""
        self._require_no_study()
        self._make_room(visitor, Section.VIEWINGS)
        return Address(visitor, Section.VIEWINGS, 1 + secrets.randbelow(10**9 - 1))

    def _make_room(self, visitor: str, section: Section) -> None:
        self.sessions.keep_latest(visitor, section, OPEN_EACH - 1)
        self.sessions.make_room(section)

    def _require_no_study(self) -> None:
        if self.study:
            raise Refusal(HTTPStatus.FORBIDDEN, "That is not part of this study.")
