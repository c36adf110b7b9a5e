"""Workloads for ``move_values`` and for the engine under it. Their steps are any seat's moves."""

from habits import positions_of
from timing import Workload

from fourkind_agents import load_agent, move_values
from fourkind_env.batch.playouts import playouts
from fourkind_env.batch.seats import Seat
from fourkind_env.batch.tables import Tables

MOVES_PER_TURN = 2  # with two players


def engine_alone(games: int = 4_096) -> Workload:
    """Whole games among heuristics, with nothing shown to anybody."""
    tables = Tables(games, 2, 100)
    for seat in range(2):
        tables.seat(Seat(load_agent("counter")), seat)
    tables.play(range(games))

    def run() -> int:
        tables.play_again(games)
        return MOVES_PER_TURN * int(tables.turns.sum())

    return run


def valuing_moves(samples: int = 64) -> Workload:
    """``move_values`` on some 300 positions from real games."""
    observations, masks = positions_of("counter", 2, "counter", 60)
    observations, masks = observations[::97].copy(), masks[::97].copy()
    batches = playouts(observations, masks, load_agent("counter"), samples, 100, seed=0)
    moves = MOVES_PER_TURN * sum(int(games.turns.sum()) for games in batches)

    def run() -> int:
        move_values(observations, masks, "counter", samples, seed=0)
        return moves

    return run
