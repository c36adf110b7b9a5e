"""Servers on loopback or in this process, and visitors who call them as the page does."""

import contextlib
import random
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx2
from helpers import recorded
from starlette.testclient import TestClient

from fourkind_agents.server.access import visitor_of
from fourkind_agents.server.app import PERSON_HEADER, make_app
from fourkind_agents.server.service import open_service
from fourkind_env.records import serialize_record

# Three players. The person picks up two cards, one of them a Seven, and then draws the last Seven.
WINNABLE = "7H 7D 2C 4S  AH AD KH KD  QH QD JH JD  9S 7C 3C 5S 6S 7S"


def about_to_win(opponent="greedy"):
    """Two players. The person has three Sevens, and the fourth is on top of the draw pile."""
    return recorded("7H 7D 7C 4S  AH AD KH KD  7S", "", opponent=opponent)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(port, seconds=60):
    """Wait until a program that was just started listens on loopback."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise TimeoutError(f"nothing listens on port {port}")


@contextlib.contextmanager
def served(folder, *flags, port=0, **options):
    """The process of a real ``fourkind serve``, with its ``link`` and its folder of ``games``."""
    words = ["serve", "--port", port, "--no-browser", "--games", "games", *flags]
    command = [sys.executable, "-m", "fourkind_agents", *map(str, words)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, **options) as run:
        try:
            run.link, run.games = run.stdout.readline().strip(), Path(folder, "games")
            assert run.link.startswith("http")
            yield run
        finally:
            run.terminate()


class InProcess:
    """A server with no socket, so that limits can be lowered and failures brought about."""

    def __init__(self, games, key=None, url=None, **flags):
        self.games, self._stack = Path(games), contextlib.ExitStack()
        self.service = self._stack.enter_context(open_service(self.games, **flags))
        self.app = make_app(self.service, key, url)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    def visitor(self, same_as=None, host="localhost"):
        cookies = same_as.http.cookies if same_as else None
        return Visitor(TestClient(self.app, f"http://{host}", cookies=cookies), self.games)


def plant(games, token, record, number=1):
    """Put a game among those of the visitor with this cookie."""
    (folder := games / visitor_of(token)).mkdir(parents=True, exist_ok=True)
    (folder / f"{number}.json").write_bytes(serialize_record(record))
    return folder / f"{number}.json"


class Visitor:
    """A browser without a page. It keeps every response's bytes in ``received``."""

    def __init__(self, http, games):
        self.http, self.received, self._games = http, [], games
        self.http.get("/")
        self.reload()

    def reload(self):
        """Have the page drawn for whoever is at the browser now."""
        self.http.headers.pop(PERSON_HEADER, None)
        self._note_person(self.http.get("/api/lobby"))

    def _note_person(self, response):
        if PERSON_HEADER in response.headers:
            self.http.headers[PERSON_HEADER] = response.headers[PERSON_HEADER]

    @classmethod
    def at(cls, server):
        return cls(httpx2.Client(base_url=server.link, trust_env=False, timeout=120), server.games)

    @property
    def token(self):
        return self.http.cookies["fourkind-visitor"]

    @property
    def folder(self):
        return self._games / visitor_of(self.token)

    def plant(self, record, number=1):
        plant(self._games, self.token, record, number)
        return f"/games/{number}"

    def ask(self, path, body=None):
        response = self.http.request("GET" if body is None else "POST", f"/api{path}", json=body)
        self.received.append(response.content)
        self._note_person(response)
        answer = response.json()
        is_thinking = isinstance(answer, dict) and answer.get("is_thinking")
        return self.ask(path) if is_thinking else answer

    def start(self, **form):
        return self.ask("/start", form)["go"]

    def look(self, path):
        while "doing" in (answer := self.ask(path)):
            time.sleep(0.1)
        return answer

    def press(self, path, **press):
        return self.ask(path, {"stamp": self.look(path)["display"]["stamp"], **press})

    def win(self, path):
        """Finish a game of ``about_to_win``."""
        self.press(path, choice=0)
        return self.press(path, choice=3)["display"]

    def finish(self, path):
        """Draw and throw any card, so that no rival is blocked for good, until the game ends."""
        display, rng = self.look(path)["display"], random.Random(0)
        while not display["is_over"]:
            is_discard = display["scene"]["discards_owed"]
            choice = rng.randrange(len(display["choices"])) if is_discard else 0
            display = self.ask(path, {"stamp": display["stamp"], "choice": choice})["display"]
        return display


def buttons(display):
    """The labels of the commands that can be used."""
    return [offer["label"] for offer in display["offers"] if offer["enabled"]]
