"""The server, through the requests that its page makes."""

import contextlib
import errno
import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import SAMPLES, gave_away_the_nines, recorded
from server_helpers import Visitor, plant, served
from starlette.testclient import TestClient

from fourkind_agents.server import security, session_cache, sessions, store
from fourkind_agents.server.app import make_app
from fourkind_agents.server.listening import link_to
from fourkind_agents.server.service import open_service
from fourkind_env import load_record
from fourkind_env.games.record_format import serialize_record

GREEDY, FAULTY = 5, 6  # in the lobby's list
FAULTY_BOT = """class Bot:
    def act(self, observations, masks):
        raise RuntimeError("secret")
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("served")).joinpath("faulty.py").write_text(FAULTY_BOT)
    with served(folder, "--opponent", "greedy", "--opponent", "faulty:Bot") as server:
        yield server


@pytest.fixture
def visitor(server):
    return Visitor.at(server)


@contextlib.contextmanager
def in_this_process(folder, key=None, **flags):
    """With no socket, so that limits can be lowered and failures brought about."""
    with open_service(folder, **flags) as service:
        app = make_app(service, key)
        yield service, lambda host="localhost": Visitor(TestClient(app, base_url=f"http://{host}"))


def test_a_game_is_saved_before_each_answer_and_can_then_be_reviewed_and_downloaded(
    server, visitor
):
    path = visitor.start(opponent=GREEDY, players=3, name="=<b>Ada\x1b")
    [file] = (it for it in server.games.glob("*/1.json") if "Ada" in it.read_text("utf-8"))
    answer = visitor.act(path, choice=0)
    assert len(load_record(file).moves) == answer["display"]["number"]
    assert "ended" in visitor.http.get(f"{path}/record").text
    assert "ended" in visitor.ask("/reviews/1")["error"]

    assert visitor.finish(path)["status"].endswith(("wins!", "win!", "tie."))
    assert visitor.http.get(f"{path}/record").content == file.read_bytes()
    assert load_record(file).name == r"=<b>Ada\x1b"
    review = visitor.look(visitor.act(path, command="review")["go"])["display"]
    assert "luck" in review["summary"][-1]["text"]
    [game] = visitor.ask("/lobby")["games"]
    assert (game["title"], "given up" in game["details"]) == ("Against 2 \u00d7 greedy", True)
    assert visitor.act(path, command="again") == {"go": "/games/2"}


def test_two_games_that_differ_only_in_hidden_cards_give_the_same_bytes(server):
    """In both, the rival has two pairs, draws the same cards and throws them back."""
    own, draws, received = "2H 7D 7C KS", "QD 8C 3S 9C 4D 10C", []
    for seed, rest in enumerate([f"6H 6D 5C 5H  {draws} 6S", f"AH AD JC JH  {draws} 2S"]):
        record, visitor = recorded(f"{own}  {rest}", ""), Visitor.at(server)
        record.seed = 10**15 + seed
        plant(server.games, visitor.token, record)
        for choice in (0, 4) * 3:
            for command in ("hint", "cards", "review", "tie"):
                visitor.act("/games/1", command=command)
            visitor.act("/games/1", choice=choice)
        visitor.act("/games/1", command="undo")
        visitor.ask("/reviews/1")
        visitor.received.append(visitor.http.get("/games/1/record").content)
        visitor.ask("/lobby")
        received.append(re.sub(rb'"started":"[^"]+"', b"", b"\n".join(visitor.received)))
    assert b"Ten of Clubs" in received[0]
    assert received[0] == received[1]


def test_a_repeated_or_stale_input_makes_one_move(server, visitor):
    plant(server.games, visitor.token, recorded("2H 7D 7C KS  6H 6D 5C 5H  QD 8C", "0"))
    stamp = visitor.look("/games/1")["display"]["stamp"]
    with ThreadPoolExecutor(4) as tabs:
        answers = list(tabs.map(visitor.ask, ["/games/1"] * 4, [{"stamp": stamp, "choice": 0}] * 4))
    assert [answer["display"]["number"] for answer in answers] == [4] * 4
    assert sorted(len(answer["steps"]) for answer in answers) == [0, 0, 0, 3]
    visitor.act("/games/1", command="undo")
    assert visitor.ask("/games/1", {"stamp": stamp, "choice": 1})["display"]["number"] == 1
    assert visitor.start() == visitor.start() == "/games/2"


def test_a_visitor_reaches_only_their_own_games(server, visitor):
    path, stranger = visitor.start(), Visitor.at(server)
    assert stranger.ask(path) == {"error": "You have no such game."}
    assert stranger.ask("/lobby")["games"] == []
    assert visitor.token not in " ".join(map(str, server.games.rglob("*")))


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/start", {"opponent": "faulty:Bot"}, "opponent"),
        ("/start", {"opponent": 7}, "not on offer"),
        ("/start", {"players": 5}, "players"),
        ("/start", {"name": "x" * 41}, "1 to 40"),
        ("/start", {"file": "x"}, "file"),
        ("/watch", {"bots": [-1]}, "not on offer"),
        ("/upload", {"format": "chess"}, "not a fourkind-record"),
        ("/upload", {"": "x" * security.MAX_BODY}, "too large"),
        ("/games/1", {"stamp": "", "command": "deal"}, "command"),
        ("/games/1.json", None, "nothing at this address"),
        ("/viewings/1", None, "no longer open"),
    ],
)
def test_a_bad_request_is_told_why(visitor, path, body, cause):
    assert cause in visitor.ask(path, body)["error"]


def test_other_hosts_and_origins_are_refused_and_the_policy_is_strict(visitor):
    assert visitor.http.get("/", headers={"host": "example.test"}).status_code == 421
    for origin in ("http://example.test", "null"):
        assert (
            visitor.http.post("/api/start", json={}, headers={"origin": origin}).status_code == 403
        )
    policy = visitor.http.get("/").headers["content-security-policy"]
    assert (policy.startswith("default-src 'none'"), "unsafe" in policy) == (True, False)


def test_neither_an_upload_nor_a_stored_game_loads_a_bot_that_is_not_on_offer(server, visitor):
    (server.games.parent / "intruder.py").write_text("open('ran', 'w').close()")
    record = gave_away_the_nines()
    record.opponents, record.bot = ("intruder:make",), "intruder:make"
    opened = visitor.http.post("/api/upload", content=serialize_record(record)).json()["go"]
    assert "lost" in visitor.look(opened)["display"]["summary"][0]["text"]
    plant(server.games, visitor.token, record)
    assert "no longer on offer" in visitor.ask("/games/1")["error"]
    assert not (server.games.parent / "ran").exists()


def test_a_bot_that_fails_ends_its_own_game_and_no_other(visitor):
    sound, faulty = visitor.start(opponent=GREEDY), visitor.start(opponent=FAULTY)
    assert visitor.finish(faulty)["status"] == sessions.BOT_FAILED
    assert visitor.ask("/watch", {"bots": [FAULTY]}) == {"error": sessions.BOT_FAILED}
    assert visitor.finish(sound)["status"] != sessions.BOT_FAILED
    assert b"secret" not in b"".join(visitor.received)


def test_watching_shows_open_hands_and_each_bots_mind_beside_the_coachs(visitor):
    path = visitor.ask("/watch", {"bots": [4, GREEDY]})["go"]
    minds = {}
    for made in range(4):
        display = visitor.act(path, go_to=made)["display"]
        assert all(card for hand in display["scene"]["hands"] for card in hand)
        insight = minds[display["insight"]["title"]] = display["insight"]
        assert sum(move["probability"] for move in insight["moves"]) == pytest.approx(1)
        assert [sum(it[key] for it in insight["moves"]) for key in ("is_best", "is_played")] == [
            1,
            1,
        ]
    assert "expects a reward" in minds["What Level 5 thinks"]["value"]
    assert minds["What greedy thinks"]["value"] == ""


def test_a_killed_server_comes_back_to_the_same_position(tmp_path):
    with served(tmp_path, "--seed", 1) as server:
        visitor = Visitor.at(server)
        path = visitor.start(players=4)
        for _ in range(5):
            before = visitor.act(path, choice=0)["display"]
        server.kill()
    with served(tmp_path) as server:
        visitor.http.base_url = server.link
        assert visitor.look(path)["display"] == before | {"news": []}


def test_a_port_in_use_and_a_folder_in_use_get_one_line(server, fourkind):
    port = server.link.strip("/").rpartition(":")[2]
    fourkind("serve", "--port", port).assert_mistake(port, "in use")
    fourkind("serve", "--port", 0, "--games", server.games).assert_mistake("another server")
    fourkind("serve", "--port", 0, "--opponent", "gredy").assert_mistake("unknown opponent")
    assert not Path("games").exists()


def test_beyond_loopback_only_the_link_with_its_key_lets_one_in(tmp_path):
    assert link_to("192.0.2.1", 80, "k3y") == "http://192.0.2.1:80/?key=k3y"
    with in_this_process(tmp_path, key="k3y") as (_, arrive):
        visitor = arrive("classroom.test")
        assert [visitor.http.get(it).status_code for it in ("/", "/api/lobby", "/?key=é")] == [
            403
        ] * 3
        assert visitor.http.get("/?key=k3y").url.query == b""
        assert visitor.start() == "/games/1"


def test_past_each_limit_the_answer_is_clear_and_idle_games_leave_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(security, "VISITOR_RATE", (0, 20))
    monkeypatch.setattr(store, "MAX_GAMES_EACH", 3)
    monkeypatch.setitem(session_cache.LIMITS, "games", session_cache.CacheLimits(2, 0))
    with in_this_process(tmp_path) as (service, arrive):
        visitor = arrive()
        first, _ = visitor.start(players=1), visitor.start(players=2)
        before = visitor.act(first, choice=0)["display"]
        assert "places for games are taken" in visitor.ask("/start", {"players": 3})["error"]
        service.close_idle_sessions()
        assert visitor.start(players=3) == "/games/3"
        assert "3 games for each visitor" in visitor.ask("/start", {"players": 4})["error"]
        assert visitor.look(first)["display"]["scene"] == before["scene"]
        assert "Too many requests" in [visitor.ask("/lobby") for _ in range(20)][-1]["error"]
        assert "games" in arrive().ask("/lobby")


@pytest.mark.filterwarnings("ignore:This move could not")
def test_a_failed_save_is_shown_and_its_game_stays_in_memory(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setitem(session_cache.LIMITS, "games", session_cache.CacheLimits(9, 0))
    with in_this_process(tmp_path) as (service, arrive):
        path = (visitor := arrive()).start(players=1)
        with monkeypatch.context() as disk:
            disk.setattr(os, "fsync", full)
            trouble = visitor.act(path, choice=0)["display"]["trouble"]
            assert trouble == "This move could not be saved: No space left on device."
            assert "No space" in visitor.ask("/start", {})["error"]
            service.close_idle_sessions()
        service.close_idle_sessions()
        assert [len(load_record(file).moves) for file in tmp_path.glob("*/1.json")] == [1]


def test_a_study_deals_alike_for_all_gives_no_help_and_is_reported(fourkind):
    flags, scenes = {"study": 2, "opponents": ["greedy"]}, []
    for name in ("Ada", "=Bo"):  # The server starts again between the two.
        with in_this_process(Path("games"), **flags) as (_, arrive):
            visitor = arrive()
            assert "your name" in visitor.ask("/start", {})["error"]
            path = visitor.start(name=name)
            scenes.append(visitor.look(path)["display"]["scene"])
            visitor.act(path, choice=0)
            stamp = visitor.look(path)["display"]["stamp"]
            for command in ("hint", "undo", "again"):
                display = visitor.act(path, command=command)["display"]
                assert (display["stamp"], display["marks"]) == (stamp, [])
            assert visitor.start(name="Cy") == path
            assert "taken" in arrive().ask("/start", {"name": " ADA "})["error"]
            visitor.finish(path)
            for refused in (
                visitor.http.get(f"{path}/record").json(),
                visitor.ask("/reviews/1"),
                visitor.ask("/watch", {"bots": [0]}),
            ):
                assert refused == {"error": "That is not part of this study."}
            visitor.finish(second := visitor.act(path, command="again")["go"])
            assert visitor.act(second, command="again") == {"go": "/"}
            assert "Thank you" in visitor.ask("/lobby")["study"]["invitation"]
            assert b"greedy" not in b"".join(visitor.received)
    assert scenes[0]["hands"] == scenes[1]["hands"]
    assert len({load_record(file).deck for file in Path("games").glob("*/*.json")}) == 2
    report = json.loads(fourkind("report", "games", "--json").out)
    assert [(it["name"], it["games"]) for it in report["players"]] == [("=Bo", 2), ("Ada", 2)]
    assert report["skipped"] == []
    fourkind("serve", "--port", 0).assert_mistake("holds a study")
    fourkind("serve", "--port", 0, "--study", 3).assert_mistake("--study cannot change")


def test_a_version_1_study_goes_on_with_its_deals(tmp_path):
    shutil.copy(SAMPLES / "study-v1.json", tmp_path / "study.json")
    with in_this_process(tmp_path, study=3) as (_, arrive):
        arrive().start(name="Ada")
    [file] = tmp_path.glob("*/1.json")
    assert " ".join(card.code for card in load_record(file).deck[:8]) == "QC 2C 3D AH 3S KC QD 9D"
