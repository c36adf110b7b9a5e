import errno
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from helpers import SAMPLES, both_blocked, without_times

from fourkind_agents.playing import open_game
from fourkind_env import load_record
from fourkind_env.records import MAX_BYTES, serialize_record

SAMPLE = SAMPLES / "record-v1.json"


def edited(change):
    document = json.loads(SAMPLE.read_text("utf-8"))
    change(document)
    Path("game.json").write_text(json.dumps(document), "utf-8")
    return "game.json"


def reshuffle_in(document):
    return next(move for move in document["moves"] if "reshuffle" in move)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("players", "opponent"), [(1, "random"), (2, "champion"), (3, "random"), (4, "champion")]
)
def test_a_resumed_game_goes_on_exactly_as_an_unbroken_one(fourkind, players, opponent):
    start = ["play", "--players", players, "--opponent", opponent, "--seed", 5, "--record"]
    answers = ["d", "1", "cards"] * 50
    fourkind(*start, "whole.json", answers=answers)
    fourkind(*start, "parts.json", answers=answers[:4])
    for part in (answers[4:9], answers[9:10], answers[10:]):  # These stop in mid-turn too.
        assert fourkind("play", "--resume", "parts.json", answers=part).status == 0
    assert without_times("parts.json") == without_times("whole.json")
    assert opponent == "champion" or "reshuffle" in Path("whole.json").read_text("utf-8")


def test_the_record_is_whole_after_every_move(fourkind, monkeypatch):
    lengths, replace = [], Path.replace

    def then_load(draft, target):
        replace(draft, target)
        if target.suffix == ".json":
            lengths.append(len(load_record(target).moves))

    monkeypatch.setattr(Path, "replace", then_load)
    fourkind("play", "--players", 3, "--seed", 1, "--record", "game.json", answers=["2"] * 6)
    assert lengths == list(range(len(lengths)))
    assert len(lengths) > 12


def test_a_record_replays_without_its_seed_or_its_bots(fourkind):
    other = edited(lambda record: record.update(seed="1", opponents=["gone:bot", "gone.zip"]))
    assert fourkind("replay", other) == fourkind("replay", SAMPLE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-8"])
def test_a_file_that_an_editor_saved_again_opens_alike(tmp_path, encoding):
    text = json.dumps(
        json.loads(SAMPLE.read_bytes()), indent="\t", sort_keys=True, ensure_ascii=False
    )
    (tmp_path / "again.json").write_text(text + "\n\n", encoding, newline="\r\n")
    assert load_record(tmp_path / "again.json") == load_record(SAMPLE)


def test_whole_numbers_may_have_a_point_and_a_name_may_be_empty(fourkind):
    record = load_record(Path(edited(lambda r: r.update(players=3.0, format_version=1.0, name=""))))
    assert (record.num_players, record.name) == (3, None)


def test_a_record_runs_no_code_unless_the_user_names_it_again(fourkind):
    code = "from helpers import FirstLegal as make; open('it-ran', 'w').close()"
    Path("visitor.py").write_text(code, "utf-8")
    file = edited(lambda record: record.update(opponents=["greedy", "visitor:make"]))
    assert fourkind("replay", file, "--review").status == 0
    fourkind("play", "--resume", file).assert_mistake("visitor:make", "--opponent")
    assert not Path("it-ran").exists()
    assert fourkind("play", "--resume", file, "--opponent", "visitor:make").status == 0
    assert Path("it-ran").exists()


def test_the_goodbye_says_how_to_resume_with_every_seat_as_it_was(fourkind):
    bots = ("greedy", "helpers:FirstLegal")
    ran = fourkind(
        "play", "--opponent", bots[0], "--opponent", bots[1], "--seed", 0, "--record", "g"
    )
    options = ran.lines[-1].split("go on with ")[1].split()
    assert fourkind("play", *options, answers=["2"] * 3).status == 0
    assert load_record(Path("g")).opponents == bots


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_saving_keeps_a_files_permissions(fourkind):
    fourkind("play", "--seed", 0, "--record", "game.json")
    Path("game.json").chmod(0o600)
    fourkind("play", "--resume", "game.json", answers=["2"])
    assert Path("game.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r: r.update(format_version=3), "newer fourkind"),
        (lambda r: r.update(format="chess"), "is not a record of a game"),
        (lambda r: r.update(players=5), "from 1 to 4"),
        (lambda r: r.update(deck="QH"), "'deck' has 1 cards"),
        (lambda r: r.update(first_player=4), "'first_player'"),
        (lambda r: r.update(rivals=["one"]), "'rivals' must name"),
        (lambda r: r.update(fingerprints=["one"]), "'fingerprints' must have"),
        (lambda r: r.update(started="yesterday"), "'started'"),
        (lambda r: r.update(tie=True), "cannot be a tie"),
        (lambda r: r.update(taken_back=[{"move": 3}]), "'taken_back': a move needs"),
        (lambda r: r.update(reshuffles_ahead=["2H"]), "must have 40 cards"),
        (lambda r: r["moves"][2].update(seconds=-1), "move 3: 'seconds'"),
        (lambda r: r["moves"][2].update(skipped="no"), "true or false"),
        (lambda r: r.pop("moves"), "'moves' is missing"),
        (lambda r: r["moves"].pop(1), "move 2: it is player"),
        (lambda r: r["moves"][0].update(draw=r["deck"][:3]), "move 1: the pile gives"),
        (lambda r: r["moves"][1].update(discard=r["deck"][-3:]), "move 2: cannot discard"),
        (lambda r: r["moves"][1].update(reshuffle="2H"), "move 2: no reshuffle"),
        (lambda r: r["moves"].insert(2, None), "move 3: it must be an object"),
        (lambda r: r["moves"].append(r["moves"][0]), "already over"),
        (lambda r: reshuffle_in(r).pop("reshuffle"), "'reshuffle' is missing"),
        (lambda r: reshuffle_in(r).update(reshuffle="2H"), "cards of the discard pile"),
    ],
)
def test_a_bad_record_is_refused_with_the_cause_and_kept(fourkind, change, cause):
    before = Path(edited(change)).read_bytes()
    fourkind("replay", "game.json").assert_mistake(cause)
    fourkind("play", "--resume", "game.json").assert_mistake(cause)
    assert Path("game.json").read_bytes() == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SAMPLE.read_bytes()[:900], "cut off at line"),
        (b'{"format": "fourkind-record", "moves": ' + b"[" * 100_000, "too deep"),
        (SAMPLE.read_bytes().replace(b"Zo", b"Z\xe9"), "not Unicode"),
        (b"\x89PNG\r\n\x1a\n", "not a record of a game: you get one from"),
        (b"Dear diary", "not a record of a game: you get one from"),
        (b" " * (MAX_BYTES + 1), "at most 2 MB"),
    ],
    ids=["cut", "deep", "latin-1", "picture", "text", "large"],
)
def test_what_is_no_record_is_refused(fourkind, content, cause):
    Path("game.json").write_bytes(content)
    fourkind("replay", "game.json").assert_mistake(cause)


def test_a_record_is_never_overwritten_unasked(fourkind):
    shutil.copy(SAMPLE, "game.json")
    fourkind("play", "--record", "game.json").assert_mistake("exists already")
    fourkind("play", "--resume", "game.json", "--players", 2).assert_mistake("--players cannot")
    assert Path("game.json").read_bytes() == SAMPLE.read_bytes()
    fourkind("play", "--record", "missing/game.json").assert_mistake("cannot write")


def test_resuming_into_another_file_leaves_the_first(fourkind):
    shutil.copy(SAMPLE, "game.json")
    fourkind("play", "--resume", "game.json", "--record", "copy.json")
    assert load_record(Path("copy.json")) == load_record(SAMPLE)


def test_a_name_stays_plain_text(fourkind):
    ran = fourkind("replay", edited(lambda record: record.update(name="[b]\x1b[31m\u202eA")))
    assert r"[b]\x1b[31m\u202eA drew" in ran.out
    assert all(line.isprintable() for line in ran.lines)


def test_a_review_opens_all_hands_and_marks_a_blunder(fourkind):
    deck = "2H 2D 2C 9S  3H 4H 5H 6H  2S"
    options = ["--deck", deck, "--first", 1, "--opponent", "greedy", "--record", "game.json"]
    fourkind("play", *options, answers=["2S"])
    plain, review = fourkind("replay", "game.json"), fourkind("replay", "game.json", "--review")
    assert "Player 2 drew a card" in plain.out
    assert "Player 2 holds" not in plain.out
    assert "Player 2 holds Three of Hearts" in review.out
    at = next(n for n, line in enumerate(review.lines) if line.startswith("2. Player 1 discarded"))
    assert "Blunder" in review.lines[at + 1]
    assert "Better: discard a Nine. The better move gives you four of a kind." in review.out


@pytest.mark.filterwarnings("ignore:Another program")
def test_two_games_on_one_record_lose_no_move(tmp_path):
    path = tmp_path / "game.json"
    first = open_game(opponent="greedy", first=1, seed=0, record=path).controller
    second = open_game(resume=path).controller
    first.play(0)
    first.play(first.scene.hands[0][0])
    with pytest.warns(UserWarning, match="saving in .*game-2.json"):
        second.play(0)
    assert [len(load_record(game.file.path).moves) for game in (first, second)] == [2, 1]


def test_saved_is_said_only_of_what_is_on_disk(fourkind, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    fourkind("play", "--seed", 0, "--first", 1, "--record", "game.json")
    monkeypatch.setattr(os, "fsync", full)
    ran = fourkind("play", "--resume", "game.json", answers=["2"])
    assert "No space" in ran.err
    assert ran.lines[-1] == "Goodbye! The game could not be saved in game.json."
    assert len(load_record(Path("game.json")).moves) == 1


def test_a_bot_by_any_path_is_the_same_bot_from_any_folder(fourkind, monkeypatch):
    shutil.copytree(SAMPLES / "run-v1", "bot")
    fourkind("play", "--opponent", "bot", "--opponent", "greedy", "--seed", 0, "--record", "g.json")
    before = load_record(Path("g.json")).opponents
    monkeypatch.chdir("bot/pool")
    assert (
        fourkind(
            "play", "--resume", "../../g.json", "--opponent", "../policy.npz", answers=["2"] * 2
        ).status
        == 0
    )
    assert load_record(Path("../../g.json")).opponents == before


def test_a_record_keeps_the_times_the_help_and_the_rivals_names(fourkind):
    deck = "7H 7D 7C 2S  AH AD KH KD  3C 3D 4C 4D 5C 5D 7S"
    start = ["--opponent", "Greedy", "--first", 1, "--deck", deck, "--record", "game.json"]
    fourkind("play", *start, answers=["7H", "undo", "skip", "hint"])
    fourkind("play", "--resume", "game.json", answers=["2S"])
    record = load_record("game.json")
    first, *skipped, last = (move for move in record.moves if move.seat == 0)
    assert (record.bot, record.rivals, record.started.year > 2000) == (None, ("greedy",), True)
    assert [(n, kind, cards[0].code) for n, kind, cards in record.taken_back] == [
        (2, "discard", "7H")
    ]
    assert {(move.skipped, move.hinted, move.seconds) for move in skipped} == {(True, False, None)}
    assert [(move.hinted, move.seconds >= 0) for move in (first, last)] == [
        (False, True),
        (True, True),
    ]


def test_a_tie_is_kept(fourkind):
    Path("game.json").write_bytes(serialize_record(both_blocked()))
    assert (
        fourkind("play", "--resume", "game.json", answers=["tie"]).lines[-1] == "The game is a tie."
    )
    assert fourkind("replay", "game.json").lines[-1] == "The game is a tie."


def test_other_opponents_are_on_disk_before_the_goodbye_says_so(fourkind):
    fourkind("play", "--seed", 3, "--first", 1, "--opponent", "greedy", "--record", "g.json")
    ran = fourkind("play", "--resume", "g.json", "--opponent", "blocker", answers=["quit"])
    assert "is saved" in ran.out
    assert (load_record("g.json").opponents, load_record("g.json").rivals) == (("blocker",),) * 2


def test_a_path_is_never_a_built_in_name(fourkind):
    shutil.copytree(SAMPLES / "run-v2", "greedy")
    record = open_game(opponent=Path("greedy")).controller.record
    assert record.opponents == (str(Path("greedy").resolve()),)


def test_resuming_against_another_bot_at_the_old_path_says_so(fourkind):
    shutil.copytree(SAMPLES / "run-v2", "bot")
    fourkind("play", "--opponent", "bot", "--seed", 0, "--record", "game.json")
    before = load_record("game.json").fingerprints
    assert fourkind("play", "--resume", "game.json", "--opponent", "bot").err == ""
    shutil.copy(SAMPLES / "run-v3" / "policy.npz", "bot")
    ran = fourkind("play", "--resume", "game.json", "--opponent", "bot", answers=["2"] * 2)
    assert "bot has changed since this game was saved" in ran.err
    assert load_record("game.json").fingerprints != before
