"""The routes: the page's addresses, and those under /api, which only its script calls."""

import asyncio
import contextlib
import mimetypes
import weakref
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from fourkind_env.presenting.narration import RULES

from .errors import BadRequest, NotFound, Refusal
from .messages import Address, BotGame, NewGame, Press, Section
from .responses import json_response, refusal_response
from .security import Guard
from .service import GameService

STATIC = Path(__file__).with_name("static")
TIDY_SECONDS = 30

Body = TypeVar("Body")

# Windows' registry may say otherwise, and browsers then refuse the modules.
mimetypes.add_type("text/javascript", ".js")


def make_app(service: GameService, key: str | None = None) -> ASGIApp:
    """The whole server as an ASGI application."""
    locks: weakref.WeakValueDictionary[object, asyncio.Lock] = weakref.WeakValueDictionary()

    async def call(method: Callable[..., Any], whose: object, *more: object) -> Any:
        """Call off the event loop, and for one visitor or address in the order of arrival."""
        async with locks.setdefault(whose, asyncio.Lock()):
            return await run_in_threadpool(method, whose, *more)

    async def page(_: Request) -> Response:
        return FileResponse(STATIC / "index.html")

    async def rules(_: Request) -> Response:
        return json_response(RULES)

    async def lobby(request: Request) -> Response:
        return json_response(await call(service.lobby, request.state.visitor))

    async def start(request: Request) -> Response:
        form = await _decode(request, NewGame)
        return json_response(await call(service.start, request.state.visitor, form))

    async def watch(request: Request) -> Response:
        form = await _decode(request, BotGame)
        return json_response(await call(service.watch, request.state.visitor, form))

    async def upload(request: Request) -> Response:
        content = await request.body()
        return json_response(await call(service.open_record, request.state.visitor, content))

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
                await run_in_threadpool(service.close_idle_sessions)

        task = asyncio.create_task(keep_closing_idle_sessions())
        yield
        task.cancel()

    routes = [
        Route("/", page),
        Mount("/static", StaticFiles(directory=STATIC)),
        Route("/api/rules", rules),
        Route("/api/lobby", lobby),
        Route("/api/start", start, methods=["POST"]),
        Route("/api/watch", watch, methods=["POST"]),
        Route("/api/upload", upload, methods=["POST"]),
        Route("/api/{section}/{number}", session, methods=["GET", "POST"]),
        Route("/{section}/{number}", page),
        Route("/{section}/{number}/record", download),
    ]
    handlers: dict[Any, Any] = {
        Refusal: lambda _, refusal: refusal_response(refusal),
        ClientDisconnect: lambda *_: Response(status_code=HTTPStatus.BAD_REQUEST),
    }
    return Guard(Starlette(routes=routes, exception_handlers=handlers, lifespan=lifespan), key)


def _address_in(request: Request) -> Address:
    section, number = request.path_params["section"], request.path_params["number"]
    if section not in list(Section) or not (
        number.isascii() and number.isdigit() and len(number) < 10
    ):
        raise NotFound("There is nothing at this address.")
    return Address(request.state.visitor, Section(section), int(number))


async def _decode(request: Request, declared: type[Body]) -> Body:
    try:
        return msgspec.json.decode(await request.body(), type=declared)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadRequest(f"Bad request: {error}.") from None
