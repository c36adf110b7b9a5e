"""``Move``: one action with all that came of it."""

from dataclasses import dataclass

from ..layout import DISCARD, DRAW
from .cards import Card
from .game import Game, order_draw_pile

Choice = int | Card  # an action, or one particular card to discard


@dataclass(frozen=True)
class SeenMove:
    """A move as one seat saw it. This is all that a view gets."""

    seat: int
    action: int
    cards: tuple[Card, ...]  # none for a card that was drawn unseen
    reshuffled: bool


@dataclass(frozen=True)
class Move:
    seat: int
    action: int
    cards: tuple[Card, ...]  # drawn, picked up (the top first) or discarded
    reshuffle: tuple[Card, ...] = ()  # the new draw pile, if the move brought one about

    def seen_by(self, seat: int) -> SeenMove:
        hidden = self.action == DRAW and seat != self.seat
        return SeenMove(self.seat, self.action, () if hidden else self.cards, bool(self.reshuffle))


def play_move(game: Game, choice: Choice) -> Move:
    """Make a move, and say what happened."""
    seat, reshuffles = game.current_player, game.reshuffles
    before = game.hands[seat]
    if isinstance(choice, Card):
        game.discard(choice)
    else:
        game.apply(choice)
    after = game.hands[seat]
    moved = tuple(card for card in before + after if (card in before) != (card in after))
    action = DISCARD + choice.rank if isinstance(choice, Card) else choice
    return Move(seat, action, moved, game.draw_pile if game.reshuffles > reshuffles else ())


def repeat_move(game: Game, move: Move) -> None:
    """Make a move that is known to be legal here, with the same reshuffle."""
    play_move(game, move.cards[0] if move.action >= DISCARD else move.action)
    if move.reshuffle:
        order_draw_pile(game, move.reshuffle)
