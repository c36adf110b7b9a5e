"""Answers and refusals as HTTP responses."""

from http import HTTPStatus

from starlette.responses import JSONResponse, Response

from fourkind_env.presenting.display import as_json

from . import errors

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
    errors.BotFailed: HTTPStatus.BAD_GATEWAY,
    errors.Unavailable: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.StorageFull: HTTPStatus.INSUFFICIENT_STORAGE,
}


def json_response(answer: object) -> Response:
    """One of the answers in ``messages.py``."""
    return Response(as_json(answer), media_type="application/json")


def refusal_response(refusal: errors.Refusal) -> Response:
    return JSONResponse({"error": str(refusal)}, _STATUSES[type(refusal)])
