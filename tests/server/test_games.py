"""Playing, reviewing and watching, through the requests that the page makes."""

import errno
import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest
from helpers import gave_away_the_nines, recorded
from server_helpers import InProcess, Visitor, about_to_win, buttons, served

from fourkind_agents.bots.built_in import shipped_file
from fourkind_agents.server import access, coach_pool, sessions, store
from fourkind_agents.server.sessions import CacheLimits
from fourkind_env import load_record
from fourkind_env.records import serialize_record

pytestmark = pytest.mark.slow

GREEDY = 7  # in the lobby's list
UNDECIDED = "2H 7D 7C KS  6H 6D 5C 5H  QD 8C 3S 9C"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with InProcess(tmp_path_factory.mktemp("games"), opponents=["greedy"]) as server:
        yield server


@pytest.fixture
def visitor(server):
    return server.visitor()


def test_a_game_is_saved_before_each_answer_and_can_then_be_reviewed_and_downloaded(visitor):
    path = visitor.start(opponent=GREEDY, players=3, name="=<b>Ada\x1b")
    file = visitor.folder / "1.json"
    answer = visitor.press(path, choice=0)
    assert len(load_record(file).moves) == answer["display"]["number"]
    assert "ended" in visitor.http.get(f"{path}/record").text
    assert "ended" in visitor.ask("/reviews/1")["error"]

    assert visitor.finish(path)["status"].endswith(("wins!", "win!", "tie."))
    assert visitor.http.get(f"{path}/record").content == file.read_bytes()
    assert load_record(file).name == r"=<b>Ada\x1b"
    assert visitor.look(visitor.press(path, command="review")["go"])["display"]["summary"]
    [game] = visitor.ask("/lobby")["games"]
    assert (game["title"], "given up" in game["details"]) == ("Against 2 \u00d7 greedy", True)
    assert visitor.press(path, command="again") == {"go": "/games/2"}


def test_two_games_that_differ_only_in_hidden_cards_give_the_same_bytes(server):
    """In both, the rival has two pairs, draws the same cards and throws them back."""
    own, draws, received = "2H 7D 7C KS", "QD 8C 3S 9C 4D 10C", []
    for seed, rest in enumerate([f"6H 6D 5C 5H  {draws} 6S", f"AH AD JC JH  {draws} 2S"]):
        record, visitor = recorded(f"{own}  {rest}", ""), server.visitor()
        record.seed = 10**15 + seed
        path = visitor.plant(record)
        for choice in (0, 4) * 3:
            for command in ("hint", "cards", "review", "tie"):
                visitor.press(path, command=command)
            visitor.press(path, choice=choice)
        visitor.press(path, command="undo")
        visitor.ask("/reviews/1")
        visitor.received.append(visitor.http.get("/games/1/record").content)
        visitor.ask("/lobby")
        received.append(re.sub(rb'"started":"[^"]+"', b"", b"\n".join(visitor.received)))
    assert b"Ten of Clubs" in received[0]
    assert received[0] == received[1]


def test_a_repeated_or_stale_press_makes_one_move_and_is_told_so(visitor):
    path = visitor.plant(recorded(UNDECIDED, "0"))
    press = {"stamp": visitor.look(path)["display"]["stamp"], "choice": 0}
    with ThreadPoolExecutor(4) as tabs:
        answers = list(tabs.map(visitor.ask, [path] * 4, [press] * 4))
    assert [answer["display"]["number"] for answer in answers] == [4] * 4
    assert sorted(answer["was_stale"] for answer in answers) == [False, True, True, True]
    visitor.press(path, command="undo")
    assert visitor.ask(path, press)["display"]["number"] == 1


def test_two_tabs_that_ask_for_a_game_at_once_get_one(visitor):
    stamp = visitor.win(path := visitor.plant(about_to_win()))["stamp"]
    requests = [("/start", {"opponent": GREEDY}), (path, {"stamp": stamp, "command": "again"})] * 4
    with ThreadPoolExecutor(8) as tabs:
        assert list(tabs.map(lambda it: visitor.ask(*it), requests)) == [{"go": "/games/2"}] * 8
    assert sorted(file.name for file in visitor.folder.iterdir()) == ["1.json", "2.json"]


def test_a_move_takes_the_time_that_the_page_measured_or_none(visitor):
    path = visitor.plant(recorded(UNDECIDED, ""))
    visitor.press(path, choice=0, seconds=4.26)
    visitor.press(path, choice=0)
    assert [move.seconds for move in load_record(visitor.folder / "1.json").moves[:2]] == [
        4.3,
        None,
    ]


@pytest.mark.parametrize(
    ("change", "moves"),
    [
        (lambda file: file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n")), 4),
        (lambda file: file.write_text("{"), 4),
        (lambda file: shutil.rmtree(file.parent), 4),
        (lambda file: file.write_bytes(serialize_record(recorded(UNDECIDED, ""))), 1),
    ],
    ids=["saved again", "damaged", "deleted", "put back"],
)
def test_an_open_game_has_one_file_whatever_another_program_does_to_it(visitor, change, moves):
    path = visitor.plant(recorded(UNDECIDED, ""))
    visitor.press(path, choice=0)
    change(visitor.folder / "1.json")
    assert visitor.press(path, choice=0)["display"]["number"] == moves
    [file] = visitor.folder.iterdir()
    assert (file.name, len(load_record(file).moves)) == ("1.json", moves)


def test_a_visitor_reaches_only_their_own_games(server, visitor):
    path, stranger = visitor.start(), server.visitor()
    assert stranger.ask(path) == {"error": "You have no such game."}
    assert visitor.token not in " ".join(map(str, server.games.rglob("*")))


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/start", {"opponent": "faulty:Bot"}, "opponent"),
        ("/start", {"opponent": 8}, "not on offer"),
        ("/start", {"players": 5}, "players"),
        ("/start", {"name": "x" * 41}, "1 to 40"),
        ("/start", {"file": "x"}, "file"),
        ("/watch", {"bots": [-1]}, "not on offer"),
        ("/upload", {"format": "chess"}, "not a"),
        ("/upload", {"": "x" * access.MAX_BODY}, "too large"),
        ("/next-person", {}, "only for a study"),
        ("/games/1", {"stamp": "", "command": "cheat"}, "command"),
        ("/games/1.json", None, "nothing at this address"),
        ("/viewings/1", None, "no longer open"),
    ],
)
def test_a_bad_request_is_told_why(visitor, path, body, cause):
    assert cause in visitor.ask(path, body)["error"]


def test_the_lobby_lists_every_game_that_was_played_and_keeps_the_last_choices(visitor):
    for number in range(1, 57):
        visitor.plant(gave_away_the_nines(), number)
    visitor.start(opponent=3, players=4, name="Ada")
    lobby = visitor.ask("/lobby")
    assert [game["path"] for game in lobby["games"]] == [f"/games/{n}" for n in range(56, 0, -1)]
    assert (lobby["chosen_opponent"], lobby["chosen_players"], lobby["name"]) == (3, 4, "Ada")
    visitor.press("/games/1", command="again")
    assert visitor.ask("/lobby")["name"] == "Ada"


def test_the_ending_and_the_lobby_give_one_score_with_help_apart(visitor):
    visitor.plant(gave_away_the_nines(), 1)
    first, second, aided = (visitor.plant(about_to_win(), number) for number in (2, 3, 4))
    visitor.win(visitor.plant(about_to_win("level1"), 5))
    visitor.look(first)
    visitor.press(aided, command="hint")
    visitor.win(aided)
    visitor.win(second)
    [score] = visitor.win(first)["remark"]
    greedy, level = visitor.ask("/lobby")["progress"]
    assert "won 2 and lost 1" in score
    assert (greedy["score"], greedy["outcomes"]) == (score, ["lost", "won", "won"])
    assert visitor.look(second)["display"]["remark"] == [score]
    assert visitor.press("/games/1", command="undo") == {"error": "That cannot be done now."}
    assert (level["title"], level["outcomes"]) == ("Against Level 1", ["won"])


def test_review_leads_to_the_summary_also_after_practice(visitor):
    path = visitor.plant(gave_away_the_nines())
    assert visitor.press("/reviews/1", command="practise")["display"]["choices"]
    assert visitor.look(visitor.press(path, command="review")["go"])["display"]["summary"]


def test_a_bot_that_is_not_on_offer_is_never_loaded_and_its_finished_games_still_open(
    visitor, tmp_path
):
    (tmp_path / "intruder.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    finished, unfinished = gave_away_the_nines(), about_to_win()
    for record in (finished, unfinished):
        record.opponents, record.fingerprints = (str(tmp_path / "intruder:make"),), ()
    opened = visitor.http.post("/api/upload", content=serialize_record(finished)).json()["go"]
    assert "lost" in visitor.look(opened)["display"]["summary"][0]["text"]
    assert "no longer on offer" in visitor.ask(visitor.plant(unfinished, 1))["error"]
    visitor.plant(replace(unfinished, hint_given=True), 1)
    assert visitor.ask("/lobby")["games"][0]["outcome"] == "stopped"
    answer = visitor.look(visitor.plant(finished, 2))
    assert (answer["title"], buttons(answer["display"])) == ("Against intruder:make", ["Review"])
    assert visitor.http.get(answer["download"]).json()["opponents"] == ["intruder:make"]
    assert not (tmp_path / "ran").exists()


def test_watching_shows_open_hands_and_each_bots_mind_beside_the_coachs(visitor):
    path = visitor.ask("/watch", {"bots": [4, GREEDY]})["go"]
    minds = {}
    for made in range(4):
        display = visitor.press(path, go_to=made)["display"]
        assert all(card for hand in display["scene"]["hands"] for card in hand)
        insight = minds[display["insight"]["title"]] = display["insight"]
        assert sum(move["probability"] for move in insight["moves"]) == pytest.approx(1)
        for flag in ("is_best", "is_played"):
            assert sum(move[flag] for move in insight["moves"]) == 1
    assert "expects a reward" in minds["What Level 5 thinks"]["value"]
    assert minds["What greedy thinks"]["value"] == ""


@pytest.mark.filterwarnings("ignore:'values' of the bot")
def test_the_solver_can_be_offered_and_watched_alone(tmp_path):
    with InProcess(tmp_path, opponents=["optimal"]) as server:
        visitor = server.visitor()
        assert "only plays alone" in visitor.ask("/start", {"opponent": 7})["error"]
        assert visitor.look(visitor.ask("/watch", {"bots": [7]})["go"])["title"] == "optimal"


def test_a_full_queue_or_a_dead_coach_is_a_refusal_and_the_next_hint_comes(
    tmp_path, monkeypatch, cores
):
    monkeypatch.setattr(coach_pool, "MAX_QUESTIONS", 1)
    cores(1)
    others = set(psutil.Process().children())
    with InProcess(tmp_path) as server, ThreadPoolExecutor(2) as tabs:
        visitor, answers, has_answer = server.visitor(), [], threading.Event()
        first, second = (visitor.plant(about_to_win("level1"), number) for number in (1, 2))
        visitor.press(first, command="hint")
        [coach] = set(psutil.Process().children()) - others

        def ask_for_a_hint(path):
            answers.append(visitor.press(path, command="hint"))
            has_answer.set()

        coach.suspend()
        asking = tabs.map(ask_for_a_hint, [first, second])
        has_answer.wait(60)  # One has found the queue full, and the other is waiting in it.
        coach.kill()
        list(asking)
        assert answers == [{"error": "The coach is busy just now: try again in a moment."}] * 2
        assert visitor.press(second, command="hint")["display"]["marks"]


def test_a_bot_is_known_by_its_fingerprint_and_visitors_never_see_its_path(tmp_path):
    runs = [tmp_path / "hidden" / name / "runs" / "1" for name in ("ada", "bo")]
    for run, weights in zip(runs, ("master", "champion"), strict=True):
        run.mkdir(parents=True)
        shutil.copy(shipped_file(weights, 2), run / "policy.npz")
    with InProcess(tmp_path / "games", opponents=runs) as server:
        visitor = server.visitor()
        assert visitor.ask("/lobby")["opponents"][4:] == [
            "Level 5",
            "Grandmaster",
            "Legend",
            "ada/.../1",
            "bo/.../1",
        ]
        visitor.finish(finished := visitor.start(opponent=7))
        visitor.press(unfinished := visitor.start(opponent=7), choice=0)
        watched = visitor.ask("/watch", {"bots": [7, 8]})["go"]
        downloads = [visitor.http.get(f"{path}/record").content for path in (finished, watched)]
        assert all(b"ada/.../1" in content for content in downloads)
        assert b"hidden" not in b"".join([*downloads, *visitor.received])

    runs[0].rename(moved := tmp_path / "moved")
    runs[1].rename(runs[0])
    with InProcess(tmp_path / "games", opponents=[runs[0]]) as server:
        visitor = server.visitor(same_as=visitor)
        assert "no longer on offer" in visitor.ask(unfinished)["error"]
        visitor.finish(visitor.start(opponent=7))
        titles = [row["title"] for row in visitor.ask("/lobby")["progress"]]
        assert titles == ["Against an earlier runs/1", "Against runs/1"]
    with InProcess(tmp_path / "games", opponents=[runs[0], moved]) as server:
        assert server.visitor(same_as=visitor).look(unfinished)["title"] == "Against moved"


def test_a_killed_server_comes_back_to_the_same_position_and_to_no_other_viewing(tmp_path):
    with served(tmp_path, "--seed", 1) as server:
        visitor = Visitor.at(server)
        path, viewing = visitor.start(players=4), visitor.ask("/watch", {"bots": [0]})["go"]
        for _ in range(5):
            before = visitor.press(path, choice=0)["display"]
        server.kill()
    with served(tmp_path) as server:
        visitor.http.base_url = server.link
        assert visitor.look(path)["display"] == before | {"news": []}
        visitor.ask("/watch", {"bots": [0]})
        assert "no longer open" in visitor.ask(viewing)["error"]


def test_past_each_limit_the_answer_is_clear_and_idle_games_leave_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(access, "VISITOR_RATE", (0, 21))
    monkeypatch.setattr(store, "MAX_GAMES_EACH", 3)
    monkeypatch.setitem(sessions.LIMITS, "games", CacheLimits(2, idle_seconds=0))
    with InProcess(tmp_path) as server:
        visitor = server.visitor()
        first, _ = visitor.start(players=1), visitor.start(players=2)
        before = visitor.press(first, choice=0)["display"]
        assert "places for games are taken" in visitor.ask("/start", {"players": 3})["error"]
        server.service.sessions.close_idle()
        assert visitor.start(players=3) == "/games/3"
        assert "3 games for each visitor" in visitor.ask("/start", {"players": 4})["error"]
        assert visitor.look(first)["display"]["scene"] == before["scene"]
        assert "Too many requests" in [visitor.ask("/lobby") for _ in range(20)][-1]["error"]
        assert "games" in server.visitor().ask("/lobby")


def test_a_failed_save_is_shown_and_its_game_stays_in_memory(server, visitor, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setitem(sessions.LIMITS, "games", CacheLimits(2_000, idle_seconds=0))
    path = visitor.start(players=1)
    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        trouble = visitor.press(path, choice=0)["display"]["trouble"]
        assert trouble == "This move could not be saved: No space left on device."
        assert "No space" in visitor.ask("/start", {})["error"]
        server.service.sessions.close_idle()
    server.service.sessions.close_idle()
    assert len(load_record(visitor.folder / "1.json").moves) == 1
