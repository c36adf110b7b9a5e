"""``fourkind serve`` on loopback: how soon a class's moves are answered while reviews run."""

import asyncio
import contextlib
import json
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from timing import Target, benchmark_parser, judge
from workloads import long_game

from fourkind_env.records import serialize_record


class Load(NamedTuple):
    players: int
    reviewers: int
    pace: float  # seconds from one of a player's moves to the next
    seconds: float  # of a round
    rounds: int


FULL = Load(players=100, reviewers=4, pace=2, seconds=30, rounds=3)
QUICK = Load(players=3, reviewers=0, pace=0.1, seconds=0.5, rounds=1)


class Visitor:
    """A bare client, since the load shares the machine with the server."""

    def __init__(self, port: int) -> None:
        self._port, self._token = port, secrets.token_urlsafe(32)

    async def __aenter__(self) -> "Visitor":
        self._answers, self._requests = await asyncio.open_connection("127.0.0.1", self._port)
        self._person = ""
        await self.ask("/lobby")
        return self

    async def __aexit__(self, *_: object) -> None:
        self._requests.close()

    async def ask(self, path: str, body: Any = None) -> Any:
        content = b""
        if body is not None:
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
        head = (
            f"{'POST' if content else 'GET'} /api{path} HTTP/1.1\r\nhost: localhost\r\n"
            f"{self._person}cookie: fourkind-visitor={self._token}\r\n"
            f"content-length: {len(content)}\r\n\r\n"
        )
        self._requests.write(head.encode() + content)
        headers = await self._answers.readuntil(b"\r\n\r\n")
        if person := re.search(r"x-fourkind-person: \w+\r\n", headers.decode()):
            self._person = person[0]
        length = int(headers.partition(b"content-length: ")[2].partition(b"\r")[0])
        return json.loads(await self._answers.readexactly(length))


async def play(port: int, number: int, load: Load, until: float) -> list[float]:
    """Move on a fixed schedule, and return how long after it was due each move was answered."""
    rng, waits = random.Random(number), []
    form = {"opponent": number % 5, "players": 2 + number % 3}
    await asyncio.sleep(rng.uniform(0, load.pace))
    due = time.monotonic() + load.pace
    async with Visitor(port) as visitor:
        while due < until:
            path = (await visitor.ask("/start", form))["go"]
            display = (await visitor.ask(path))["display"]
            while not display["is_over"] and due < until:
                await asyncio.sleep(due - time.monotonic())
                move = {"stamp": display["stamp"], "choice": rng.randrange(len(display["choices"]))}
                display = (await visitor.ask(path, move))["display"]
                waits.append(time.monotonic() - due)
                due += load.pace
    return waits


async def review(port: int, record: bytes, until: float) -> int:
    """Have a record reviewed again and again, and return how often."""
    reviews = 0
    async with Visitor(port) as visitor:
        while time.monotonic() < until:
            path = (await visitor.ask("/upload", record))["go"]
            while "doing" in await visitor.ask(path):
                await asyncio.sleep(0.3)
            reviews += 1
    return reviews


async def run_round(port: int, record: bytes, load: Load) -> tuple[list[float], int]:
    """Each move's wait in milliseconds, and the number of reviews."""
    until = time.monotonic() + load.seconds
    reviews = asyncio.gather(*(review(port, record, until) for _ in range(load.reviewers)))
    waits = await asyncio.gather(*(play(port, it, load, until) for it in range(load.players)))
    return [1_000 * wait for own in waits for wait in own], sum(await reviews)


@contextlib.contextmanager
def served() -> Iterator[int]:
    """The port of a server that has an empty folder."""
    command = [sys.executable, "-m", "fourkind_agents", "serve", "--port", "0", "--no-browser"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server,
    ):
        try:
            yield int(next(iter(server.stdout or ())).strip(b"/\r\n").rpartition(b":")[2])
        finally:
            server.terminate()


def main() -> int:
    quick = benchmark_parser(__doc__).parse_args().quick
    load = QUICK if quick else FULL
    record = serialize_record(long_game(2, 40)) if load.reviewers else b""
    with served() as port:
        warm_up = load._replace(players=15, pace=0.2, seconds=1, reviewers=min(1, load.reviewers))
        asyncio.run(run_round(port, record, warm_up))
        rounds = [asyncio.run(run_round(port, record, load)) for _ in range(load.rounds)]
    targets = [
        Target("moves in a round", [len(waits) for waits, _ in rounds]),
        Target("reviews in a round", [reviews for _, reviews in rounds]),
        Target("half of the moves, ms", [float(np.median(waits)) for waits, _ in rounds]),
        Target(
            "99% of the moves, ms",
            [float(np.quantile(waits, 0.99)) for waits, _ in rounds],
            at_most=100,
        ),
    ]
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
