"""The table as one seat may see it. Views draw scenes, so they cannot show a hidden card."""

from dataclasses import dataclass
from typing import Self

from .cards import Card
from .game import Game, within_reach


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
