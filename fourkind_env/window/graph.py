"""A review's graph, in the side panel."""

import pygame

from ..drawing.canvas import CHALK, MUTED, NIGHT, SKY, Box, Canvas, Colour, Point, box_at
from ..games import words
from ..games.advice import Grade
from ..games.review import Review
from .sidebar import BODY

BOX = Box(BODY.left, BODY.top + 22, BODY.width, 110)
GRADE_COLOURS: dict[Grade, Colour] = {
    Grade.INACCURACY: (240, 220, 110),
    Grade.MISTAKE: (250, 150, 60),
    Grade.BLUNDER: (245, 85, 85),
}
_PLOT = BOX.inflate(-16, -16)
_SNAP = 6  # A click this near a fault's dot means that move.


class Graph:
    def __init__(self, review: Review, moves: int) -> None:
        self._review, self._moves = review, max(1, moves)
        self._top = max([1, *(outlook for _, outlook in review.curve)])

    def moves_at(self, x: float) -> int:
        """How many moves had been made at this place."""
        faults = [verdict.number - 1 for verdict in self._review.faults]
        nearest = min(faults, key=lambda made: abs(self._point(made, 0)[0] - x), default=None)
        if nearest is not None and abs(self._point(nearest, 0)[0] - x) <= _SNAP:
            return nearest
        return round(pygame.math.clamp((x - _PLOT.left) / _PLOT.width, 0, 1) * self._moves)

    def draw(self, canvas: Canvas, shown: int) -> None:
        review = self._review
        so_far = [outlook for made, outlook in review.curve if made <= shown]
        now = f": {words.outlook_in_words(so_far[-1], review.alone)}" if so_far else ""
        canvas.paste(
            canvas.lettering(words.graph_title(review.alone) + now, 20, CHALK), BODY.topleft
        )
        canvas.panel(BOX, NIGHT, 8)
        curve = [self._point(*point) for point in review.curve]
        feet = [(x, _PLOT.bottom) for x, _ in curve[-1:] + curve[:1]]
        canvas.area(curve + feet, (30, 62, 84))
        canvas.line([_PLOT.midleft, _PLOT.midright], (58, 68, 82))
        canvas.line([self._point(shown, 0), self._point(shown, self._top)], MUTED)
        canvas.line(curve, SKY)
        for verdict in review.faults:
            dot = box_at(self._point(verdict.number - 1, verdict.outlook), (8, 8))
            canvas.panel(dot, GRADE_COLOURS[verdict.grade], 4)

    def _point(self, made: int, outlook: float) -> Point:
        x, y = made / self._moves, outlook / self._top
        return _PLOT.left + x * _PLOT.width, _PLOT.bottom - y * _PLOT.height
