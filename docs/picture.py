"""Makes the pictures of the window: python docs/picture.py docs/window.png docs/review.png"""

import os
import sys

os.environ["SDL_VIDEODRIVER"] = "dummy"

import pygame

from fourkind_agents import load_agent
from fourkind_agents.playing import open_game
from fourkind_env import Card
from fourkind_env.drawing.screen import Screen
from fourkind_env.games.sitting import Sitting
from fourkind_env.window.base import DESIGN
from fourkind_env.window.game import PlayWindow


def save(sitting: Sitting, keys: str, path: str) -> None:
    pygame.display.set_mode(DESIGN)
    window = PlayWindow(Screen(DESIGN), sitting)
    window.frame(0, [pygame.Event(pygame.KEYDOWN, key=ord(key)) for key in keys])
    pygame.image.save(window.screen.surface, path)


deck = "KH KS 7D 3C  AH 9D 5C 2S  QH JD 8S 4H  10C 6D 6S JS  QS 2D KD 10H"
sitting = open_game(players=4, level=3, seed=0, deck=deck, first=1)
for discard in ("3C", "2D", "KD", "10H"):
    sitting.controller.play(0)
    sitting.controller.play(Card.parse(discard))
save(sitting, "h", sys.argv[1])

sitting, person = open_game(level=3, seed=1), load_agent("greedy", 0)
while not (game := sitting.controller).is_over:
    if game.persons_turn:
        game.play(int(person.act(game.observation[None], game.mask[None])[0]))
    else:
        game.play_computer()
save(sitting, "r", sys.argv[2])
