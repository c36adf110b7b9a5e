"""Makes the README's picture: python docs/picture.py docs/window.png"""

import os
import sys

os.environ["SDL_VIDEODRIVER"] = "dummy"

import pygame

from fourkind_agents.playing import open_game
from fourkind_env import Card
from fourkind_env.drawing.screen import Screen
from fourkind_env.window.base import DESIGN
from fourkind_env.window.game import PlayWindow

deck = "KH KS 7D 3C  AH 9D 5C 2S  QH JD 8S 4H  10C 6D 6S JS  QS 2D KD 10H"
sitting = open_game(players=4, level=3, seed=0, deck=deck, first=1)
for discard in ("3C", "2D", "KD", "10H"):
    sitting.controller.play(0)
    sitting.controller.play(Card.parse(discard))

pygame.display.set_mode(DESIGN)
window = PlayWindow(Screen(DESIGN), sitting)
window.frame(0, [pygame.Event(pygame.KEYDOWN, key=pygame.K_h)])
pygame.image.save(window.screen.surface, sys.argv[1])
