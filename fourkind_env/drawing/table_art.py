"""The drawn table. The window, ``human`` and ``rgb_array`` all use it."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from ..model.cards import Card
from ..model.scene import Scene
from . import places
from .canvas import DARK, GOLD, WHITE, Box, Canvas, Colour
from .card_art import card_image
from .places import DISCARD_PILE, DRAW_PILE, TABLE, Spot

SHADE = (0, 0, 0, 95)
FELT_TEXT: Colour = (190, 224, 204)
_MAX_NAME = 24


@dataclass(frozen=True)
class Highlight:
    """A coloured rim around a card, with its key or a word."""

    colour: Colour
    key: str = ""
    raised: bool = False


def draw_table(
    canvas: Canvas,
    scene: Scene,
    status: str,
    spots: Sequence[Spot] | None = None,
    highlights: Mapping[Card | None, Highlight] | None = None,
) -> None:
    """Draw a scene. ``spots`` puts cards elsewhere than at rest. None keys the draw pile."""
    highlights = highlights or {}
    area = canvas.pixels(Box((0, 0), TABLE))
    canvas.surface.blit(_felt(area.size), area)
    _draw_piles(canvas, scene, highlights.get(None))
    for seat in range(len(scene.hands)):
        _draw_name(canvas, scene, seat)
    winning_hand = () if scene.winner is None else scene.hands[scene.winner]
    for spot in places.all_spots(scene) if spots is None else spots:
        highlight = Highlight(GOLD) if spot.card in winning_hand else highlights.get(spot.card)
        _draw_card(canvas, spot, highlight if spot.card else None)
    if scene.winner is None:
        canvas.label(status, places.banner_centre(scene), 25, WHITE, SHADE)
    else:
        canvas.label(status, places.banner_centre(scene), 34, DARK, GOLD)


def _draw_piles(canvas: Canvas, scene: Scene, on_draw_pile: Highlight | None) -> None:
    buried = len(scene.discard_pile) - len(places.pile_spots(scene))
    piles = (
        (DRAW_PILE, scene.draw_pile_size - 1, f"Draw pile: {scene.draw_pile_size}"),
        (DISCARD_PILE, buried, f"Discards: {len(scene.discard_pile)}"),
    )
    for box, beneath, caption in piles:
        canvas.panel(box, (255, 255, 255, 60), 9, line=2)
        canvas.text(caption, (box.centerx, box.bottom + 22), 20, FELT_TEXT)
        for layer in range(-(-beneath // 10), 0, -1):
            edge = box.move(-1.5 * layer, 1.5 * layer)
            canvas.panel(edge, (150, 148, 140), 8)
            canvas.panel(edge.inflate(-1.5, -1.5), (236, 233, 224), 8)
    if scene.draw_pile_size:
        _draw_card(canvas, Spot(None, DRAW_PILE), on_draw_pile)


def _draw_name(canvas: Canvas, scene: Scene, seat: int) -> None:
    name = scene.names[seat]
    name = name if len(name) <= _MAX_NAME else name[: _MAX_NAME - 3] + "..."
    x, y = places.seat_centre(scene, seat)
    in_focus = seat == (scene.current_player if scene.winner is None else scene.winner)
    colours = (DARK, GOLD) if in_focus else (WHITE, SHADE)
    canvas.label(name, (x, y + 104 if seat == scene.seat else y - 73), 22, *colours)


def _draw_card(canvas: Canvas, spot: Spot, highlight: Highlight | None) -> None:
    box = spot.box.move(0, -10) if highlight and highlight.raised else spot.box
    canvas.panel(box.move(1, 3).inflate(3, 3), (0, 0, 0, 60), 10)
    if highlight:
        canvas.panel(box.inflate(9, 9), highlight.colour, 12)
    area = canvas.pixels(box)
    canvas.surface.blit(card_image(spot.card, area.size), area)
    if highlight and highlight.key:
        canvas.label(
            highlight.key,
            (box.left + 12 + 4 * len(highlight.key), box.bottom - 3),
            18,
            DARK,
            highlight.colour,
        )


@functools.lru_cache(maxsize=2)
def _felt(size: tuple[int, int]) -> pygame.Surface:
    """Green cloth, lit from above, inside a wooden rail."""
    x, y = np.meshgrid(*(np.linspace(-1, 1, side) for side in size), indexing="ij")
    # The distance outside a rounded rectangle, in design units.
    corner = 170
    dx = np.abs(x) * TABLE[0] / 2 - (TABLE[0] / 2 - 14 - corner)
    dy = np.abs(y) * TABLE[1] / 2 - (TABLE[1] / 2 - 10 - corner)
    outside = np.hypot(dx.clip(0), dy.clip(0)) + np.maximum(dx, dy).clip(max=0) - corner

    grain = np.random.default_rng(0).normal(1, 0.014, size)
    rail_shadow = 1 - 0.4 * np.exp((outside + 22).clip(max=0) / 14)
    cloth = ((1.1 - 0.3 * (x**2 + y**2)) * grain * rail_shadow)[..., None] * (28, 116, 80)
    wood = (1.1 - 0.5 * ((outside + 12) / 12).clip(-1, 1) ** 2)[..., None] * (116, 74, 44)
    picture = cloth
    for edge, layer in ((-22, wood), (0, np.array(DARK))):
        cover = ((outside - edge) * size[0] / TABLE[0] + 0.5).clip(0, 1)[..., None]
        picture = picture * (1 - cover) + layer * cover
    return pygame.surfarray.make_surface(picture.clip(0, 255).astype(np.uint8))
