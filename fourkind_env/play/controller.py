"""The Controller: runs one game among people and Agents, for any view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..batch.agent import Agent, ask
from ..layout import DISCARD, Masks, Observations
from ..model.cards import Card
from ..model.game import Game

PERSON = 0  # the seat


@dataclass(frozen=True)
class Move:
    """One action with all that came of it. Views must not show a card that a rival drew."""

    seat: int
    action: int
    cards: tuple[Card, ...]  # drawn, picked up (the top first) or discarded
    reshuffle: tuple[Card, ...] = ()  # the new draw pile, if the move brought one about


@dataclass(frozen=True)
class Advice:
    """A coach's view of a position."""

    chances: tuple[tuple[int, float], ...]  # each legal action with its probability, best first
    reason: str

    @property
    def action(self) -> int:
        return self.chances[0][0]


class Coach(Protocol):
    def advise(self, observation: Observations, mask: Masks, names: Sequence[str]) -> Advice:
        """``names`` are the players' in playing order, from the observer on."""


def play_move(game: Game, choice: int | Card) -> Move:
    """Make an action, or discard one particular card, and say what happened."""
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


class Controller:
    """A game with the person in seat 0 and a bot in each other seat.

    A view calls ``play`` with the person's choices and ``play_computer`` for the rest, at its own
    pace. ``on_move`` hears of every move, which is how a game is recorded.
    """

    def __init__(
        self,
        game: Game,
        bots: Sequence[Agent],
        coach: Coach,
        name: str | None = None,
        on_move: Callable[[Move], None] = lambda move: None,
    ) -> None:
        self.game = game
        self.name = name
        self.names = player_names(game.num_players, name)
        self.moves: list[Move] = []
        self._bots = bots
        self._coach = coach
        self._on_move = on_move

    @property
    def persons_turn(self) -> bool:
        return self.game.winner is None and self.game.current_player == PERSON

    def play(self, choice: int | Card) -> Move:
        move = play_move(self.game, choice)
        self.moves.append(move)
        self._on_move(move)
        return move

    def play_computer(self) -> Move:
        return self.play(self._ask_bot())

    def catch_up(self, moves: Sequence[Move]) -> None:
        """Repeat a saved game's moves. The bots are asked again, to restore their random state."""
        for move in moves:
            if move.seat != PERSON:
                self._ask_bot()
            repeat_move(self.game, move)
            self.moves.append(move)

    def advice(self) -> Advice:
        """The coach's move for the person, from the person's observation alone."""
        return self._coach.advise(
            self.game.observation(PERSON), self.game.action_mask(), self.names
        )

    def _ask_bot(self) -> int:
        bot = self._bots[self.game.current_player - 1]
        return int(ask(bot, self.game.observation()[None], self.game.action_mask()[None])[0])


def repeat_move(game: Game, move: Move) -> None:
    """Make a move that is known to be legal here, with the same reshuffle."""
    play_move(game, move.cards[0] if move.action >= DISCARD else move.action)
    if move.reshuffle:
        game._order_draw_pile(move.reshuffle)


def player_names(num_players: int, name: str | None) -> tuple[str, ...]:
    return tuple(
        f"Player {name if name and seat == PERSON else seat + 1}" for seat in range(num_players)
    )
