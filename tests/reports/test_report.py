import csv
import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, gave_away_the_nines, move_of, recorded

from fourkind_agents import load_agent
from fourkind_agents.playing.provider import BOT_PROVIDER
from fourkind_agents.reports import folders
from fourkind_agents.reports.players import cost_interval
from fourkind_env.games.record_format import serialize_record
from fourkind_env.games.series import deal_record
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
from fourkind_env.model.move import play_move


def save(path, record, **changes):
    vars(record).update(changes)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(serialize_record(record))


def a_win():
    return recorded("2H 2D 2C 9S  3H 4H 5H 6H  2S", "0 9S")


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
        record, lapses = deal_record(BOT_PROVIDER, (rival,), seed=(seed := seed + 1)), 0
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
    rows = list(csv.DictReader(Path("games.csv").read_text("utf-8-sig").splitlines()))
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


def test_other_files_are_listed_and_a_game_is_judged_again_only_once_it_changes(
    fourkind, monkeypatch
):
    save("games/game.json", a_win())
    Path("games/cut.json").write_bytes(serialize_record(a_win())[:200])
    shutil.copy(SAMPLES / "exploit-v1.json", "games")
    first = json.loads(fourkind("report", "games", "--json").out)
    assert [Path(it["file"]).name for it in first["skipped"]] == ["cut.json", "exploit-v1.json"]
    assert "damaged at line" in first["skipped"][0]["cause"]

    asked, submit = [], folders.Workers.submit
    monkeypatch.setattr(
        folders.Workers, "submit", lambda *call: asked.append(call[-1]) or submit(*call)
    )
    assert json.loads(fourkind("report", "games", "--json").out) == first
    assert asked == []
    save("games/game.json", gave_away_the_nines())
    assert json.loads(fourkind("report", "games", "--json").out)["players"][0]["win"] == 0
    assert asked == [str(Path("games/game.json"))]


def test_the_costliest_mistakes_of_a_folder_can_be_practised(fourkind):
    save("games/nines.json", gave_away_the_nines())
    save("games/missed.json", recorded("2H 2D 2C 9S  3H 4H 5H 6H  2S", "0 2S"))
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
