"""Keeping Ctrl-C out of code that would swallow it, or that it would leave half done."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def interrupts_held() -> Iterator[Callable[[], None]]:
    """Put Ctrl-C off until the block ends, or until it calls the function that it is given."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield lambda: None
        return
    held: list[int] = []

    def let_through() -> None:
        if held:
            held.clear()
            handler(signal.SIGINT, None)

    signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield let_through
    finally:
        signal.signal(signal.SIGINT, handler)
        let_through()
