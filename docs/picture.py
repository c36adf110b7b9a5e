"""Makes the pictures of the window: python docs/picture.py docs/window.png docs/review.png"""

import os
import sys

os.environ["SDL_VIDEODRIVER"] = "dummy"

import pygame

from fourkind_agents import load_agent
from fourkind_agents.playing import open_game
from fourkind_agents.playing.controller import GameSeries
from fourkind_agents.playing.game_pages import GameOptions, GamePage
from fourkind_agents.playing.presenter import Presenter
from fourkind_agents.playing.window import DESIGN, Window
from fourkind_env.drawing import Screen


def save(series: GameSeries, moves: int, keys: str, path: str) -> None:
    """Let greedy make so many of the person's moves, and press the keys."""
    game, person = series.controller, load_agent("greedy", 0)
    while not game.is_over and (moves or not game.persons_turn):
        if game.persons_turn:
            game.play(int(person.act(game.observation[None], game.mask[None])[0]))
            moves -= 1
        else:
            game.play_computer()
    pygame.display.set_mode(DESIGN)
    window = Window(Screen(DESIGN), Presenter(GamePage(series, GameOptions(choose_opponents=True))))
    window.frame(0, [pygame.Event(pygame.KEYDOWN, key=ord(key)) for key in keys])
    pygame.image.save(window.screen.surface, path)


save(open_game(players=4, level=3, seed=2), 7, "h", sys.argv[1])
save(open_game(level=3, seed=1), 1_000, "r", sys.argv[2])
