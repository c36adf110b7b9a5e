"""Draws one position and its compact features: python docs/compact_picture.py docs/compact.png"""

import os
import sys

os.environ["SDL_VIDEODRIVER"] = "dummy"

import numpy as np
from matplotlib.figure import Figure

from fourkind_env import Game, compact
from fourkind_env.cards import rank_name
from fourkind_env.drawing import picture_of
from fourkind_env.game import Scene
from fourkind_env.layout import DISCARD

COLUMNS = (
    *(f"held {n}" for n in "1234"),
    *(f"unaccounted {n}" for n in "123"),
    *("among rivals", "buried 1", "buried 2", "in reach 1", "in reach 2"),
    *(f"I showed {n}" for n in "123"),
    "I refused",
    *(f"rival showed {n}" for n in "123"),
    *("picked lately", "ever thrown", "ever passed", "refused lately", "refused just now"),
)

game = Game(2, deck="KH KS 9S 4C  9D 2H 3H 5H  QD 4D JC 9C", first_player=0)
for move in ("draw", "9S", "pick_up", "2H", "draw", "4D", "draw", "JC", "draw"):
    getattr(game, move)() if move.islower() else game.discard(move)
[features], [mask], [actions] = compact.encode([game.observation()], [game.action_mask()])
slots = [
    f"action {a}: discard {rank_name(actions[a] - DISCARD)}" if mask[a] else f"action {a}: empty"
    for a in range(2, len(mask))
]

figure = Figure(figsize=(11.5, 3.7), dpi=110, layout="constrained")
table, grid = figure.subplots(1, 2, width_ratios=(2, 3))
table.imshow(picture_of(Scene.of(game, 0)))
table.axis("off")
flags = features[: 6 * len(COLUMNS)].reshape(6, -1)
grid.pcolormesh(flags, cmap="Greens", vmin=-0.1, vmax=1.2, edgecolors="white")
grid.set_xticks(np.arange(len(COLUMNS)) + 0.5, COLUMNS, rotation=90)
grid.set_yticks(np.arange(6) + 0.5, [*slots, "top of the pile"])
grid.set(aspect="equal", ylim=(6, 0), title="features 0 to 143")
figure.savefig(sys.argv[1])
