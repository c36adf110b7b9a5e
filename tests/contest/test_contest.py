"""Whole contests, with real processes."""

import contextlib
import csv
import errno
import hashlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from hand_ins import BOT, MODEL, POLICY, UNCHANGED, lay_out
from helpers import ROOT, SAMPLES, contents, python

from fourkind_agents import run_arena
from fourkind_agents.contest import marking, seat
from fourkind_agents.processes import confinement
from fourkind_agents.processes.confinement import BOTS_SEED
from fourkind_env import load_record
from fourkind_env.layout import HELD, rank_rows

pytestmark = pytest.mark.slow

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
LEAVES_A_CHILD = f"print(os.getpid(), {SLEEPER.format('start_new_session=True')}.pid)"


def bot(in_act="pass", at_import="", ids=False):
    in_act = textwrap.indent(in_act, " " * 8)
    return TEMPLATE.format(at_import=at_import, in_act=in_act, ids=", ids" if ids else "")


def hand_in(folder, entries):
    lay_out(folder, {name.removesuffix(".py") + ".py": code for name, code in entries.items()})


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def wait_until(condition, contest):
    while not (found := condition()):
        assert contest.poll() is None
        time.sleep(0.05)
    return found


def started(*words, cwd):
    command = [sys.executable, "-m", "fourkind_agents", "contest", *words]
    return psutil.Popen(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def sleepers_of(contest):
    with contextlib.suppress(psutil.Error):
        return [it for it in contest.children(recursive=True) if "sleep(300)" in str(it.cmdline())]


def report_of(text):
    report = json.loads(text)
    return SimpleNamespace(
        entries={entry["name"]: entry for entry in report["entries"]},
        results={(result["agent"], result["opponent"]): result for result in report["results"]},
        ratings={rating["agent"]: rating for rating in report["ranking"]},
        ranking=[rating["agent"] for rating in report["ranking"]],
    )


def still_running(pids):
    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [pid for pid in map(int, pids) if runs(pid)]


PEEK = f"""
frame, found = sys._getframe(), [repr(sys.orig_argv), repr(dict(os.environ))]
while frame := frame.f_back:
    found.append(repr(frame.f_locals.keys()))
assert '{SEED}' not in ''.join(found) and 'tables' not in ''.join(found[2:])
assert 'numba' not in sys.modules"""
USES_A_POOL = """import multiprocessing
def square(x): return x * x
def use_a_pool(self):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(square, [3]) == [9]"""
BROKEN = {  # its source, its status, and a part of its message
    "syntax": ("def make(:\n", "not-loaded", "SyntaxError"),
    "missing": (bot(at_import="import nowhere"), "not-loaded", "'nowhere' (missing.py, line 4)"),
    "nothing": ("x = 1", "not-loaded", "neither a function make() nor a class"),
    "loops first": (bot(at_import="while True: pass"), "out-of-time", "(loops first.py, line 4)"),
    "needs more": (bot() + "    def __init__(self, x): ...", "not-loaded", "'x' (needs more.py)"),
    "takes less": (bot().replace(", masks)", ")", 1), "crashed", "given (takes less.py, line 6)"),
    "raises": (bot("1 / 0"), "crashed", f"division by zero (raises.py, line {ACT_LINE})"),
    "exits": (bot("sys.exit()"), "crashed", f"exit() (exits.py, line {ACT_LINE})"),
    "asks": (bot("input()"), "crashed", "EOFError"),
    "flat": (bot("return 0"), "illegal-move", "one integer for each"),
    "l\xf6\xf6ps": (
        bot("print(1); time.sleep(99)"),
        "out-of-time",
        f"(l\xf6\xf6ps.py, line {ACT_LINE})",
    ),
    "eats": (bot("self.x = np.ones(20_000_000); time.sleep(99)"), "out-of-memory", "100 MB"),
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
    "has a pool v1.2": bot(at_import=USES_A_POOL) + "    __init__ = use_a_pool",
    "parent/bot.py": bot(at_import=LEAVES_A_CHILD),
    "ann/unpacked/bot.py": "from helper import Bot\nassert open('data.txt').read() == 'ann'",
    "ann/unpacked/helper.py": bot(),
}
GAMES = 40


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """A class in which everything goes wrong, against two opponents, on a Python that greets."""
    top = tmp_path_factory.mktemp("contest")
    hand_in(top / "class", SOUND | {name: it[0] for name, it in (BROKEN | SOMETIMES).items()})
    lay_out(top, {"class/ann/unpacked/data.txt": "ann", "class/colab/bot.ipynb": "{}"})
    lay_out(top, {"site/sitecustomize.py": "import sys\nif '-c' in sys.orig_argv: print('Hello')"})
    words = f"""-m fourkind_agents contest class --against greedy --against level1 --games {GAMES}
        --seed {SEED} --time-limit 2 --memory-limit 100 --out out --json"""
    variables = {"MY_SEED": str(SEED), "PYTHONPATH": str(top / "site")}
    ran = python(*words.split(), cwd=top, env=os.environ | variables)
    report = report_of(ran.stdout)
    report.top, report.notes = top, top / "out" / "entries"
    return report


def test_sound_entries_get_the_arenas_results_whatever_the_others_do(marked):
    exec(bot(), made := {})
    for opponent in ("greedy", "level1"):
        [alone] = run_arena([made["Bot"](), opponent], games=GAMES, seed=SEED)
        for name in ("=sound", "random", "floods", "peeks", "parent", "ann", "has a pool v1.2"):
            assert (marked.entries[name]["status"], marked.entries[name]["message"]) == ("ok", "")
            result = marked.results[name, opponent]
            assert (result["win"], result["mean_rounds"]) == (alone.win, alone.mean_rounds)
            assert result["forfeited"] == 0


def test_a_broken_entry_loses_every_game_and_is_told_why(marked):
    for name, (_, status, cause) in BROKEN.items():
        assert marked.entries[name]["status"] == status, name
        assert cause in marked.entries[name]["message"]
        note = (marked.notes / name / "note.txt").read_text("utf-8")
        assert cause in note
        assert set(re.findall(r'File "(.*?)"', note)) <= {f"{name}.py"}
        for opponent in ("greedy", "level1"):
            result = marked.results[name, opponent]
            assert (result["loss"], result["forfeited"], result["games"]) == (1, 1, GAMES)
    assert (marked.notes / "l\xf6\xf6ps" / "output.txt").read_text() == "1\n"  # It was tried once.
    assert set(marked.ranking[-len(BROKEN) - 1 :]) == {*BROKEN, "colab"}
    assert "bot.ipynb is a notebook" in (marked.notes / "colab" / "note.txt").read_text()
    low, high = marked.ratings["=sound"]["rating_interval"]
    assert high - low < 400


def test_a_bad_position_costs_its_game_and_comes_back_as_a_record(marked):
    for opponent in ("greedy", "level1"):
        results = [marked.results[name, opponent] | {"agent": ""} for name in SOMETIMES]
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
    rows = read_csv(marked.top / "out" / "results.csv")
    assert len(rows) == len(marked.results) == 2 * len(marked.entries)
    [row] = [row for row in rows if (row["entry"], row["opponent"]) == ("'=sound", "greedy")]
    assert float(row["win"]) == marked.results["=sound", "greedy"]["win"]
    printed = (marked.notes / "floods" / "output.txt").read_bytes()
    assert printed.endswith(b"[cut at 64 KB]\n")
    assert len(printed) < 65 << 10
    assert b"\x1b" not in printed
    assert still_running((marked.notes / "parent/output.txt").read_text().split()) == []
    assert not list((marked.top / "class").rglob("__pycache__"))


def test_a_student_sees_the_same_message(marked, fourkind):
    ran = fourkind("contest", marked.top / "class" / "raises.py", "--games", 4)
    assert marked.entries["raises"]["message"] in ran.out
    assert Path("contests/1/entries/raises/note.txt").exists()


def test_a_mark_does_not_depend_on_who_else_entered(marked, fourkind):
    words = ["--against", "greedy", "--against", "level1", "--games", GAMES, "--seed", SEED]
    fourkind("contest", marked.top / "class" / "illegal sometimes.py", *words, "--out", "late")
    [late] = read_csv("late/marks.csv")
    rows = read_csv(marked.top / "out" / "marks.csv")
    assert late | {"remarks": ""} in [row | {"remarks": ""} for row in rows]
    ratings = [float(row["rating"]) for row in rows]
    assert ratings == sorted(ratings, reverse=True)
    assert marked.ratings["greedy"]["rating"] == pytest.approx(-marked.ratings["level1"]["rating"])


def test_the_folder_has_all_that_repeats_the_marking(marked):
    stored = json.loads((marked.top / "out" / "contest.json").read_bytes())
    assert (stored["format"], stored["format_version"]) == ("fourkind-contest", 2)
    assert stored["complete"]
    assert stored["confined"] == (not confinement.confinement_gap())
    assert (stored["seed"], stored["flags"]["against"]) == (SEED, ["greedy", "level1"])
    assert stored["versions"]["numpy"] == np.__version__
    assert stored["entries"] == list(marked.entries.values())
    ann, files = marked.entries["ann"], ["bot.py", "helper.py", "data.txt"]
    assert (ann["file"], ann["class"]) == ("ann/unpacked/bot.py", "Bot")
    assert ann["sha256"] == {
        file: hashlib.sha256((marked.top / "class" / file).read_bytes()).hexdigest()
        for file in (f"ann/unpacked/{name}" for name in files)
    }
    prints = [marked.entries[name]["fingerprint"] for name in ("=sound", "random", "floods")]
    assert prints[0] == prints[1] != prints[2]


def test_what_version_1_stored_is_still_stored(marked):
    sample = json.loads((SAMPLES / "contest-v1.json").read_bytes())
    stored = json.loads((marked.top / "out" / "contest.json").read_bytes())
    assert sample.keys() <= stored.keys()
    assert sample["flags"].keys() <= stored["flags"].keys()
    for part in ("opponents", "entries", "results", "ranking"):
        assert sample[part][0].keys() <= stored[part][0].keys()


def test_a_round_robin_repeats_on_any_number_of_cores(fourkind, cores):
    by_chance = """
luck = sum(rng.random() for rng in unseeded) % 1 + ids % 7 / 70
moves = np.where(luck < 0.1, masks.argmax(1), moves)"""
    generators = "random, random.Random(), np.random.default_rng(), np.random.RandomState()"
    chancy = bot(by_chance, f"unseeded = {generators}", ids=True)
    hand_in("class", {"a": chancy, "b": bot(), "out": "1 / 0", "out too": bot("1 / 0")})
    words = ["contest", "class", "--games", 60, "--players", 3, "--seed", 1, "--json"]
    first = fourkind(*words)
    cores(1)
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


def test_the_order_of_rows_does_not_tell_which_games_share_a_deal(fourkind, capsys):
    """In the arena's own order, a bot's first positions come deal by deal."""
    looks = "if len(masks) == 300 and not hasattr(self, 'x'): self.x = print(held.tolist())"
    hand_in(".", {"first": bot(looks)})
    fourkind("contest", "first.py", "--games", 300, "--players", 1, "--seed", 0)
    shuffled = np.array(json.loads(Path("contests/1/entries/first/output.txt").read_text()))
    run_arena(["first:Bot"], players=1, games=300, seed=0)
    in_order = np.array(json.loads(capsys.readouterr().out))
    assert sorted(shuffled.tolist()) == sorted(in_order.tolist())
    assert (shuffled == in_order).all(axis=1).mean() < 0.1


@pytest.mark.parametrize(
    ("limit", "value", "starts"),
    [("MAX_DEATHS_IN_A_ROW", 3, 3), ("MAX_RESTARTS", 1, 2), ("MAX_RESTART_SECONDS", 0, 1)],
)
def test_an_entry_that_keeps_dying_gives_up_at_each_limit(
    fourkind, monkeypatch, limit, value, starts
):
    monkeypatch.setattr(seat, limit, value)
    hand_in(".", {"dies": bot("os._exit(3)", at_import="print('started')")})
    report = report_of(fourkind("contest", "dies.py", "--games", 40, "--out", "out", "--json").out)
    assert report.entries["dies"]["message"] == "its process ended with exit status 3"
    assert report.results["dies", "greedy"]["forfeited"] == 1
    assert Path("out/entries/dies/output.txt").read_text() == "started\n" * starts


def test_what_played_is_named_and_borrowed_work_is_remarked_on(fourkind):
    files = {
        "ada/src/bot.py": UNCHANGED + "class Mine(Bot):\n" + BOT.partition("\n")[2],
        "ada/starter.py": UNCHANGED,
        "bob.py": BOT,
        "copy.npz": ROOT / "agents/bots/weights/master2.npz",
        "loads.py": "import fourkind_agents as it\ndef make(): return it.load_agent('champion')",
        "lazy.py": "import fourkind_agents as it\ndef make(): return it.load_agent('blocker')",
        "memory.py": ROOT / "examples/memory_bot.py",
        "policy.npz": POLICY,
        "renamed.py": UNCHANGED.replace("fewest", "least"),
    }
    lay_out("class", files)
    hand_in(".", {"teachers": bot()})
    ran = fourkind("contest", "class", "--against", "teachers:Bot", "--games", 100, "--out", "out")
    assert ran.lines[0].startswith("Read class as a class's work: 8 entries")
    rows = {row["entry"]: row for row in read_csv("out/marks.csv")}
    assert {row["status"] for row in rows.values()} == {"ok"}
    assert {name: row["remarks"] for name, row in rows.items()} == {
        "ada": "it makes the same moves as bob",
        "bob": "it makes the same moves as ada",
        "copy": "it loads the shipped network master",
        "loads": "it loads the shipped network champion",
        "lazy": "it loads the built-in bot blocker",
        "memory": "it loads the built-in bot blocker",
        "policy": "",
        "renamed": "it makes the same moves as the starter",
    }
    assert float(rows["renamed"]["win"]) > 0.25
    ada = [rows["ada"][column] for column in ("file", "class", "passed_over")]
    assert ada == ["ada/src/bot.py", "Mine", "Bot, starter.py"]
    assert "Mine in src/bot.py, not Bot or starter.py" in ran.out
    note = Path("out/entries/ada/note.txt").read_text()
    assert "What played: Mine in src/bot.py.\nPassed over: Bot and starter.py." in note


def test_a_folder_of_late_work_is_named_with_the_command_that_marks_it(fourkind):
    lay_out("class", {"ada.ipynb": "{}", "late/cyril.py": BOT, "late/eve/eve.py": BOT})
    ran = fourkind("contest", "class", "--against", "greedy", "--games", 4)
    [advice] = [line for line in ran.lines if "mark it apart" in line]
    assert advice.endswith(f"contest {Path('class/late')}")


def test_the_only_bot_of_a_folder_meets_greedy_and_wins_no_walkovers(fourkind):
    lay_out("mia", {"agent.py": BOT, "plots.ipynb": "{}"})
    report = report_of(fourkind("contest", "mia", "--games", 4, "--json").out)
    assert report.results.keys() == {("agent", "greedy"), ("plots", "greedy")}


def test_saved_games_are_each_entrys_own_and_its_note_names_their_mistakes(fourkind):
    hand_in("class", {"ada": bot(), "bob": UNCHANGED})
    fourkind("contest", "class", "--games", 20, "--seed", 0, "--save-games", 3, "--out", "out")
    for name, rival in [("ada", "bob"), ("bob", "ada")]:
        own = Path("out/entries", name)
        records = [load_record(file) for file in own.glob("games/*.json")]
        assert [record.names for record in records] == [(name, rival)] * 3
        kinds = json.loads(fourkind("report", own / "games", "--json").out)["mistakes"][:3]
        note = (own / "note.txt").read_text()
        assert kinds
        for number, kind in enumerate(kinds, start=1):
            assert f"{number}. {kind['kind'].capitalize()}: {kind['count']} time" in note


def test_torch_fits_the_usual_limits_and_is_seeded_however_late_it_comes(fourkind):
    late = (
        bot() + "    def __init__(self):\n        import torch\n        print(torch.initial_seed())"
    )
    lay_out("class", {"ppo.zip": MODEL, "late.py": late})
    ran = fourkind("contest", "class", "--against=greedy", "--games=20", "--out=out", "--json")
    assert [entry["status"] for entry in report_of(ran.out).entries.values()] == ["ok"] * 2
    assert Path("out/entries/late/output.txt").read_text() == f"{BOTS_SEED}\n"


@pytest.mark.skipif(os.name == "nt", reason="it has no such signals")
@pytest.mark.parametrize("number", [signal.SIGINT, 9], ids=["ctrl-c", "killed"])
def test_nothing_outlives_a_contest_that_is_stopped_and_its_folder_is_free(
    fourkind, tmp_path, number
):
    hand_in(tmp_path, {"stuck": bot("10 ** 10 ** 10", LEAVES_A_CHILD)})
    with started("stuck.py", "--out", "out", cwd=tmp_path) as contest:
        [sleeper] = wait_until(lambda: sleepers_of(contest), contest)
        pids = sleeper.pid, sleeper.ppid()
        contest.send_signal(number)
    assert contest.returncode == (130 if number == signal.SIGINT else -9)
    patience = time.monotonic() + (0 if number == signal.SIGINT else 30)
    while still_running(pids) and time.monotonic() < patience:
        time.sleep(0.05)
    assert still_running(pids) == []
    lay_out(tmp_path, {"ada.ipynb": "{}"})
    assert fourkind("contest", "ada.ipynb", "--games", 4, "--out", "out").status == 0


@pytest.mark.skipif(os.name == "nt", reason="it has no such signals")
def test_waiting_for_the_marking_or_for_a_processor_costs_no_entry_its_time(tmp_path):
    thinks = f"""
if not hasattr(self, "x"):
    self.x, until = {SLEEPER.format("")}, time.process_time() + 0.5
    while time.process_time() < until: pass"""
    hand_in(tmp_path, {"ada": bot(thinks)})
    with started("ada.py", "--games=4", "--time-limit=1", "--json", cwd=tmp_path) as contest:
        [sleeper] = wait_until(lambda: sleepers_of(contest), contest)
        for action in (psutil.Process.suspend, lambda _: time.sleep(1.2), psutil.Process.resume):
            action(contest)
            action(sleeper.parent())
        assert report_of(contest.stdout.read()).entries["ada"]["status"] == "ok"


def test_the_time_of_an_entrys_children_is_its_own(fourkind):
    hand_in(".", {"ada": bot("subprocess.run([sys.executable, '-c', 'while True: pass'])")})
    ran = fourkind("contest", "ada.py", "--games=4", "--time-limit=0.5", "--json")
    assert report_of(ran.out).entries["ada"]["status"] == "out-of-time"


@pytest.mark.skipif(bool(confinement.confinement_gap()), reason="needs Landlock")
def test_an_entry_reaches_nothing_but_its_own_copy(fourkind, tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        tries = [
            f"open({str(tmp_path / 'class/zoe/bot.py')!r})",
            f"open({str(tmp_path / 'class/ada/bot.py')!r}, 'w')",
            f"os.listdir({str(tmp_path)!r})",
            f"open({str(tmp_path / 'out/.progress/command.json')!r})",
            "os.listdir('../..')",
            "open(np.__file__, 'a')",
            "open(f'/proc/{os.getppid()}/cmdline')",
            "os.kill(os.getppid(), 0)",
            f"__import__('socket').create_connection({server.getsockname()!r})",
        ]
        refused = [f"try: {it}; print('reached')\nexcept PermissionError: pass" for it in tries]
        own = "open('data.txt', 'a').write('!'); print(open('data.txt').read(), __file__, np)"
        curious = bot(at_import="\n".join([*refused, own, "print(os.getenv('COURSE_TOKEN'))"]))
        loose = bot(at_import="print(sorted(os.listdir())) or ['zoe/bot.py', 'bob.py']")
        hand_in("class", {"ada/bot.py": curious, "zoe/bot.py": bot(), "eve": loose, "bob": bot()})
        before = contents(lay_out("class", {"ada/data.txt": "mine"}))
        ran = fourkind("contest", "class", "--against=greedy", "--games=4", "--out=out")
    assert contents("class") == before
    assert "cannot confine" not in ran.out
    printed = Path("out/entries/ada/output.txt").read_text()
    assert printed == "mine! bot.py <module 'numpy' from '.../numpy/__init__.py'>\nNone\n"
    assert Path("out/entries/eve/output.txt").read_text() == "['eve.py']\n"


def test_a_system_that_cannot_confine_says_so_first(fourkind, monkeypatch):
    monkeypatch.setattr(confinement, "_landlock_version", lambda: 0)
    lay_out(".", {"ada.ipynb": "{}"})
    ran = fourkind("contest", "ada.ipynb", "--games=4", "--out=out")
    assert "cannot confine the entries, which can therefore read" in ran.lines[1]
    assert json.loads(Path("out/contest.json").read_text())["confined"] is False


def test_a_forfeit_by_the_teachers_bot_stops_the_marking_and_is_nobodys_win(fourkind):
    hand_in(".", {"ada": bot(), "teacher/rival": bot("assert not bad.any()")})
    ran = fourkind("contest", "ada.py", "--against=teacher/rival.py", "--games=200", "--out=out")
    ran.assert_mistake("the opponent rival.py would forfeit games: AssertionError")
    assert not Path("out/marks.csv").exists()


def test_what_is_handed_back_names_no_folder_of_the_teachers(fourkind, tmp_path):
    hand_in(".", {"class/ada": bot("if bad.any(): np.load('no')"), "secret/rival": bot()})
    rivals = [f"--against={it}" for it in (tmp_path / "secret/rival.py", POLICY)]
    fourkind("contest", tmp_path / "class", *rivals, "--games=60", "--save-games=1", "--seed=0")
    files = filter(Path.is_file, Path("contests/1/entries").rglob("*"))
    handed_back = "".join(file.read_text() for file in files)
    assert "fault-1.json" in handed_back
    assert not re.search(rf"secret|{tmp_path}|{ROOT}|{sys.prefix}|fourkind-\w+/", handed_back)


def fill_the_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device", "a file")


def test_a_disk_that_is_full_at_the_end_loses_no_mark(fourkind, monkeypatch):
    hand_in(".", {"ada": bot()})
    monkeypatch.setattr(marking, "write_marks", fill_the_disk)
    ran = fourkind("contest", "ada.py", "--games", 4, "--seed", SEED)
    ran.assert_mistake("No space left")
    assert any(line.split()[:2] == ["ada", "ok"] for line in ran.lines)
    assert f"--seed {SEED}" in ran.out


@pytest.mark.skipif(os.name == "nt", reason="it has no such signals")
def test_a_marking_that_is_killed_has_its_marks_on_disk_and_goes_on(fourkind, tmp_path):
    clock = bot(at_import="print(time.time())")
    hand_in("class", {"ada": clock, "zoe": bot("time.sleep(300)")})
    words = "class", "--against=greedy", "--games=4"
    with started(*words, cwd=tmp_path) as contest:
        wait_until(Path("contests/1/entries/ada/output.txt").exists, contest)
        contest.kill()
    before = json.loads(Path("contests/1/contest.json").read_text())
    printed = Path("contests/1/entries/ada/output.txt").read_text()
    assert not before["complete"]
    assert [row["entry"] for row in read_csv("contests/1/marks.csv")] == ["ada"]
    fourkind("contest", *words, "--players=3", "--out=contests/1").assert_mistake("unfinished")

    hand_in("class", {"zoe": bot()})
    after = json.loads(fourkind("contest", *words, "--json").out)
    assert (after["seed"], after["complete"]) == (before["seed"], True)
    assert after["results"][0] == before["results"][0] == after["results"][1] | {"agent": "ada"}
    assert Path("contests/1/entries/ada/output.txt").read_text() == printed  # It was not run again.
    assert sorted(it.name for it in Path("contests").glob("*/*")) == [
        *("contest.json", "entries", "marks.csv", "results.csv")
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--out", "class"], "never overwritten"),
        (["--time-limit", "nan"], "time limit"),
        (["--memory-limit", "1"], "memory limit"),
        (["--save-games", "1M"], "--save-games must be"),
        (["--against", "optimal"], "only plays alone"),
        (["--against", "gredy"], "unknown bot 'gredy'"),
        (["--against", "greedy", "--players", "1"], "no opponents"),
    ],
)
def test_mistakes_leave_nothing_behind(fourkind, words, cause):
    hand_in("class", {"a": bot()})
    before = contents(".")
    fourkind("contest", "class", *words).assert_mistake(cause)
    assert contents(".") == before
