"""Reading a folder as a class's entries, or as one student's."""

from pathlib import Path

import pytest
from hand_ins import BOT, MODEL, POLICY, UNCHANGED, lay_out

from fourkind_agents.contest.entries import find_entries, with_distinct_names
from fourkind_env import InputError


def files_of(contents, folder):
    return {
        entry.name: entry.file and entry.file.relative_to(folder).as_posix()
        for entry in contents.entries
    }


@pytest.mark.parametrize("inside", ["", "submissions/", "download/submissions/"])
def test_every_hand_in_of_a_class_is_an_entry(tmp_path, inside):
    files = {
        "Zoe\u0308 v1.2.py": "import shared\nopen('table.npz')\n" + BOT,
        "shared.py": "LIMIT = 3",
        "table.npz": {"x.npy": ""},
        "empty.py": "",
        "bot.py": BOT,
        "net.npz": POLICY,
        "ppo.zip": MODEL,
        "ann/homework/Bot.py": BOT,
        "ann/homework/policy.npz": POLICY,
        "ann/__MACOSX/homework/._Bot.py": "",
        "ann.zip": {"homework/Bot.py": BOT},
        "ben/agent.py": BOT,
        "ben/util.py": "",
        "cy/best_model.zip": MODEL,
        "packed.zip": {"bot.py": BOT},
        "colab.ipynb": "{}",
        "two/a.py": BOT,
        "two/b.py": BOT,
        "essay/report.pdf": "",
        "contests/1/marks.csv": "",
        "._net.npz": "",
        "notes.txt": "",
    }
    lay_out(tmp_path, {inside + name: it for name, it in files.items()} | {"__MACOSX/x.py": BOT})
    contents = find_entries(tmp_path)
    assert files_of(contents, tmp_path / inside) == {
        "Zo\xeb v1.2": "Zoe\u0308 v1.2.py",
        "ann": "ann/homework/Bot.py",
        "ben": "ben/agent.py",
        "bot": "bot.py",
        "cy": "cy/best_model.zip",
        "empty": "empty.py",
        "net": "net.npz",
        "ppo": "ppo.zip",
    } | dict.fromkeys(["packed", "colab", "two", "essay"])
    assert all(bool(entry.problem) != bool(entry.file) for entry in contents.entries)
    causes = {Path(item.file).name: item.cause for item in contents.left_out}
    assert causes.keys() == {
        *("__MACOSX", "._net.npz", "ann.zip", "contests", "notes.txt", "shared.py", "table.npz")
    }
    assert "an entry uses it" in causes["shared.py"]
    assert "unpacked" in causes["ann.zip"]
    assert f"{tmp_path / inside} as a class's work: 12 entries" in contents.reading


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"ada/ada.py": BOT, "bob/bob.py": BOT, "bot.py": BOT}, "ada bob bot"),
        ({"ada/ada.npz": POLICY, "policy.npz": POLICY}, "ada policy"),
        ({"ada.py": BOT, "bob.ipynb": "{}", "starter.py": UNCHANGED}, "ada bob starter"),
        ({"ada/bot.py": BOT, "starter.py": UNCHANGED}, "ada starter"),
        ({"ada/a.py": BOT, "ada/b.py": BOT, "bob/bot.ipynb": "{}"}, "ada bob"),
        ({"ada/agent.py": BOT + "open('best.npz')", "ada/best.npz": POLICY}, "ada"),
        ({"ada/agent.py": BOT, "ada/train.py": ""}, "ada"),
        ({"all/ada/hw.zip": {"bot.py": BOT}, "all/bob/hw.zip": {"bot.py": BOT}}, "ada bob"),
        ({"ada.zip": {"ada-hw/bot.py": BOT}, "ada-hw/bot.py": BOT, "bob.py": BOT}, "ada-hw bob"),
        (  # One of the two archives was unpacked over the other.
            {"ada.zip": {"hw/bot.py": BOT}, "bob.zip": {"hw/bot.py": BOT}, "hw/bot.py": BOT},
            "ada bob hw",
        ),
        (
            {"ada_1_6_base.py": BOT, "ada_1_7_bot.py": BOT, "ada_1_8_essay.pdf": ""}
            | {"bob_LATE_2_9_essay.pdf": ""},
            "ada_1_7_bot bob_LATE_2_9_essay",
        ),
    ],
)
def test_no_student_is_dropped_and_none_is_split(tmp_path, files, names):
    contents = find_entries(lay_out(tmp_path, files))
    assert [entry.name for entry in contents.entries] == names.split()


@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": "from base import Bot", "base.py": BOT, "plot.py": "", "figures/a.png": ""},
        {"bot.py": BOT + "open('best.npz')", "best.npz": POLICY, "last.npz": POLICY},
        {"bot.py": BOT, "starter.py": UNCHANGED, "old/bot.py": BOT, "runs/1/policy.npz": POLICY},
        {"src/bot.py": BOT, "train.py": ""},
        {"mia.py": BOT, "starter.py": UNCHANGED},
        {"mia.py": BOT, "starter.py": BOT},
        {"policy.npz": POLICY, "model.zip": MODEL, "pool/1.npz": POLICY},
    ],
)
def test_a_students_own_check_judges_the_folder_as_the_marking_does(tmp_path, files):
    own = lay_out(tmp_path / "mia", files)
    marked, _ = find_entries(lay_out(tmp_path, {"zed.py": BOT})).entries
    assert find_entries(own).entries == [marked]
    assert "as one student's work" in find_entries(own).reading


def test_a_class_that_is_taken_for_one_student_has_the_others_listed(tmp_path):
    files = {"bot.py": BOT, "ada.ipynb": "{}", "bob/hw.zip": {"bot.py": BOT}}
    contents = find_entries(lay_out(tmp_path, files))
    assert [Path(item.file).name for item in contents.left_out] == ["ada.ipynb", "bob"]


def test_single_settles_a_folder_that_looks_like_a_class(tmp_path):
    own = lay_out(tmp_path / "mia", {"bot.py": BOT, "sparring.py": BOT})
    assert "add --single" in find_entries(own).reading
    assert files_of(find_entries(own, single=True), own) == {"mia": "bot.py"}


def test_a_named_file_is_called_by_its_name_or_by_its_folders(tmp_path):
    lay_out(tmp_path, {"ann/bot.py": BOT, "b.py": ""})
    assert files_of(find_entries(tmp_path / "ann/bot.py"), tmp_path) == {"ann": "ann/bot.py"}
    assert files_of(find_entries(tmp_path / "b.py"), tmp_path) == {"b": "b.py"}


def test_entries_of_one_name_are_told_apart_also_from_an_opponent(tmp_path):
    files = {"ann.py": BOT, "ann.npz": POLICY, "ann/bot.py": BOT, "greedy.py": BOT}
    entries = with_distinct_names(find_entries(lay_out(tmp_path, files)).entries, ["greedy"])
    assert {entry.name for entry in entries} == {"ann.py", "ann.npz", "ann/", "greedy.py"}


@pytest.mark.parametrize(
    ("name", "cause"), [("gone", "No such file"), ("a.txt", "neither a folder"), ("", "no entry")]
)
def test_a_path_without_entries_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        find_entries(lay_out(tmp_path, {"a.txt": ""}) / name)


@pytest.mark.parametrize("statistics", ["vec_normalize.pkl", "ada_vecnormalize_8_steps.pkl"])
def test_a_loose_models_private_copy_has_its_statistics(tmp_path, statistics):
    folder = lay_out(tmp_path / "class", {"ada_8_steps.zip": MODEL, statistics: "numbers"})
    [entry] = find_entries(folder / "ada_8_steps.zip").entries
    assert entry.copy_to(tmp_path / "copy").with_name(statistics).read_text() == "numbers"
