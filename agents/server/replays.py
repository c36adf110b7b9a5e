"""Reviews and viewings: what visitors step through. None of it is stored."""

import secrets
from collections.abc import Sequence

from fourkind_env.games.phrases import sentence
from fourkind_env.games.record_format import serialize_record
from fourkind_env.games.records import Record
from fourkind_env.presenting.review import ReviewPage
from fourkind_env.support.errors import AgentError, InputError

from ..reports.findings import findings_in, save_findings
from .catalog import OfferedBot
from .coach_pool import CoachPool
from .errors import BadRequest, BotFailed, Gone, tell_host
from .games import VisitorGames
from .messages import Address, PageState, Press, Redirect, Section, Wait
from .modes import Mode
from .session_cache import SessionCache
from .sessions import PendingReview, ReplaySession
from .store import GameStore, summarize
from .watching import play_bot_game

OPEN_EACH = 3  # reviews, and viewings, that one visitor keeps open


class Replays:
    """All visitors' reviews and viewings. A review's lock is taken before its game's."""

    def __init__(
        self, store: GameStore, mode: Mode, games: VisitorGames, coaches: CoachPool
    ) -> None:
        self._store, self._mode, self._games, self._coaches = store, mode, games, coaches
        self.caches = {
            section: SessionCache[PendingReview | ReplaySession](section)
            for section in (Section.REVIEWS, Section.VIEWINGS)
        }

    def watch(self, visitor: str, bots: Sequence[OfferedBot]) -> Redirect:
        address = self._new_viewing(visitor)
        try:
            page = play_bot_game(bots, self._coaches.coach_against)
        except (AgentError, InputError, MemoryError) as error:
            tell_host(error)
            raise BotFailed("A bot has failed, so there is no game to watch.") from None
        session = ReplaySession(", ".join(page.record.names), page.record, lambda: page)
        self.caches[address.section].put(address, session)
        return Redirect(address.path)

    def review_upload(self, visitor: str, content: bytes) -> Redirect:
        """Begin to review a record. That loads no bot."""
        try:
            record = self._coaches.parse_upload(content)
        except InputError as error:
            raise BadRequest(sentence(str(error))) from None
        address = self._new_viewing(visitor)
        self._begin_review(address, "Your record", record)
        return Redirect(address.path)

    def rewind_review(self, address: Address) -> None:
        """Have a game's review begin with its summary again."""
        cache = self.caches[address.section]
        with cache.locks[address]:
            session = cache.get(address)
            if session and session.record != self._games.finished_record(address):
                cache.close(address)
            elif isinstance(session, ReplaySession):
                session.rewind()

    def respond(self, address: Address, press: Press | None) -> PageState | Wait:
        with self.caches[address.section].locks[address]:
            session = self._session_at(address)
            if isinstance(session, PendingReview):
                if not session.job.future.done():
                    return Wait("Reviewing the moves", session.job.done, session.job.total)
                session = self._finish_review(address, session)
            return session.respond(press, f"{address.path}/record")

    def viewed_record(self, address: Address) -> Record:
        return self._session_at(address).record

    def _session_at(self, address: Address) -> PendingReview | ReplaySession:
        if session := self.caches[address.section].get(address):
            return session
        if address.section is Section.VIEWINGS:
            raise Gone("This is no longer open: please open it again.")
        record = self._games.finished_record(address)
        title = self._mode.title_of(summarize(self._store.file_of(address).path, record), ())
        self._make_room(address.visitor, address.section)
        return self._begin_review(address, title, record)

    def _begin_review(self, address: Address, title: str, record: Record) -> PendingReview:
        session = PendingReview(title, record, self._coaches.begin_review(record))
        self.caches[address.section].put(address, session)
        return session

    def _finish_review(self, address: Address, pending: PendingReview) -> ReplaySession:
        cache = self.caches[address.section]
        cache.close(address)  # One that has failed is begun afresh at the next look.
        review = pending.job.future.result()
        session = ReplaySession(pending.title, pending.record, lambda: ReviewPage(review))
        cache.put(address, session)
        if address.section is Section.REVIEWS:  # The lobby then says what the mistakes cost.
            path = self._store.file_of(address).path
            save_findings(path, serialize_record(review.record), findings_in(review))
        return session

    def _new_viewing(self, visitor: str) -> Address:
        """An address with a random number, which a tab from before a restart does not have."""
        self._make_room(visitor, Section.VIEWINGS)
        return Address(visitor, Section.VIEWINGS, 1 + secrets.randbelow(10**9 - 1))

    def _make_room(self, visitor: str, section: Section) -> None:
        self.caches[section].keep_latest(visitor, OPEN_EACH - 1)
        self.caches[section].make_room()
