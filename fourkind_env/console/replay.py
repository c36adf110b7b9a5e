"""Printing a replay, and a review."""

import numpy as np

from ..presenting.display import Graph, Tone
from ..presenting.presenter import Presenter
from .terminal import BOLD, Terminal

GRAPH_ROWS, GRAPH_COLUMNS = 8, 64
_BLOCKS, _PLAIN_BLOCKS = " ▁▂▃▄▅▆▇█", "  ...####"
_MISTAKE_TONES = (Tone.INACCURACY, Tone.MISTAKE, Tone.BLUNDER)


def print_replay(presenter: Presenter, terminal: Terminal) -> None:
    for line in presenter.transcript():
        terminal.say_line(line)


def print_summary(presenter: Presenter, terminal: Terminal) -> None:
    for line in presenter.display.summary:
        terminal.say_line(line, indent_mistakes=True)


def print_review(presenter: Presenter, terminal: Terminal) -> None:
    """Print the summary, the moves and the graph of the review that is on show."""
    graph = presenter.display.graph
    assert graph is not None
    print_summary(presenter, terminal)
    terminal.say()
    terminal.say(f"In brackets: each move's grade, and {graph.title.lower()} after it.")
    print_replay(presenter, terminal)
    terminal.say()
    if len(graph.points) > 1:
        _print_graph(graph, terminal)


def _print_graph(graph: Graph, terminal: Terminal) -> None:
    """Print a column for the outlook at each stage, with its worst mistake under it."""
    moves, heights = np.array([(point.moves, point.height) for point in graph.points]).T
    stage = (graph.moves + 1) / GRAPH_COLUMNS  # moves in a column
    latest = np.searchsorted(moves, stage * np.arange(1, GRAPH_COLUMNS + 1)) - 1
    eighths = (heights[latest.clip(0)] * GRAPH_ROWS * 8).round().astype(int)
    blocks = _BLOCKS if terminal.has_symbols else _PLAIN_BLOCKS
    terminal.say(f"{graph.title}:", BOLD)
    for row in range(GRAPH_ROWS, 0, -1):
        height = format(graph.top * row / GRAPH_ROWS, ".0f" if graph.in_turns else ".0%")
        label = "" if row % 2 else height
        bars = "".join(blocks[n] for n in (eighths - 8 * (row - 1)).clip(0, 8))
        terminal.say(f"{label:>5} |{bars}".rstrip())
    axis = ["-"] * GRAPH_COLUMNS
    for tone in _MISTAKE_TONES:
        for point in (point for point in graph.points if point.tone is tone):
            axis[int(point.moves / stage)] = tone.name[0]
    terminal.say(f"      +{''.join(axis)}")
    legend = ", ".join(f"{tone.name[0]} {tone}" for tone in _MISTAKE_TONES)
    terminal.say(f"       move 1{legend:^{GRAPH_COLUMNS - 12}}{graph.moves:>6}")
