"""Where the person's choices lie on the drawn table."""

from ..drawing import places
from ..drawing.canvas import Box
from ..presenting.display import Choice, Display


def targets_in(display: Display) -> list[tuple[Choice, Box]]:
    """Each choice with its box, from left to right, which is also from underneath to on top."""
    boxes = {spot.card: spot.box for spot in places.all_spots(display.scene)}
    return [
        (choice, boxes[choice.card] if choice.card else places.DRAW_PILE)
        for choice in display.choices
    ]
