"""Listening, and the link that leads there."""

import contextlib
import re
import secrets
import socket
import sys

import uvicorn

from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.text import escape_controls

from .access import PublicUrl, bracketed, is_loopback
from .app import MAX_CONNECTIONS, make_app
from .messages import tell_host
from .service import GameService

_OWN_FILES = 128  # that the server may have open beside its connections' files


class Server:
    """The listening socket. It is open at once, so ``link`` is good before ``run`` is called."""

    def __init__(self, host: str, port: int, url: str | None = None) -> None:
        self._url = None if url is None else PublicUrl.parse(url)
        self._socket = _listen(host.strip().strip("[]").lower(), port)
        address, port = self._socket.getsockname()[:2]
        self.address = f"{bracketed(address)}:{port}"
        self._key = None if is_loopback(address) and not self._url else secrets.token_urlsafe(16)
        self.link = link_to(address, port, self._key, self._url)

    def run(self, service: GameService) -> None:
        """Serve until Ctrl-C or SIGTERM."""
        settings = uvicorn.Config(
            make_app(service, self._key, self._url),
            log_level="error",
            ws="none",
            server_header=False,
            proxy_headers=False,
            limit_concurrency=_allow_connections(),
            timeout_graceful_shutdown=3,
        )
        uvicorn.Server(settings).run([self._socket])

    def close(self) -> None:
        self._socket.close()


def link_to(address: str, port: int, key: str | None, url: PublicUrl | None = None) -> str:
    name = socket.gethostname() if address in ("0.0.0.0", "::") else address
    lobby = f"{url.origin}{url.prefix}/" if url else f"http://{bracketed(name)}:{port}/"
    return f"{lobby}?key={key}" if key else lobby


def _listen(host: str, port: int) -> socket.socket:
    port = whole_number("--port", port, 0, 65_535)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1_024)
    except (OSError, TypeError) as error:
        # The system's own words, less Python's addition: its numbers differ from system to system.
        words = getattr(error, "strerror", None) or "that is no address"
        cause = re.sub(r" \(while attempting to bind.*", "", words)
        message = f"cannot listen on {host}, port {port}: {cause}; see --host and --port"
        raise InputError(escape_controls(message)) from None
    # asyncio leaves Nagle's delay on for a socket that it has not made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _allow_connections() -> int:
    """Ask the system for enough open files, and return for how many connections they suffice."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    wanted = 2 * MAX_CONNECTIONS + _OWN_FILES  # Each connection may be saving a game.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return MAX_CONNECTIONS
    with contextlib.suppress(OSError, ValueError):
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
        soft = allowed
    connections = max(8, (soft - _OWN_FILES) // 2)
    if connections < MAX_CONNECTIONS:
        tell_host(f"The system allows {soft:,} open files, so {connections:,} connections at once.")
    return connections
