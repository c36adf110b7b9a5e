"""A scene as a picture, for the window and for the envs' ``human`` and ``rgb_array`` modes."""

import contextlib
import functools
import math
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pygame
from numpy.typing import NDArray

from .cards import RANK_CODES, RED_SUITS, Card, Rank, Suit
from .game import Kind, Scene, SeenMove
from .layout import HAND_SIZE
from .support.errors import InputError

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


# Where the cards of a scene lie on the drawn table, and how a move carries them there.


TABLE = (960, 720)  # in design units
OWN_CARD, PILE_CARD, RIVAL_CARD = (110, 154), (95, 133), (70, 98)
DRAW_PILE = box_at((392, 322), PILE_CARD)
DISCARD_PILE = box_at((528, 322), PILE_CARD)

_OWN_PLACE = (480, 566)
_RIVAL_PLACES: dict[int, list[Point]] = {  # clockwise, by table size
    1: [],
    2: [(480, 152)],
    3: [(290, 160), (670, 160)],
    4: [(178, 322), (480, 152), (792, 322)],
}
_FAN = 36  # between cards within reach, enough to read and click each


@dataclass(frozen=True)
class Spot:
    """A card, and where it lies."""

    card: Card | None  # None lies face down
    box: Box


def seat_centre(scene: Scene, seat: int) -> Point:
    players = len(scene.hands)
    return [_OWN_PLACE, *_RIVAL_PLACES[players]][(seat - scene.seat) % players]


def banner_centre(scene: Scene) -> Point:
    """Where the status stands: in mid-table, or under a rival that has won."""
    if scene.winner is None or scene.winner == scene.seat:
        return 480, 448
    x, y = seat_centre(scene, scene.winner)
    return x, y + 76


def hand_spots(scene: Scene, seat: int) -> list[Spot]:
    hand, (x, y) = scene.hands[seat], seat_centre(scene, seat)
    size, span = (OWN_CARD, 620) if seat == scene.seat else (RIVAL_CARD, 144)
    if seat != scene.seat and len(scene.hands) < 4:
        span = 234
    gap = min(size[0] * 1.13, span / (len(hand) - 1))
    left = x - gap * (len(hand) - 1) / 2
    return [Spot(card, box_at((left + gap * place, y), size)) for place, card in enumerate(hand)]


def pile_spots(scene: Scene) -> list[Spot]:
    """The discard pile's upper cards, fanned out with the top last."""
    upper = scene.discard_pile[-max(1, len(scene.hands) - 1) :]
    return [Spot(card, DISCARD_PILE.move(_FAN * place, 0)) for place, card in enumerate(upper)]


def all_spots(scene: Scene) -> list[Spot]:
    hands = [spot for seat in range(len(scene.hands)) for spot in hand_spots(scene, seat)]
    return pile_spots(scene) + hands


def spots_in_motion(before: Scene, move: SeenMove, after: Scene, progress: float) -> list[Spot]:
    """The cards part of the way through a move, in drawing order."""
    origins: dict[Card | None, Box] = {
        spot.card: spot.box for spot in all_spots(before) if spot.card
    }
    old_hand = hand_spots(before, move.seat)
    if move.kind is Kind.DISCARD:
        # A hidden card always leaves from the end, or its place would tell if it was just drawn.
        origins.setdefault(move.cards[0], old_hand[-1].box)
    elif move.kind is Kind.DRAW and move.cards:
        origins[move.cards[0]] = DRAW_PILE

    def moving(spot: Spot, origin: Box | None) -> Spot:
        ease = progress * progress * (3 - 2 * progress)
        sides = zip(origin or spot.box, spot.box, strict=True)
        return replace(spot, box=Box([start + (end - start) * ease for start, end in sides]))

    pile = pile_spots(after)
    if move.reshuffled:
        pile = [*pile_spots(before), Spot(move.cards[0], DISCARD_PILE)]
    # The card that a discard buries stays in sight until it is covered.
    spots = [
        spot for spot in pile_spots(before)[:1] if move.kind is Kind.DISCARD and spot not in pile
    ]
    spots += [moving(spot, origins.get(spot.card)) for spot in pile]
    for seat in range(len(after.hands)):
        for place, spot in enumerate(hand_spots(after, seat)):
            origin = origins.get(spot.card)
            if seat == move.seat and spot.card is None:
                if place < len(old_hand):
                    origin = old_hand[place].box
                elif move.kind is Kind.DRAW:
                    origin = DRAW_PILE
                else:
                    spot = Spot(move.cards[place - HAND_SIZE], spot.box)
                    origin = origins[spot.card]
            spots.append(moving(spot, origin))
    return spots


# The drawn table. The window, `human` and `rgb_array` all use it.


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
    for spot in all_spots(scene) if spots is None else spots:
        highlight = Highlight(GOLD) if spot.card in winning_hand else highlights.get(spot.card)
        _draw_card(canvas, spot, highlight if spot.card else None)
    if scene.winner is None:
        canvas.label(status, banner_centre(scene), 25, WHITE, SHADE)
    else:
        canvas.label(status, banner_centre(scene), 34, DARK, GOLD)


def _draw_piles(canvas: Canvas, scene: Scene, on_draw_pile: Highlight | None) -> None:
    buried = len(scene.discard_pile) - len(pile_spots(scene))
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
    x, y = seat_centre(scene, seat)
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


# Where pictures go: a window, or an array.


PICTURE = (640, 480)

# SDL would turn SIGTERM into an event, which an env's window never acts on.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")


def picture_of(scene: Scene) -> NDArray[np.uint8]:
    surface = pygame.Surface(PICTURE)
    draw_table(Canvas(surface, TABLE), scene, scene.status)
    return np.ascontiguousarray(pygame.surfarray.array3d(surface).swapaxes(0, 1), dtype=np.uint8)


def require_display() -> None:
    """Raise unless a person could see a window. Without a display, SDL opens an invisible one."""
    chosen = os.environ.get("SDL_VIDEODRIVER")
    named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if chosen or named or sys.platform != "linux":
        with contextlib.suppress(pygame.error):
            pygame.display.init()
            if chosen or pygame.display.get_driver() not in ("offscreen", "dummy"):
                return
    raise InputError("there is no display for a window: leave out --gui to use the console")


class Screen:
    """A resizable window."""

    def __init__(self, size: tuple[int, int] = TABLE) -> None:
        self._size = size
        self._clock = pygame.Clock()

    @property
    def surface(self) -> pygame.Surface:
        """The window's surface. It opens on first use, no larger than the desktop."""
        pygame.display.init()
        if (surface := pygame.display.get_surface()) is not None:
            return surface
        desktop = pygame.display.get_desktop_sizes()[0]
        scale = min(
            1, *(0.92 * room / side for room, side in zip(desktop, self._size, strict=True))
        )
        pygame.display.set_caption("Four of a Kind")
        pygame.display.set_icon(card_image(None, (46, 64)))
        return pygame.display.set_mode(
            [round(scale * side) for side in self._size], pygame.RESIZABLE
        )

    def flip(self, fps: int) -> float:
        """Show what was drawn, keep the pace, and return the seconds since the last time."""
        pygame.display.flip()
        return self._clock.tick(fps) / 1000

    def show(self, scene: Scene, fps: int) -> None:
        self.surface.fill(DARK)
        pygame.event.clear()
        draw_table(Canvas(self.surface, TABLE), scene, scene.status)
        self.flip(fps)

    def close(self) -> None:
        pygame.display.quit()
