"""``fourkind serve``"""

import argparse
import contextlib
import gc
import sys
import threading
import webbrowser
from pathlib import Path

from fourkind_env.support.errors import require_extra
from fourkind_env.support.interrupts import sigterm_as_interrupt
from fourkind_env.support.text import escape_controls

from ..bots.specs import KINDS_OF_SPEC
from .common import count, user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=count, default=8444, metavar="N", help="0 takes a free one (default: 8444)")
    add(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="0.0.0.0 lets in others who have the link (default: 127.0.0.1, this machine alone)",
    )
    add("--url", help="the address at which visitors reach the server through a proxy")
    add(
        "--games",
        type=user_path,
        default="games",
        metavar="DIR",
        help="for the records (default: games)",
    )
    add(
        "--opponent",
        action="append",
        metavar="SPEC",
        help=f"offer it beside our own: {KINDS_OF_SPEC}",
    )
    add("--study", type=count, metavar="N", help="everybody plays the same N deals, with no help")
    add("--seed", type=count, metavar="S", help="makes the deals and the bots' choices repeat")
    add("--no-browser", action="store_true", help="do not open the page")


def run(
    port: int,
    host: str,
    url: str | None,
    games: Path,
    opponent: list[str] | None,
    study: int | None,
    seed: int | None,
    no_browser: bool,
) -> None:
    require_extra("web", "starlette", "uvicorn")
    from ..server.app import Server
    from ..server.service import open_service

    with (
        sigterm_as_interrupt(),
        contextlib.closing(Server(host, port, url)) as server,
        open_service(games, opponent or (), study, seed) as service,
    ):
        print(server.link, flush=True)
        if url:
            print(f"The proxy is to pass requests on to http://{server.address}/", file=sys.stderr)
        print(
            escape_controls(f"Games are kept in {games}. Ctrl-C stops the server."), file=sys.stderr
        )
        if not no_browser:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[server.link], daemon=True).start()
        gc.freeze()  # Each full collection would hold up the moves to search numba's modules.
        server.run(service)
