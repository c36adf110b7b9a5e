"""The page's addresses, and those that its script calls. The latter are not public."""

import asyncio
import contextlib
import mimetypes
import weakref
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from fourkind_env.presenting.display import as_json
from fourkind_env.presenting.narration import RULES

from .messages import House, Input, NewGame, Place, Refusal, Watching
from .security import Guard, refused

STATIC = Path(__file__).with_name("static")
TIDY_SECONDS = 30

Wish = TypeVar("Wish", bound=BaseModel)

# Windows' registry may say otherwise, and browsers then refuse the modules.
mimetypes.add_type("text/javascript", ".js")


def application(house: House, key: str | None = None) -> ASGIApp:
    locks: weakref.WeakValueDictionary[object, asyncio.Lock] = weakref.WeakValueDictionary()

    async def called(method: Callable[..., Any], whose: object, *more: object) -> Any:
        """Off the event loop, and for one visitor or place in the order of arrival."""
        async with locks.setdefault(whose, asyncio.Lock()):
            return await run_in_threadpool(method, whose, *more)

    async def answered(*call: Any) -> Response:
        return Response(as_json(await called(*call)), media_type="application/json")

    async def page(_: Request) -> Response:
        return FileResponse(STATIC / "index.html")

    async def rules(_: Request) -> Response:
        return JSONResponse(RULES)

    async def lobby(request: Request) -> Response:
        return await answered(house.lobby, request.state.visitor)

    async def start(request: Request) -> Response:
        return await answered(house.start, request.state.visitor, await _read(request, NewGame))

    async def watch(request: Request) -> Response:
        return await answered(house.watch, request.state.visitor, await _read(request, Watching))

    async def upload(request: Request) -> Response:
        return await answered(house.open_record, request.state.visitor, await request.body())

    async def at_a_place(request: Request) -> Response:
        if request.method == "POST":
            return await answered(house.act, _place(request), await _read(request, Input))
        return await answered(house.look, _place(request))

    async def download(request: Request) -> Response:
        place = _place(request)
        headers = {"content-disposition": f'attachment; filename="game-{place.number}.json"'}
        return Response(await called(house.download, place), 200, headers, "application/json")

    @contextlib.asynccontextmanager
    async def tidying(_: Starlette) -> AsyncIterator[None]:
        async def keep_tidy() -> None:
            while True:
                await asyncio.sleep(TIDY_SECONDS)
                await run_in_threadpool(house.tidy)

        task = asyncio.create_task(keep_tidy())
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
        Route("/api/{kind}/{number}", at_a_place, methods=["GET", "POST"]),
        Route("/{kind}/{number}", page),
        Route("/{kind}/{number}/record", download),
    ]
    handlers: dict[Any, Any] = {
        Refusal: lambda _, refusal: refused(refusal),
        ClientDisconnect: lambda *_: Response(status_code=HTTPStatus.BAD_REQUEST),
    }
    return Guard(Starlette(routes=routes, exception_handlers=handlers, lifespan=tidying), key)


_KINDS = get_args(get_type_hints(Place)["kind"])


def _place(request: Request) -> Place:
    kind, number = request.path_params["kind"], request.path_params["number"]
    if kind not in _KINDS or not (number.isascii() and number.isdigit() and len(number) < 10):
        raise Refusal(HTTPStatus.NOT_FOUND, "There is nothing at this address.")
    return Place(request.state.visitor, kind, int(number))


async def _read(request: Request, kind: type[Wish]) -> Wish:
    try:
        return kind.model_validate_json(await request.body())
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f" in '{part}'" for part in first["loc"][:1])
        raise Refusal(HTTPStatus.BAD_REQUEST, f"Bad request{where}: {first['msg']}.") from None
