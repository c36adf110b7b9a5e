"""Whole contests, with real processes."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from helpers import ROOT, SAMPLES, contents, python

from fourkind_agents import run_arena
from fourkind_agents.contest import running
from fourkind_env import load_record
from fourkind_env.layout import HELD, rank_rows

SEED = 918273645
ACT_LINE = 10  # where an entry's own lines begin
TEMPLATE = """import ctypes, os, random, subprocess, sys, time
import numpy as np
from fourkind_env.layout import HELD, rank_rows
{at_import}
class Bot:
    def act(self, observations, masks{ids}):
        held = rank_rows(observations)[:, :, HELD]
        moves = np.where(masks, np.c_[np.eye(4)[[0] * len(held)], -held], -9).argmax(1)
        bad = held[:, 12] == 3
{in_act}
        return moves
"""
SLEEPER = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(300)'], {})"
LEAVES_A_CHILD = (
    f"open('pids', 'a').write(f'{{os.getpid()}} {{child.pid}} ') "
    f"if (child := {SLEEPER.format('start_new_session=True')}) else 0"
)


def bot(in_act="pass", at_import="", ids=False):
    in_act = textwrap.indent(in_act, " " * 8)
    return TEMPLATE.format(at_import=at_import, in_act=in_act, ids=", ids" * ids)


def hand_in(folder, entries):
    for name, source in entries.items():
        file = Path(folder, name if name.endswith(".py") else f"{name}.py")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source, "utf-8")


def report_of(text):
    report = json.loads(text)
    return SimpleNamespace(
        entries={entry["name"]: entry for entry in report["entries"]},
        results={(result["agent"], result["opponent"]): result for result in report["results"]},
        ratings={rating["agent"]: rating for rating in report["ranking"]},
        ranking=[rating["agent"] for rating in report["ranking"]],
    )


def still_running(pids_file):
    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [pid for pid in map(int, Path(pids_file).read_text().split()) if runs(pid)]


PEEK = f"""
frame, found = sys._getframe(), [repr(sys.orig_argv), repr(dict(os.environ))]
while frame := frame.f_back:
    found.append(repr(frame.f_locals.keys()))
assert '{SEED}' not in ''.join(found) and 'tables' not in ''.join(found[2:])
assert 'numba' not in sys.modules"""
BROKEN = {  # its source, its status, and a part of its message
    "syntax": ("def make(:\n", "not-loaded", "SyntaxError"),
    "missing": (bot(at_import="import nowhere"), "not-loaded", "'nowhere' (missing.py, line 4)"),
    "nothing": ("x = 1", "not-loaded", "neither a function make() nor a class"),
    "loops first": (bot(at_import="while True: pass"), "out-of-time", "(loops first.py, line 4)"),
    "raises": (bot("1 / 0"), "crashed", f"division by zero (raises.py, line {ACT_LINE})"),
    "exits": (bot("sys.exit()"), "crashed", f"exit() (exits.py, line {ACT_LINE})"),
    "asks": (bot("input()"), "crashed", "EOFError"),
    "flat": (bot("return 0"), "illegal-move", "one integer for each"),
    "l\xf6\xf6ps": (
        bot("print(1); time.sleep(99)"),
        "out-of-time",
        f"(l\xf6\xf6ps.py, line {ACT_LINE})",
    ),
    "eats": (bot("self.x = np.ones(20_000_000); time.sleep(9)"), "out-of-memory", "100 MB"),
}
SOMETIMES = {  # each with three Aces in its hand
    "raises sometimes": (bot("assert not bad.any()"), "crashed"),
    "illegal sometimes": (bot("moves[bad] = -1"), "illegal-move"),
    "dies sometimes": (bot("if bad.any(): ctypes.string_at(0)"), "crashed"),
}
SOUND = {
    "=sound": bot(),
    "random": bot(),  # must not stand in for Python's
    "floods": bot("print('\\x1b[2J' * 50_000); os.write(2, b'\\xff')"),
    "peeks": bot(PEEK),
    "parent/bot.py": bot(at_import=LEAVES_A_CHILD),
    "ann/unpacked/bot.py": "from helper import Bot\nassert open('data.txt').read() == 'ann'",
    "ann/unpacked/helper.py": bot(),
}
GAMES = 40


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """A class in which everything goes wrong, against two yardsticks."""
    top = tmp_path_factory.mktemp("contest")
    hand_in(top / "class", SOUND | {name: it[0] for name, it in (BROKEN | SOMETIMES).items()})
    (top / "class/ann/unpacked/data.txt").write_text("ann")
    words = f"""-m fourkind_agents contest class --against greedy --against level1 --games {GAMES}
        --seed {SEED} --time-limit 2 --memory-limit 100 --out out --json"""
    ran = python(*words.split(), cwd=top, env=os.environ | {"MY_SEED": str(SEED)})
    report = report_of(ran.stdout)
    report.top, report.notes = top, top / "out" / "entries"
    return report


def test_sound_entries_get_the_arenas_results_whatever_the_others_do(marked):
    exec(bot(), made := {})
    for yardstick in ("greedy", "level1"):
        [alone] = run_arena([made["Bot"](), yardstick], games=GAMES, seed=SEED)
        for name in ("=sound", "random", "floods", "peeks", "parent", "ann"):
            assert marked.entries[name] == {"name": name, "status": "ok", "message": ""}
            result = marked.results[name, yardstick]
            assert (result["win"], result["mean_rounds"]) == (alone.win, alone.mean_rounds)
            assert result["forfeited"] == 0


def test_a_broken_entry_loses_every_game_and_is_told_why(marked):
    for name, (_, status, cause) in BROKEN.items():
        assert marked.entries[name]["status"] == status, name
        assert cause in marked.entries[name]["message"]
        assert cause in (marked.notes / name / "note.txt").read_text("utf-8")
        for yardstick in ("greedy", "level1"):
            result = marked.results[name, yardstick]
            assert (result["loss"], result["forfeited"], result["games"]) == (1, 1, GAMES)
    assert (marked.notes / "l\xf6\xf6ps" / "output.txt").read_text() == "1\n"  # It was tried once.
    assert set(marked.ranking[-len(BROKEN) :]) == set(BROKEN)
    low, high = marked.ratings["=sound"]["rating_interval"]
    assert high - low < 400


def test_a_bad_position_costs_its_game_and_comes_back_as_a_record(marked):
    for yardstick in ("greedy", "level1"):
        results = [marked.results[name, yardstick] | {"agent": ""} for name in SOMETIMES]
        assert all(result == results[0] for result in results)
        assert 0 < results[0]["forfeited"] < 0.3
        assert results[0]["win"] > 0
    for name, (_, status) in SOMETIMES.items():
        assert marked.entries[name]["status"] == status
        assert f"({name}.py, line " in marked.entries[name]["message"]
        record = load_record(marked.notes / name / "fault-1.json")
        end = record.deal()
        for move in record.moves:
            end.apply(move.action)
        assert (record.name, end.current_player) == (name, 0)
        assert rank_rows(end.observation())[12, HELD] == 3


def test_what_is_left_on_disk_is_small_and_harmless_and_nothing_runs_on(marked):
    with (marked.top / "out" / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(marked.results) == 2 * len(marked.entries)
    [row] = [row for row in rows if (row["entry"], row["opponent"]) == ("'=sound", "greedy")]
    assert float(row["win"]) == marked.results["=sound", "greedy"]["win"]
    printed = (marked.notes / "floods" / "output.txt").read_bytes()
    assert printed.endswith(b"[cut at 64 KB]\n")
    assert len(printed) < 65 << 10
    assert b"\x1b" not in printed
    assert still_running(marked.top / "class/parent/pids") == []
    assert not list((marked.top / "class").rglob("__pycache__"))


def test_a_student_sees_the_same_message(marked, fourkind):
    ran = fourkind("contest", marked.top / "class" / "raises.py", "--games", 4)
    assert marked.entries["raises"]["message"] in ran.out
    assert Path("contests/1/entries/raises/note.txt").exists()


def test_a_round_robin_repeats_on_any_number_of_cores(fourkind, monkeypatch):
    by_chance = (
        "moves = np.where(rng.random(len(ids)) + ids % 7 / 70 < 0.1, masks.argmax(1), moves)"
    )
    chancy = bot(by_chance, "rng = np.random.default_rng()", ids=True)
    hand_in("class", {"a": chancy, "b": bot(), "out": "1 / 0", "out too": bot("1 / 0")})
    words = ["contest", "class", "--games", 60, "--players", 3, "--seed", 1, "--json"]
    first = fourkind(*words)
    monkeypatch.setattr(running, "usable_cores", lambda: 1)
    assert fourkind(*words).out == first.out
    report = report_of(first.out)
    assert len(report.results) == 12
    assert report.results["a", "out"]["win"] == 1
    assert report.results["out", "out too"]["loss"] == report.results["out too", "out"]["loss"] == 1
    assert set(report.ranking[:2]) == {"a", "b"}


def test_stalling_loses_what_is_open_and_a_forfeit_is_the_rivals_win(fourkind):
    stalls = "self.calls = getattr(self, 'calls', 0) + 1\n"
    stalls += "if len(ids) > 300 and self.calls > 99: time.sleep(99)"
    hand_in("class", {"stalls": bot(stalls, ids=True), "sound": bot()})
    ran = fourkind("contest", "class", "--games", 2000, "--time-limit", 1, "--seed", 0, "--json")
    report = report_of(ran.out)
    stalled, other = report.results["stalls", "sound"], report.results["sound", "stalls"]
    assert report.entries["stalls"]["status"] == "out-of-time"
    assert stalled["unfinished"] == other["forfeited"] == 0
    assert other["win"] == stalled["loss"] >= stalled["forfeited"] > 0.1


def test_a_fault_that_no_position_repeats_costs_one_game_and_alone_all_its_turns(fourkind):
    once = "if len(masks) == 300 and not hasattr(self, 'x'): self.x = 1; 1 / 0"
    hand_in(".", {"once": bot(once)})
    words = ["contest", "once.py", "--games", 300, "--players", 1, "--seed", 0, "--json"]
    [result] = report_of(fourkind(*words).out).results.values()
    assert result["forfeited"] == pytest.approx(1 / 300)
    hand_in(".", {"gives_up": bot("moves[held.max(1) < 2] = -1")})
    words[1] = "gives_up.py"
    [result] = report_of(fourkind(*words).out).results.values()
    assert result["mean_rounds"] > 1000 * result["forfeited"] > 300


def test_the_order_of_rows_does_not_tell_which_games_share_a_deal(fourkind):
    """In the arena's own order, a bot's first positions come deal by deal."""
    looks = "if len(masks) == 300 and not hasattr(self, 'x'): self.x = np.save('seen', held)"
    hand_in(".", {"first": bot(looks)})
    fourkind("contest", "first.py", "--games", 300, "--players", 1, "--seed", 0)
    shuffled = np.load("seen.npy")
    run_arena(["first:Bot"], players=1, games=300, seed=0)
    in_order = np.load("seen.npy")
    assert sorted(shuffled.tolist()) == sorted(in_order.tolist())
    assert (shuffled == in_order).all(axis=1).mean() < 0.1


def test_the_starter_a_policy_and_a_bot_that_remembers_are_sound(fourkind):
    Path("class").mkdir()
    for file in (
        "examples/starter.py",
        "examples/memory_bot.py",
        "tests/samples/run-v2/policy.npz",
    ):
        shutil.copy(ROOT / file, "class")
    hand_in(".", {"teachers": bot()})
    ran = fourkind("contest", "class", "--against", "teachers:Bot", "--games", 100, "--json")
    report = report_of(ran.out)
    assert [entry["status"] for entry in report.entries.values()] == ["ok"] * 3
    assert report.results["starter", "teachers:Bot"]["win"] > 0.25


def test_a_torch_model_fits_the_usual_limits(fourkind):
    ran = fourkind("contest", SAMPLES / "run-v2" / "model.zip", "--games", 20, "--json")
    assert report_of(ran.out).entries["run-v2"]["status"] == "ok"


@pytest.mark.skipif(os.name == "nt", reason="it has no such signals")
@pytest.mark.parametrize("number", [signal.SIGINT, 9], ids=["ctrl-c", "killed"])
def test_nothing_outlives_a_contest_that_is_stopped(tmp_path, number):
    hand_in(tmp_path, {"stuck": bot("10 ** 10 ** 10", LEAVES_A_CHILD)})
    words = [sys.executable, "-m", "fourkind_agents", "contest", "stuck.py", "--out", "out"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.DEVNULL) as contest:
        while not (tmp_path / "pids").exists() or not (tmp_path / "pids").read_text():
            assert contest.poll() is None
            time.sleep(0.05)
        contest.send_signal(number)
    if number == signal.SIGINT:
        assert contest.returncode == 130
        assert not (tmp_path / "out").exists()
    patience = time.monotonic() + 30 * (number != signal.SIGINT)
    while still_running(tmp_path / "pids") and time.monotonic() < patience:
        time.sleep(0.05)
    assert still_running(tmp_path / "pids") == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--out", "class"], "never overwritten"),
        (["--time-limit", "nan"], "time limit"),
        (["--memory-limit", "1"], "memory limit"),
        (["--against", "optimal"], "only plays alone"),
        (["--against", "gredy"], "unknown opponent 'gredy'"),
        (["--against", "greedy", "--players", "1"], "no opponents"),
    ],
)
def test_mistakes_leave_nothing_behind(fourkind, words, cause):
    hand_in("class", {"a": bot()})
    before = contents(".")
    fourkind("contest", "class", *words).assert_mistake(cause)
    assert contents(".") == before
