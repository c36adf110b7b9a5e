"""A whole game of real clicks, in a real window on a virtual X server."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from helpers import ROOT, move_of

from fourkind_agents import load_agent
from fourkind_agents.playing.display import Display, choices_in
from fourkind_agents.playing.window import DESIGN, targets_in
from fourkind_env import load_record
from fourkind_env.game import Scene

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
    ),
]


def wait_for(find):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.fixture
def display():
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1600x900x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield os.environ | {
                "DISPLAY": f":{server.stdout.readline().strip()}",
                "SDL_VIDEODRIVER": "x11",
            }
        finally:
            server.terminate()


def test_clicking_through_a_game_in_a_resized_window(display, tmp_path):
    def xdotool(*words):
        done = subprocess.run(
            ["xdotool", *map(str, words)], env=display, capture_output=True, text=True
        )
        return done.stdout.strip()

    def position_after(moves):
        """The game, once the record has so many moves and waits for the person or has ended."""
        record = load_record(path)
        *_, game = record.positions()
        waiting = game.current_player == 0 or game.winner is not None
        return len(record.moves) >= moves and waiting and (game, record.moves)

    path, scale = tmp_path / "game.json", 0.75
    deck = "7H 7D 2C 4S  AH AD KH KD  QH QD JH JD  7C 3C  5S 6S 8S 9S 10S  7S"
    options = ["--gui", "--players", "3", "--opponent", "greedy", "--first", "2", "--deck", deck]
    command = [sys.executable, ROOT / "play.py", *options, "--seed", "0", "--record", path]
    with subprocess.Popen(command, env=display) as program:
        try:
            window = wait_for(lambda: xdotool("search", "--onlyvisible", "--class", "play.py"))
            xdotool("windowsize", "--sync", window, *(int(scale * side) for side in DESIGN))
            person, (game, moves) = load_agent("greedy", 0), wait_for(lambda: position_after(1))
            while game.winner is None:
                action, made = move_of(person, game), len(moves)
                shown = Display(Scene.of(game, 0), "", choices=choices_in(game))
                box = next(box for choice, box in targets_in(shown) if choice.action == action)
                point = int(scale * (box.left + 15)), int(scale * box.centery)
                xdotool("mousemove", "--window", window, *point, "sleep", 0.1, "click", 1)
                game, moves = wait_for(lambda made=made: position_after(made + 1))
                assert moves[made].action == action
            assert game.winner == 0
            assert {0, 2} <= {move.action for move in moves if move.seat == 0}
            xdotool("windowfocus", "--sync", window, "key", "Escape")
            assert program.wait(60) == 0
        finally:
            program.kill()
