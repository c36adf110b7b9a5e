"""The examples folder, and the Python in the README and the docs."""

import json
import re
import shlex
import sys
from dataclasses import fields

import pytest
from helpers import ROOT, SIZES, python

from fourkind_agents import load_agent, run_arena
from fourkind_agents.cli import build_parser
from fourkind_agents.training.settings import Settings, flag
from fourkind_env import Game, compact, layout

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), flags=re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name
)
def test_the_docs_python_runs(page, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), {})


def test_the_docs_commands_parse():
    lines = [
        line
        for page in PAGES
        for block in blocks(page, "sh")
        for line in block.replace("\\\n", "").splitlines()
    ]
    commands = [re.match(r"(?:fourkind (\w+)|python (play|train)\.py)(.*)", line) for line in lines]
    commands = [
        [match[1] or match[2], *shlex.split(match[3], comments=True)] for match in commands if match
    ]
    assert len(commands) > 15
    for words in commands:
        assert build_parser(words[:1]).parse_args(words).command == words[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), flags=re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{file}#{anchor}"


def test_the_documented_layout_is_the_real_one():
    text = (ROOT / "docs" / "environment.md").read_text("utf-8")
    documented = dict(re.findall(r"^\| `([A-Z_]+)` \| ([\d, ]+) \|", text, flags=re.MULTILINE))
    constants = [name for name in layout.__all__ if name.isupper()]
    assert documented == {name: str(getattr(layout, name)).strip("()") for name in constants}


def test_every_training_setting_is_documented():
    text = (ROOT / "docs" / "training.md").read_text("utf-8")
    for setting in fields(Settings):
        values = (getattr(Settings(recipe=name), setting.name) for name in ("strong", "quick"))
        cells = (" ".join(dict.fromkeys(it)) if isinstance(it, tuple) else it for it in values)
        row = "| `{}` | {} | {} |".format(flag(setting.name), *cells)
        assert " ".join(row.split()) in text.replace(",", "")


@pytest.mark.slow
def test_stock_ppo_makes_a_zip_that_plays_in_the_console(fourkind):
    assert "against greedy" in python(ROOT / "examples" / "stock_ppo.py", 1024).stdout
    ran = fourkind("play", "--opponent", "my_bot.zip", "--seed", 0, answers=["2"] * 6)
    assert (ran.status, ran.err) == (0, "")
    assert "I will discard" in ran.out


def test_a_hand_written_bot_enters_the_arena_and_the_console(fourkind, monkeypatch):
    monkeypatch.chdir(ROOT)
    spec = "examples.my_bot:Collector"
    ran = fourkind("arena", spec, "greedy", "--games", 2000, "--seed", 0, "--json")
    assert json.loads(ran.out)["results"][0]["win_interval"][0] > 0.5
    assert (
        fourkind("play", "--opponent", spec, "--seed", 0, answers=["2"] * 400).lines[-1] == "I win!"
    )


@pytest.mark.slow
def test_plain_torch_learns_and_writes_a_policy(fourkind):
    python(ROOT / "examples" / "torch_ppo.py", 600_000)
    assert run_arena(["my_policy.npz", "greedy"], games=2000, seed=1)[0].win > 0.6


@pytest.mark.slow
def test_self_play_learns_to_beat_a_bot_that_it_never_met(fourkind):
    python(ROOT / "examples" / "self_play_ppo.py", "--steps", 800_000)
    assert run_arena(["policy.npz", "greedy"], games=2000, seed=1)[0].win > 0.4


@pytest.mark.slow
def test_mirror_descent_learns(fourkind):
    loss = ROOT / "examples" / "mirror_descent:loss"
    assert fourkind("train", "--loss", loss, "--steps", "1M", "--eval-games", 4).status == 0
    assert run_arena(["runs/1", "greedy"], games=2000, seed=1)[0].win > 0.5


@pytest.mark.parametrize("arguments", [["-f", "kernel-1.json"], ["--f=kernel-1.json"]])
@pytest.mark.parametrize("name", ["stock_ppo", "torch_ppo", "self_play_ppo", "train_rllib"])
def test_examples_get_past_a_notebooks_arguments(name, arguments, monkeypatch, tmp_path, capsys):
    """As far as their refusal to overwrite a file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["ipykernel_launcher.py", *arguments])
    for taken in ("my_bot.zip", "my_policy.npz", "policy.npz"):
        (tmp_path / taken).touch()
    with pytest.raises(SystemExit) as leaving:
        exec((ROOT / "examples" / f"{name}.py").read_text("utf-8"), {"__name__": "__main__"})
    assert "exists already" in f"{leaving.value} {capsys.readouterr().err}"


@pytest.mark.slow
def test_looking_ahead_beats_the_bot_that_it_plays_out(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert run_arena(["examples.lookahead_bot:Planner", "greedy"], games=200, seed=0)[0].win > 0.6


def test_the_bot_with_a_memory_ends_deadlocks_and_forgets_every_game(monkeypatch):
    monkeypatch.chdir(ROOT)
    bot = load_agent("examples.memory_bot:Impatient", 0)
    patient, impatient = (
        run_arena([it, "blocker"], games=1000, seed=0)[0] for it in ("blocker", bot)
    )
    assert impatient.unfinished < patient.unfinished / 2
    assert bot.waited == {}


@pytest.mark.slow
def test_the_vector_loop_runs_without_a_warning():
    printed = python("-W", "error", ROOT / "examples" / "vector_loop.py").stdout
    assert int(printed.split()[0]) > 500


@pytest.mark.parametrize("players", SIZES)
def test_the_documented_compact_index_is_the_real_one(players):
    lines = (ROOT / "docs" / "compact.md").read_text("utf-8").splitlines()
    rows = [
        [cell.strip(" *") for cell in line.split("|")] for line in lines if line.count("|") == 7
    ]
    at = {row[1]: int(row[1 + players]) for row in rows if row[1 + players].isdigit()}
    game = Game(players, 0, "2H 2D 2C 9S", first_player=0)
    game.draw()
    [features], [mask], _ = compact.encode([game.observation()], [game.action_mask()])
    assert (at["features"], at["actions"]) == (len(features), len(mask))
    assert features[at["hand slots"] :][:4].tolist() == [1, 1, 1, 0]
    assert features[at["phase"] :][:4].tolist() == [1, 0, 0, 0]
    assert 48 * features[at["draw pile size"]] == pytest.approx(len(game.draw_pile))


@pytest.mark.slow
def test_plain_torch_learns_on_device_tables():
    printed = python(ROOT / "examples" / "device_tables.py", "--updates", 300).stdout
    assert int(printed.split()[-1].rstrip("%")) > 50
