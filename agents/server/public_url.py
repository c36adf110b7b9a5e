"""``--url``: the address at which visitors reach the server through a proxy."""

from typing import NamedTuple, Self
from urllib.parse import quote, urlsplit

from fourkind_env.support.errors import InputError
from fourkind_env.support.text import quoted

_DEFAULT_PORTS = {"http": 80, "https": 443}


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
