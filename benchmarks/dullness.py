"""What a person who blocks meets at a table of two, and how many answers the skip key saves."""

import numpy as np
from report import print_table

from fourkind_agents import load_agent
from fourkind_agents.playing import open_game

GAMES, MAX_ROUNDS = 200, 100


def one_game(opponent: str, seed: int, skips: bool) -> tuple[float, int, bool]:
    """The rounds, the person's answers, and whether a tie was offered. It is never taken."""
    game, person = open_game(opponent=opponent, seed=seed).controller, load_agent("blocker", seed)
    answers, offered = 0, False
    while not game.is_over and game.scene.turns < 2 * MAX_ROUNDS:
        if not game.persons_turn:
            game.play_computer()
            continue
        answers, offered = answers + 1, offered or bool(game.deadlock())
        if skips and game.skip():
            continue
        game.play(int(person.act(game.observation[None], game.mask[None])[0]))
    return game.scene.turns / 2, answers, offered


def main() -> None:
    rows = []
    for opponent in ("champion", "level1", "level3", "level5"):
        plain, skipping = (
            np.array([one_game(opponent, seed, skips) for seed in range(GAMES)]).T
            for skips in (False, True)
        )
        long = plain[0] >= MAX_ROUNDS
        shares = [long.mean(), plain[2][long].mean() if long.any() else None]
        means = [plain[0].mean(), plain[1].mean(), skipping[1].mean()]
        percents = ["" if share is None else f"{share:.0%}" for share in shares]
        rows.append([opponent, *(f"{mean:.0f}" for mean in means), *percents])
    heading = [
        "against",
        "rounds",
        "answers",
        "with skip",
        "reach 100 rounds",
        "of those, offered a tie",
    ]
    print_table(heading, rows)


if __name__ == "__main__":
    main()
