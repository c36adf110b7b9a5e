"""Times looking ahead, hints and reviews."""

import time

import numpy as np
from habits import positions_of
from timing import Workload

from fourkind_agents import load_agent, move_values
from fourkind_agents.coach.master_coach import MasterCoach
from fourkind_agents.playing.provider import BOT_PROVIDER
from fourkind_env import Game
from fourkind_env.batch.bot_games import BotGames
from fourkind_env.batch.playouts import playouts
from fourkind_env.games.records import Record
from fourkind_env.games.review import review_record
from fourkind_env.games.series import deal_record
from fourkind_env.model.move import play_move

ROUNDS = 40


def engine_alone(games: int = 4_096) -> Workload:
    """Whole games among heuristics, with nothing shown to anybody. A turn is two moves."""
    tables = BotGames(games, 2, 100)
    for seat in range(2):
        tables.seat(load_agent("counter"), seat)
    tables.play(range(games))

    def run() -> int:
        tables.play_again(games)
        return 2 * int(tables.turns.sum())

    return run


def looking_ahead(samples: int = 64) -> Workload:
    observations, masks = positions_of("counter", 2, "counter", 60)
    observations, masks = observations[::97].copy(), masks[::97].copy()
    batches = playouts(observations, masks, load_agent("counter"), samples, 100, seed=0)
    moves = 2 * sum(int(games.turns.sum()) for games in batches)

    def run() -> int:
        move_values(observations, masks, "counter", samples, seed=0)
        return moves

    return run


def long_game(players: int, rounds: int = ROUNDS, seed: int = 0) -> Record:
    """The first rounds of the first game among masters that lasts so long."""
    bot = load_agent("master", seed)
    while True:
        record = deal_record(BOT_PROVIDER, ("master",) * (players - 1), seed=(seed := seed + 1))
        game: Game = record.deal()
        while game.winner is None:
            action = bot.act(game.observation()[None], game.action_mask()[None])[0]
            record.moves.append(play_move(game, int(action)))
            if game.turns == rounds * players:
                return record


def hint_and_review_seconds(players: int) -> tuple[float, float]:
    """The slowest of a game's hints, and its whole review."""
    record, times = long_game(players), []
    for _ in range(2):  # The first time warms up.
        times = [time.perf_counter()]
        review_record(
            record,
            MasterCoach(record.opponents),
            lambda *_, at=times: at.append(time.perf_counter()),
        )
    return float(np.diff(times).max()), times[-1] - times[0]
