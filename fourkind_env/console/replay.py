"""Printing a replay, and a review."""

import numpy as np

from ..presenting.display import Graph, Tone
from ..presenting.replay import ReplayPage
from ..presenting.review import ReviewPage
from ..presenting.transcript import transcript
from .terminal import BOLD, Terminal

GRAPH_ROWS, GRAPH_COLUMNS = 8, 64
_BLOCKS, _PLAIN_BLOCKS = " ▁▂▃▄▅▆▇█", "  ...####"
_FAULTS = (Tone.INACCURACY, Tone.MISTAKE, Tone.BLUNDER)


def print_replay(page: ReplayPage, terminal: Terminal) -> None:
    for line in transcript(page):
        terminal.tell(line)


def print_summary(page: ReviewPage, terminal: Terminal) -> None:
    for line in page.summary:
        terminal.tell(line, indent_faults=True)


def print_review(page: ReviewPage, terminal: Terminal) -> None:
    print_summary(page, terminal)
    terminal.say()
    terminal.say(f"In brackets: each move's grade, and {page.graph.title.lower()} after it.")
    print_replay(page, terminal)
    terminal.say()
    if len(page.graph.points) > 1:
        _print_graph(page.graph, terminal)


def _print_graph(graph: Graph, terminal: Terminal) -> None:
    """Each column is the outlook at one stage, with the worst mark of that stage under it."""
    moves, heights = np.array([(point.moves, point.height) for point in graph.points]).T
    stage = (graph.moves + 1) / GRAPH_COLUMNS  # moves in a column
    latest = np.searchsorted(moves, stage * np.arange(1, GRAPH_COLUMNS + 1)) - 1
    eighths = (heights[latest.clip(0)] * GRAPH_ROWS * 8).round().astype(int)
    blocks = _BLOCKS if terminal.has_symbols else _PLAIN_BLOCKS
    terminal.say(f"{graph.title}:", BOLD)
    for row in range(GRAPH_ROWS, 0, -1):
        label = (
            ""
            if row % 2
            else format(graph.top * row / GRAPH_ROWS, ".0f" if graph.in_turns else ".0%")
        )
        bars = "".join(blocks[n] for n in (eighths - 8 * (row - 1)).clip(0, 8))
        terminal.say(f"{label:>5} |{bars}".rstrip())
    axis = ["-"] * GRAPH_COLUMNS
    for tone in _FAULTS:
        for point in (point for point in graph.points if point.tone is tone):
            axis[int(point.moves / stage)] = tone.name[0]
    terminal.say(f"      +{''.join(axis)}")
    legend = ", ".join(f"{tone.name[0]} {tone}" for tone in _FAULTS)
    terminal.say(f"       move 1{legend:^{GRAPH_COLUMNS - 12}}{graph.moves:>6}")
