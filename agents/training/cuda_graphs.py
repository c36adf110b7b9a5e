"""CUDA graphs. A card does a rollout's thousands of small launches sooner than Python asks."""

import contextlib
import logging
import warnings
from collections.abc import Callable, Iterator

import torch

_PLAIN_CALLS = 2  # The first makes the optimisers' state, and the second shows any waiting.


class Graphed:
    """Work on tensors that keep their places. After a few plain calls, a call is one launch."""

    def __init__(self, work: Callable[[], None], name: str) -> None:
        self._work, self._name, self._waits = work, name, False
        self._calls, self._stream = 0, torch.cuda.Stream()  # type: ignore[no-untyped-call]

    def __call__(self) -> None:
        self._calls += 1
        if self._calls <= _PLAIN_CALLS:
            self._waits = self._warm_up()
            return
        if self._calls == _PLAIN_CALLS + 1:
            trouble = "it waits for the card" if self._waits else self._capture()
            if trouble:
                notice = f"The {self._name} runs without a CUDA graph, and so slower: {trouble}."
                logging.getLogger("fourkind").warning(notice)
        self._work()

    def _warm_up(self) -> bool:
        """Do the work, in the stream of the capture. Returns whether it waited for the card."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with (
            torch.cuda.stream(self._stream),
            warnings.catch_warnings(record=True, action="always") as heard,
            _warn_of_waiting(),
        ):
            self._work()
        torch.cuda.current_stream().wait_stream(self._stream)
        return any("synchronizing CUDA operation" in str(it.message) for it in heard)

    def _capture(self) -> str:
        """Put a graph in the work's place, or else say why not. Nothing is computed."""
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, stream=self._stream):
                self._work()
        except Exception as error:  # It has run without one, so the graph is at fault.
            return f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
        self._work = graph.replay
        return ""


@contextlib.contextmanager
def _warn_of_waiting() -> Iterator[None]:
    before = torch.cuda.get_sync_debug_mode()
    torch.cuda.set_sync_debug_mode("warn")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode(before)


@contextlib.contextmanager
def use_card(device: torch.device) -> Iterator[None]:
    """Make it the current card, with its tensor cores for products, for the block alone."""
    before = torch.backends.cuda.matmul.fp32_precision
    torch.backends.cuda.matmul.fp32_precision = "tf32"
    try:
        with torch.cuda.device(device):
            yield
    finally:
        torch.backends.cuda.matmul.fp32_precision = before
