"""A move and a scene, as one seat sees them."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from ..layout import DISCARD, DRAW
from .cards import Card
from .game import Game, order_draw_pile, within_reach

# `Move`: one action with all that came of it.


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


# The table as one seat may see it. Views draw scenes, so they cannot show a hidden card.


@dataclass(frozen=True)
class Scene:
    """What one seat can see of a table at one moment."""

    seat: int
    names: tuple[str, ...]
    hands: tuple[tuple[Card | None, ...], ...]  # None for a card that lies face down
    discard_pile: tuple[Card, ...]
    within_reach: tuple[Card, ...]  # what the current player may pick up, the top first
    draw_pile_size: int
    current_player: int
    discards_owed: int
    turns: int
    winner: int | None

    @classmethod
    def of(
        cls, game: Game, seat: int, names: tuple[str, ...] = (), open_hands: bool = False
    ) -> Self:
        """What the seat sees: its own cards and the winner's, or with ``open_hands`` all."""
        winner = game.winner
        return cls(
            seat=seat,
            names=names or tuple(f"Player {other + 1}" for other in range(game.num_players)),
            hands=tuple(
                hand if open_hands or other in (seat, winner) else (None,) * len(hand)
                for other, hand in enumerate(game.hands)
            ),
            discard_pile=game.discard_pile,
            within_reach=within_reach(game),
            draw_pile_size=len(game.draw_pile),
            current_player=game.current_player,
            discards_owed=game.discards_owed,
            turns=game.turns,
            winner=winner,
        )

    def open_cards(self, seat: int) -> tuple[Card, ...]:
        return tuple(card for card in self.hands[seat] if card)

    @property
    def status(self) -> str:
        if self.winner is not None:
            return f"{self.names[self.winner]} wins!"
        task = f"discard {self.discards_owed}" if self.discards_owed else "take a card"
        return f"{self.names[self.current_player]} to {task}"

    def as_text(self) -> str:
        lines = [
            f"{name}: {' '.join(card.code if card else '??' for card in hand)}"
            for name, hand in zip(self.names, self.hands, strict=True)
        ]
        pile = " ".join(card.code for card in reversed(self.discard_pile)) or "empty"
        lines += [f"Draw pile: {self.draw_pile_size}", f"Discard pile, top first: {pile}"]
        return "\n".join([*lines, self.status, ""])
