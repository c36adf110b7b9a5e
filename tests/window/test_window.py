"""The drawn table and the windows, on SDL's dummy display."""

import contextlib
import pickle
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium.wrappers import RecordVideo
from helpers import ENV, ROOT, SAMPLES, SIZES, python

from fourkind_agents import load_agent
from fourkind_agents.coach.reasons import ChampionCoach
from fourkind_env import Game
from fourkind_env.drawing import places, table_art
from fourkind_env.drawing.canvas import SKY, Canvas
from fourkind_env.drawing.screen import Screen
from fourkind_env.play.controller import Controller
from fourkind_env.play.records import load_record
from fourkind_env.play.replay import Replay
from fourkind_env.window import sidebar
from fourkind_env.window.base import DESIGN
from fourkind_env.window.game import PlayWindow, targets_in
from fourkind_env.window.replay import ReplayWindow


@pytest.fixture
def screen():
    with contextlib.closing(Screen((640, 360))) as screen:
        yield screen


def controller_for(players, seed, deck=None, first=None):
    bots = [load_agent("greedy", seed)] * (players - 1)
    return Controller(Game(players, seed, deck, first), bots, ChampionCoach())


def click(window, box):
    """Near the left edge, which no neighbouring card covers."""
    area = Canvas(window.screen.surface, DESIGN).pixels(box.move(12, 0))
    window.handle(pygame.Event(pygame.MOUSEBUTTONDOWN, pos=area.midleft, button=1))


def press(window, *names):
    for name in names:
        pygame.display.init()
        window.handle(pygame.Event(pygame.KEYDOWN, key=pygame.key.key_code(name), unicode=name))


@pytest.mark.parametrize("players", SIZES)
def test_a_whole_game_by_clicks_never_draws_a_hidden_card(screen, monkeypatch, players):
    controller = controller_for(players, seed=3)
    window, game = (
        PlayWindow(screen, controller, lambda: controller_for(players, 4)),
        controller.game,
    )
    drawn, card_image = set(), table_art.card_image
    monkeypatch.setattr(
        table_art, "card_image", lambda c, size: drawn.add(c) or card_image(c, size)
    )
    may_be_seen = {None}
    while game.winner is None:
        if controller.persons_turn:
            action = controller.advice().action
            click(window, next(t for t in targets_in(window.scene) if t.action == action).spot.box)
            assert controller.moves[-1].action == action
        else:
            window.advance(2)
        window.advance(0.1)
        window.draw()
        may_be_seen |= {*game.hands[0], *game.discard_pile, *game.hands[game.winner or 0]}
        may_be_seen |= {c for move in controller.moves[-1:] if move.action for c in move.cards}
        assert drawn <= may_be_seen
        log = " ".join(line for line, _ in window.log)
        assert not any(str(card) in log for card in set(sum(game.hands, ())) - may_be_seen)
    assert drawn >= set(game.hands[game.winner])
    assert window.status().endswith("You win!" if game.winner == 0 else "I win!")
    click(window, sidebar.button_boxes(1)[0])
    assert window.scene.winner is None


def test_the_computer_waits_until_the_last_move_has_been_seen(screen):
    controller = controller_for(2, 0, first=1)
    window = PlayWindow(screen, controller, None)
    made = []
    for _ in range(20):
        click(window, places.DRAW_PILE)  # It is not the person's turn, until the last of these.
        made.append(len(controller.moves))
        window.advance(0.1)
    assert made[:17] == [0] * 7 + [1] * 10


def test_keys_hints_and_resizing(screen):
    controller = controller_for(2, 0, "2H 2D 2C 9S  3H 4H 5H 6H  2S", first=0)
    window = PlayWindow(screen, controller, None)
    press(window, "1", "p", "return", "x")
    assert controller.moves == []
    press(window, "d", "h")
    assert "discard a Nine" in window.note
    assert [card.code for card, mark in window.marks().items() if mark.colour == SKY] == ["9S"]
    for size in [(1, 1), (300, 900), (1920, 1080)]:
        pygame.display.set_mode(size)
        window.draw()
    press(window, "c")
    assert "Draw pile: 43" in window.note
    press(window, "left", "left", "return")
    assert window.status() == "You win!"
    press(window, "escape")
    assert not window.is_open


def test_a_rivals_discard_leaves_from_the_same_place_whichever_it_was(screen):
    starts = set()
    for place in range(5):
        controller = controller_for(2, 0, first=1)
        controller.play(0)
        before = PlayWindow(screen, controller, None).scene
        move = controller.play(controller.game.hands[1][place])
        after = PlayWindow(screen, controller, None).scene
        starts.add(
            tuple(tuple(spot.box) for spot in places.spots_in_motion(before, move, after, 0))
        )
    assert len(starts) == 1


@pytest.mark.parametrize("review", [False, True])
def test_a_replay_plays_to_the_end_and_steps_back(screen, review):
    record = load_record(SAMPLES / "record-v1.json")
    window = ReplayWindow(screen, Replay(record, ChampionCoach() if review else None))
    assert (None in window.scene.hands[1]) != review
    remarks = 0
    for _ in record.moves:
        window.advance(2)
        window.draw()
        if window.note:
            remarks += 1
            press(window, "space")
    assert window.status().endswith("wins!")
    assert (remarks > 0) == review
    press(window, "left")
    assert window.status() == f"Move {len(record.moves) - 1} of {len(record.moves)}"


def test_a_new_game_gets_a_record_of_its_own(fourkind, monkeypatch):
    events = [[pygame.Event(pygame.KEYDOWN, key=pygame.K_n)], [pygame.Event(pygame.QUIT)]]
    monkeypatch.setattr(pygame.event, "get", lambda: events.pop(0))
    assert fourkind("play", "--gui", "--deck", "2H 2D 2C 2S", "--record", "game.json").status == 0
    assert load_record(Path("game.json")).deal().winner is not None
    assert load_record(Path("game-2.json")).deck != load_record(Path("game.json")).deck


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_says_so_in_one_line(fourkind, monkeypatch):
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    fourkind("play", "--gui", "--record", "game.json").assert_mistake("no display")
    assert not Path("game.json").exists()


def test_rgb_array_does_not_depend_on_hidden_cards():
    env, frames = gymnasium.make(ENV, render_mode="rgb_array"), []
    for deck in ("2H 3H 4H 5H  AS KS QS JS", "2H 3H 4H 5H  6C 7C 8C 9C", "2H 3H 4H 5D"):
        env.reset(options={"deck": deck, "first_player": 0})
        frames.append(env.render())
    assert (frames[0].shape, frames[0].dtype) == ((480, 640, 3), np.uint8)
    assert (frames[0] == frames[1]).all()
    assert (frames[0] != frames[2]).any()


def test_human_mode_shows_each_step_and_the_env_still_pickles():
    env = gymnasium.make(ENV, render_mode="human")
    env.reset(seed=0)
    before = pygame.surfarray.array3d(pygame.display.get_surface())
    env.step(0)
    assert (pygame.surfarray.array3d(pygame.display.get_surface()) != before).any()
    assert pickle.loads(pickle.dumps(env)).unwrapped.game.discards_owed == 1
    env.close()
    assert not pygame.display.get_init()


def test_record_video(tmp_path):
    env = RecordVideo(
        gymnasium.make(ENV, render_mode="rgb_array", max_rounds=2), tmp_path / "videos"
    )
    _, info = env.reset(seed=0)
    while "winner" not in info:
        *_, info = env.step(info["action_mask"].argmax())
    env.close()
    [video] = (tmp_path / "videos").glob("*.mp4")
    assert video.stat().st_size > 10_000


def test_the_vector_env_draws_a_frame_for_each_table():
    envs = gymnasium.make_vec(ENV, 2, render_mode="rgb_array")
    envs.reset(seed=0)
    first, second = envs.render()
    assert (first != second).any()


def test_the_readmes_picture_can_be_made(tmp_path):
    python(ROOT / "docs" / "picture.py", tmp_path / "window.png")
    assert pygame.image.load(tmp_path / "window.png").get_size() == DESIGN
