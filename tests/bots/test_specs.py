"""What a spec means, and which specs are the same bot."""

import pickle
import shutil
from pathlib import Path

import gymnasium
import pytest
from helpers import ENV, ROOT, SAMPLES, FirstLegal, batch_of_positions

from fourkind_agents import load_agent, run_tournament
from fourkind_agents.bots.specs import read_bot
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
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, "utf-8")


def fingerprint(given):
    return read_bot(given).fingerprint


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
        assert load_agent("both").network.policy.steps == 512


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


@pytest.mark.parametrize("spec", ["{}", "{}/bot:Mine"])
@pytest.mark.parametrize(
    ("file", "reading"),
    [
        ("weights.json", 'open("weights.json")'),
        ("weights", 'Path(__file__).with_name("weights").read_text()'),
        ("net/2.bin", 'open(f"net/{players}.bin", "rb")'),
        ("net2.dat", 'open("net%d.dat" % players)'),
        ("net2", 'open("net" + str(players))'),
        ("bot.table", 'Path(__file__).with_suffix(".table").read_text()'),
        ("nets/any.h5", 'max(Path("nets").glob("*.h5"))'),
        ("nets/any", 'max(os.listdir("nets"))'),
        ("named-by-settings.bin", 'open(yaml.load(open("settings.yml"))["net"])'),
        ("both.txt", 'FILE = "both.txt"; open(FILE).read(); open(FILE, "w")'),
        ("../outside.txt", 'open("../outside.txt")'),
    ],
)
def test_bots_that_read_different_files_are_different_bots(spec, file, reading):
    for owner, content in (("ada", "1"), ("copy", "1"), ("bo", "2")):
        write(f"{owner}/in/bot.py", f"{READS_ITS_NAME}def later():\n    {reading}\n")
        write(f"{owner}/in/settings.yml", "net: named-by-settings.bin")
        write(f"{owner}/in/{file}", content)
        write(f"{owner}/in/notes.md", owner)
    ada, copy, bo = (fingerprint(spec.format(f"{owner}/in")) for owner in ("ada", "copy", "bo"))
    assert ada == copy != bo


@pytest.mark.parametrize(
    "writing",
    [
        'print(1, file=open("log.txt", "a"))',
        'LOG = Path(__file__).parent / "log.txt"; LOG.open(mode="a")',
        'self.log = Path(f"{name}.txt"); self.log.write_text("")',
        'logging.basicConfig(filename="log.txt")',
    ],
)
def test_a_file_that_a_bot_only_writes_is_no_part_of_it(writing):
    write("bot.py", f"{READS_ITS_NAME}def later():\n    {writing}\n")
    before = fingerprint("bot.py")
    write("log.txt", "a line")
    assert fingerprint("bot.py") == before


def test_the_fingerprints_of_release_9a82c13_still_match_their_bots():
    code = 'import json, helper\nW = json.load(open("weights.json"))\nclass Bot:\n'
    code += "    def act(self, observations, masks):\n        return masks.argmax(axis=1)\n"
    write("a/bot.py", code), write("a/helper.py", "x = 1"), write("a/weights.json", "[1]")
    assert read_bot("a").has_fingerprint("c1f0eb0c9f70aa49")
    assert read_bot("a/bot:Bot").has_fingerprint("29b98e0ac6cfd611")
    assert fingerprint(SAMPLES / "run-v2/model.zip") == "051f032a9630f660"
    write("a/helper.py", "x = 2")
    assert not read_bot("a").has_fingerprint("c1f0eb0c9f70aa49")


@pytest.mark.parametrize("file", ["policy.npz", "model.zip"])
def test_a_network_that_has_been_read_stays_what_it_was(file):
    shutil.copy(SAMPLES / "run-v2" / file, file)
    bot, positions = read_bot(file), batch_of_positions(2, 1)
    before = load_agent(file).probabilities(*positions)
    shutil.copy(SAMPLES / "run-v3" / file, file)
    assert (pickle.loads(pickle.dumps(bot)).load().probabilities(*positions) == before).all()
    assert (load_agent(file).probabilities(*positions) != before).any()


def test_code_that_has_been_read_stays_what_it_was():
    write("ada/bot.py", READS_ITS_NAME), write("ada/owner.txt", "ada")
    bot = pickle.loads(pickle.dumps(read_bot("ada")))
    write("ada/bot.py", "broken ("), write("ada/owner.txt", "bo")
    with pytest.warns(UserWarning, match="has changed, so its bot plays from a copy as it was"):
        assert bot.load().owner == "ada"


def test_a_bot_that_takes_a_seed_always_gets_a_whole_number():
    write(
        "seeded.py",
        READS_ITS_NAME.replace("(self):", "(self, seed=0):").replace(
            'Path("owner.txt").read_text()', "seed"
        ),
    )
    assert type(load_agent("seeded.py").owner) is int
    assert load_agent("seeded.py", seed=7).owner == 7


def test_bots_in_one_ranking_or_pool_have_different_names():
    bots = [FirstLegal(), FirstLegal(), FirstLegal()]
    names = {"FirstLegal", "FirstLegal (2)", "FirstLegal (3)"}
    ranking = run_tournament(bots, games=4, max_rounds=2).ranking
    envs = gymnasium.make_vec(ENV, 64, opponents=dict.fromkeys(bots, 1))
    envs.reset(seed=0)
    assert {rating.agent for rating in ranking} == set(envs.rivals().ravel()) == names


@pytest.mark.parametrize("name", ["legend", "Grandmaster", "style:hider"])
def test_a_built_in_name_means_the_built_in_bot_beside_any_file(name):
    write("style.py", READS_ITS_NAME + "hider = Mine"), write("owner.txt", "mine")
    for folder in ("legend", "Grandmaster"):
        shutil.copytree(SAMPLES / "run-v2", folder)
    assert load_agent(name).name == fingerprint(name) == name.lower()
    assert fingerprint(f"./{name}") != name.lower()
