"""Several games in a row, with their running score."""

import secrets
from collections import Counter
from datetime import UTC, datetime
from enum import StrEnum

from ..model.cards import CardList
from ..model.game import Game
from ..support.text import join_words
from .controller import Controller
from .provider import BotProvider
from .record_file import RecordFile, next_free
from .records import PERSON, Record, short_name


class Outcome(StrEnum):
    """For the first seat."""

    WON = "won"
    LOST = "lost"
    TIED = "tied"
    UNFINISHED = "unfinished"


def outcome_of(winner: int | None, tie: bool) -> Outcome:
    if winner is None:
        return Outcome.TIED if tie else Outcome.UNFINISHED
    return Outcome.WON if winner == PERSON else Outcome.LOST


def deal_record(
    provider: BotProvider,
    opponents: tuple[str, ...],
    name: str | None = None,
    seed: int | None = None,
    deck: CardList | None = None,
    first: int | None = None,
) -> Record:
    seed = secrets.randbits(63) if seed is None else seed
    record = Record.of_deal(Game(len(opponents) + 1, seed, deck, first), seed, name, opponents)
    record.rivals, record.started = rivals_for(provider, opponents), datetime.now(UTC)
    return record


def rivals_for(provider: BotProvider, opponents: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(short_name(provider.name_of(spec)) for spec in opponents)


class GameSeries:
    """``controller`` runs the current game. If the first has a file, so has each later one."""

    def __init__(
        self, record: Record, provider: BotProvider, file: RecordFile | None = None
    ) -> None:
        self.controller, self.provider = Controller(record, provider, file), provider
        self.earlier: Counter[str] = Counter()  # outcomes against these opponents, and turns
        self._first_path = file and file.path

    def play_again(self, opponents: tuple[str, ...] | None = None) -> None:
        """Deal a new game. Against other opponents, the score starts afresh."""
        last = self.controller
        last.save_for_good()
        last.dismiss_bots()
        opponents = last.record.opponents if opponents is None else opponents
        file = RecordFile(next_free(self._first_path)) if self._first_path else None
        score = self._outcomes() if opponents == last.record.opponents else Counter()
        name = None if last.record.bot else last.record.name
        self.controller = Controller(
            deal_record(self.provider, opponents, name), self.provider, file
        )
        self.earlier = score

    def score(self) -> str:
        outcomes = self._outcomes()
        if not self.controller.record.opponents:
            games = outcomes[Outcome.WON]
            mean = f", in {outcomes['turns'] / games:.1f} turns on average" if games else ""
            return f"Games won: {games}{mean}."
        shown = [Outcome.WON, Outcome.LOST] + [Outcome.TIED] * bool(outcomes[Outcome.TIED])
        return f"So far you have {join_words([f'{name} {outcomes[name]}' for name in shown])}."

    def _outcomes(self) -> Counter[str]:
        game, scene = self.controller, self.controller.scene
        if not game.is_over:
            return self.earlier
        outcome = outcome_of(scene.winner, game.is_tied)
        return self.earlier + Counter({outcome: 1, "turns": scene.turns})
