"""``Club``: the house behind the routes. It decides who gets to see and do what."""

import contextlib
import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from pathlib import Path

from fourkind_env.games import words
from fourkind_env.games.record_file import RecordFile
from fourkind_env.games.record_format import serialize_record
from fourkind_env.games.records import PERSON, Record, checked_name
from fourkind_env.games.series import GameSeries, Outcome, deal_record, outcome_of
from fourkind_env.presenting.display import Command
from fourkind_env.presenting.game import GamePage
from fourkind_env.presenting.narration import GOAL
from fourkind_env.presenting.review import ReviewPage
from fourkind_env.support.errors import AgentError, InputError, whole_number
from fourkind_env.support.seeds import derive_seed

from ..bots.specs import LEVELS
from ..reports.findings import findings_in, save_findings
from . import history
from .coach_pool import Coaches
from .menu import Menu
from .messages import Answer, Go, Input, Lobby, NewGame, Place, Refusal, Wait, Watching
from .sessions import BOT_FAILED, OpenTables, Table, tell_host
from .store import Entry, Shelf
from .study import WITHHELD, Study, require_no_study
from .watching import watched

OPEN_EACH = 3  # reviews, and viewings, that one visitor keeps open


@contextlib.contextmanager
def opened_club(
    games: Path, opponents: Sequence[str] = (), study: int | None = None, seed: int | None = None
) -> Iterator["Club"]:
    """These are the flags of ``fourkind serve``."""
    seed, shelf = None if seed is None else whole_number("--seed", seed, 0), Shelf(games)
    with contextlib.closing(Coaches()) as coaches:
        # In a study, not even where `skip` stops may tell who the opponent is.
        menu = Menu(
            opponents, coaches.against if study is None else lambda _: coaches.against(None)
        )
        with shelf.claimed(), contextlib.closing(OpenTables()) as tables:
            if study is None:
                require_no_study(shelf)
            rules = None if study is None else Study(shelf, study, menu.own, seed)
            if rules:
                menu.labels = {rules.opponent: ""}
            yield Club(shelf, menu, coaches, tables, rules, seed)


class Club:
    def __init__(
        self,
        shelf: Shelf,
        menu: Menu,
        coaches: Coaches,
        tables: OpenTables,
        study: Study | None,
        seed: int | None,
    ) -> None:
        self._shelf, self._menu, self._coaches, self._tables = shelf, menu, coaches, tables
        self._study, self._seed = study, seed

    def lobby(self, visitor: str) -> Lobby:
        entries = self._shelf.entries(visitor)
        name, games = (
            entries[-1].name if entries else None,
            history.past_games(entries, self._title),
        )
        if not self._study:
            labels, standings = (
                tuple(self._menu.labels.values()),
                history.standings(entries, self._title),
            )
            return Lobby(GOAL, name or "", labels, len(LEVELS), games, standings, None)
        begun = self._shelf.last_number(visitor)
        finished = begun - bool(
            begun and not self._game(Place(visitor, "games", begun)).display.is_over
        )
        return Lobby(GOAL, name or "", (), 0, games, (), self._study.in_words(begun, finished))

    def start(self, visitor: str, wish: NewGame) -> Go:
        try:
            name = checked_name(wish.name) if wish.name.strip() else None
        except InputError as error:
            raise Refusal(HTTPStatus.BAD_REQUEST, words.sentence(str(error))) from None
        if self._study:
            return self._deal(visitor, (self._study.opponent,), self._study.enrol(visitor, name))
        return self._deal(visitor, (self._menu.spec_at(wish.opponent),) * (wish.players - 1), name)

    def watch(self, visitor: str, wish: Watching) -> Go:
        self._require_no_study()
        specs, place = [self._menu.spec_at(bot) for bot in wish.bots], self._next_viewing(visitor)
        with _bots_failing():
            page = watched(self._menu, specs)
        (table := Table(", ".join(page.record.names), page.record)).show(page)
        self._tables.add(place, table)
        return Go(place.path)

    def open_record(self, visitor: str, content: bytes) -> Go:
        """It is only reviewed, which loads no bot, and it is not kept."""
        self._require_no_study()
        try:
            record = self._coaches.read(content)
        except InputError as error:
            raise Refusal(HTTPStatus.BAD_REQUEST, words.sentence(str(error))) from None
        place = self._next_viewing(visitor)
        self._begin_review(place, Table("Your record", record))
        return Go(place.path)

    def look(self, place: Place) -> Answer:
        return self._answer(place, None)

    def act(self, place: Place, given: Input) -> Answer:
        if place.kind != "games":
            return self._answer(place, given)
        table = self._game(place)
        if given.command not in (Command.REVIEW, Command.AGAIN):
            if given.command is Command.UNDO:
                self._tables.drop(place._replace(kind="reviews"))
            return self._answer(place, given)
        if not table.offers(given.command):
            return self._answer(place, None)
        if given.command is Command.REVIEW:
            return Go(place._replace(kind="reviews").path)
        return self._deal(place.visitor, table.record.opponents, table.record.name)

    def download(self, place: Place) -> bytes:
        self._require_no_study()
        record = self._viewing(place).record if place.kind == "viewings" else self._finished(place)
        return serialize_record(self._menu.without_paths(record))

    def tidy(self) -> None:
        self._tables.tidy()

    def _answer(self, place: Place, given: Input | None) -> Answer:
        table = {"games": self._game, "reviews": self._review, "viewings": self._viewing}[
            place.kind
        ](place)
        if job := table.reviewing:
            if not job.future.done():
                return Wait("Reviewing the moves", job.done, job.total)
            if job.future.exception():
                self._tables.drop(place)
            table.show(ReviewPage(review := job.future.result()))
            if place.kind == "reviews":
                save_findings(
                    self._shelf.path_of(place), serialize_record(review.record), findings_in(review)
                )
        return table.view(given, None if self._study else f"{place.path}/record")

    def _deal(self, visitor: str, opponents: tuple[str, ...], name: str | None) -> Go:
        """An untouched game serves again, so that a double click deals once."""
        last = Place(visitor, "games", self._shelf.last_number(visitor))
        if self._study and last.number:
            if not self._game(last).display.is_over:
                return Go(last.path)
            if last.number >= self._study.games:
                return Go("/")
        elif (table := self._tables.get(last)) and _is_untouched(table, opponents, name):
            return Go(last.path)
        self._tables.make_room("games")
        try:
            place, before = self._shelf.make_room(visitor)
            seed = None if self._seed is None else derive_seed(self._seed, f"game {before}")
            seed = self._study.seed_for(place.number) if self._study else seed
            self._seat(
                place,
                deal_record(self._menu.provider, opponents, name, seed),
                RecordFile(self._shelf.path_of(place)),
            )
        except OSError as error:
            tell_host(error)
            message = f"A new game cannot be saved: {error.strerror}."
            raise Refusal(HTTPStatus.INSUFFICIENT_STORAGE, message) from None
        return Go(place.path)

    def _game(self, place: Place) -> Table:
        if table := self._tables.get(place):
            return table
        self._tables.make_room("games")
        file, record = self._opened(place)
        return self._seat(place, record, file)

    def _seat(self, place: Place, record: Record, file: RecordFile) -> Table:
        with _bots_failing():
            series = GameSeries(record, self._menu.provider, file)
        others = (it for it in self._shelf.entries(place.visitor) if it.number != place.number)
        for entry in others:
            if entry.opponents == record.opponents and entry.outcome is not Outcome.UNFINISHED:
                series.earlier += Counter({entry.outcome: 1, "turns": entry.turns})
        captions = ("", *(self._menu.labels[spec] for spec in record.opponents))
        table = Table(
            self._title_of(place.number, record.opponents, record.rivals), record, captions
        )
        table.show(GamePage(series, WITHHELD if self._study else ()))
        return self._tables.add(place, table)

    def _review(self, place: Place) -> Table:
        self._require_no_study()
        if table := self._tables.get(place):
            return table
        record = self._finished(place)
        title = self._title_of(place.number, record.opponents, record.rivals)
        self._make_room(place.visitor, "reviews")
        return self._begin_review(place, Table(title, record))

    def _viewing(self, place: Place) -> Table:
        if table := self._tables.get(place):
            return table
        raise Refusal(HTTPStatus.GONE, "This is no longer open: please open it again.")

    def _begin_review(self, place: Place, table: Table) -> Table:
        table.reviewing = self._coaches.review(table.record)
        return self._tables.add(place, table)

    def _next_viewing(self, visitor: str) -> Place:
        numbers = [place.number for place in self._tables.of(visitor, "viewings")]
        self._make_room(visitor, "viewings")
        return Place(visitor, "viewings", max(numbers, default=0) + 1)

    def _make_room(self, visitor: str, kind: str) -> None:
        for place in self._tables.of(visitor, kind)[: 1 - OPEN_EACH]:
            self._tables.drop(place)
        self._tables.make_room(kind)

    def _opened(self, place: Place) -> tuple[RecordFile, Record]:
        if not (path := self._shelf.path_of(place)).exists():
            raise Refusal(HTTPStatus.NOT_FOUND, "You have no such game.")
        try:
            return RecordFile.opened(path)
        except InputError as error:
            tell_host(error)
            raise Refusal(HTTPStatus.GONE, "This game's record is damaged.") from None

    def _finished(self, place: Place) -> Record:
        """A record holds all the cards, so it is not given out while its game goes on."""
        table = self._tables.get(place._replace(kind="games"))
        record = copy.deepcopy(table.record) if table else self._opened(place)[1]
        *_, end = record.positions()
        if outcome_of(end.winner, record.tie) is Outcome.UNFINISHED:
            raise Refusal(HTTPStatus.CONFLICT, "That is for a game that has ended.")
        return record

    def _require_no_study(self) -> None:
        if self._study:
            raise Refusal(HTTPStatus.FORBIDDEN, "That is not part of this study.")

    def _title(self, entry: Entry) -> str:
        return self._title_of(entry.number, entry.opponents, entry.rivals)

    def _title_of(self, number: int, specs: Sequence[str], rivals: Sequence[str]) -> str:
        if self._study:
            return f"Game {number} of {self._study.games}"
        names = zip(specs, rivals or specs, strict=True)
        return history.table_title([self._menu.labels.get(spec, name) for spec, name in names])


def _is_untouched(table: Table, opponents: tuple[str, ...], name: str | None) -> bool:
    record = table.record
    moved = record.had_help or any(move.seat == PERSON for move in record.moves)
    return (record.opponents, record.name) == (opponents, name) and not (
        moved or table.display.is_over
    )


@contextlib.contextmanager
def _bots_failing() -> Iterator[None]:
    try:
        yield
    except (AgentError, InputError) as error:
        tell_host(error)
        raise Refusal(HTTPStatus.BAD_GATEWAY, BOT_FAILED) from None
