"""The routes: the page's addresses, and those under /api, which only its script calls."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from fourkind_env.presenting.narration import RULES

from . import cookies
from .errors import STOPPING, BadRequest, InternalError, NotFound, Refusal, Unavailable
from .messages import Address, BotGame, NewGame, Press, Section
from .public_url import PublicUrl
from .responses import (
    NOTHING_HERE,
    json_response,
    page_response,
    refusal_response,
    static_response,
    way_to_root,
)
from .security import Guard
from .service import GameService

MAX_CONNECTIONS = 2_000
TIDY_SECONDS = 30
_UNFORESEEN = "Something went wrong in the server. Please tell the host."

Value = TypeVar("Value")


def make_app(service: GameService, key: str | None = None, url: PublicUrl | None = None) -> ASGIApp:
    """The whole server as an ASGI application."""
    # Threads start only as needed. With fewer, requests that wait for one bot could take them all.
    threads = ThreadPoolExecutor(MAX_CONNECTIONS)

    async def call(method: Callable[..., Value], *args: object) -> Value:
        try:
            return await asyncio.wrap_future(threads.submit(method, *args))
        except asyncio.CancelledError:  # uvicorn would print a traceback for each such request.
            raise Unavailable(STOPPING) from None

    async def lobby_page(request: Request) -> Response:
        return page_response(request)

    async def session_page(request: Request) -> Response:
        _address_in(request)
        return page_response(request)

    async def to_lobby(request: Request) -> Response:
        return RedirectResponse(way_to_root(request), HTTPStatus.SEE_OTHER)

    async def static(request: Request) -> Response:
        return static_response(request.path_params["name"])

    async def rules(_: Request) -> Response:
        return json_response(RULES)

    async def lobby(request: Request) -> Response:
        return json_response(await call(service.lobby, request.state.visitor))

    async def start(request: Request) -> Response:
        form = await _decode(request, NewGame)
        return json_response(await call(service.start, request.state.visitor, form))

    async def next_person(request: Request) -> Response:
        response = json_response(service.make_way())
        cookies.set_token(response, request, url, cookies.new_token())
        return response

    async def watch(request: Request) -> Response:
        form = await _decode(request, BotGame)
        return json_response(await call(service.watch, request.state.visitor, form))

    async def upload(request: Request) -> Response:
        content = await request.body()
        return json_response(await call(service.review_upload, request.state.visitor, content))

    async def session(request: Request) -> Response:
        address = _address_in(request)
        press = await _decode(request, Press) if request.method == "POST" else None
        return json_response(await call(service.respond, address, press))

    async def download(request: Request) -> Response:
        address = _address_in(request)
        headers = {"content-disposition": f'attachment; filename="game-{address.number}.json"'}
        return Response(await call(service.download, address), 200, headers, "application/json")

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async def keep_closing_idle_sessions() -> None:
            while True:
                await asyncio.sleep(TIDY_SECONDS)
                await asyncio.to_thread(service.close_idle_sessions)

        task = asyncio.create_task(keep_closing_idle_sessions())
        yield
        task.cancel()

    routes = [
        Route("/", lobby_page),
        Route("/static/{name}", static),
        Route("/api/rules", rules),
        Route("/api/lobby", lobby),
        Route("/api/start", start, methods=["POST"]),
        Route("/api/next-person", next_person, methods=["POST"]),
        Route("/api/watch", watch, methods=["POST"]),
        Route("/api/upload", upload, methods=["POST"]),
        Route("/api/{section}/{number}", session, methods=["GET", "POST"]),
        Route("/{section}/{number}", session_page),
        Route("/{section}/{number}/record", download),
        *(Route(f"/{section}{end}", to_lobby) for section in Section for end in ("", "/")),
    ]
    handlers: dict[Any, Any] = {
        Refusal: refusal_response,
        HTTPException: lambda request, _: refusal_response(request, NotFound(NOTHING_HERE)),
        Exception: lambda request, _: refusal_response(request, InternalError(_UNFORESEEN)),
        ClientDisconnect: lambda *_: Response(status_code=HTTPStatus.BAD_REQUEST),
    }
    app = Starlette(routes=routes, exception_handlers=handlers, lifespan=lifespan)
    app.router.redirect_slashes = False  # Its redirects know nothing of a proxy.
    return Guard(app, key, url)


def _address_in(request: Request) -> Address:
    section, number = request.path_params["section"], request.path_params["number"]
    if section not in list(Section) or not re.fullmatch("[0-9]{1,9}", number):
        raise NotFound(NOTHING_HERE)
    return Address(request.state.visitor, Section(section), int(number))


async def _decode(request: Request, declared: type[Value]) -> Value:
    try:
        return msgspec.json.decode(await request.body(), type=declared)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadRequest(f"Bad request: {error}.") from None
