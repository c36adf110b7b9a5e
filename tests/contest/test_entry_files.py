"""Which file of a folder, and which class of a file, is a student's bot."""

import os
import pickle
import sys
from pathlib import Path

import pytest
from hand_ins import BOT, MODEL, POLICY, UNCHANGED, lay_out
from helpers import ROOT

from fourkind_agents.bots.code_files import files_used_by
from fourkind_agents.bots.entry_files import STARTER, choose_bot_file
from fourkind_agents.bots.user_code import NoBot, make_entry


def test_the_installed_starter_is_the_one_that_is_handed_out():
    assert STARTER.read_bytes() == (ROOT / "examples" / "starter.py").read_bytes()


@pytest.mark.parametrize(
    "files",  # The first plays, and the others are named.
    [
        {"Bot.PY": "from base import Bot", "base.py": BOT},
        {"bot.py": BOT, "policy.npz": POLICY, "last.npz": POLICY},
        {"bot.py": BOT, "first try/bot.py": BOT},
        {"hw/hw/code/src/bot.py": BOT, "hw/hw/code/starter.py": BOT + "# the teacher's own"},
        {"src/bot.py": BOT, "policy.npz": POLICY},
        {"ada.py": BOT, "old/bot.py": BOT},
        {"ada.py": BOT, "src/net.py": BOT},
        {"ada.py": BOT, "best.npz": POLICY, "runs/1/policy.npz": POLICY},
        {"policy.npz": POLICY, "model.zip": MODEL, "pool/1.npz": POLICY},
        {"logs/best_model.zip": MODEL, "starter.py": UNCHANGED},
        {"deep/mine.py": BOT, "bot.py": "\ufeff# Ada\r\n" + UNCHANGED.replace("\n", "\r\n")},
        {"ada.py": "import starter\nclass Mine(starter.Bot): ...", "starter.py": UNCHANGED},
        {"starter.py": UNCHANGED.replace(">= 2", ">= 1"), "tests/test_it.py": BOT},
        {"starter.py": UNCHANGED},
    ],
)
def test_the_likeliest_file_plays_and_the_others_are_named(tmp_path, files):
    litter = {"__MACOSX/bot.py": BOT, "env/pyvenv.cfg": "", "env/bot.py": BOT, "essay.pdf": ""}
    chosen = choose_bot_file(lay_out(tmp_path, files | litter))
    assert [chosen.file, *chosen.others] == [tmp_path / name for name in files]
    assert not chosen.problem


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"a.py": BOT, "b.py": BOT}, "whether a.py or b.py is the bot: keep one"),
        ({"1/bot.py": BOT, "2/bot.py": BOT}, "whether 1/bot.py or 2/bot.py is"),
        ({"cyril.py": BOT, "eve/bot.py": BOT}, "whether eve/bot.py or cyril.py is"),
        ({f"{step}.npz": POLICY for step in range(8)}, "4.npz or 3 more is"),
        ({"bot.ipynb": "{}", "starter.py": UNCHANGED}, "bot.ipynb is a notebook"),
        ({"hw.zip": {"bot.py": BOT}}, "hw.zip is an archive"),
        ({"bot.py.txt": BOT}, "remove .txt from its name"),
        ({"mine.py": BOT.replace("act", "action")}, "mine.py has neither a function make()"),
        ({"net.pt": ""}, "hand in a bot.py that loads it"),
        ({"essay.pdf": ""}, "hand in a bot.py"),
    ],
)
def test_a_folder_without_one_likeliest_bot_is_told_what_to_do(tmp_path, files, problem):
    chosen = choose_bot_file(lay_out(tmp_path, files))
    assert chosen.file is None
    assert problem in chosen.problem


def test_the_starter_does_not_play_in_place_of_work_that_cannot_be_read(tmp_path, monkeypatch):
    def scan(path, real=os.scandir):
        if Path(path).name == "closed":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    lay_out(tmp_path, {"starter.py": UNCHANGED, "closed/bot.py": BOT})
    monkeypatch.setattr(os, "scandir", scan)  # Permissions would not stop root.
    assert choose_bot_file(tmp_path).problem.endswith("closed: Permission denied")


def test_the_files_that_a_bot_uses_are_followed(tmp_path):
    used = {
        "bot.py": "from lib.net import Net\nload_agent('runs/1')",
        "lib/__init__.py": "",
        "lib/net.py": 'open("data/table.json")',
        "runs/1/policy.npz": POLICY,
        "data/table.json": "[]",
    }
    lay_out(tmp_path, used | {"plot.py": "", "runs/2/policy.npz": POLICY, "data/log.txt": ""})
    assert set(files_used_by(tmp_path / "bot.py", tmp_path)) == {tmp_path / name for name in used}


@pytest.fixture
def made(tmp_path, monkeypatch):
    """Makes the bot of the first of some files."""
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda files: make_entry(lay_out(tmp_path, files) / next(iter(files)), seed=7)
    for name in ("ada", "ada.helper", "helper"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("source", "played", "others"),
    [
        (BOT + "class Other(Bot): ...\ndef make(): return Other()", "Other", []),
        ("from gymnasium import make\n" + BOT, "Bot", []),
        (BOT.replace("Bot", "Base") + "class Bot(Base): ...", "Bot", ["Base"]),
        (UNCHANGED + "class Better(Bot): ...", "Better", ["Bot"]),
        (UNCHANGED + BOT.replace("Bot", "Mine"), "Mine", ["Bot"]),
        ("from helper import Rival\n" + BOT, "Bot", ["Rival"]),
        ("from .helper import Rival", "Rival", []),
    ],
)
def test_the_class_that_plays_and_the_others_are_named(made, source, played, others):
    entry = made({"ada.py": source, "helper.py": BOT.replace("Bot", "Rival")})
    assert (entry.class_name, entry.other_classes) == (played, others)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (BOT + "class Dummy(Bot): ...", "ada.py has the classes Bot and Dummy: add a function"),
        (BOT + BOT.replace("Bot", "Rival"), "the classes Bot and Rival"),
        (BOT + "def make(): return Bot", "which is no object with act"),
        ("x = 1", "ada.py has neither"),
    ],
)
def test_a_file_without_one_likeliest_class_is_refused(made, source, cause):
    with pytest.raises(NoBot, match=cause):
        made({"ada.py": source})


@pytest.mark.parametrize("name", ["ada.py", "Ada L. v1.2.py", "random.py"])
def test_a_file_of_any_name_finds_its_data_and_its_pickles(made, name):
    source = """
import pickle
class Table: ...
class Bot:
    def __init__(self, seed):
        with open("table.pkl", "rb") as file:
            self.seed, self.is_own = seed, pickle.load(file) is Table
    def act(self, observations, masks): ...
if __name__ == "__main__":
    raise SystemExit("It trains.")
"""
    before = Path.cwd(), sys.modules["__main__"], sys.modules["random"]
    pickled = (pickle.GLOBAL + b"__main__\nTable\n" + pickle.STOP).decode()
    bot = made({name: source, "table.pkl": pickled}).bot
    assert (bot.seed, bot.is_own) == (7, True)
    assert (Path.cwd(), sys.modules["__main__"], sys.modules["random"]) == before
