"""What a spec means, and which specs are the same bot."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLES, batch_of_positions, python

from fourkind_agents import load_agent
from fourkind_agents.bots.specs import parse_spec
from fourkind_env import InputError

pytestmark = pytest.mark.usefixtures("fourkind")  # for its empty folder

READS_ITS_NAME = """from pathlib import Path
class Mine:
    def __init__(self):
        self.owner = Path("owner.txt").read_text()
    def act(self, observations, masks):
        return masks.argmax(axis=1)
"""


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, "utf-8")


def fingerprint(given):
    return parse_spec(given).fingerprint()


@pytest.mark.parametrize("spec", ["{}", "{}/bot.py", "{}/my bot (1).py"])
def test_a_python_file_or_its_folder_is_made_in_that_folder(spec):
    for owner in ("ada", "bo"):
        write(f"{owner}/owner.txt", owner)
        write(f"{owner}/bot.py", READS_ITS_NAME)
        write(f"{owner}/my bot (1).py", READS_ITS_NAME)
    start, bots = Path.cwd(), [load_agent(spec.format(owner)) for owner in ("ada", "bo")]
    assert ([bot.owner for bot in bots], Path.cwd()) == (["ada", "bo"], start)
    observations, masks = batch_of_positions(2, 1)
    assert (bots[1].act(observations, masks) == masks.argmax(axis=1)).all()


def test_a_python_file_without_a_bot_is_refused():
    write("empty.py", "x = 1")
    with pytest.raises(InputError, match=r"empty\.py has neither a function make"):
        load_agent("empty.py")


def test_a_folder_with_a_policy_and_a_bot_means_the_policy_and_says_so():
    shutil.copytree(SAMPLES / "run-v2", "both")
    shutil.copy(ROOT / "examples/my_bot.py", "both/bot.py")
    with pytest.warns(UserWarning, match=r"policy\.npz plays.*bot\.py"):
        assert load_agent("both").policy.steps == 512


def test_a_fingerprint_follows_the_bot_and_not_its_place():
    shutil.copytree(SAMPLES / "run-v2", "copy")
    write("a/bot.py", "import helper\n" + READS_ITS_NAME), write("a/helper.py", "x = 1")
    shutil.copytree("a", "b")
    assert fingerprint("copy/policy.npz") == fingerprint(SAMPLES / "run-v2")
    assert fingerprint("a") == fingerprint("b/bot.py")
    assert fingerprint(" Style:007") == fingerprint("style:7") != fingerprint("style:8")
    assert fingerprint("level5") == fingerprint("master") != fingerprint("level4")
    shutil.copy(SAMPLES / "run-v3/policy.npz", "copy"), write("b/helper.py", "x = 2")
    assert fingerprint("copy") != fingerprint(SAMPLES / "run-v2")
    assert fingerprint("a") != fingerprint("b")
    assert fingerprint("gone") == ""


@pytest.mark.slow
def test_a_new_name_gives_way_to_a_users_module_that_defines_it():
    write("style.py", READS_ITS_NAME + "hider = Mine"), write("owner.txt", "mine")
    code = """from fourkind_agents import load_agent
print(load_agent("style:hider").owner, load_agent("style:picker").name)"""
    assert python("-c", code).stdout.split() == ["mine", "style:picker"]
