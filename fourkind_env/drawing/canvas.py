"""Drawing at any scale, and the cards' faces."""

import functools
import math
from collections.abc import Sequence

import pygame

from ..model.cards import RANK_CODES, RED_SUITS, Card, Rank, Suit

# Drawing in design units, sharp at any window size.


Colour = tuple[int, int, int]
Point = tuple[float, float]
Box = pygame.FRect

DARK: Colour = (17, 22, 29)
PANEL: Colour = (28, 35, 45)
WHITE: Colour = (236, 238, 232)
MUTED: Colour = (150, 162, 174)
GOLD: Colour = (247, 198, 84)
BLUE: Colour = (110, 205, 255)


@functools.lru_cache(maxsize=32)
def font(pixels: int) -> pygame.Font:
    """The font that comes with pygame, so that pictures look the same everywhere."""
    pygame.font.init()
    pygame.register_quit(font.cache_clear)  # A font that outlives pygame.quit() is unusable.
    return pygame.Font(None, max(pixels, 6))


@functools.lru_cache(maxsize=128)
def _rounded_rectangle(
    size: tuple[int, int], radius: int, colour: tuple[int, ...], line: int
) -> pygame.Surface:
    """An image of one. pygame's own corners are jagged, so it is drawn large and shrunk."""
    large = pygame.Surface((2 * size[0], 2 * size[1]), pygame.SRCALPHA)
    large.fill((*colour[:3], 0))
    pygame.draw.rect(large, colour, large.get_rect(), 2 * line, 2 * radius)
    return pygame.transform.smoothscale(large, size)


@functools.lru_cache(maxsize=256)
def _render_text(text: str, pixels: float, colour: Colour, wrap: float) -> pygame.Surface:
    """An image of text, drawn large and shrunk, since small letters are spaced unevenly."""
    large = font(round(3 * pixels)).render(text, True, colour, wraplength=int(3 * wrap))
    return pygame.transform.smoothscale_by(large, 1 / 3)


def box_at(centre: Point, size: Point) -> Box:
    return Box((0, 0), size).move_to(center=centre)


class Canvas:
    """A design of a fixed size, centred on a surface and as large as fits."""

    def __init__(self, surface: pygame.Surface, design: Point) -> None:
        self.surface = surface
        width, height = surface.get_size()
        self.scale = min(width / design[0], height / design[1])
        self._origin = (pygame.Vector2(width, height) - pygame.Vector2(design) * self.scale) / 2

    def to_design(self, pixel: Point) -> pygame.Vector2:
        return (pixel - self._origin) / self.scale

    def pixels(self, box: Box) -> pygame.Rect:
        """Where a box in design units lies on the surface."""
        left, top = self._origin + pygame.Vector2(box.topleft) * self.scale
        width, height = (max(1, round(side * self.scale)) for side in box.size)
        return pygame.Rect(round(left), round(top), width, height)

    def panel(self, box: Box, colour: tuple[int, ...], radius: float, line: float = 0) -> None:
        """Draw a rounded rectangle, or with ``line`` its outline. The colour may have alpha."""
        area = self.pixels(box)
        width = max(1, round(line * self.scale)) if line else 0
        self.surface.blit(
            _rounded_rectangle(area.size, round(radius * self.scale), colour, width), area
        )

    def line(self, points: Sequence[Point], colour: Colour) -> None:
        if len(points) > 1:
            pygame.draw.aalines(self.surface, colour, False, self._to_pixels(points))

    def area(self, corners: Sequence[Point], colour: Colour) -> None:
        if len(corners) > 2:
            pygame.draw.polygon(self.surface, colour, self._to_pixels(corners))

    def _to_pixels(self, points: Sequence[Point]) -> list[pygame.Vector2]:
        return [self._origin + pygame.Vector2(point) * self.scale for point in points]

    def render_text(
        self, text: str, size: float, colour: Colour, wrap: float = 0
    ) -> pygame.Surface:
        return _render_text(text, size * self.scale, colour, wrap * self.scale)

    def measure(self, image: pygame.Surface) -> Point:
        """An image's size in design units."""
        return image.get_width() / self.scale, image.get_height() / self.scale

    def paste(self, image: pygame.Surface, top_left: Point) -> None:
        self.surface.blit(image, self.pixels(Box(top_left, (0, 0))))

    def text(self, text: str, centre: Point, size: float, colour: Colour) -> None:
        image = self.render_text(text, size, colour)
        self.paste(image, box_at(centre, self.measure(image)).topleft)

    def label(
        self, text: str, centre: Point, size: float, colour: Colour, ground: tuple[int, ...]
    ) -> None:
        """Draw text on a pill."""
        width = self.measure(self.render_text(text, size, colour))[0]
        height = size * 1.3
        self.panel(box_at(centre, (max(height, width + size), height)), ground, height / 2)
        self.text(text, (centre[0], centre[1] + size / 20), size, colour)


# Playing cards, drawn from shapes.


# Cards are drawn once at this size, and shrunk to whatever is needed.
WIDTH, HEIGHT, CORNER = 400, 560, 34

PAPER: Colour = (253, 251, 245)
EDGE: Colour = (176, 172, 162)
RED: Colour = (200, 32, 48)
BLACK: Colour = (28, 30, 38)
BACK: Colour = (34, 62, 122)
BACK_LINES: Colour = (76, 108, 176)

# Where the pips of Two to Ten go, from -1 to 1: rows with a pip on each side, then middle pips.
_PIP_ROWS: tuple[tuple[tuple[float, ...], tuple[float, ...]], ...] = (
    ((), (-1, 1)),
    ((), (-1, 0, 1)),
    ((-1, 1), ()),
    ((-1, 1), (0,)),
    ((-1, 0, 1), ()),
    ((-1, 0, 1), (-0.5,)),
    ((-1, 0, 1), (-0.5, 0.5)),
    ((-1, -1 / 3, 1 / 3, 1), (0,)),
    ((-1, -1 / 3, 1 / 3, 1), (-2 / 3, 2 / 3)),
)
_HEADWEAR: dict[Rank, list[Point]] = {
    Rank.JACK: [(-0.8, 0.5), (-0.8, 0), (0, -0.55), (0.8, 0), (0.8, 0.5)],
    Rank.QUEEN: [
        (-0.7, 0.5),
        (-1, -0.4),
        (-0.4, 0.05),
        (0, -0.65),
        (0.4, 0.05),
        (1, -0.4),
        (0.7, 0.5),
    ],
    Rank.KING: [
        *[(-0.85, 0.5), (-1, -0.5), (-0.65, 0), (-0.5, -0.6), (-0.22, 0), (0, -0.8)],
        *[(0.22, 0), (0.5, -0.6), (0.65, 0), (1, -0.5), (0.85, 0.5)],
    ],
}


@functools.lru_cache(maxsize=160)
def card_image(card: Card | None, size: tuple[int, int]) -> pygame.Surface:
    """A card's face, or for None its back."""
    return pygame.transform.smoothscale(_back() if card is None else _face(card), size)


def _blank() -> pygame.Surface:
    image = pygame.Surface((WIDTH, HEIGHT), pygame.SRCALPHA)
    image.fill((*EDGE, 0))
    pygame.draw.rect(image, EDGE, image.get_rect(), border_radius=CORNER)
    pygame.draw.rect(image, PAPER, image.get_rect().inflate(-8, -8), border_radius=CORNER - 4)
    return image


@functools.cache
def _back() -> pygame.Surface:
    image = _blank()
    field = image.get_rect().inflate(-44, -44)
    pygame.draw.rect(image, BACK, field, border_radius=18)
    image.set_clip(field.inflate(-28, -28))
    for start in range(-HEIGHT, WIDTH + HEIGHT, 40):
        for slant in (-HEIGHT, HEIGHT):
            pygame.draw.line(image, BACK_LINES, (start, 0), (start + slant, HEIGHT), 5)
    image.set_clip(None)
    pygame.draw.circle(image, BACK, field.center, 116)
    pygame.draw.circle(image, GOLD, field.center, 116, 7)
    for suit, (x, y) in zip(Suit, ((-1, 0), (1, 0), (0, 1), (0, -1)), strict=True):
        _draw_suit(image, suit, (field.centerx + 58 * x, field.centery + 58 * y), 29, GOLD)
    return image


@functools.cache
def _face(card: Card) -> pygame.Surface:
    image = _blank()
    ink = RED if card.suit in RED_SUITS else BLACK
    middle_x, middle_y = image.get_rect().center
    for _ in range(2):  # Two half turns put an index in opposite corners.
        index = font(124).render(RANK_CODES[card.rank], True, ink)
        index = pygame.transform.smoothscale(
            index, (min(index.get_width(), 78), index.get_height())
        )
        image.blit(index, index.get_rect(center=(55, 68)))
        _draw_suit(image, card.suit, (55, 140), 30, ink)
        image = pygame.transform.rotate(image, 180)

    if card.rank == Rank.ACE:
        _draw_suit(image, card.suit, (middle_x, middle_y), 105, ink)
    elif card.rank in _HEADWEAR:
        frame = image.get_rect().inflate(-200, -150)
        pygame.draw.rect(image, (250, 238, 206), frame, border_radius=16)
        pygame.draw.rect(image, ink, frame, 5, 16)
        crown = [(middle_x + 72 * x, middle_y - 115 + 72 * y) for x, y in _HEADWEAR[card.rank]]
        pygame.draw.polygon(image, (222, 165, 44), crown)
        letter = font(220).render(RANK_CODES[card.rank], True, ink)
        image.blit(letter, letter.get_rect(center=(middle_x, middle_y + 15)))
        _draw_suit(image, card.suit, (middle_x, middle_y + 138), 42, ink)
    else:
        sides, middles = _PIP_ROWS[card.rank]
        for x, y in [(x, y) for y in sides for x in (-1, 1)] + [(0, y) for y in middles]:
            centre = (middle_x + 62 * x, middle_y + 176 * y)
            _draw_suit(image, card.suit, centre, -37 if y > 0 else 37, ink)
    return image


def _draw_suit(
    image: pygame.Surface, suit: Suit, centre: Point, radius: float, ink: Colour
) -> None:
    """Draw a suit's symbol. A negative radius turns it upside down."""
    for outline in _suit_outlines(suit):
        points = [(centre[0] + radius * x, centre[1] + radius * y) for x, y in outline]
        pygame.draw.polygon(image, ink, points)


@functools.cache
def _suit_outlines(suit: Suit) -> list[list[Point]]:
    angles = [2 * math.pi * step / 72 for step in range(72)]
    circle = [(math.sin(angle), math.cos(angle)) for angle in angles]
    heart = [
        (
            0.93 * math.sin(a) ** 3,
            (5 * math.cos(2 * a) + 2 * math.cos(3 * a) + math.cos(4 * a) - 13 * math.cos(a)) / 15
            - 0.15,
        )
        for a in angles
    ]
    stem: list[Point] = [(0, 0), (0.1, 0.65), (0.36, 1), (-0.36, 1), (-0.1, 0.65)]
    if suit == Suit.HEARTS:
        return [heart]
    if suit == Suit.DIAMONDS:
        return [[(0.8 * x * abs(x) ** 1.3, 1.05 * y * abs(y) ** 1.3) for x, y in circle]]
    if suit == Suit.SPADES:
        return [[(0.95 * x, -0.85 * y - 0.2) for x, y in heart], stem]
    leaves = ((0, -0.55, 0.44), (-0.48, 0.2, 0.44), (0.48, 0.2, 0.44), (0, 0, 0.25))
    return [*([(x + r * dx, y + r * dy) for dx, dy in circle] for x, y, r in leaves), stem]
