"""Dealing games, and playing several in a row with a running score."""

import secrets
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from ..model.cards import CardList
from ..model.game import Game
from ..support.names import free_paths
from .controller import Controller
from .provider import BotProvider
from .record_file import RecordFile
from .records import Record, short_name
from .results import GameResult, describe_results


def deal_record(
    provider: BotProvider,
    opponents: tuple[str, ...],
    name: str | None = None,
    seed: int | None = None,
    deck: CardList | None = None,
    first: int | None = None,
) -> Record:
    """The record of a new game that starts now."""
    seed = secrets.randbits(63) if seed is None else seed
    record = Record.of_deal(Game(len(opponents) + 1, seed, deck, first), seed, name, opponents)
    record.started = datetime.now(UTC)
    set_opponents(record, opponents, provider)
    return record


def set_opponents(record: Record, opponents: tuple[str, ...], provider: BotProvider) -> None:
    """Write into a record which bots have its other seats."""
    record.opponents = opponents
    bots = [provider.describe_bot(spec) for spec in opponents]
    record.rivals = tuple(short_name(name) for name, _ in bots)
    first_seat = record.fingerprints[0] if record.fingerprints else ""
    record.fingerprints = first_seat, *(fingerprint for _, fingerprint in bots)


class GameSeries:
    """A person's games in a row. ``controller`` runs the current one.

    If the first game has a file, so has each later one. ``other_results`` gives games that are
    played elsewhere, and belong in the running score.
    """

    def __init__(
        self,
        record: Record,
        provider: BotProvider,
        file: RecordFile | None = None,
        other_results: Callable[[], Iterable[GameResult]] = tuple,
    ) -> None:
        self.controller, self.provider = Controller(record, provider, file), provider
        self._first_path, self._other_results = file and file.path, other_results
        self._earlier: list[GameResult] = []

    def play_again(self, opponents: tuple[str, ...] | None = None) -> None:
        """Deal a new game. Against other opponents, the score starts afresh."""
        last = self.controller
        last.ensure_saved()
        last.dismiss_bots()
        opponents = last.record.opponents if opponents is None else opponents
        record = deal_record(
            self.provider, opponents, None if last.record.bot else last.record.name
        )
        file = RecordFile(next(free_paths(self._first_path))) if self._first_path else None
        self.controller = Controller(record, self.provider, file)
        self._earlier = [*self._earlier, last.result] if opponents == last.record.opponents else []

    def score(self) -> str:
        """The games against these opponents so far, as a sentence."""
        results = [*self._other_results(), *self._earlier, self.controller.result]
        return describe_results(results, alone=not self.controller.record.opponents)
