"""Whatever a host's bot does, its own game says so, and the others go on."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import recorded
from server_helpers import InProcess, about_to_win, buttons

from fourkind_agents.server import bots
from fourkind_agents.server.sessions import BOT_FAILED
from fourkind_env import load_record

pytestmark = pytest.mark.slow

# Its draws and discards depend on how often it has been asked. A file beside it can derail a move.
BOT = """from pathlib import Path

ORDER = Path(__file__).with_name("order")

class Bot:
    asked = 0

    def act(self, observations, masks, ids):
        if ORDER.exists():
            order = ORDER.read_text()
            ORDER.unlink()
            exec(order)
        self.asked += 1
        return [0 if mask[0] else mask.nonzero()[0][self.asked % mask.sum()] for mask in masks]

    def forget(self, ids):
        raise RuntimeError("secret")
"""
DECK = "2H 7D 7C KS  6H 9D 5C JH  QD 8C 3S 9C 4D 10C AH 2D"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folders = [tmp_path_factory.mktemp(name) for name in ("ada", "bo")]
    for folder in folders:
        (folder / "bot.py").write_text(f"{BOT}# {folder.name}")
    return folders


@pytest.fixture(scope="module")
def server(tmp_path_factory, folders):
    specs = [str(folder / "bot:Bot") for folder in folders]
    with InProcess(tmp_path_factory.mktemp("games"), opponents=specs) as server:
        yield server


def begin_against(folder, visitor, number):
    return visitor.plant(recorded(DECK, "", opponent=str(folder / "bot:Bot")), number)


def play_a_turn(visitor, path):
    visitor.press(path, choice=0)
    return visitor.press(path, choice=4)["display"]


@pytest.mark.parametrize(
    "order", ["raise RuntimeError('secret')", "raise MemoryError", "import os; os._exit(3)"]
)
def test_a_bot_that_fails_spoils_its_own_game_for_good_and_no_other(server, folders, order, caplog):
    visitor = server.visitor()
    undisturbed, sound, spoiled = (begin_against(folders[0], visitor, n) for n in (1, 2, 3))
    expected = [play_a_turn(visitor, undisturbed)["scene"] for _ in range(3)]
    assert play_a_turn(visitor, sound)["scene"] == expected[0]

    (folders[0] / "order").write_text(order)
    display = play_a_turn(visitor, spoiled)
    assert (display["status"], buttons(display)) == (BOT_FAILED, ["Play again"])
    assert [play_a_turn(visitor, sound)["scene"] for _ in range(2)] == expected[1:]
    assert "the bot" in caplog.text
    assert b"secret" not in b"".join(visitor.received)
    assert len(load_record(visitor.folder / ".3.json").moves) == 2
    assert visitor.ask("/lobby")["games"][0]["outcome"] == "spoiled"
    assert visitor.press(spoiled, command="again") == {"go": "/games/4"}


def test_a_bot_that_hangs_holds_up_no_other_game_and_is_stopped(server, folders, monkeypatch):
    visitor, order = server.visitor(), folders[0] / "order"
    hung, other = (begin_against(folders[0], visitor, number) for number in (1, 2))
    assert play_a_turn(visitor, hung)["scene"] == play_a_turn(visitor, other)["scene"]
    order.write_text("import time; time.sleep(600)")
    with monkeypatch.context() as limits, ThreadPoolExecutor(1) as tab:
        limits.setattr(bots, "MOVE_SECONDS", 3)
        waiting = tab.submit(play_a_turn, visitor, hung)
        while order.exists():
            time.sleep(0.01)
        limits.undo()
        assert play_a_turn(visitor, other)["choices"]
        assert not waiting.done()
        assert waiting.result()["status"] == BOT_FAILED
    assert "Player 2 is thinking" in b"".join(visitor.received).decode()


def test_a_game_keeps_the_bot_that_it_began_with(tmp_path):
    (file := tmp_path / "bot.py").write_text(BOT)
    record = recorded(DECK, "", opponent=str(file))
    with InProcess(tmp_path / "games", opponents=[file]) as server:
        file.write_text("1 / 0")
        visitor = server.visitor()
        assert play_a_turn(visitor, visitor.plant(record))["choices"]


def test_a_win_stands_though_the_bot_fails_to_forget_it(server, folders):
    visitor, spec = server.visitor(), str(folders[1] / "bot:Bot")
    path = visitor.plant(recorded("7H 7D 7C 4S  AH AD KH KD  2C 3C 7S", "", opponent=spec))
    play_a_turn(visitor, path)
    assert visitor.win(path)["status"] == "You win!"
    assert visitor.win(visitor.plant(about_to_win(spec), 2))["status"] == "You win!"


@pytest.mark.filterwarnings("ignore:the bot .* raised")  # in forget
def test_a_hosts_bot_can_be_watched_unless_it_fails(server, folders):
    visitor = server.visitor()
    insight = visitor.look(visitor.ask("/watch", {"bots": [8, 4]})["go"])["display"]["insight"]
    assert sum(move["probability"] for move in insight["moves"]) == pytest.approx(1)
    (folders[1] / "order").write_text("raise MemoryError")
    assert "A bot has failed" in visitor.ask("/watch", {"bots": [8]})["error"]
