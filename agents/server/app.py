"""The socket and the routes: the page's addresses, and those under /api that its script calls."""

import asyncio
import contextlib
import re
import secrets
import socket
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.text import escape_controls

from ..playing.display import as_json
from ..playing.narration import RULES
from .access import (
    FILES,
    VISITOR_COOKIE,
    Guard,
    PublicUrl,
    bracketed,
    fill_in,
    is_loopback,
    new_token,
    refusal_response,
    set_cookie,
    way_to_root,
)
from .messages import (
    STOPPING,
    Address,
    BotGame,
    NewGame,
    Press,
    Redirect,
    Refusal,
    Section,
    log_for_host,
)
from .service import GameService

MAX_CONNECTIONS = 2_000
TIDY_SECONDS = 30
PERSON_HEADER = "x-fourkind-person"  # for whom an answer is, and for whom a request's page was
# Not Starlette's, from `mimetypes`: that believes Windows' registry, and browsers then refuse them.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_NOTHING_HERE = Refusal(HTTPStatus.NOT_FOUND, "There is nothing at this address.")
_UNFORESEEN = Refusal(
    HTTPStatus.INTERNAL_SERVER_ERROR, "Something went wrong in the server. Please tell the host."
)

Value = TypeVar("Value")


def make_app(service: GameService, key: str | None = None, url: PublicUrl | None = None) -> ASGIApp:
    """The whole server as an ASGI application."""
    # Threads start only as needed. With fewer, requests that wait for one bot could take them all.
    threads = ThreadPoolExecutor(MAX_CONNECTIONS)

    # Cookies know no ports, so a study's next person must not replace the one for all servers.
    own_cookie = f"{VISITOR_COOKIE}-{service.study.key if service.study else ''}"

    async def call(request: Request, method: Callable[..., Value], *args: object) -> Value:
        """Call the service, unless the request's page was drawn for somebody else."""
        drawn_for = request.headers.get(PERSON_HEADER, "" if request.method == "POST" else None)
        if drawn_for not in (None, service.person_at(request.state.visitor)):
            message = "This page was drawn for somebody else, so nothing was changed."
            raise Refusal(HTTPStatus.PRECONDITION_FAILED, message)
        try:
            return await asyncio.wrap_future(threads.submit(method, *args))
        except asyncio.CancelledError:  # uvicorn would print a traceback for each such request.
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, STOPPING) from None

    async def answer(request: Request, method: Callable[..., object], *args: object) -> Response:
        content = as_json(await call(request, method, *args))
        headers = {PERSON_HEADER: service.person_at(request.state.visitor)}
        return Response(content, headers=headers, media_type="application/json")

    async def page(request: Request) -> Response:
        if request.path_params:
            _address_in(request)
        return HTMLResponse(fill_in("index.html", request))

    async def to_lobby(request: Request) -> Response:
        return RedirectResponse(way_to_root(request), HTTPStatus.SEE_OTHER)

    async def static(request: Request) -> Response:
        if (name := request.path_params["name"]) not in FILES or Path(name).suffix not in _TYPES:
            raise HTTPException(HTTPStatus.NOT_FOUND)
        return Response(FILES[name], media_type=_TYPES[Path(name).suffix])

    async def rules(_: Request) -> Response:
        return JSONResponse(RULES)

    async def lobby(request: Request) -> Response:
        return await answer(request, service.lobby, request.state.visitor)

    async def start(request: Request) -> Response:
        form = await _decode(request, NewGame)
        return await answer(request, service.start, request.state.visitor, form)

    async def next_person(request: Request) -> Response:
        if not service.study:
            raise Refusal(HTTPStatus.FORBIDDEN, "That is only for a study.")
        response = await answer(request, Redirect, "/")
        set_cookie(response, request, url, own_cookie, new_token())
        return response

    async def watch(request: Request) -> Response:
        form = await _decode(request, BotGame)
        return await answer(request, service.watch, request.state.visitor, form)

    async def upload(request: Request) -> Response:
        content = await request.body()
        return await answer(request, service.review_upload, request.state.visitor, content)

    async def session(request: Request) -> Response:
        address = _address_in(request)
        press = await _decode(request, Press) if request.method == "POST" else None
        return await answer(request, service.respond, address, press)

    async def download(request: Request) -> Response:
        address = _address_in(request)
        headers = {"content-disposition": f'attachment; filename="game-{address.number}.json"'}
        content = await call(request, service.download, address)
        return Response(content, headers=headers, media_type="application/json")

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async def keep_closing_idle_sessions() -> None:
            while True:
                await asyncio.sleep(TIDY_SECONDS)
                await asyncio.to_thread(service.sessions.close_idle)

        task = asyncio.create_task(keep_closing_idle_sessions())
        yield
        task.cancel()

    routes = [
        Route("/", page),
        Route("/static/{name}", static),
        Route("/api/rules", rules),
        Route("/api/lobby", lobby),
        Route("/api/start", start, methods=["POST"]),
        Route("/api/next-person", next_person, methods=["POST"]),
        Route("/api/watch", watch, methods=["POST"]),
        Route("/api/upload", upload, methods=["POST"]),
        Route("/api/{section}/{number}", session, methods=["GET", "POST"]),
        Route("/{section}/{number}", page),
        Route("/{section}/{number}/record", download),
        *(Route(f"/{section}{end}", to_lobby) for section in Section for end in ("", "/")),
    ]
    handlers: dict[Any, Any] = {
        Refusal: refusal_response,
        HTTPException: lambda request, _: refusal_response(request, _NOTHING_HERE),
        Exception: lambda request, _: refusal_response(request, _UNFORESEEN),
        ClientDisconnect: lambda *_: Response(status_code=HTTPStatus.BAD_REQUEST),
    }
    app = Starlette(routes=routes, exception_handlers=handlers, lifespan=lifespan)
    app.router.redirect_slashes = False  # Its redirects know nothing of a proxy.
    return Guard(app, key, url, own_cookie)


def _address_in(request: Request) -> Address:
    section, number = request.path_params["section"], request.path_params["number"]
    if section not in list(Section) or not re.fullmatch("[0-9]{1,9}", number):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return Address(request.state.visitor, Section(section), int(number))


async def _decode(request: Request, declared: type[Value]) -> Value:
    try:
        return msgspec.json.decode(await request.body(), type=declared)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"Bad request: {error}.") from None


# Listening, and the link that leads there.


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
        log_for_host(
            f"The system allows {soft:,} open files, so {connections:,} connections at once."
        )
    return connections
