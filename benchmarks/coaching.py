"""Times the slowest hint of a long game, and that game's whole review."""

import sys
import time
from functools import partial
from typing import NamedTuple

import numpy as np
from timing import Target, benchmark_parser, in_turns, judge

from fourkind_agents import load_agent
from fourkind_agents.bots.specs import Bots
from fourkind_agents.coach.master_coach import MasterCoach
from fourkind_agents.coach.review import review_record
from fourkind_agents.playing.controller import deal_record, provider_for
from fourkind_env.model.move import play_move
from fourkind_env.records import Record

GAME_ROUNDS = 40
MAX_HINT_SECONDS, MAX_REVIEW_SECONDS = 0.3, 5


class ReviewSeconds(NamedTuple):
    slowest_hint: float
    whole: float


def long_game(players: int, rounds: int = GAME_ROUNDS, seed: int = 0) -> Record:
    """The first rounds of the first game among masters that lasts so long."""
    bot = load_agent("master", seed)
    while True:
        record = deal_record(
            provider_for(Bots()), ("master",) * (players - 1), seed=(seed := seed + 1)
        )
        game = record.deal()
        while game.winner is None:
            action = bot.act(game.observation()[None], game.action_mask()[None])[0]
            record.moves.append(play_move(game, int(action)))
            if game.turns == rounds * players:
                return record


def time_review(record: Record) -> ReviewSeconds:
    """A review asks for the same advice as a hint at each move would."""
    moments = [time.perf_counter()]
    coach = MasterCoach(record.opponents)
    review_record(record, coach, lambda done, total: moments.append(time.perf_counter()))
    return ReviewSeconds(float(np.diff(moments).max()), moments[-1] - moments[0])


def main() -> int:
    quick = benchmark_parser(__doc__).parse_args().quick
    records = {players: long_game(players, 2 if quick else GAME_ROUNDS) for players in (2, 3, 4)}
    sides = {players: partial(time_review, record) for players, record in records.items()}
    targets = []
    for players, samples in in_turns(sides, rounds=1 if quick else 5).items():
        hints, reviews = zip(*samples, strict=True)
        targets += [
            Target(f"slowest hint with {players} players, s", hints, at_most=MAX_HINT_SECONDS),
            Target(f"review with {players} players, s", reviews, at_most=MAX_REVIEW_SECONDS),
        ]
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
