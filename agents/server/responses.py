"""Answers, refusals and the page's files as HTTP responses."""

import html
import string
from http import HTTPStatus
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from fourkind_env.presenting.display import as_json

from . import errors

NOTHING_HERE = "There is nothing at this address."

_FILES = {it.name: it.read_bytes() for it in Path(__file__).with_name("static").glob("*.*")}
# Not from `mimetypes`: it believes Windows' registry, and browsers refuse a file of a wrong type.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STATUSES = {
    errors.BadRequest: HTTPStatus.BAD_REQUEST,
    errors.Forbidden: HTTPStatus.FORBIDDEN,
    errors.NotFound: HTTPStatus.NOT_FOUND,
    errors.Conflict: HTTPStatus.CONFLICT,
    errors.Gone: HTTPStatus.GONE,
    errors.LengthUnknown: HTTPStatus.LENGTH_REQUIRED,
    errors.TooLarge: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.WrongHost: HTTPStatus.MISDIRECTED_REQUEST,
    errors.TooFrequent: HTTPStatus.TOO_MANY_REQUESTS,
    errors.InternalError: HTTPStatus.INTERNAL_SERVER_ERROR,
    errors.BotFailed: HTTPStatus.BAD_GATEWAY,
    errors.Unavailable: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.StorageFull: HTTPStatus.INSUFFICIENT_STORAGE,
}


def json_response(answer: object) -> Response:
    """One of the answers in ``messages.py``."""
    return Response(as_json(answer), media_type="application/json")


def refusal_response(request: Request, refusal: errors.Refusal) -> Response:
    """A page for somebody who has opened an address, and JSON for the script."""
    status = _STATUSES[type(refusal)]
    if "text/html" in request.headers.get("accept", ""):
        return HTMLResponse(_fill_in("refusal.html", request, str(refusal)), status)
    return JSONResponse({"error": str(refusal)}, status)


def page_response(request: Request) -> Response:
    return HTMLResponse(_fill_in("index.html", request))


def static_response(name: str) -> Response:
    if name not in _FILES or Path(name).suffix not in _MEDIA_TYPES:
        raise errors.NotFound(NOTHING_HERE)
    return Response(_FILES[name], media_type=_MEDIA_TYPES[Path(name).suffix])


def way_to_root(request: Request) -> str:
    """The lobby's address relative to the request's, which is right under any proxy's path."""
    depth: int = request.scope["path"].count("/") - 1
    return "../" * depth if depth > 0 else "./"


def _fill_in(name: str, request: Request, message: str = "") -> str:
    template = string.Template(_FILES[name].decode())
    return template.substitute(root=way_to_root(request), message=html.escape(message))
