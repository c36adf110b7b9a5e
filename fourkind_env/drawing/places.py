"""Where the cards of a scene lie on the drawn table, and how a move carries them there."""

from dataclasses import dataclass, replace

from ..layout import HAND_SIZE
from ..model.cards import Card
from ..model.move import Kind, SeenMove
from ..model.scene import Scene
from .canvas import Box, Point, box_at

TABLE = (960, 720)  # in design units
OWN_CARD, PILE_CARD, RIVAL_CARD = (110, 154), (95, 133), (70, 98)
DRAW_PILE = box_at((392, 322), PILE_CARD)
DISCARD_PILE = box_at((528, 322), PILE_CARD)

_OWN_SEAT = (480, 566)
_RIVAL_SEATS: dict[int, list[Point]] = {  # clockwise, by table size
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
    return [_OWN_SEAT, *_RIVAL_SEATS[players]][(seat - scene.seat) % players]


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
