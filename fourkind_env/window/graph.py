"""A review's graph, in the side panel."""

import pygame

from ..drawing.canvas import BLUE, DARK, MUTED, WHITE, Box, Canvas, Point, box_at
from ..presenting.display import Graph, Tone
from .sidebar import BODY, COLOURS

BOX = Box(BODY.left, BODY.top + 22, BODY.width, 110)
_PLOT = BOX.inflate(-16, -16)
_SNAP = 6  # A click this near a mistake's dot means that move.


def moves_at(graph: Graph, x: float) -> int:
    """How many moves had been made at this place."""
    mistakes = (point.moves for point in graph.points if point.tone is not Tone.PLAIN)
    gaps = {moves: abs(_place(graph, moves, 0)[0] - x) for moves in mistakes}
    if gaps and min(gaps.values()) <= _SNAP:
        return min(gaps, key=lambda moves: gaps[moves])
    return round(pygame.math.clamp((x - _PLOT.left) / _PLOT.width, 0, 1) * graph.moves)


def draw_graph(canvas: Canvas, graph: Graph, shown: int) -> None:
    now = [f": {point.label}" for point in graph.points if point.moves <= shown][-1:]
    canvas.paste(canvas.render_text(graph.title + "".join(now), 20, WHITE), BODY.topleft)
    canvas.panel(BOX, DARK, 8)
    curve = [_place(graph, point.moves, point.height) for point in graph.points]
    feet = [(x, _PLOT.bottom) for x, _ in curve[-1:] + curve[:1]]
    canvas.area(curve + feet, (30, 62, 84))
    if graph.even:
        canvas.line(
            [_place(graph, 0, graph.even), _place(graph, graph.moves, graph.even)], (58, 68, 82)
        )
    canvas.line([_place(graph, shown, 0), _place(graph, shown, 1)], MUTED)
    canvas.line(curve, BLUE)
    for point, place in zip(graph.points, curve, strict=True):
        if point.tone is not Tone.PLAIN:
            canvas.panel(box_at(place, (8, 8)), COLOURS[point.tone], 4)


def _place(graph: Graph, moves: int, height: float) -> Point:
    return _PLOT.left + moves / graph.moves * _PLOT.width, _PLOT.bottom - height * _PLOT.height
