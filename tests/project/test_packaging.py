import importlib.metadata
import os
import re
import shutil
import zipfile

import pytest
from helpers import ROOT, python


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, so it also shows that the sdist is complete."""
    folder = tmp_path_factory.mktemp("packaging")

    def ignore(parent, names):
        outputs = (
            ["build", "dist", "runs", "games", "node_modules"] if ROOT.samefile(parent) else []
        )
        return shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", *outputs)(parent, names)

    shutil.copytree(ROOT, folder / "source", ignore=ignore)
    python("-m", "build", "--no-isolation", "--outdir", folder, folder / "source")
    return next(folder.glob("*.whl"))


@pytest.mark.slow
def test_the_wheel_holds_the_two_packages_whole_and_nothing_else(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert names == {
        f"{package}/{path.relative_to(ROOT / folder).as_posix()}"
        for package, folder in [("fourkind_env", "fourkind_env"), ("fourkind_agents", "agents")]
        for pattern in ("*.py", "*.npz", "py.typed", "*.html", "*.css", "*.js", "*.svg")
        for path in (ROOT / folder).rglob(pattern)
    }
    assert {"fourkind_env/py.typed", "fourkind_agents/py.typed"} <= names


@pytest.mark.slow
def test_the_installed_wheel_plays_a_game_without_extras_on_an_ascii_console(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path)
    code = """
import sys
sys.modules.update(dict.fromkeys("torch pygame pettingzoo stable_baselines3 starlette".split()))
from fourkind_agents import cli
print(cli.__file__)
commands = ["play --name Zo\\xeb --deck 2H,2D,2C,2S", "play --seed 1"]
commands += ["train", "play --gui", "serve"]
print([cli.main(command.split()) for command in commands])"""
    env = os.environ | {"PYTHONIOENCODING": "ascii", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    ran = python("-c", code, cwd=tmp_path, env=env, input="2\n" * 900)
    assert ran.stdout.startswith(str(tmp_path))
    assert ran.stdout.splitlines()[-2:] == ["I win!", "[0, 0, 2, 2, 2]"]
    assert "Player Zo? wins!" in ran.stdout
    compiling, train, gui, serve = ran.stderr.splitlines()
    assert compiling.startswith("Compiling")
    assert 'pip install "fourkind[train]"' in train
    assert 'pip install "fourkind[gui]"' in gui
    assert 'pip install "fourkind[web]"' in serve


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_and_version_import_nothing_heavy(option):
    ran = python("-X", "importtime", "-m", "fourkind_agents", option)
    assert ("usage" if option == "--help" else importlib.metadata.version("fourkind")) in ran.stdout
    assert "argparse" in ran.stderr
    assert "numpy" not in ran.stderr


@pytest.mark.slow
def test_play_py_imports_neither_torch_nor_pygame():
    ran = python("-X", "importtime", ROOT / "play.py", "--seed", 1, input="hint\nhint\n")
    assert "Best: " in ran.stdout
    assert not re.search(r"\| +(torch|pygame)\b", ran.stderr)
    assert re.search(r"\| +numba\b", ran.stderr)
