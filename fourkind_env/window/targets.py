"""The cards that stand for the person's moves."""

from dataclasses import dataclass

from ..drawing import places
from ..drawing.places import Spot
from ..layout import DISCARD, DRAW
from ..model.scene import Scene


@dataclass(frozen=True)
class Target:
    """A card that the person may click, with the move that it stands for."""

    spot: Spot
    action: int
    key: str


def targets_in(scene: Scene) -> list[Target]:
    """From left to right, which is also from underneath to on top."""
    if scene.winner is not None or scene.current_player != scene.seat:
        return []
    if scene.discards_owed:
        spots = enumerate(places.hand_spots(scene, scene.seat), start=1)
        return [Target(s, DISCARD + s.card.rank, str(number)) for number, s in spots if s.card]
    pile, counts = places.pile_spots(scene), range(len(scene.within_reach), 0, -1)
    pick_ups = [Target(pile[-count], count, str(count)) for count in counts]
    return [Target(Spot(None, places.DRAW_PILE), DRAW, "D"), *pick_ups]
