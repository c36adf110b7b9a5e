"""Makes the README's picture: python docs/picture.py docs/window.png"""

import os
import sys

os.environ["SDL_VIDEODRIVER"] = "dummy"

import pygame

from fourkind_agents import load_agent
from fourkind_agents.coach.reasons import ChampionCoach
from fourkind_env import Game
from fourkind_env.drawing.screen import Screen
from fourkind_env.play.controller import Controller
from fourkind_env.window.base import DESIGN
from fourkind_env.window.game import PlayWindow

deck = "KH KS 7D 3C  AH 9D 5C 2S  QH JD 8S 4H  10C 6D 6S JS  QS 2D KD 10H"
game = Game(num_players=4, seed=0, deck=deck, first_player=0)
controller = Controller(game, [load_agent("greedy")] * 3, ChampionCoach())
for discard in ("3C", "2D", "KD", "10H"):
    controller.play(0)
    controller.play(next(card for card in game.hands[game.current_player] if card.code == discard))

pygame.display.set_mode(DESIGN)
window = PlayWindow(Screen(DESIGN), controller, another_game=lambda: controller)
window.handle(pygame.Event(pygame.KEYDOWN, key=pygame.K_h))
window.draw()
pygame.image.save(window.screen.surface, sys.argv[1])
