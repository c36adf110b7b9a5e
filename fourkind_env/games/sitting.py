"""Several games in a row, with their running score."""

import secrets
from collections import Counter

from ..model.cards import CardList
from ..model.game import Game
from .advice import Coach
from .controller import Controller, LoadBot
from .record_file import RecordFile, next_free
from .records import PERSON, Record
from .words import listed

USUAL_OPPONENT = "champion"


def dealt(
    opponents: tuple[str, ...],
    name: str | None = None,
    seed: int | None = None,
    deck: CardList | None = None,
    first: int | None = None,
) -> Record:
    seed = secrets.randbits(63) if seed is None else seed
    return Record.of_deal(Game(len(opponents) + 1, seed, deck, first), seed, name, opponents)


class Sitting:
    """``controller`` runs the current game. If the first has a file, so has each later one."""

    def __init__(
        self, record: Record, load_bot: LoadBot, coach: Coach, file: RecordFile | None = None
    ) -> None:
        self.controller = Controller(record, load_bot, coach, file)
        self._load_bot, self._first_path = load_bot, file and file.path
        self._earlier: Counter[str] = Counter()

    def play_again(self, opponents: tuple[str, ...] | None = None) -> None:
        """Deal a new game. Against other opponents, the score starts afresh."""
        last = self.controller
        last.dismiss_bots()
        opponents = last.record.opponents if opponents is None else opponents
        file = RecordFile(next_free(self._first_path)) if self._first_path else None
        score = self._outcomes() if opponents == last.record.opponents else Counter()
        self.controller = Controller(
            dealt(opponents, last.record.name), self._load_bot, last.coach, file
        )
        self._earlier = score

    def score(self) -> str:
        outcomes, record = self._outcomes(), self.controller.record
        if not record.opponents:
            games = outcomes["won"]
            mean = f", in {outcomes['turns'] / games:.1f} turns on average" if games else ""
            return f"Games won: {games}{mean}."
        shown = ["won", "lost"] + ["drawn"] * bool(outcomes["drawn"])
        return f"So far you have {listed([f'{name} {outcomes[name]}' for name in shown])}."

    def _outcomes(self) -> Counter[str]:
        game, scene = self.controller, self.controller.scene
        if not game.is_over:
            return self._earlier
        outcome = "drawn" if game.is_drawn else "won" if scene.winner == PERSON else "lost"
        return self._earlier + Counter({outcome: 1, "turns": scene.turns})
