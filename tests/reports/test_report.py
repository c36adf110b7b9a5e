import csv
import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, gave_away_the_nines, move_of, recorded

from fourkind_agents import load_agent
from fourkind_agents.bots.specs import Bots
from fourkind_agents.playing.controller import deal_record
from fourkind_agents.reports.findings import judge_record, save_findings
from fourkind_agents.reports.summaries import cost_interval
from fourkind_env.game import play_move
from fourkind_env.layout import (
    DISCARD,
    DISCARDED,
    HELD,
    NUM_ACTIONS,
    REACH,
    SHOWN,
    UNACCOUNTED,
    rank_rows,
)
from fourkind_env.records import serialize_record


def save(path, record, judged=True, **changes):
    """Judging the game here spares the report the start of its worker processes."""
    vars(record).update(changes)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content := serialize_record(record))
    if judged:
        save_findings(Path(path), content, judge_record(content, path))


def a_win():
    return recorded("2H 2D 2C 9S  3H 4H 5H 6H  2S", "0 9S")


def unfinished():
    """The first seat has thrown away a win."""
    return recorded("2H 2D 2C 9S  3H 4H 5H 6H  2S", "0 2S")


def report(fourkind, *words):
    return json.loads(fourkind("report", *words, "--json").out)


def csv_rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def feeds(rows, usual):
    """Throws what the rival is known to collect."""
    return discards_of((rows[:, HELD] == 1) & (rows[:, SHOWN[1]] > 0))


def shows(rows, usual):
    """Picks up whatever makes a sound pair."""
    is_sound = (rows[:, HELD] == 1) & (rows[:, UNACCOUNTED] == 2) & (rows[:, REACH[0]] == 1)
    return (np.arange(NUM_ACTIONS) == 1) * (is_sound.any() and rows[:, HELD].max() < 3)


def clings(rows, usual):
    """Throws a safe card where it should give up a group that cannot be completed."""
    held, buried, shown = rows[:, [HELD, DISCARDED, SHOWN[1]]].T
    gives_up = discards_of((held > 1) & (buried + shown > 0))[usual]
    return discards_of(gives_up & (held == 1) & (buried > 0) & (shown == 0))


def discards_of(ranks):
    return np.append(np.zeros(DISCARD, dtype=bool), ranks)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("habit", "rival", "kind"),
    [
        (feeds, "master", "feeding a rival"),
        (shows, "master", "showing a pair too early"),
        (clings, "blocker", "clinging to a blocked rank"),
    ],
)
def test_a_planted_habit_comes_first(fourkind, habit, rival, kind):
    """The bot is master, held to the habit's moves. Games in which that hardly shows are left."""
    master, seed, kept = load_agent("master", deterministic=True), 0, 0
    while kept < 6:
        record, lapses = deal_record(Bots(), (rival,), seed=(seed := seed + 1)), 0
        game, other = record.deal(), load_agent(rival, seed)
        while game.winner is None and game.turns < 40:
            observation, mask = game.observation(), game.action_mask()
            action = move_of(other if game.current_player else master, game)
            wanted = (mask * habit(rank_rows(observation), action)).astype(np.int8)
            if game.current_player == 0 and wanted.any() and not wanted[action]:
                action, lapses = int(master.act(observation[None], wanted[None])[0]), lapses + 1
            record.moves.append(play_move(game, action))
        if lapses > 1:
            save(f"games/{(kept := kept + 1)}.json", record)
    kinds = json.loads(fourkind("report", "games", "--json").out)["mistakes"]
    assert kinds[0]["kind"] == kind
    assert kinds[0]["count"] >= 3


@pytest.mark.slow
def test_players_are_told_apart_and_help_and_time_are_shown(fourkind):
    start = datetime(2026, 1, 1, tzinfo=UTC)
    for day in range(6):  # The names sort against the order of play.
        record = gave_away_the_nines() if day < 3 else a_win()
        save(f"games/ada/{9 - day}.json", record, name="=Ada", started=start + timedelta(day))
    save("games/ada/helped.json", a_win(), name="=Ada", hint_given=True)
    for folder in "ab":
        save(f"games/{folder}/game.json", a_win(), name="bot", bot=f"/{folder}/bot")
    save("games/alone.json", recorded("2H 2D 2C 9S KS", "0 2H", players=1))

    ran = fourkind("report", "games", "--json", "--csv", "games.csv", "--plot", "games.svg")
    ada, helped, *others = json.loads(ran.out)["players"]
    assert [it["name"] for it in others] == ["bot (/a/bot)", "bot (/b/bot)", "Player 1"]
    assert (ada["opponents"], ada["games"], ada["win"], helped["games"]) == (["greedy"], 6, 0.5, 1)
    assert ada["win_interval"][0] < 0.25 < 0.75 < ada["win_interval"][1]
    assert (ada["earlier"]["win"], ada["later"]) == (0, {"win": 1, "given_up": 0})
    rows = csv_rows("games.csv")
    assert (len(rows), rows[0]["player"], rows[0]["result"]) == (10, "'=Ada", "lost")
    assert "=Ada against greedy, with help" in Path("games.svg").read_text("utf-8")
    assert "0 then 100" in fourkind("report", "games").out


@pytest.mark.parametrize("games", [2, 5, 20, 100])
@pytest.mark.parametrize("blunders", [0.05, 0.5])
def test_the_interval_of_what_is_given_up_covers_also_where_blunders_are_rare(games, blunders):
    rng, truth = np.random.default_rng(0), 0.05 + 0.45 * blunders
    costs = rng.exponential(0.05, (500, games)) + 0.45 * rng.poisson(blunders, (500, games))
    intervals = np.array([cost_interval(sample, alone=False) for sample in costs])
    assert np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) >= 0.93
    assert games < 100 or np.diff(intervals).mean() < 0.2


def test_a_game_that_a_person_left_is_no_result_but_one_that_was_cut_off_is(fourkind):
    save("games/won.json", a_win())
    save("games/left.json", unfinished())
    save("games/never-began.json", recorded("", ""), name="Bo")
    save("games/cut-off.json", unfinished(), name="blocker", bot="blocker", started=None)
    rows = report(fourkind, "games", "--csv", "games.csv")["players"]
    assert [(row["name"], row["games"], row["left"], row["win"]) for row in rows] == [
        ("blocker", 1, 0, 0),
        ("Bo", 0, 1, None),
        ("Player 1", 1, 1, 1),
    ]
    assert rows[2]["given_up"] == 0
    assert [row["left"] for row in csv_rows("games.csv")] == ["0", "0", "1", "1"]
    printed = fourkind("report", "games", "--plot", "games.png").out
    assert "Left: games that a person did not finish" in printed
    assert "priced for strong play" in printed


def test_a_game_counts_once_however_it_was_copied(fourkind):
    game, arena_game = a_win(), gave_away_the_nines()
    save("games/ada/1.json", game, name="Ada")
    save("games/ada/2.json", a_win(), name="Ada")  # the same deal and moves, at another time
    save("games/game-1.json", game, opponents=("as/downloaded",))
    save("games/backup/ada/1.json", game, moves=game.moves[:1])
    for file in ("games/bot.json", "games/bot (1).json"):
        save(file, arena_game, name="blocker", bot="blocker", started=None)
    save("games/other-bot.json", arena_game, name="counter", bot="counter")
    found = report(fourkind, "games")
    assert [(row["name"], row["games"], row["left"]) for row in found["players"]] == [
        ("Ada", 2, 0),
        ("blocker", 1, 0),
        ("counter", 1, 0),
    ]
    originals = [Path(file["cause"].removeprefix("it is a copy of ")) for file in found["skipped"]]
    assert originals == [Path("games", it) for it in ("ada/1.json", "bot.json", "ada/1.json")]
    assert "Passed over 3 files with a copy" in fourkind("report", "games").out


def test_two_people_of_one_name_are_two_rows_and_a_study_has_its_deals_numbers(fourkind):
    for file in ("class/a/1.json", "class/a/2.json", "class/b/1.json"):
        save(file, a_win(), name="Sam")
    shutil.copy(SAMPLES / "study-v1.json", "class/study.json")
    found = report(fourkind, "class", "--csv", "class.csv")
    rows = [(row["name"], row["games"]) for row in found["players"]]
    assert rows == [(f"Sam ({Path('class/a')})", 2), (f"Sam ({Path('class/b')})", 1)]
    assert ([row["deal"] for row in csv_rows("class.csv")], found["skipped"]) == (
        ["1", "2", "1"],
        [],
    )


def test_a_bot_is_told_by_its_fingerprint_and_not_by_its_path(fourkind):
    for number, (spec, fingerprint) in enumerate(
        [("a", "old"), ("a", "new"), ("b", "x"), ("c", "x")]
    ):
        changes = {"opponents": (spec,), "rivals": (spec,), "fingerprints": ("", fingerprint)}
        save(f"games/{number}.json", a_win(), **changes)
    rows = [(*row["opponents"], row["games"]) for row in report(fourkind, "games")["players"]]
    assert rows == [("a (new)", 1), ("a (old)", 1), ("b = c", 2)]


@pytest.mark.parametrize("changes", [{"started": None}, {"bot": "blocker"}])
def test_a_trend_needs_a_person_and_real_times(fourkind, changes):
    for number in range(6):
        save(f"games/{number}.json", a_win(), seed=number, **changes)
    [row] = report(fourkind, "games", "--plot", "games.svg")["players"]
    assert (row["games"], row["earlier"], row["later"]) == (6, None, None)
    assert "mean of all games" in Path("games.svg").read_text("utf-8")


def test_a_games_seconds_are_those_of_all_its_moves_or_none(fourkind):
    for name, times in {"known": (1.5, 2), "in-part": (None, 2)}.items():
        record = a_win()
        moves = [
            replace(move, seconds=time) for move, time in zip(record.moves, times, strict=True)
        ]
        save(f"games/{name}.json", record, moves=moves)
    report(fourkind, "games", "--csv", "games.csv")
    assert [row["seconds"] for row in csv_rows("games.csv")] == ["3.5", ""]


def test_files_that_are_no_records_share_a_line_and_a_damaged_record_has_its_own(fourkind):
    Path("games").mkdir()
    Path("games/cut.json").write_bytes(serialize_record(a_win())[:200])
    shutil.copy(SAMPLES / "exploit-v1.json", "games")
    for name, size in {"a.txt": 9, "b.png": 0, "c.csv": 9, "film.mp4": 3 << 20}.items():
        Path("games", name).write_bytes(b"x" * size)
    strays, damaged = fourkind("report", "games").lines
    assert strays.startswith("Passed over 5 files with no record: ")
    assert strays.endswith("c.csv and 2 more")
    assert "cut.json: its JSON is damaged or cut off at line" in damaged


@pytest.mark.slow
def test_a_game_is_judged_again_only_once_it_has_changed(fourkind):
    save("games/game.json", a_win(), judged=False)
    report(fourkind, "games")
    [kept] = Path("games/.judged").iterdir()
    kept.write_text(json.dumps(json.loads(kept.read_bytes()) | {"given_up": 0.125}), "utf-8")
    assert report(fourkind, "games")["players"][0]["given_up"] == 0.125
    save("games/game.json", gave_away_the_nines(), judged=False)
    assert report(fourkind, "games")["players"][0]["win"] == 0


def test_the_costliest_mistakes_of_a_folder_can_be_practised(fourkind):
    save("games/nines.json", gave_away_the_nines())
    save("games/missed.json", unfinished())
    command = next(it for it in fourkind("report", "games").lines if it.endswith("--practise"))
    ran = fourkind(*command.split()[1:], answers=["show", "show", "2H", "9S", "quit"])
    assert ran.status == 0
    for line in ("of missed.json", "Try again.", "Right: discard a Nine.", "Mistake 3 of"):
        assert line in ran.out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nowhere"], "no folder"),
        (["."], "no saved game"),
        ([SAMPLES, "--csv", "game.json"], ".csv"),
    ],
)
def test_mistakes(fourkind, words, cause):
    fourkind("report", *words).assert_mistake(cause)
