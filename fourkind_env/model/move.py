"""``Move``: one action with all that came of it."""

from dataclasses import dataclass, replace
from enum import StrEnum

from ..layout import DISCARD, DRAW
from .cards import Card
from .game import Game, order_draw_pile

Decision = int | Card  # an action, or one particular card to discard


class Kind(StrEnum):
    DRAW = "draw"
    PICK_UP = "pick_up"
    DISCARD = "discard"


def kind_of(action: int) -> Kind:
    return Kind.DRAW if action == DRAW else Kind.PICK_UP if action < DISCARD else Kind.DISCARD


@dataclass(frozen=True)
class SeenMove:
    """A move as one seat saw it. This is all that a view gets."""

    seat: int
    action: int
    cards: tuple[Card, ...]  # none for a card that was drawn unseen
    reshuffled: bool
    kind: Kind
    skipped: bool


@dataclass(frozen=True)
class Move:
    seat: int
    action: int
    cards: tuple[Card, ...]  # drawn, picked up (the top first) or discarded
    reshuffle: tuple[Card, ...] = ()  # the new draw pile, if the move brought one about
    # These three are only for a person's moves.
    seconds: float | None = None  # spent on it
    skipped: bool = False  # whether `skip` made it
    hinted: bool = False

    @property
    def kind(self) -> Kind:
        return kind_of(self.action)

    @property
    def decision(self) -> Decision:
        return self.cards[0] if self.kind is Kind.DISCARD else self.action

    def seen_by(self, seat: int) -> SeenMove:
        cards = () if self.kind is Kind.DRAW and seat != self.seat else self.cards
        return SeenMove(
            self.seat, self.action, cards, bool(self.reshuffle), self.kind, self.skipped
        )


def play_move(game: Game, decision: Decision) -> Move:
    """Make a move, and say what happened."""
    seat, reshuffles = game.current_player, game.reshuffles
    before = game.hands[seat]
    _apply_decision(game, decision)
    fewer, more = sorted((before, game.hands[seat]), key=len)
    moved = tuple(card for card in more if card not in fewer)
    action = DISCARD + decision.rank if isinstance(decision, Card) else int(decision)
    return Move(seat, action, moved, game.draw_pile if game.reshuffles > reshuffles else ())


def repeat_move(game: Game, move: Move) -> None:
    """Make a move that is known to be legal here, with the same reshuffle."""
    _apply_decision(game, move.decision)
    if move.reshuffle:
        order_draw_pile(game, move.reshuffle)


def _apply_decision(game: Game, decision: Decision) -> None:
    if isinstance(decision, Card):
        game.discard(decision)
    else:
        game.apply(decision)


def reshuffled_like(game: Game, move: Move, earlier: tuple[Card, ...]) -> Move:
    """Give the move's reshuffle an earlier one's order. New cards go where missing ones were."""
    new_cards = (card for card in move.reshuffle if card not in earlier)
    order = tuple(card if card in move.reshuffle else next(new_cards) for card in earlier)
    order_draw_pile(game, order)
    return replace(move, reshuffle=order)


def cards_meant(game: Game, action: int) -> list[Card]:
    """The cards that a discard action parts with when it is repeated: the best known first."""
    trial = game.copy()
    cards: list[Card] = []
    while trial.discards_owed and trial.action_mask()[action]:
        cards += play_move(trial, action).cards
    return cards
