"""What lies over the table: a review's summary, and its progress."""

from collections.abc import Sequence

from ..drawing.canvas import DARK, GOLD, PANEL, WHITE, Box, Canvas, box_at
from ..drawing.places import TABLE
from ..presenting.display import Line
from .sidebar import DESIGN

_WIDTH, _MARGIN = 720, 28


def draw_summary(canvas: Canvas, summary: Sequence[Line]) -> None:
    result, *rest = (line.text for line in summary)
    text = canvas.render_text("\n\n".join(rest), 25, WHITE, _WIDTH)
    size = _WIDTH + 2 * _MARGIN, canvas.measure(text)[1] + 4 * _MARGIN
    box = box_at((TABLE[0] / 2, TABLE[1] / 2), size)
    canvas.panel(box, DARK, 16)
    canvas.paste(canvas.render_text(result, 34, GOLD), box.move(_MARGIN, _MARGIN).topleft)
    canvas.paste(text, box.move(_MARGIN, 3 * _MARGIN).topleft)


def draw_progress(canvas: Canvas, share: float) -> None:
    bar = box_at((DESIGN[0] / 2, 380), (480, 16))
    canvas.surface.fill(DARK)
    canvas.text("Reviewing your moves", (bar.centerx, 340), 30, WHITE)
    canvas.panel(bar, PANEL, 8)
    canvas.panel(Box(bar.topleft, (bar.width * share, bar.height)), GOLD, 8)
