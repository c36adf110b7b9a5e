"""The window's side panel: the move log, a note and the buttons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..drawing.canvas import CHALK, GOLD, MUTED, NIGHT, PANEL, SKY, Box, Canvas, Colour
from ..drawing.places import TABLE

WIDTH = 320
AREA = Box(TABLE[0] + 4, 12, WIDTH - 18, TABLE[1] - 24)
_INNER = AREA.inflate(-32, -32)
_BUTTON_HEIGHT, _GAP = 44, 10

LogLine = tuple[str, Colour]


@dataclass(frozen=True)
class Button:
    label: str
    keys: tuple[int, ...]
    press: Callable[[], None]
    enabled: bool = True


def button_boxes(count: int) -> list[Box]:
    width = (_INNER.width - _GAP * (count - 1)) / count
    top = _INNER.bottom - _BUTTON_HEIGHT - 40
    return [Box(_INNER.left + (width + _GAP) * n, top, width, _BUTTON_HEIGHT) for n in range(count)]


def draw_sidebar(
    canvas: Canvas,
    log: Sequence[LogLine],
    note: str,
    buttons: Sequence[Button],
    hovered: Button | None,
    key_help: str,
) -> None:
    canvas.panel(AREA, PANEL, 16)
    canvas.paste(canvas.lettering("Four of a Kind", 34, GOLD), _INNER.topleft)
    boxes = button_boxes(len(buttons))
    for button, box in zip(buttons, boxes, strict=True):
        ground = (CHALK if button is hovered else GOLD) if button.enabled else (44, 53, 66)
        canvas.panel(box, ground, 10)
        canvas.text(button.label, box.center, 23, NIGHT if button.enabled else MUTED)
    canvas.paste(
        canvas.lettering(key_help, 17, MUTED, _INNER.width), (_INNER.left, boxes[0].bottom + 14)
    )

    bottom = boxes[0].top - _GAP
    if note:
        lettering = canvas.lettering(note, 21, CHALK, _INNER.width - 24)
        box = Box(0, 0, _INNER.width, canvas.measure(lettering)[1] + 24)
        box.bottomleft = (_INNER.left, bottom)
        canvas.panel(box, NIGHT, 10)
        canvas.panel(box, SKY, 10, line=1.5)
        canvas.paste(lettering, (box.left + 12, box.top + 12))
        bottom = box.top - _GAP
    _draw_log(canvas, log, _INNER.top + 42, bottom)


def _draw_log(canvas: Canvas, log: Sequence[LogLine], top: float, bottom: float) -> None:
    """As many of the latest lines as fit."""
    fitting, room = [], bottom - top
    for text, colour in reversed(log):
        lettering = canvas.lettering(text, 20, colour, _INNER.width)
        height = canvas.measure(lettering)[1] + 7
        if height > room:
            break
        fitting.append((lettering, height))
        room -= height
    for lettering, height in reversed(fitting):
        canvas.paste(lettering, (_INNER.left, top))
        top += height
