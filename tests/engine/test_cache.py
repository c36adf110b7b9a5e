"""The compiled-code cache, on a private copy of the package."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, python

pytestmark = pytest.mark.slow

# Prints the result of a kernel that compiles quickly.
PROBE = """
import logging
logging.basicConfig(level="INFO")
import numpy as np
from fourkind_env.engine import kernels, table
tables = table.new_tables(1, 2)
mask = np.zeros(17, np.int8)
tables["discard_size"] = 3
kernels.mask_table(tables, 0, None, mask)
print(mask.sum())
"""


@pytest.fixture
def install(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "fourkind_env", tmp_path / "fourkind_env", ignore=ignore)
    home = str(tmp_path / "home")
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), home)
    return {"cwd": tmp_path, "env": {**os.environ, **homes, "NUMBA_CACHE_DIR": ""}}


def probe(install):
    ran = python("-c", PROBE, **install)
    return f"{'compiled' if 'Compiling' in ran.stderr else 'cached'} {ran.stdout.strip()}"


def cache_files(install):
    return list(install["cwd"].rglob("*.kernel"))


def test_an_edit_to_a_callee_or_a_constant_in_another_file_takes_effect(install):
    assert [probe(install), probe(install)] == ["compiled 2", "cached 2"]
    for file, old, new, result in [
        ("engine/rules.py", "min(players - 1", "min(players + 1", 4),
        ("layout.py", "DISCARD: Final = 4", "DISCARD: Final = 3", 3),
    ]:
        path = install["cwd"] / "fourkind_env" / file
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
        assert probe(install) == f"compiled {result}"


def test_a_damaged_cache_file_is_replaced(install):
    probe(install)
    [file] = cache_files(install)
    file.write_bytes(file.read_bytes()[:-500])
    assert [probe(install), probe(install)] == ["compiled 2", "cached 2"]


def test_a_read_only_install_uses_the_users_cache_or_none(install):
    # A file in a folder's place stops even a user whom permissions would not stop.
    (install["cwd"] / "fourkind_env" / "engine" / "__pycache__").touch()
    assert [probe(install), probe(install)] == ["compiled 2", "cached 2"]
    shutil.rmtree(install["cwd"] / "home")
    (install["cwd"] / "home").touch()
    assert probe(install) == "compiled 2"


def test_a_user_needs_no_home_folder(install):
    homeless = """
import platformdirs
def user_cache_path(*_):
    raise RuntimeError("Could not determine home directory.")
platformdirs.user_cache_path = user_cache_path
"""
    assert python("-c", homeless + PROBE, **install).stdout.strip() == "2"


def test_two_first_runs_at_once_leave_a_good_cache(install):
    runs = [subprocess.Popen([sys.executable, "-c", PROBE], **install) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert probe(install) == "cached 2"


def test_an_edit_to_any_compiled_source_or_another_numba_opt_compiles_anew(install):
    """The probe's kernel uses no style, but a list of the files that it uses would go stale."""
    package = install["cwd"] / "fourkind_env"
    sources = ["engine/heuristics.py", "engine/compiling.py"]
    assert [probe(install), probe(install)] == ["compiled 2", "cached 2"]
    for path in map(package.joinpath, sources):
        path.write_bytes(path.read_bytes() + b"\n")
        assert probe(install) == "compiled 2", path
    assert len(cache_files(install)) == 1  # Outdated code does not pile up.
    install["env"]["NUMBA_OPT"] = "1"
    assert probe(install) == "compiled 2"
