"""Drawing in design units, sharp at any window size."""

import functools
from collections.abc import Sequence

import pygame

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
