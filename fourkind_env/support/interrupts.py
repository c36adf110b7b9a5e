"""Ctrl-C and SIGTERM: saving first, and keeping them out of code that must not stop halfway."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

TERMINATED = 128 + signal.SIGTERM  # the exit status that shells give it


@contextlib.contextmanager
def defer_interrupts() -> Iterator[Callable[[], None]]:
    """Put Ctrl-C off until the block ends, or until it calls the function that it is given.

    SIGTERM waits too, if Python handles it.
    """
    handlers: dict[int, Any] = {
        number: handler
        for number in (signal.SIGINT, signal.SIGTERM)
        if _in_main_thread() and callable(handler := signal.getsignal(number))
    }
    held: list[int] = []

    def let_through() -> None:
        if held:
            number = max(held)
            held.clear()
            handlers[number](number, None)

    for number in handlers:
        signal.signal(number, lambda number, _: held.append(number))
    try:
        yield let_through
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        let_through()


@contextlib.contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """Let SIGTERM raise ``KeyboardInterrupt``, once, and exit with 143 when the block has ended.

    So whatever saves on Ctrl-C saves for a scheduler too. A program's own handler is left alone.
    """
    if not _in_main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    terminated = False

    def interrupt(*_: object) -> None:
        nonlocal terminated
        if not terminated:
            terminated = True
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        if not terminated:
            raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if terminated:
        raise SystemExit(TERMINATED)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
