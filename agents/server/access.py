"""What every request passes first: who may ask, who it is from, how much, and how often."""

import contextlib
import hashlib
import html
import ipaddress
import re
import secrets
import string
import time
from collections import OrderedDict
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import quote, unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fourkind_env.support.errors import InputError
from fourkind_env.support.text import quoted

from .messages import Refusal, Section

FILES = {it.name: it.read_bytes() for it in Path(__file__).with_name("static").glob("*.*")}
VISITOR_COOKIE, _KEY_COOKIE = "fourkind-visitor", "fourkind-key"
_YEAR = 365 * 24 * 3_600
_DEFAULT_PORTS = {"http": 80, "https": 443}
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


class PublicUrl(NamedTuple):
    """An address in its parts, each spelled as a browser spells it."""

    scheme: str
    host: str  # with its port, unless that is the scheme's own
    prefix: str  # a path with no slash at its end, or empty

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            url = urlsplit(text.strip())
            name, port = (url.hostname or "").encode("idna").decode(), url.port
            is_usable = url.scheme in _DEFAULT_PORTS and name and " " not in name
        except ValueError:
            is_usable = False
        if not is_usable or url.query or url.fragment or "@" in url.netloc:
            raise InputError(
                f"--url must be an address such as https://example.org/cards/, not {quoted(text)}"
            )
        host = bracketed(name)
        if port not in (None, _DEFAULT_PORTS[url.scheme]):
            host += f":{port}"
        return cls(url.scheme, host, quote(url.path, safe="/%@:+=,!$&'()*").rstrip("/"))

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"


def bracketed(name: str) -> str:
    """A host's name or address as it stands in a URL."""
    return f"[{name}]" if ":" in name else name


def visitor_of(token: str) -> str:
    """The name of a visitor's folder. Whoever can list that cannot pass for them."""
    return hashlib.sha256(token.encode()).hexdigest()[:24]


def new_token() -> str:
    return secrets.token_urlsafe(32)


def is_loopback(host: str | None) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host or "").is_loopback
    return host == "localhost"


class Guard:
    """The middleware that admits a request, and says which visitor it is from.

    With a ``key``, only those who have it get in. Without, only requests to a loopback name do.
    The ``own_cookie``, if a browser has it, says who is there in place of the one for all servers.
    """

    def __init__(
        self, app: ASGIApp, key: str | None, url: PublicUrl | None, own_cookie: str
    ) -> None:
        self._app, self._key, self._url = app, key, url
        self._cookies = own_cookie, VISITOR_COOKIE
        self._by_visitor, self._by_address = _RateLimit(*VISITOR_RATE), _RateLimit(*ADDRESS_RATE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, extra = Request(scope := self._without_prefix(scope)), Response()
        tokens = ((it, token) for it in self._cookies for token in _cookies_in(request, it))
        known = next((it for it in tokens if re.fullmatch(r"[\w-]{43}", it[1], re.ASCII)), None)
        cookie, token = known or (VISITOR_COOKIE, new_token())
        request.state.visitor = visitor_of(token)
        try:
            answer = self._detour(request) or self._app
        except Refusal as refusal:
            answer = refusal_response(request, refusal)
        # Only an admitted request gets the cookie. One from another site comes without it, and a
        # new one would replace the real one. Each visit to the lobby renews it.
        path = scope["path"]
        if answer is self._app and (path == "/" or not (known or path.startswith("/static/"))):
            set_cookie(extra, request, self._url, cookie, token)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                for value in extra.headers.getlist("set-cookie"):
                    headers.append("set-cookie", value)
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
            _, port = request.scope.get("server") or ("", 0)  # Cookies know no ports.
            set_cookie(onward, request, self._url, f"{_KEY_COOKIE}-{port}", self._key)
            return onward
        if not any(map(self._is_the_key, _cookies_in(request, f"{_KEY_COOKIE}[-0-9]*"))):
            raise Refusal(
                HTTPStatus.FORBIDDEN,
                "Open the whole link that the host gave you. It is new each time the server "
                "starts, so you may have to ask for the latest.",
            )
        return None

    def _require_our_host(self, request: Request) -> None:
        if self._key is None and not is_loopback(_name_in(request.headers.get("host", ""))):
            raise Refusal(
                HTTPStatus.MISDIRECTED_REQUEST,
                "This server answers only as localhost. Behind a proxy, start it with --url.",
            )

    def _require_our_origin(self, request: Request) -> None:
        host, public = request.headers.get("host", ""), self._url and self._url.origin
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}", public):
            raise Refusal(HTTPStatus.FORBIDDEN, "Requests from other sites are refused.")

    def _require_within_limits(self, request: Request) -> None:
        visitor, address = request.state.visitor, request.client.host if request.client else ""
        if not (self._by_visitor.allows(visitor) and self._by_address.allows(address)):
            raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, "Too many requests: wait a moment.")
        if "transfer-encoding" in request.headers:
            raise Refusal(HTTPStatus.LENGTH_REQUIRED, "A request must say how long it is.")
        if int(request.headers.get("content-length", 0)) > MAX_BODY:
            raise Refusal(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"That is too large: it is not a game's record of at most {MAX_BODY >> 10} KB. "
                "You get one from 'Download the record' at the end of a game.",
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


def _cookies_in(request: Request, name: str) -> list[str]:
    """Of several with one name, browsers send that with the longest path first."""
    header = "; ".join(request.headers.getlist("cookie"))
    return re.findall(rf"(?:^|;)\s*{name}=([^;\s]*)", header)


def set_cookie(
    response: Response, request: Request, url: PublicUrl | None, name: str, value: str
) -> None:
    """Behind a proxy it is kept to our path, so that the host's other services do not get it."""
    path, schemes = "/", [request.scope["scheme"], request.headers.get("x-forwarded-proto")]
    if url and url.host in (request.headers.get("host"), request.headers.get("x-forwarded-host")):
        path = f"{url.prefix}/"
        schemes.append(url.scheme)
    secure = "https" in schemes
    response.set_cookie(name, value, _YEAR, path=path, secure=secure, httponly=True, samesite="lax")


def refusal_response(request: Request, refusal: Refusal) -> Response:
    """A page for somebody who has opened an address, and JSON for the script."""
    if "text/html" in request.headers.get("accept", ""):
        return HTMLResponse(fill_in("refusal.html", request, str(refusal)), refusal.status)
    return JSONResponse({"error": str(refusal)}, refusal.status)


def way_to_root(request: Request) -> str:
    """The lobby's address relative to the request's, which is right under any proxy's path."""
    depth: int = request.scope["path"].count("/") - 1
    return "../" * depth if depth > 0 else "./"


def fill_in(name: str, request: Request, message: str = "") -> str:
    template = string.Template(FILES[name].decode())
    return template.substitute(root=way_to_root(request), message=html.escape(message))
