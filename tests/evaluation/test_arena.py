import json
import re
import shutil
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, FirstLegal, contents

from fourkind_agents import run_arena, run_tournament
from fourkind_agents.bots.specs import read_bot
from fourkind_agents.evaluation import arena
from fourkind_agents.evaluation.statistics import share_interval
from fourkind_env import AgentError, load_record


def test_json_has_the_promised_fields_and_repeats_under_a_seed(fourkind):
    ran = fourkind(
        "arena", "blocker", "counter", "--players", 3, "--games", "1k", "--seed", 1, "--json"
    )
    [result] = json.loads(ran.out)["results"]
    assert (result["agent"], result["opponent"], result["games"]) == ("blocker", "counter", 1002)
    assert result["win"] + result["loss"] + result["unfinished"] == pytest.approx(1)
    assert result["win_interval"][0] < result["win"] < result["win_interval"][1]
    assert result["mean_rounds"] == run_arena(["blocker", "counter"], 3, 1000, 1)[0].mean_rounds


@pytest.mark.parametrize(("players", "matches"), [(1, 3), (2, 3), (3, 6)])
def test_a_round_robin_has_a_row_for_each_match(fourkind, players, matches):
    ran = fourkind("arena", "greedy", "counter", "blocker", "--players", players, "--games", 60)
    assert sum(line.startswith(("greedy", "counter", "blocker")) for line in ran.lines) == matches
    assert ("regret" in ran.out) == (players == 1)


class Collector:
    """Deterministic, and blind to its seat."""

    def act(self, observations, masks):
        held = observations[:, :312:24]
        scores = np.concatenate([np.tile([0, -9, -9, -9], (len(masks), 1)), -held], axis=1)
        return np.where(masks, scores, -99).argmax(axis=1)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_deal_is_played_from_every_seat(players):
    """So a deterministic bot against itself wins exactly its share, over several batches too."""
    [result] = run_arena([Collector(), Collector()], players, games=4500, seed=0)
    assert result.loss == pytest.approx((players - 1) * result.win)
    assert result.win > 0.8 / players


def test_unfinished_games_are_reported_apart():
    [result] = run_arena([FirstLegal(), "random"], games=100, seed=0, max_rounds=3)
    assert (result.win, result.loss, result.unfinished, result.mean_rounds) == (0, 0, 1, 3)
    assert result.win_interval[1] > 0.01


def test_progress_rises_to_the_total():
    progress = []
    run_arena(["greedy", "random"], games=9000, on_progress=lambda *pair: progress.append(pair))
    assert progress == sorted(set(progress))
    assert progress[0] < progress[-1] == (9000, 9000)


def test_the_ranking_shares_unfinished_games():
    pair = run_tournament(["blocker", "counter"], games=20_000, seed=0, max_rounds=15)
    [result], (better, worse) = pair.results, pair.ranking
    share = result.win + result.unfinished / 2
    assert (better.agent, result.unfinished > 0.1) == ("blocker", True)
    assert better.rating - worse.rating == pytest.approx(
        400 * np.log10(share / (1 - share)), abs=0.1
    )


@pytest.mark.parametrize("players", [1, 2, 4])
def test_the_reward_is_the_envs(players):
    [result] = run_arena(["counter", "greedy"][:players], players, games=400, seed=0)
    cost = result.loss / (players - 1) if players > 1 else result.mean_rounds / 100
    assert result.reward == pytest.approx(result.win - cost)
    assert result.reward_interval[0] < result.reward < result.reward_interval[1]


def test_the_drawn_seed_is_told_and_repeats_the_match(fourkind):
    words = ["arena", "level1", "greedy", "--games", 200]
    printed = fourkind(*words).out
    seed = int(re.search(r"--seed (\d+)", printed)[1])
    assert fourkind(*words, "--seed", seed).out == printed
    report = json.loads(fourkind(*words, "--seed", seed, "--json").out)
    assert (report["seed"], report["players"], report["max_rounds"]) == (seed, 2, 100)
    [result] = report["results"]
    low, high = (100 * end for end in result["reward_interval"])
    assert f"{100 * result['reward']:+.1f} ({low:+.1f} to {high:+.1f})" in printed
    assert json.loads(fourkind(*words, "--json").out)["seed"] != seed


def test_three_bots_end_with_a_ranking(fourkind):
    words = ["arena", "random", "master", "greedy", "--games", 400, "--seed", 0]
    assert [line.split()[1] for line in fourkind(*words).lines[-4:-1]] == [
        "master",
        "greedy",
        "random",
    ]
    ranking = json.loads(fourkind(*words, "--json").out)["ranking"]
    assert all(r["rating_interval"][0] <= r["rating"] <= r["rating_interval"][1] for r in ranking)


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize(
    ("only", "share"), [("won", "win"), ("lost", "loss"), ("unfinished", "unfinished")]
)
def test_saved_games_are_those_that_were_counted_seen_from_the_first_bot(
    fourkind, players, only, share
):
    words = [
        "arena",
        "helpers:FirstLegal" if only != "won" else "counter",
        "blocker",
        "--players",
        players,
        "--seed",
        1,
    ]
    words += ["--games", 40, "--max-rounds", 20, "--json"]
    [plain] = json.loads(fourkind(*words).out)["results"]
    report = json.loads(
        fourkind(*words, "--save-games", "games", "--only", only, "--save-limit", 99).out
    )
    assert report["results"] == [plain]
    assert 0 < len(report["saved"]) == round(40 * plain[share])
    for path in Path("games").iterdir():
        *before, end = (record := load_record(path)).positions()
        assert {None: "unfinished", 0: "won"}.get(end.winner, "lost") == only
        for move, game in zip(record.moves, before, strict=True):
            assert only == "won" or move.seat or move.action == game.action_mask().argmax()


@pytest.mark.slow
def test_saving_has_a_limit_and_overwrites_nothing(fourkind):
    words = ["arena", "greedy", "counter", "--games", 9000, "--save-games", "games"]
    fourkind(*words)
    before = contents("games")
    ran = fourkind(*words)
    assert before.items() < contents("games").items()
    assert len(contents("games")) == 2 * len(before) == 40
    assert fourkind(*ran.lines[-1].split()[1:]).status == 0


def test_ctrl_c_stops_a_game_without_end():
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        run_arena(["random"], games=10**7, max_rounds=10**9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bots", "players"), [(["counter", "greedy"], 2), (["blocker", "counter"], 4)]
)
def test_the_intervals_cover_as_claimed(bots, players):
    [truth] = run_arena(bots, players, 300_000, seed=10**6)
    samples = [run_arena(bots, players, 400, seed)[0] for seed in range(300)]
    for measure in ("win", "loss", "mean_rounds", "reward"):
        intervals = [getattr(sample, f"{measure}_interval") for sample in samples]
        covered = np.mean([low <= getattr(truth, measure) <= high for low, high in intervals])
        assert 0.92 <= covered <= 0.98, measure


@pytest.mark.parametrize("share", [0.002, 0.05, 0.5, 0.99])
@pytest.mark.parametrize("games_alike", [True, False])
def test_the_intervals_cover_near_the_edges_and_with_dependent_games(share, games_alike):
    rng, games = np.random.default_rng(0), 1 if games_alike else 4
    intervals = [share_interval(rng.binomial(games, share, 200) / games) for _ in range(2000)]
    assert np.mean([low <= share <= high for low, high in intervals]) >= 0.92


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda observations, masks: 1 / 0, "raised ZeroDivisionError"),
        (lambda observations, masks: masks.argmin(axis=1), "chose the illegal action"),
        (lambda observations, masks: np.full(len(masks), -17), "chose the illegal action -17"),
        (lambda observations, masks: masks.fill(1) or masks.sum(1) - 1, "chose the illegal action"),
        (lambda observations, masks: 0, "must return one integer for each"),
        (lambda observations, masks: np.zeros(len(masks)), "must return one integer"),
    ],
)
def test_a_failing_bot_is_named(act, cause):
    culprit = type("Culprit", (), {"act": staticmethod(act)})()
    with pytest.raises(AgentError, match=f"'Culprit' {cause}"):
        run_arena([FirstLegal(), culprit], games=10)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["gredy"], "random, greedy, counter, blocker, level1"),
        (["greedy", "--players", "5"], "from 1 to 4"),
        (["greedy", "--games", "0"], "games"),
        (["greedy", "--games", "1e12"], "20,000,000"),
        (["greedy", "--games", "many"], "not a whole number"),
        (["greedy", "--seed", "-1"], "seed"),
        (["greedy", "--only", "lost"], "--save-games"),
        ([], "SPEC"),
    ],
)
def test_mistakes(fourkind, words, cause):
    fourkind("arena", *words).assert_mistake(cause)


def test_a_failing_bot_is_given_its_own_file_and_line(fourkind):
    bodies = {
        "np.stack([])": "ValueError: need at least one array",
        "raise SystemExit": "it called exit()",
        "os._exit(0)": "it called exit(0)",
        "raise KeyError('x' * 9000)": "KeyError",
    }
    for number, (body, cause) in enumerate(bodies.items()):
        source = f"import os, numpy as np\nclass Bot:\n  def act(self, seen, masks):\n    {body}"
        Path(f"faulty{number}.py").write_text(source, "utf-8")
        ran = fourkind("arena", f"faulty{number}:Bot", "greedy", "--games", 4)
        ran.assert_mistake(cause, f"faulty{number}.py, line 4)")
    Path("leaves_at_once.py").write_text("\nraise SystemExit(0)", "utf-8")
    fourkind("arena", "leaves_at_once:Bot").assert_mistake("leaves_at_once.py, line 2)")


def test_a_game_too_long_for_a_record_costs_only_its_record(fourkind, monkeypatch):
    monkeypatch.setattr(arena, "_MAX_MOVES", 60)
    words = ["arena", "greedy", "--games", 20, "--seed", 0, "--json"]
    ran = fourkind(*words, "--save-games", "games")
    assert json.loads(ran.out)["results"] == json.loads(fourkind(*words).out)["results"]
    assert 0 < len(contents("games")) < 20
    assert ran.err.count("too long for a record") == 1


def test_a_saved_game_names_its_bots_and_a_path_is_no_built_in_name(fourkind):
    shutil.copytree(SAMPLES / "run-v2", "master")
    saver = arena.GameSaver(Path("games"), limit=1)
    run_tournament([Path("master"), "level1"], games=4, saver=saver)
    record = load_record(saver.saved[0])
    assert (record.names, record.bot) == (("master", "level1"), str(Path("master").resolve()))
    assert record.fingerprints == (read_bot(SAMPLES / "run-v2").fingerprint, "level1")
