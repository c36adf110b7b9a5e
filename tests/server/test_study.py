"""Studies: the same deals and the same bot for everybody, and nobody locked out."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import SAMPLES
from server_helpers import InProcess, buttons

from fourkind_agents.bots.built_in import Shipped, shipped_file
from fourkind_agents.server.sessions import BOT_FAILED
from fourkind_env import InputError, load_record


@pytest.mark.slow
def test_a_study_deals_alike_for_all_gives_no_help_and_is_reported(fourkind):
    scenes = []
    for name in ("Ada", "=Bo"):  # The server starts again between the two.
        with InProcess("games", study=2, opponents=["greedy"]) as server:
            visitor = server.visitor()
            assert "your name" in visitor.ask("/start", {})["error"]
            path = visitor.start(name=name)
            scenes.append(visitor.look(path)["display"]["scene"])
            for command in ("hint", "undo", "again"):
                assert visitor.press(path, command=command) == {"error": "That cannot be done now."}
            assert visitor.start() == path
            assert "taken" in server.visitor().ask("/start", {"name": " ADA "})["error"]
            assert buttons(visitor.finish(path)) == ["Next game"]
            for refused in (
                visitor.http.get(f"{path}/record").json(),
                visitor.ask("/reviews/1"),
                visitor.ask("/watch", {"bots": [0]}),
            ):
                assert refused == {"error": "That is not part of this study."}
            second = visitor.press(path, command="again")["go"]
            assert buttons(visitor.finish(second)) == ["Finish"]
            assert visitor.press(second, command="again") == {"go": "/"}
            assert "Thank you" in visitor.ask("/lobby")["study"]["invitation"]
            assert b"greedy" not in b"".join(visitor.received)
    assert scenes[0]["hands"] == scenes[1]["hands"]
    assert len({load_record(file).deck for file in Path("games").glob("*/*.json")}) == 2
    report = json.loads(fourkind("report", "games", "--json").out)
    assert sorted((it["name"], it["games"]) for it in report["players"]) == [("=Bo", 2), ("Ada", 2)]
    assert report["skipped"] == []
    fourkind("serve", "--port", 0).assert_mistake("holds a study")
    fourkind("serve", "--port", 0, "--study", 3).assert_mistake("--study cannot change")
    fourkind("serve", "--port", 0, "--study", 2, "--opponent", "master").assert_mistake(
        "--opponent cannot change"
    )


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_study_goes_on_with_its_deals(tmp_path, version):
    shutil.copy(SAMPLES / f"study-v{version}.json", tmp_path / "study.json")
    with InProcess(tmp_path, study=3) as server:
        server.visitor().start(name="Ada")
    [file] = tmp_path.glob("*/1.json")
    assert " ".join(card.code for card in load_record(file).deck[:8]) == "QC 2C 3D AH 3S KC QD 9D"
    assert load_record(file).opponents == ("champion",)
    assert (tmp_path / "study.json").read_bytes() == (SAMPLES / "study-v2.json").read_bytes()


@pytest.mark.slow
def test_a_study_follows_its_bot_to_a_new_path_and_refuses_another_at_the_old(tmp_path):
    games, bot, copy = tmp_path / "games", tmp_path / "bot.npz", tmp_path / "copy.npz"
    for file in (bot, copy):
        shutil.copy(shipped_file("master", 2), file)
    with InProcess(games, study=2, opponents=[bot], seed=1) as server:
        visitor, late = server.visitor(), server.visitor()
        visitor.finish(visitor.start(name="Ada"))
        path = visitor.start()
        shutil.copy(shipped_file("champion", 2), bot)
        late.finish(late.start(name="Bo"))
    assert len({load_record(file).fingerprints for file in games.glob("*/*.json")}) == 1
    with pytest.raises(InputError, match="has changed since the study"):
        InProcess(games, study=2, opponents=[bot])
    with InProcess(games, study=2, opponents=[copy]) as server:
        assert buttons(server.visitor(same_as=visitor).finish(path)) == ["Finish"]


@pytest.mark.slow
def test_a_game_that_the_bot_spoils_is_made_up_for(tmp_path, monkeypatch):
    with InProcess(tmp_path, study=1, seed=1) as server, monkeypatch.context() as bot:
        bot.setattr(Shipped, "act", lambda *_: 1 / 0)
        visitor = server.visitor()
        display = visitor.finish(path := visitor.start(name="Ada"))
        assert (display["status"], buttons(display)) == (BOT_FAILED, ["Next game"])
    with InProcess(tmp_path, study=1) as server:
        visitor = server.visitor(same_as=visitor)
        assert visitor.ask("/lobby")["study"]["action"] == "Start game 1 of 1"
        assert visitor.look(path)["display"]["status"] == BOT_FAILED
        further = visitor.press(path, command="again")["go"]
        assert visitor.look(further)["title"] == "Game 1 of 1"
        assert buttons(visitor.finish(further)) == ["Finish"]
    assert sorted(file.name for file in visitor.folder.iterdir()) == [".1.json", "2.json"]


@pytest.mark.slow
def test_a_damaged_record_locks_nobody_out_and_the_last_name_is_on_every_game(tmp_path):
    with InProcess(tmp_path, study=2, seed=1) as server:
        visitor = server.visitor()
        visitor.finish(visitor.start(name="Adda"))
        visitor.start()
    (visitor.folder / "2.json").write_text("{")
    with InProcess(tmp_path, study=2) as server:
        visitor = server.visitor(same_as=visitor)
        assert visitor.ask("/lobby")["study"]["action"] == "Start game 2 of 2"
        assert visitor.start(name="Ada") == "/games/3"
        assert [load_record(visitor.folder / f"{n}.json").name for n in (1, 3)] == ["Ada"] * 2
        assert server.visitor().start(name="Adda") == "/games/1"
        visitor.finish("/games/3")
        assert visitor.start(name="Bo") == "/"
        assert visitor.ask("/lobby")["name"] == "Ada"
    assert (visitor.folder / "2.json").read_text() == "{"


@pytest.mark.slow
def test_a_report_tells_who_has_not_finished_and_shows_participants_nothing(fourkind):
    with InProcess("games", study=2, opponents=["greedy"], seed=1) as server:
        ada, bo = server.visitor(), server.visitor()
        for visitor, name in [(ada, "Ada"), (ada, "Ada"), (bo, "Bo")]:
            visitor.finish(visitor.start(name=name))
        shutil.copy(bo.folder / "1.json", bo.folder / ".2.json")
        finished, others = fourkind("report", "games").out.split("Did not finish the study of 2")
        assert ("Ada" in finished, "Bo" in finished, "Bo" in others) == (True, False, True)
        assert ".2.json, so it does not count" in others
        assert "given up" not in str(ada.ask("/lobby"))
