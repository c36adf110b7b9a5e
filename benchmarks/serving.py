"""``fourkind serve`` on loopback: how fast moves are answered, and what open games take."""

import asyncio
import contextlib
import gc
import json
import random
import secrets
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from coaching import long_game
from report import print_table

from fourkind_agents.server.messages import Address, NewGame, PageState, Press, Section
from fourkind_agents.server.service import open_service
from fourkind_env.games.record_format import serialize_record

VISITORS, REVIEWERS, SECONDS = 100, 4, 40


class Visitor:
    """A bare client, since the load shares the machine with the server."""

    async def arrive(self, port: int) -> "Visitor":
        self._answers, self._requests = await asyncio.open_connection("127.0.0.1", port)
        self._token = secrets.token_urlsafe(32)
        return self

    async def ask(self, path: str, body: Any = None) -> Any:
        content = (
            body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        )
        head = (
            f"{'POST' if content else 'GET'} /api{path} HTTP/1.1\r\nhost: localhost\r\n"
            f"cookie: fourkind-visitor={self._token}\r\ncontent-length: {len(content)}\r\n\r\n"
        )
        self._requests.write(head.encode() + content)
        headers = await self._answers.readuntil(b"\r\n\r\n")
        length = int(headers.partition(b"content-length: ")[2].partition(b"\r")[0])
        return json.loads(await self._answers.readexactly(length))


async def playing(port: int, number: int, until: float, waits: list[float]) -> None:
    await asyncio.sleep(5 * number / VISITORS)
    visitor, rng = await Visitor().arrive(port), random.Random(number)
    wish = {"opponent": number % 5, "players": 2 + number % 3}
    while time.monotonic() < until:
        path = (await visitor.ask("/start", wish))["go"]
        display = (await visitor.ask(path))["display"]
        while not display["is_over"] and time.monotonic() < until:
            await asyncio.sleep(rng.uniform(0.5, 1.5))
            move = {"stamp": display["stamp"], "choice": rng.randrange(len(display["choices"]))}
            began = time.perf_counter()
            display = (await visitor.ask(path, move))["display"]
            waits.append(time.perf_counter() - began)


async def reviewing(port: int, record: bytes, until: float) -> int:
    visitor, done = await Visitor().arrive(port), 0
    while time.monotonic() < until:
        path = (await visitor.ask("/upload", record))["go"]
        while "doing" in await visitor.ask(path):
            await asyncio.sleep(0.3)
        done += 1
    return done


async def under_load(port: int, record: bytes) -> dict[str, str]:
    for warming_up in (
        playing(port, 0, time.monotonic() + 3, []),
        reviewing(port, record, time.monotonic() + 4),
    ):
        await warming_up
    until, waits = time.monotonic() + SECONDS, list[float]()
    reviews = asyncio.gather(*(reviewing(port, record, until) for _ in range(REVIEWERS)))
    await asyncio.gather(*(playing(port, number, until, waits) for number in range(VISITORS)))
    median, slow = 1_000 * np.quantile(waits, [0.5, 0.99])
    return {
        f"{len(waits):,} moves of {VISITORS} visitors, beside {sum(await reviews)} reviews": (
            f"half within {median:.0f} ms, 99% within {slow:.0f} ms"
        )
    }


@contextlib.contextmanager
def served() -> Iterator[int]:
    command = [sys.executable, "-m", "fourkind_agents", "serve", "--port", "0", "--no-browser"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server,
    ):
        try:
            yield int(next(iter(server.stdout or ())).strip(b"/\r\n").rpartition(b":")[2])
        finally:
            server.terminate()


def memory_of_open_games() -> dict[str, str]:
    """What Python holds for games of ten moves each."""
    sizes = {}
    with tempfile.TemporaryDirectory() as folder, open_service(Path(folder)) as service:
        for number in range(-1, 1_000):
            if number == 0:
                tracemalloc.start()
            service.start(str(number), NewGame(opponent=4))
            view = service.respond(address := Address(str(number), Section.GAMES, 1), None)
            for _ in range(5):
                if isinstance(view, PageState) and view.display.choices:
                    view = service.respond(address, Press(stamp=view.display.stamp, choice=0))
            if number + 1 in (100, 1_000):
                sizes[f"{number + 1:,} open games"] = tracemalloc.get_traced_memory()[0]
        service.close()
        gc.collect()
        sizes["once they are idle"] = tracemalloc.get_traced_memory()[0]
    return {name: f"{size / 1e6:.1f} MB" for name, size in sizes.items()}


def main() -> None:
    with served() as port:
        rows = asyncio.run(under_load(port, serialize_record(long_game(2))))
    print_table(["measure", "result"], (rows | memory_of_open_games()).items())


if __name__ == "__main__":
    main()
