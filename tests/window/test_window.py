"""The drawn table and the windows, on SDL's dummy display."""

import contextlib
import math
import pickle
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium.wrappers import RecordVideo
from helpers import ENV, ROOT, SAMPLES, SIZES, gave_away_the_nines, move_of, python, reviewed

from fourkind_agents import load_agent
from fourkind_agents.playing import open_game
from fourkind_agents.playing.game_pages import GameOptions, GamePage
from fourkind_agents.playing.presenter import Presenter
from fourkind_agents.playing.review_pages import ReplayPage, ReviewPage
from fourkind_agents.playing.window import DESIGN, GRAPH_BOX, Window, button_boxes, targets_in
from fourkind_env import Game, drawing, load_record
from fourkind_env.drawing import BLUE, Canvas, Screen
from fourkind_env.game import Scene, play_move


@pytest.fixture
def screen():
    with contextlib.closing(Screen((640, 360))) as screen:
        yield screen


def window_for(screen, players, seed, **flags):
    series = open_game(players=players, opponent="greedy", seed=seed, **flags)
    return Window(
        screen, Presenter(GamePage(series, GameOptions(choose_opponents=True)))
    ), series.controller


def real_game(controller):
    return list(controller.record.positions())[-1]


def click(window, box):
    """Near the left edge, which no neighbouring card covers."""
    area = Canvas(window.screen.surface, DESIGN).pixels(box.move(12, 0))
    window.frame(0, [pygame.Event(pygame.MOUSEBUTTONDOWN, pos=area.midleft, button=1)])


def click_button(window, label):
    click(window, next(box for b, box in button_boxes(window.rows()) if label in b.label))


def press(window, *names):
    for name in names:
        pygame.display.init()
        window.frame(0, [pygame.Event(pygame.KEYDOWN, key=pygame.key.key_code(name), unicode=name)])


@pytest.mark.slow
@pytest.mark.parametrize("players", SIZES)
def test_a_whole_game_by_clicks_never_draws_a_hidden_card(screen, monkeypatch, players):
    window, controller = window_for(screen, players, seed=3)
    drawn, card_image = set(), drawing.card_image
    monkeypatch.setattr(drawing, "card_image", lambda c, size: drawn.add(c) or card_image(c, size))
    person, game = load_agent("greedy", 0), real_game(controller)
    may_be_seen = {None, *game.hands[0]}
    while game.winner is None:
        if controller.persons_turn:
            action = move_of(person, game)
            click(
                window, next(box for it, box in targets_in(window.display) if it.action == action)
            )
            assert controller.moves[-1].action == action
        else:
            window.frame(2, [])
        window.frame(0.1, [])
        game = real_game(controller)
        may_be_seen |= {*game.hands[0], *game.discard_pile, *game.hands[game.winner or 0]}
        may_be_seen |= {c for move in controller.moves[-1:] if move.action for c in move.cards}
        assert drawn <= may_be_seen
    assert drawn >= set(game.hands[game.winner])
    click_button(window, "Play again")
    assert window.display.scene.winner is None


def test_the_computer_moves_by_itself_but_not_before_the_last_move_can_be_seen(screen):
    window, controller = window_for(screen, 2, 0, first=2)
    click(window, drawing.DRAW_PILE)
    for made in (1, 2):
        window.frame(0.2, [])
        assert len(controller.moves) == made - 1
        window.frame(2, [])
        assert [move.seat for move in controller.moves] == [1] * made


def test_keys_hints_undo_and_resizing(screen):
    window, controller = window_for(screen, 2, 0, deck="2H 2D 2C 9S  3H 4H 5H 6H  2S", first=1)
    press(window, "1", "p", "return", "x", "u")
    assert controller.moves == []
    press(window, "d", "1", "u", "h")
    assert "discard a Nine" in window.display.note[0]
    assert [card.code for card, mark in window.highlights().items() if mark.colour == BLUE] == [
        "9S"
    ]
    for size in [(1, 1), (300, 900), (1920, 1080)]:
        pygame.display.set_mode(size)
        window.draw()
    press(window, "c")
    assert "Draw pile: 43" in window.display.note[0]
    press(window, "left", "left", "return")
    assert window.display.status == "You win!"
    press(window, "r")
    assert window.display.summary[0].text == "You won in 1 round."
    press(window, "escape")
    assert (window.display.status, window.is_open) == ("You win!", True)
    press(window, "escape")
    assert not window.is_open


def test_a_person_chooses_the_level_and_the_players(screen, tmp_path):
    window, _ = window_for(screen, 2, 0, record=tmp_path / "game.json")
    press(window, "o", "3", "right", "escape")
    assert len(window.display.scene.hands) == 2
    press(window, "o", "2", "right", "right")
    click_button(window, "Deal")
    assert len(window.display.scene.hands) == 4
    assert load_record(tmp_path / "game-2.json").opponents == ("level2",) * 3
    press(window, "o")
    ladder = [
        [row.caption, *(it.label for it in row.options)] for row in window.display.option_rows
    ]
    assert ladder[:2] == [
        ["Opponent, from the easiest", *"12345"],
        ["to the strongest", "Grandmaster", "Legend"],
    ]
    press(window, "l")
    click_button(window, "Deal")
    assert load_record(tmp_path / "game-3.json").opponents == ("legend",) * 3


@pytest.mark.parametrize("winner", range(4))
def test_the_winners_banner_is_nearest_to_the_winner(winner):
    hands = ["3H 4H 5H 6H", "3D 4D 5D 6D", "3C 4C 5C 6C"]
    hands.insert(winner, "2H 2D 2C 2S")
    scene = open_game(players=4, opponent="greedy", deck=" ".join(hands)).controller.scene
    gaps = [
        math.dist(drawing.banner_centre(scene), drawing.seat_centre(scene, s)) for s in range(4)
    ]
    assert np.argmin(gaps) == winner


def test_a_rivals_discard_leaves_from_the_same_place_whichever_it_was():
    starts = set()
    for place in range(5):
        (game := Game(seed=0, first_player=1)).draw()
        before, move = Scene.of(game, 0), play_move(game, game.hands[1][place]).seen_by(0)
        spots = drawing.spots_in_motion(before, move, Scene.of(game, 0), 0)
        starts.add(tuple(tuple(spot.box) for spot in spots))
    assert len(starts) == 1


def test_a_replay_plays_to_the_end_and_steps_back(screen):
    record = load_record(SAMPLES / "record-v1.json")
    window = Window(screen, Presenter(ReplayPage(record)))
    press(window, "space")
    assert None in window.display.scene.hands[1]
    for _ in record.moves:
        window.frame(2, [])
    assert window.display.status.endswith("wins!")
    press(window, "left")
    assert window.display.status == f"Before move {len(record.moves)} of {len(record.moves)}"


def test_in_a_review_keys_visit_and_practise_a_mistake_and_the_graph_can_be_clicked(screen):
    record = gave_away_the_nines()
    window = Window(screen, Presenter(ReviewPage(reviewed(record))))
    press(window, "m")
    assert {mark.key for mark in window.highlights().values()} == {"played", "better"}
    press(window, "p", "a")
    assert window.display.note[0].startswith("Best:")
    press(window, "escape")
    click(window, GRAPH_BOX.move(GRAPH_BOX.width - 15, 0))
    assert window.display.number > 0.9 * len(record.moves)


def test_a_window_in_which_nothing_moves_waits_for_events(screen, monkeypatch):
    window, flips = window_for(screen, 2, 0, first=1)[0], []
    events = [pygame.Event(pygame.NOEVENT)] * 50 + [pygame.Event(pygame.QUIT)]
    monkeypatch.setattr(pygame.event, "get", list)
    monkeypatch.setattr(pygame.event, "wait", lambda _: events.pop(0))
    monkeypatch.setattr(pygame.display, "flip", lambda: flips.append(1))
    window.run()
    assert (events, len(flips)) == ([], 1)


@pytest.mark.slow
def test_sigterm_ends_a_script_that_renders():
    code = f"""import gymnasium, signal
gymnasium.make("{ENV}", render_mode="human").reset()
signal.raise_signal(signal.SIGTERM)"""
    assert python("-c", code, check=False).returncode != 0


def test_upstream_pygame_gets_one_line(fourkind, monkeypatch):
    monkeypatch.delattr(pygame, "IS_CE")
    fourkind("play", "--gui").assert_mistake("pygame-ce in place of pygame")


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


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_readmes_picture_can_be_made(tmp_path):
    python(ROOT / "docs" / "picture.py", tmp_path / "window.png", tmp_path / "review.png")
    assert pygame.image.load(tmp_path / "window.png").get_size() == DESIGN
