"""What every request passes first: who may ask, how much, and how often."""

import contextlib
import ipaddress
import secrets
import time
from collections import OrderedDict
from http import HTTPStatus
from urllib.parse import quote, unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import cookies
from .errors import Forbidden, LengthUnknown, Refusal, TooFrequent, TooLarge, WrongHost
from .messages import Section
from .public_url import PublicUrl
from .responses import refusal_response, way_to_root

MAX_BODY = 256 << 10
# Requests a second, and how many may come at once. A class may share one address.
VISITOR_RATE, ADDRESS_RATE = (30, 300), (1_000, 5_000)
_REMEMBERED = 20_000  # askers, for each rate
_OWN_PATHS = tuple(f"/{first}/" for first in ("api", "static", *Section))
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",  # The back button must ask again.
    "x-fourkind": "1",  # By this the page tells our answers from a proxy's.
}


def is_loopback(host: str | None) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host or "").is_loopback
    return host == "localhost"


class Guard:
    """The middleware that admits a request, and says which visitor it is from.

    With a ``key``, only those who have it get in. Without, only requests to a loopback name do.
    """

    def __init__(self, app: ASGIApp, key: str | None, url: PublicUrl | None) -> None:
        self._app, self._key, self._url = app, key, url
        self._by_visitor, self._by_address = _RateLimit(*VISITOR_RATE), _RateLimit(*ADDRESS_RATE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, extra = Request(scope := self._without_prefix(scope)), Response()
        known = cookies.token_in(request)
        token = known or cookies.new_token()
        request.state.visitor = cookies.visitor_of(token)
        try:
            answer = self._detour(request) or self._app
        except Refusal as refusal:
            answer = refusal_response(request, refusal)
        # Only an admitted request gets the cookie. One from another site comes without it, and a
        # new one would replace the real one. Each visit to the lobby renews it.
        path = scope["path"]
        if answer is self._app and (path == "/" or not (known or path.startswith("/static/"))):
            cookies.set_token(extra, request, self._url, token)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                for cookie in extra.headers.getlist("set-cookie"):
                    headers.append("set-cookie", cookie)
            await send(message)

        await answer(scope, receive, send_with_headers)

    def _without_prefix(self, scope: Scope) -> Scope:
        """Some proxies take the path of ``--url`` off, and others leave it on."""
        prefix = unquote(self._url.prefix) if self._url else ""
        if scope["path"].startswith(f"{prefix}/") and not scope["path"].startswith(_OWN_PATHS):
            return {**scope, "path": scope["path"].removeprefix(prefix)}
        return scope

    def _detour(self, request: Request) -> Response | None:
        """Refuse a request, or redirect it, or return None to admit it."""
        self._require_our_host(request)
        self._require_within_limits(request)
        path = request.scope["path"]
        if request.method == "POST" and not path.startswith("/api/"):
            # A form on a course's page has led here. The browser is to ask again, with its cookies.
            again = f"{way_to_root(request)}{quote(path.lstrip('/'))}?{request.url.query}"
            return RedirectResponse(again.removesuffix("?"), HTTPStatus.SEE_OTHER)
        self._require_our_origin(request)
        if self._key is None or path.startswith("/static/"):
            return None
        given = request.query_params.get("key")
        if given and self._is_the_key(given):
            onward = RedirectResponse(way_to_root(request), HTTPStatus.SEE_OTHER)
            cookies.set_key(onward, request, self._url, self._key)
            return onward
        if not any(map(self._is_the_key, cookies.keys_in(request))):
            raise Forbidden(
                "Open the whole link that the host gave you. It is new each time the server "
                "starts, so you may have to ask for the latest."
            )
        return None

    def _require_our_host(self, request: Request) -> None:
        if self._key is None and not is_loopback(_name_in(request.headers.get("host", ""))):
            raise WrongHost(
                "This server answers only as localhost. Behind a proxy, start it with --url."
            )

    def _require_our_origin(self, request: Request) -> None:
        host, public = request.headers.get("host", ""), self._url and self._url.origin
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}", public):
            raise Forbidden("Requests from other sites are refused.")

    def _require_within_limits(self, request: Request) -> None:
        visitor, address = request.state.visitor, request.client.host if request.client else ""
        if not (self._by_visitor.allows(visitor) and self._by_address.allows(address)):
            raise TooFrequent("Too many requests: wait a moment.")
        if "transfer-encoding" in request.headers:
            raise LengthUnknown("A request must say how long it is.")
        if int(request.headers.get("content-length", 0)) > MAX_BODY:
            raise TooLarge(
                f"That is too large: it is not a game's record of at most {MAX_BODY >> 10} KB. "
                "You get one from 'Download the record' at the end of a game."
            )

    def _is_the_key(self, given: str) -> bool:
        return secrets.compare_digest(ascii(given), ascii(self._key))


class _RateLimit:
    """A token bucket for each of the latest askers."""

    def __init__(self, each_second: int, at_once: int) -> None:
        self._each_second, self._at_once = each_second, at_once
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def allows(self, asker: str) -> bool:
        now = time.monotonic()
        left, then = self._buckets.pop(asker, (self._at_once, now))
        left = min(self._at_once, left + (now - then) * self._each_second)
        is_allowed = left >= 1
        self._buckets[asker] = left - 1 if is_allowed else left, now
        if len(self._buckets) > _REMEMBERED:
            self._buckets.popitem(last=False)
        return is_allowed


def _name_in(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
