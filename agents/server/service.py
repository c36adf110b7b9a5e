"""``GameService``: carries out whatever the page asks for. It knows nothing of HTTP."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from fourkind_env.games.phrases import sentence
from fourkind_env.games.record_format import serialize_record
from fourkind_env.games.records import checked_name
from fourkind_env.presenting.commands import Command
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.locks import lock_folder

from .catalog import BotCatalog
from .coach_pool import CoachPool
from .errors import BadRequest, Forbidden
from .games import VisitorGames
from .messages import Address, Answer, BotGame, Lobby, NewGame, Press, Redirect, Section
from .modes import FreePlay, Mode
from .replays import Replays
from .store import MAX_GAMES_EACH, GameStore
from .study import Study, default_opponent, require_no_study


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
            bot.check()
        in_use = f"another server keeps its games in {games}: choose another --games"
        stack.enter_context(lock_folder(games, in_use))
        mode: Mode
        if study is None:
            require_no_study(store)
            mode = FreePlay(catalog, seed)
        else:
            mode = Study(store, catalog.own[0], study, seed)
        yield stack.enter_context(contextlib.closing(GameService(store, catalog, mode)))


class GameService:
    """What the routes call. Its methods may block, and any thread may call them."""

    def __init__(self, store: GameStore, catalog: BotCatalog, mode: Mode) -> None:
        self._store, self._catalog, self._mode = store, catalog, mode
        self._coaches = CoachPool()
        self._games = VisitorGames(store, mode, self._coaches.coach_against)
        self._replays = Replays(store, mode, self._games, self._coaches)
        if Command.HINT not in mode.withheld:
            self._coaches.warm_up()

    def lobby(self, visitor: str) -> Lobby:
        return self._mode.lobby(self._store.games_of(visitor), self._store.last_name(visitor) or "")

    def start(self, visitor: str, form: NewGame) -> Redirect:
        try:
            name = checked_name(form.name) if form.name.strip() else None
        except InputError as error:
            raise BadRequest(sentence(str(error))) from None
        return self._games.deal(visitor, self._mode.bots_for(form), name)

    def make_way(self) -> Redirect:
        """Where the next person at a visitor's computer begins, if they may."""
        if not self._mode.enrols_people:
            raise Forbidden("That is only for a study.")
        return Redirect("/")

    def watch(self, visitor: str, form: BotGame) -> Redirect:
        self._require_records()
        return self._replays.watch(visitor, [self._catalog.bot_at(index) for index in form.bots])

    def review_upload(self, visitor: str, content: bytes) -> Redirect:
        self._require_records()
        return self._replays.review_upload(visitor, content)

    def respond(self, address: Address, press: Press | None) -> Answer:
        """What is at an address, after the press if there is one."""
        if address.section is Section.GAMES:
            return self._respond_in_game(address, press)
        self._require_records()
        return self._replays.respond(address, press)

    def download(self, address: Address) -> bytes:
        self._require_records()
        if address.section is Section.VIEWINGS:
            record = self._replays.viewed_record(address)
        else:
            record = self._games.finished_record(address)
        return serialize_record(self._catalog.without_paths(record))

    def close_idle_sessions(self) -> None:
        self._games.cache.close_idle()
        for cache in self._replays.caches.values():
            cache.close_idle()

    def close(self) -> None:
        self._catalog.close()  # A bot that hangs must not hold up the rest.
        self._games.cache.close_unused(0)
        for cache in self._replays.caches.values():
            cache.close_unused(0)
        self._coaches.close()

    def _respond_in_game(self, address: Address, press: Press | None) -> Answer:
        """Review and Play again lead to other addresses, so the presenter does not get them."""
        review = address.in_section(Section.REVIEWS)
        download = f"{address.path}/record" if self._mode.shows_records else None
        with self._games.cache.locks[address]:
            session = self._games.session_at(address)
            leads_to_review, deals_again, undoes = (
                session.would_do(press, command)
                for command in (Command.REVIEW, Command.AGAIN, Command.UNDO)
            )
            state = session.respond(None if leads_to_review or deals_again else press, download)
        if deals_again:
            return self._games.deal_again(address.visitor, session.setup.bots or ())
        if leads_to_review:
            self._replays.rewind_review(review)
            return Redirect(review.path)
        if undoes:
            self._replays.caches[Section.REVIEWS].close(review)
        return state

    def _require_records(self) -> None:
        if not self._mode.shows_records:
            raise Forbidden("That is not part of this study.")
