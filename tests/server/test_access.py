"""Who gets in, who they are taken for, and what listening needs of the system."""

import contextlib
import mimetypes
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from server_helpers import InProcess, Visitor, served
from starlette.testclient import TestClient

from fourkind_agents.server.access import PublicUrl
from fourkind_agents.server.app import link_to, make_app


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A study, since that starts no coach."""
    with InProcess(tmp_path_factory.mktemp("games"), study=1) as server:
        yield server


def test_other_hosts_and_origins_are_refused_and_the_policy_is_strict(server):
    http = server.visitor().http
    assert http.get("/", headers={"host": "example.test"}).status_code == 421
    for origin in ("http://example.test", "null"):
        assert http.post("/api/start", json={}, headers={"origin": origin}).status_code == 403
    policy = http.get("/").headers["content-security-policy"]
    assert (policy.startswith("default-src 'none'"), "unsafe" in policy) == (True, False)


def test_the_lobby_renews_the_cookie_and_a_form_on_another_site_never_replaces_it(server):
    visitor = server.visitor()
    assert f"={visitor.token};" in visitor.http.get("/").headers["set-cookie"]
    cookieless = TestClient(server.app, "http://localhost", follow_redirects=False)
    for path, status in [("/?key=k", 303), ("/games/1", 303), ("/api/start", 403)]:
        answer = cookieless.post(path, headers={"origin": "http://course.test"})
        assert (answer.status_code, "set-cookie" in answer.headers) == (status, False)


def test_only_the_link_with_its_key_lets_one_in_and_two_servers_keep_their_keys_apart(server):
    assert link_to("192.0.2.1", 80, "k3y") == "http://192.0.2.1:80/?key=k3y"
    first, second = (
        TestClient(make_app(server.service, key), f"http://class.test:{port}")
        for key, port in [("one", 8444), ("two", 8445)]
    )
    assert {first.get(it).status_code for it in ("/", "/api/lobby", "/?key=é", "/?key=two")} == {
        403
    }
    assert first.get("/?key=one").url == "http://class.test:8444/"
    second.cookies = first.cookies
    assert second.get("/api/lobby").status_code == 403
    second.get("/?key=two")
    first.cookies = second.cookies
    assert [http.get("/api/lobby").status_code for http in (first, second)] == [200, 200]


@pytest.mark.parametrize("path", ["/nowhere", "/games/x", "/games/1/record", "/static/index.html"])
def test_an_address_that_leads_nowhere_gets_a_page_with_a_way_back(server, path):
    answer = server.visitor().http.get(path, headers={"accept": "text/html"})
    assert (answer.is_client_error, "To the lobby" in answer.text) == (True, True)


def test_an_unforeseen_error_is_an_answer_that_the_page_can_show(server, monkeypatch):
    monkeypatch.setattr(server.service, "lobby", lambda _: 1 / 0)
    http = TestClient(server.app, "http://localhost", raise_server_exceptions=False)
    assert "tell the host" in http.get("/api/lobby").json()["error"]


def test_files_have_their_types_whatever_the_system_says(server, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))
    http = server.visitor().http
    types = [http.get(f"/static/{it}").headers["content-type"] for it in ("main.js", "cards.css")]
    assert [it.partition(";")[0] for it in types] == ["text/javascript", "text/css"]


@pytest.mark.parametrize(
    ("given", "link"),
    [
        (" HTTPS://Hub.Example.org:443/user/a b ", "https://hub.example.org/user/a%20b/?key=k"),
        ("http://[::1]:8000", "http://[::1]:8000/?key=k"),
        ("https://bücher.test/games/", "https://xn--bcher-kva.test/games/?key=k"),
    ],
)
def test_a_url_is_spelled_as_a_browser_will_spell_it(given, link):
    assert link_to("127.0.0.1", 1, "k", PublicUrl.parse(given)) == link


@pytest.mark.parametrize(
    "url", ["", "example.org/cards", "ftp://a.test", "https://a.test:x", "https://a.test/?key=1"]
)
def test_a_bad_url_gets_one_line(fourkind, url):
    fourkind("serve", "--port", 0, "--url", url).assert_mistake("--url must be")


def test_a_port_in_use_a_folder_in_use_and_an_unknown_bot_get_one_line(server, fourkind):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        fourkind("serve", "--port", port).assert_mistake(str(port), "in use;")
    fourkind("serve", "--port", 0, "--games", server.games).assert_mistake("another server")
    fourkind("serve", "--port", 0, "--opponent", "gredy").assert_mistake("unknown bot")
    assert not Path("games").exists()


@pytest.mark.parametrize(
    "error", [OSError(10048, "Only one usage is permitted"), socket.gaierror(8, "nodename unknown")]
)
def test_a_failure_to_listen_is_told_in_the_systems_own_words(fourkind, monkeypatch, error):
    def refuse(*_):
        raise error

    monkeypatch.setattr(socket.socket, "bind", refuse)
    fourkind("serve", "--port", 0).assert_mistake(f"{error.strerror}; see --host")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
def test_300_connections_fit_under_a_macs_limit_on_open_files(tmp_path):
    import resource

    def as_on_a_mac():
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))

    with (
        served(tmp_path, "--study", 1, preexec_fn=as_on_a_mac) as server,
        contextlib.ExitStack() as others,
    ):
        for _ in range(300):
            others.enter_context(
                socket.create_connection(("127.0.0.1", urlsplit(server.link).port))
            )
        assert Visitor.at(server).start(name="Ada") == "/games/1"
