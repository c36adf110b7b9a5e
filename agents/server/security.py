"""What every request passes first: who may ask, how much, and how often."""

import contextlib
import hashlib
import ipaddress
import re
import secrets
import time
from collections import OrderedDict
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .errors import Forbidden, LengthUnknown, Refusal, TooFrequent, TooLarge, WrongHost
from .responses import refusal_response

MAX_BODY = 256 << 10
# Requests a second, and how many may come at once. A class may share one address.
VISITOR_RATE, ADDRESS_RATE = (30, 300), (1_000, 5_000)
_REMEMBERED = 20_000  # askers, for each rate
_VISITOR, _KEY = "fourkind-visitor", "fourkind-key"
_YEAR = 365 * 24 * 3_600
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",  # The back button must ask again.
}


def is_loopback(host: str | None) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host or "").is_loopback
    return host == "localhost"


class Guard:
    """With a ``key``, only those who have it get in. Without, only requests to a loopback name."""

    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app, self._key = app, key
        self._by_visitor, self._by_address = _Rate(*VISITOR_RATE), _Rate(*ADDRESS_RATE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, extra = Request(scope), Response()
        token = request.cookies.get(_VISITOR, "")
        if not re.fullmatch(r"[A-Za-z0-9_-]{43}", token):
            _set_cookie(extra, request, _VISITOR, token := secrets.token_urlsafe(32))
        # This names a folder, and whoever can list that must not be able to pass for the visitor.
        request.state.visitor = hashlib.sha256(token.encode()).hexdigest()[:24]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                for cookie in extra.headers.getlist("set-cookie"):
                    headers.append("set-cookie", cookie)
            await send(message)

        try:
            answer = self._admit(request) or self._app
        except Refusal as refusal:
            answer = refusal_response(refusal)
        await answer(scope, receive, send_with_headers)

    def _admit(self, request: Request) -> Response | None:
        headers, address = request.headers, request.client.host if request.client else ""
        host, origin = headers.get("host", ""), headers.get("origin")
        if self._key is None and not is_loopback(_name_in(host)):
            raise WrongHost("This server answers only as localhost.")
        if origin not in (None, f"http://{host}", f"https://{host}"):
            raise Forbidden("Requests from other sites are refused.")
        if not (
            self._by_visitor.allows(request.state.visitor) and self._by_address.allows(address)
        ):
            raise TooFrequent("Too many requests: wait a moment.")
        if "transfer-encoding" in headers:
            raise LengthUnknown("A request must say how long it is.")
        if int(headers.get("content-length", 0)) > MAX_BODY:
            message = f"That is too large: at most {MAX_BODY >> 10} KB are taken."
            raise TooLarge(message)
        if self._key is None:
            return None
        if self._is_the_key(request.query_params.get("key", "")):
            _set_cookie(
                onward := RedirectResponse("/", HTTPStatus.SEE_OTHER), request, _KEY, self._key
            )
            return onward
        if not self._is_the_key(request.cookies.get(_KEY, "")):
            raise Forbidden("Open the whole link that the host gave you.")
        return None

    def _is_the_key(self, given: str) -> bool:
        return secrets.compare_digest(ascii(given), ascii(self._key))


class _Rate:
    """A token bucket for each of the latest askers."""

    def __init__(self, each_second: int, at_once: int) -> None:
        self._each_second, self._at_once = each_second, at_once
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def allows(self, asker: str) -> bool:
        now = time.monotonic()
        left, then = self._buckets.pop(asker, (self._at_once, now))
        left = min(self._at_once, left + (now - then) * self._each_second)
        self._buckets[asker] = left - (left >= 1), now
        if len(self._buckets) > _REMEMBERED:
            self._buckets.popitem(last=False)
        return left >= 1


def _name_in(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _set_cookie(response: Response, request: Request, name: str, value: str) -> None:
    secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    response.set_cookie(name, value, _YEAR, secure=secure, httponly=True, samesite="lax")
