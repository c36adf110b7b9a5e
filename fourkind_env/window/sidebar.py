"""The window's side panel: the move log, a note and the buttons."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..drawing.canvas import BLUE, DARK, GOLD, MUTED, PANEL, WHITE, Box, Canvas, Colour
from ..drawing.places import TABLE
from ..presenting.display import Line, Tone

WIDTH = 320
DESIGN = (TABLE[0] + WIDTH, TABLE[1])  # the whole window
AREA = Box(TABLE[0] + 4, 12, WIDTH - 18, TABLE[1] - 24)
_INNER = AREA.inflate(-32, -32)
BODY = Box(_INNER.left, _INNER.top + 42, _INNER.width, _INNER.height - 82)
_BUTTON_HEIGHT, _CAPTION_HEIGHT, _GAP = 38, 30, 8
_UNLIT: Colour = (44, 53, 66)
COLOURS: dict[Tone, Colour] = {
    Tone.PLAIN: MUTED,
    Tone.OWN: WHITE,
    Tone.RIVAL: MUTED,
    Tone.EVENT: GOLD,
    Tone.ADVICE: BLUE,
    Tone.INACCURACY: (240, 220, 110),
    Tone.MISTAKE: (250, 150, 60),
    Tone.BLUNDER: (245, 85, 85),
}


@dataclass(frozen=True)
class Button:
    label: str
    keys: tuple[int, ...]
    press: Callable[[], object]
    enabled: bool = True
    lit: bool = True  # whether it stands out


class Row(NamedTuple):
    """Buttons side by side."""

    buttons: list[Button]
    caption: str = ""


def in_rows(buttons: Sequence[Button]) -> list[Row]:
    """The buttons in rows: three if their labels are short, else two. Stepping has its own."""
    rows = []
    for _, run in itertools.groupby(buttons, lambda button: button.label.endswith(")")):
        left = list(run)
        while left:
            count = 3 if all(len(button.label) < 10 for button in left[:3]) else 2
            rows.append(Row(left[:count]))
            left = left[count:]
    return rows


def button_boxes(rows: Sequence[Row]) -> list[tuple[Button, Box]]:
    """Each button with its box. The last row lies at the panel's foot."""
    places, bottom = [], BODY.bottom
    for buttons, caption in reversed(rows):
        width = (BODY.width + _GAP) / len(buttons) - _GAP
        first = Box(BODY.left, bottom - _BUTTON_HEIGHT, width, _BUTTON_HEIGHT)
        places += [(button, first.move((width + _GAP) * n, 0)) for n, button in enumerate(buttons)]
        bottom = first.top - _GAP - (_CAPTION_HEIGHT if caption else 0)
    return places


def draw_buttons(
    canvas: Canvas, rows: Sequence[Row], hovered: Button | None, key_help: str
) -> float:
    """Draw the panel with its buttons, and return where the free room above them ends."""
    canvas.panel(AREA, PANEL, 16)
    canvas.paste(canvas.render_text("Four of a Kind", 34, GOLD), _INNER.topleft)
    canvas.paste(canvas.render_text(key_help, 17, MUTED, BODY.width), (BODY.left, BODY.bottom + 14))
    captions, top = {row.buttons[0].label: row.caption for row in rows}, BODY.bottom
    for button, box in button_boxes(rows):
        bright = button.enabled and (button.lit or button is hovered)
        canvas.panel(box, (WHITE if button is hovered else GOLD) if bright else _UNLIT, 10)
        canvas.text(
            button.label, box.center, 21, DARK if bright else WHITE if button.enabled else MUTED
        )
        if caption := captions.get(button.label):
            canvas.paste(canvas.render_text(caption, 21, MUTED), (box.left, box.top - 22))
        top = min(top, box.top - (_CAPTION_HEIGHT if caption else 0))
    return top - _GAP


def draw_log(canvas: Canvas, log: Sequence[Line], note: str, top: float, bottom: float) -> None:
    """Draw the note, and above it as many of the log's latest lines as fit."""
    if note:
        image = canvas.render_text(note, 21, WHITE, BODY.width - 24)
        box = Box(0, 0, BODY.width, canvas.measure(image)[1] + 24)
        box.bottomleft = (BODY.left, bottom)
        canvas.panel(box, DARK, 10)
        canvas.panel(box, BLUE, 10, line=1.5)
        canvas.paste(image, (box.left + 12, box.top + 12))
        bottom = box.top - _GAP
    fitting, room = [], bottom - top
    for line in reversed(log):
        image = canvas.render_text(line.text, 20, COLOURS[line.tone], BODY.width)
        height = canvas.measure(image)[1] + 7
        if height > room:
            break
        fitting.append((image, height))
        room -= height
    for image, height in reversed(fitting):
        canvas.paste(image, (BODY.left, top))
        top += height
