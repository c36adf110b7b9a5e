"""The named recipes, and the scripts that trained the shipped bots."""

import json
import shlex
import shutil
import subprocess
from dataclasses import asdict
from pathlib import Path

import pytest
from helpers import ROOT, SIZES, TINY, TINY_FLAGS

from fourkind_agents.bots.built_in import shipped_file
from fourkind_agents.bots.networks import load_policy
from fourkind_agents.evaluation.score import PRACTICE
from fourkind_agents.training import settings, train
from fourkind_agents.training.settings import Settings


@pytest.mark.parametrize("players", SIZES)
@pytest.mark.parametrize("recipe", settings.RECIPES)
def test_a_recipe_starts_from_nothing_and_meets_no_unmet_rival(recipe, players):
    settings = Settings(recipe=recipe, players=players)
    assert not settings.init
    assert set(settings.all_opponents) <= set(PRACTICE)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_grandmasters_networks_are_its_recipes(players):
    shipped = load_policy(shipped_file("grandmaster", players))
    settings = Settings(recipe="grandmaster", players=players)
    assert shipped.command == f"fourkind train --recipe grandmaster --players {players}"
    assert shipped.architecture == settings.architecture
    assert 0 <= shipped.steps - settings.steps < settings.rollout_size


@pytest.mark.parametrize("choice", [{"optimizer": "adam"}, {"policy": "mlp"}, {"init": "master"}])
def test_another_learner_keeps_a_recipes_games_and_brings_its_own_rates(choice):
    strong, mixed = Settings(recipe="strong"), Settings(recipe="strong", **choice)
    assert (mixed.opponent, mixed.steps) == (strong.opponent, strong.steps)
    assert mixed.learning_rate == Settings(**choice).learning_rate


@pytest.mark.slow
def test_a_run_stores_its_recipe_expanded_and_resumes_with_that(fourkind, monkeypatch):
    flags = {**TINY, "recipe": "Strong", "players": 3, "steps": 256}
    train(out="run", **flags)
    expanded = json.loads(json.dumps(asdict(Settings(**flags))))
    assert json.loads(Path("run/config.json").read_bytes())["settings"] == expanded
    assert (expanded["recipe"], "self" in expanded["opponent"]) == ("strong", True)

    monkeypatch.setitem(settings.RECIPES, "strong", settings.RECIPES["quick"])
    resume = ["train", "--resume", "--out", "run", "--steps", 512, "--recipe"]
    assert "--recipe" not in fourkind(*resume, "strong").out
    stored = json.loads(Path("run/config.json").read_bytes())["settings"]
    assert stored == expanded | {"steps": 512}
    fourkind(*resume, "quick").assert_mistake("--recipe cannot change")
    fourkind("train", "--recipe", "best").assert_mistake("quick", "strong")


@pytest.mark.slow
def test_the_default_run_is_strong_and_is_measured_against_greedy_and_the_strongest(fourkind):
    calls, small = [], {"steps": 512, "num_envs": 16, "eval_games": 20}
    result = train(**small, eval_against="blocker", on_progress=lambda *call: calls.append(call[2]))
    assert [(row.opponent, row.games) for row in result.results] == [
        (name, 20) for name in ("greedy", "style:any", "counter", "blocker")
    ]
    assert all({"greedy", "style:any", "counter"} <= scores.keys() for scores in calls)
    assert json.loads(Path("runs/1/config.json").read_bytes())["settings"]["recipe"] == "strong"
    assert "Against legend it wins" in fourkind("train", "--resume").lines[-3]


@pytest.mark.parametrize("players", SIZES)
def test_every_recipe_gives_the_same_settings(players):
    assert len({frozenset(recipe[players]) for recipe in settings.RECIPES.values()}) == 1


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("sh"), reason="the scripts need a POSIX shell")
@pytest.mark.parametrize("bot", ["master", "champion"])
def test_a_shipped_bots_script_runs_and_ends_in_networks_of_its_shape(fourkind, bot):
    script = (ROOT / "examples" / "recipes" / f"{bot}.sh").read_text("utf-8")
    commands = subprocess.check_output(["sh", "-c", f'fourkind() {{ echo "$@"; }}\n{script}'])
    last_by_size = {}
    for command in commands.decode().splitlines():
        words = shlex.split(command)
        assert fourkind(*words, "--steps", 1, *TINY_FLAGS, "--eval-games", 1).status == 0
        policy = load_policy(Path(words[words.index("--out") + 1], "policy.npz"))
        last_by_size[policy.players] = policy.architecture
    assert last_by_size == {(n,): load_policy(shipped_file(bot, n)).architecture for n in SIZES}
