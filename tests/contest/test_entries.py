"""Finding entries as people hand them in."""

import shutil
import zipfile
from pathlib import Path

import pytest
from helpers import SAMPLES

from fourkind_agents.contest.entries import find_entries
from fourkind_env import InputError

BOT = "class Bot:\n    def act(self, observations, masks): ...\n"
RUN = SAMPLES / "run-v2"


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copy(content, folder / name)
        elif isinstance(content, dict):
            with zipfile.ZipFile(folder / name, "w") as archive:
                for member, text in content.items():
                    archive.writestr(member, text)
        else:
            (folder / name).write_text(content, "utf-8")
    return folder


def files_of(found, folder):
    return {entry.name: entry.file.relative_to(folder).as_posix() for entry in found.entries}


@pytest.mark.parametrize("inside", ["", "submissions/"])
def test_a_class_folder_as_it_comes(tmp_path, inside):
    files = {
        "Zoe\u0308 v1.2.py": "import shared\nopen('table.npz')\n" + BOT,
        "shared.py": "LIMIT = 3",
        "table.npz": {"x.npy": ""},
        "empty.py": "",
        "bot.py": BOT,
        "net.npz": RUN / "policy.npz",
        "ppo.zip": RUN / "model.zip",
        "ann/homework/Bot.py": BOT,
        "ann/homework/policy.npz": RUN / "policy.npz",
        "ann/__MACOSX/homework/._Bot.py": "",
        "ann.zip": {"homework/Bot.py": BOT},
        "ben/agent.py": BOT,
        "ben/util.py": "",
        "cy/best_model.zip": RUN / "model.zip",
        "packed.zip": {"bot.py": BOT},
        "two/a.py": BOT,
        "two/b.py": BOT,
        "essay/report.pdf": "",
        "._net.npz": "",
        "notes.txt": "",
    }
    lay_out(tmp_path, {inside + name: it for name, it in files.items()} | {"__MACOSX/x.py": BOT})
    found = find_entries(tmp_path)
    assert files_of(found, tmp_path / inside) == {
        "Zo\xeb v1.2": "Zoe\u0308 v1.2.py",
        "ann": "ann/homework/Bot.py",
        "ben": "ben/agent.py",
        "bot": "bot.py",
        "cy": "cy/best_model.zip",
        "empty": "empty.py",
        "net": "net.npz",
        "packed": "packed.zip",
        "ppo": "ppo.zip",
        "two": "two",
    }
    problems = {entry.name: entry.problem for entry in found.entries if entry.problem}
    assert problems.keys() == {"packed", "two"}
    assert "unpack it" in problems["packed"]
    assert "a.py, b.py" in problems["two"]
    causes = {Path(file).name: cause for file, cause in found.left_out}
    assert causes.keys() == {
        *("__MACOSX", "._net.npz", "ann.zip", "essay", "notes.txt", "shared.py", "table.npz")
    }
    assert "an entry uses it" in causes["shared.py"]
    assert "unpacked" in causes["ann.zip"]


def test_one_entry_is_named_by_its_folder_or_its_file(tmp_path):
    files = {
        "ann/bot.py": "from base import Bot\n",
        "ann/base.py": BOT,
        "ann/plot.py": "",
        "b.py": "",
    }
    lay_out(tmp_path, files)
    for path in ("ann", "ann/bot.py"):
        assert files_of(find_entries(tmp_path / path), tmp_path) == {"ann": "ann/bot.py"}
    assert files_of(find_entries(tmp_path / "b.py"), tmp_path) == {"b": "b.py"}
    assert files_of(find_entries(RUN), RUN) == {"run-v2": "policy.npz"}


def test_namesakes_are_told_apart_also_from_a_yardstick(tmp_path):
    files = {"ann.py": BOT, "ann.npz": RUN / "policy.npz", "ann/bot.py": BOT, "greedy.py": BOT}
    found = find_entries(lay_out(tmp_path, files), taken=["greedy"])
    assert {entry.name for entry in found.entries} == {"ann.py", "ann.npz", "ann/", "greedy.py"}


@pytest.mark.parametrize(
    ("name", "cause"), [("gone", "No such file"), ("a.txt", "neither a folder"), ("", "no entry")]
)
def test_a_path_without_entries_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        find_entries(lay_out(tmp_path, {"a.txt": ""}) / name)
