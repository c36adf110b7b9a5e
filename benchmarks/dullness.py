"""How dull play can be: the answers that skip saves, and how often a choice hardly matters."""

from typing import NamedTuple
from unittest import mock

import numpy as np
from timing import benchmark_parser, print_table
from workloads import positions_of

from fourkind_agents import load_agent
from fourkind_agents.coach import judging
from fourkind_agents.coach.judging import Coach
from fourkind_agents.playing import open_game

GAMES, MAX_ROUNDS, POSITIONS = 200, 100, 150


class PlayedGame(NamedTuple):
    rounds: float
    answers: int  # that the person gave
    was_offered_a_tie: bool


def play_game(opponent: str, seed: int, skips: bool) -> PlayedGame:
    """A game with ``blocker`` in the person's seat, who never takes a tie."""
    game, person = open_game(opponent=opponent, seed=seed).controller, load_agent("blocker", seed)
    answers, offered = 0, False
    while not game.is_over and game.scene.turns < 2 * MAX_ROUNDS:
        if not game.persons_turn:
            game.play_computer()
            continue
        answers, offered = answers + 1, offered or bool(game.deadlock())
        if not (skips and game.skip()):
            game.play(int(person.act(game.observation[None], game.mask[None])[0]))
    return PlayedGame(game.scene.turns / 2, answers, offered)


def skipping_row(opponent: str, games: int) -> list[str]:
    plain = [play_game(opponent, seed, skips=False) for seed in range(games)]
    skipping = [play_game(opponent, seed, skips=True) for seed in range(games)]
    long = [game for game in plain if game.rounds >= MAX_ROUNDS]
    return [
        opponent,
        f"{np.mean([game.rounds for game in plain]):.0f}",
        f"{np.mean([game.answers for game in plain]):.0f}",
        f"{np.mean([game.answers for game in skipping]):.0f}",
        f"{len(long) / games:.0%}",
        f"{np.mean([game.was_offered_a_tie for game in long]):.0%}" if long else "",
    ]


def hardly_matters_row(players: int, positions: int) -> list[str]:
    """The share of choices with no clearly worse move, with the coach's budget and ten times it."""
    observations, masks = positions_of("level3", players, "level3", 30)
    chosen = np.random.default_rng(0).choice(np.flatnonzero(masks.sum(axis=1) > 1), positions)
    coach, shares = Coach(("level3",) * (players - 1)), []
    for budget in (judging.MOST_GAMES[players], 10 * judging.MOST_GAMES[players]):
        with mock.patch.dict(judging.MOST_GAMES, {players: budget}):
            worse = [coach.advise(observations[row], masks[row]).clearly_worse for row in chosen]
        shares.append(f"{np.mean([not actions for actions in worse]):.0%}")
    return [str(players), *shares]


def main() -> None:
    quick = benchmark_parser(__doc__).parse_args().quick
    games, positions = (1, 1) if quick else (GAMES, POSITIONS)
    print_table(
        [
            "against",
            "rounds",
            "answers",
            "with skip",
            "reach 100 rounds",
            "of those, offered a tie",
        ],
        [skipping_row(opponent, games) for opponent in ("champion", "level1", "level3", "level5")],
    )
    print_table(
        ["players", "choices that hardly matter", "with ten times the budget"],
        [hardly_matters_row(players, positions) for players in (2, 3, 4)],
    )


if __name__ == "__main__":
    main()
