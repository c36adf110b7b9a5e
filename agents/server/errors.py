"""Why a request is not carried out. ``responses.py`` turns each reason into an HTTP status."""

import logging

from fourkind_env.support.text import escape_controls

STOPPING = "The server is stopping."


class Refusal(Exception):
    """A request that is not carried out. The visitor reads the message."""


class BadRequest(Refusal):
    """What was sent makes no sense."""


class Forbidden(Refusal):
    """This visitor may not do that, or nobody may on this server."""


class NotFound(Refusal):
    """There never was such a thing."""


class Gone(Refusal):
    """There was such a thing, and it can no longer be used."""


class Conflict(Refusal):
    """It does not fit the state that things are in."""


class WrongHost(Refusal):
    """The request names another server."""


class LengthUnknown(Refusal):
    """The request does not say how long it is."""


class TooLarge(Refusal):
    """The request is longer than the limit."""


class TooFrequent(Refusal):
    """The visitor or their address has asked too often."""


class Unavailable(Refusal):
    """The server cannot do it now, and may be able to later."""


class StorageFull(Refusal):
    """No more games can be kept."""


class BotFailed(Refusal):
    """One of the host's bots did not do its part."""


class InternalError(Refusal):
    """Something that nobody foresaw. Its traceback goes to the host."""


def tell_host(trouble: Exception | str) -> None:
    """Log what is not for visitors: a bot's error may name files, and even its cards."""
    logging.getLogger("fourkind").error(escape_controls(str(trouble)))
