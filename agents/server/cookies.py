"""The two cookies: who a visitor is, and that they have opened the link with the key."""

import hashlib
import re
import secrets

from starlette.requests import Request
from starlette.responses import Response

from .public_url import PublicUrl

_VISITOR, _KEY = "fourkind-visitor", "fourkind-key"
_YEAR = 365 * 24 * 3_600


def new_token() -> str:
    return secrets.token_urlsafe(32)


def token_in(request: Request) -> str | None:
    """The visitor's secret. Of several, browsers send that with the longest path first."""
    header = "; ".join(request.headers.getlist("cookie"))
    match = re.search(rf"(?:^|;)\s*{_VISITOR}=([A-Za-z0-9_-]{{43}})\s*(?:;|$)", header)
    return match[1] if match else None


def visitor_of(token: str) -> str:
    """The name of a visitor's folder. Whoever can list that cannot pass for them."""
    return hashlib.sha256(token.encode()).hexdigest()[:24]


def keys_in(request: Request) -> list[str]:
    """The keys that a browser has for this server and for others on the same host."""
    header = "; ".join(request.headers.getlist("cookie"))
    return re.findall(rf"(?:^|;)\s*{_KEY}[-0-9]*=([^;\s]*)", header)


def set_token(response: Response, request: Request, url: PublicUrl | None, token: str) -> None:
    _set(response, request, url, _VISITOR, token)


def set_key(response: Response, request: Request, url: PublicUrl | None, key: str) -> None:
    """Cookies know no ports, so this one has the server's port in its name."""
    _, port = request.scope.get("server") or ("", 0)
    _set(response, request, url, f"{_KEY}-{port}", key)


def _set(
    response: Response, request: Request, url: PublicUrl | None, name: str, value: str
) -> None:
    """Behind a proxy it is kept to our path, so that the host's other services do not get it."""
    path, schemes = "/", [request.scope["scheme"], request.headers.get("x-forwarded-proto")]
    if url and url.host in (request.headers.get("host"), request.headers.get("x-forwarded-host")):
        path = f"{url.prefix}/"
        schemes.append(url.scheme)
    secure = "https" in schemes
    response.set_cookie(name, value, _YEAR, path=path, secure=secure, httponly=True, samesite="lax")
