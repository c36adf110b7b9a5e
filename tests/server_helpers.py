"""A real ``fourkind serve`` on loopback, and visitors who call it as the page does."""

import contextlib
import hashlib
import random
import subprocess
import sys
import time
from pathlib import Path

import httpx2

from fourkind_env.games.record_format import serialize_record


@contextlib.contextmanager
def served(folder, *flags, port=0):
    words = ["serve", "--port", port, "--no-browser", "--games", "games", *flags]
    command = [sys.executable, "-m", "fourkind_agents", *map(str, words)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.link, process.games = process.stdout.readline().strip(), Path(folder, "games")
            assert process.link.startswith("http://127.0.0.1:")
            yield process
        finally:
            process.terminate()


def plant(games, token, record, number=1):
    """Put a game among those of the visitor with this cookie."""
    folder = games / hashlib.sha256(token.encode()).hexdigest()[:24]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{number}.json").write_bytes(serialize_record(record))
    return folder / f"{number}.json"


class Visitor:
    """It keeps every response's bytes in ``received``."""

    def __init__(self, http):
        self.http, self.received = http, []
        self.http.get("/")

    @classmethod
    def at(cls, server):
        return cls(httpx2.Client(base_url=server.link, trust_env=False, timeout=120))

    @property
    def token(self):
        return self.http.cookies["fourkind-visitor"]

    def ask(self, path, body=None):
        response = (
            self.http.get(f"/api{path}")
            if body is None
            else self.http.post(f"/api{path}", json=body)
        )
        self.received.append(response.content)
        return response.json()

    def start(self, **wish):
        return self.ask("/start", wish)["go"]

    def look(self, path):
        while "doing" in (answer := self.ask(path)):
            time.sleep(0.1)
        return answer

    def act(self, path, **given):
        return self.ask(path, {"stamp": self.look(path)["display"]["stamp"], **given})

    def finish(self, path):
        """Draw and throw any card, so that no rival is blocked for good, until the game ends."""
        display, rng = self.look(path)["display"], random.Random(0)
        while not display["is_over"]:
            choice = rng.randrange(len(display["choices"])) * bool(
                display["scene"]["discards_owed"]
            )
            display = self.ask(path, {"stamp": display["stamp"], "choice": choice})["display"]
        return display
