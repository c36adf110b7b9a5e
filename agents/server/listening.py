"""Listening, and the link that leads there."""

import os
import secrets
import socket

import uvicorn

from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.text import escape_controls

from .app import make_app
from .security import is_loopback
from .service import GameService

MAX_CONNECTIONS = 2_000


class Server:
    """The listening socket. It is open at once, so ``link`` is good before ``run`` is called."""

    def __init__(self, host: str, port: int) -> None:
        port, host = whole_number("--port", port, 0, 65_535), host.strip().strip("[]").lower()
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self.socket = socket.create_server((host, port), family=family, backlog=1_024)
        except (OSError, TypeError) as error:
            number = getattr(error, "errno", None) or 0
            cause = os.strerror(number) if number > 0 else "that is no address"
            raise InputError(
                escape_controls(
                    f"cannot listen on {host}, port {port}: {cause}; see --host and --port"
                )
            ) from None
        # asyncio leaves Nagle's delay on for a socket that it has not made itself.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address, port = self.socket.getsockname()[:2]
        self._key = None if is_loopback(address) else secrets.token_urlsafe(16)
        self.link = link_to(address, port, self._key)

    def run(self, service: GameService) -> None:
        """Serve until Ctrl-C or SIGTERM."""
        settings = uvicorn.Config(
            make_app(service, self._key),
            log_level="error",
            ws="none",
            server_header=False,
            proxy_headers=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=3,
        )
        uvicorn.Server(settings).run([self.socket])

    def close(self) -> None:
        self.socket.close()


def link_to(address: str, port: int, key: str | None) -> str:
    name = socket.gethostname() if address in ("0.0.0.0", "::") else address
    return f"http://{f'[{name}]' if ':' in name else name}:{port}/{f'?key={key}' if key else ''}"
