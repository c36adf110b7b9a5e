"""A name means the bot that the user meant, in any folder, copy or printed command."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ENV, SAMPLES, python

from fourkind_agents import load_agent
from fourkind_agents.bots.specs import full_spec, read_bot
from fourkind_env import InputError

pytestmark = pytest.mark.usefixtures("fourkind")  # for its empty folder

BOT = """import os, pickle, sys, types
sys.path.append(os.path.join(os.path.dirname(__file__), "extra"))
import early, parts.deep, aside

class Bot:
    def whose(self):
        import late
        own = pickle.loads(pickle.dumps(early.Mark()))
        return {own.owner, late.OWNER, parts.deep.OWNER, aside.OWNER}

    def act(self, observations, masks, ids):
        return masks.argmax(axis=1)

def make():
    return types.SimpleNamespace(act=lambda _, masks: masks.argmax(1) * len(Bot().whose()))
"""


def hand_in(folder, owner):
    files = dict.fromkeys(["late.py", "parts/deep.py", "extra/aside.py"], f"OWNER = {owner!r}")
    for name, text in (
        files | {"bot.py": BOT, "early.py": f"class Mark: owner = {owner!r}"}
    ).items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text, "utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("order", ["a b .", ". b a"])
def test_namesake_modules_stay_apart_in_bots_their_copies_and_another_process(order):
    for folder in order.split():
        hand_in(folder, folder)
    code = f"""import copy, pickle, gymnasium
from fourkind_agents import load_agent
bots = {{f: load_agent(f"{{f}}/bot:Bot".removeprefix("./")) for f in {order.split()}}}
for folder, bot in reversed(bots.items()):
    for twin in (bot, copy.deepcopy(bot), pickle.loads(pickle.dumps(bot))):
        assert twin.whose() == {{folder}}, (folder, twin.whose())
env = gymnasium.make("{ENV}", num_players=3, opponents=["a/bot:make", "b/bot:Bot"])
env.reset(seed=0)
open("saved", "wb").write(pickle.dumps((env, bots["b"])))"""
    python("-P", "-c", code)
    code = """import pickle
env, bot = pickle.load(open("../saved", "rb"))
assert bot.whose() == {"b"}
env.step(0), env.reset(seed=1)"""
    python("-P", "-c", code, cwd="a")


@pytest.mark.slow
def test_a_module_that_a_bot_lacks_is_not_taken_from_another_bot():
    hand_in("whole", "whole")
    hand_in("lacking", "lacking")
    Path("lacking/early.py").unlink()
    ran = python("-m", "fourkind_agents", "arena", "whole/bot:Bot", "lacking/bot:Bot", check=False)
    assert "No module named 'early'" in ran.stderr


def test_a_module_with_the_name_of_pythons_own_is_refused():
    Path("json.py").write_text("def loads(): ...", "utf-8")
    with pytest.raises(InputError, match="name of another module"):
        load_agent("./json:loads")


@pytest.mark.parametrize("name", ["master", "grandmaster", "-x", "~"])
def test_a_folder_is_written_so_that_it_is_no_name_and_no_flag(fourkind, name):
    shutil.copytree(SAMPLES / "run-v2", name)
    spec = read_bot(Path(".", name).absolute()).name
    assert spec == os.curdir + os.sep + name
    assert fourkind("arena", spec, "--games", 4).status == 0
    assert full_spec(Path("greedy")) == str(Path("greedy").absolute())


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="it pastes into sh")
def test_a_printed_command_works_when_the_program_is_not_on_the_path():
    options = {"env": os.environ | {"PATH": os.defpath}, "capture_output": True, "text": True}
    program = Path(sys.executable).with_name("fourkind")
    ran = subprocess.run([program, "arena", "greedy", "--games=4", "--save-games=-a b"], **options)
    line = ran.stdout.splitlines()[-1].removesuffix("--review")
    pasted = subprocess.run(line, shell=True, **options)
    assert pasted.returncode == 0, pasted.stderr
