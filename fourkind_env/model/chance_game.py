"""A game in which chance makes its moves one by one, so that no card is settled before it is taken.

A move is a number: a take as in ``FourKind-v0``, or ``DISCARD`` plus a card's number. Discarding by
rank would tell of hidden cards, since the engine then chooses the copy. Chance names the first
player, and then a card's number for each that is dealt or drawn.
"""

import copy
import itertools
import random
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple, Self

from ..engine.rewards import WIN, lone_reward, loss_reward
from ..layout import DECK_SIZE, DISCARD, DRAW, HAND_SIZE
from ..support.errors import IllegalMove, whole_number
from ..support.text import quoted
from .cards import DECK
from .game import Game, bring_to_front, checked_players, draw_pile_numbers, hand_numbers

NUM_MOVES = DISCARD + DECK_SIZE
HIDDEN = -1  # in place of a card that a rival was dealt or drew
# The one move of a seat that is dealt four of a kind. Learners expect a game to have a move.
SHOW = DRAW

Cards = tuple[int, ...]


class EventKind(IntEnum):
    FIRST = 0  # Chance names the first player.
    CARD = 1  # Chance gives a seat a card.
    MOVE = 2
    SHOW = 3


class Event(NamedTuple):
    """One action of a seat or of chance."""

    kind: EventKind
    seat: int  # that starts, gets the card or moves
    number: int  # the action
    pile: int  # how many reshuffles came before


class InformationState(NamedTuple):
    """All that one seat has seen of a game."""

    players: int
    max_rounds: int
    events: tuple[Event, ...]
    piles: tuple[Cards, ...]  # what each draw pile began with, sorted
    winner: int | None
    winning_hand: Cards  # which is shown


class MaxLengths(NamedTuple):
    """The most that one game can have of each."""

    moves: int
    chance_outcomes: int
    events: int


class ChanceGame:
    """A game and its history, with chance as a player.

    ``game`` is None until the deal is complete. The order of its draw pile means nothing.
    """

    def __init__(self, players: int, max_rounds: int) -> None:
        self.players = checked_players(players)
        self.max_rounds = whole_number("max_rounds", max_rounds, 1)
        self.game: Game | None = None
        self.seat_to_move: int | None = None  # None at chance's turn, and after the end
        self.is_over = False
        self.events: tuple[Event, ...] = ()
        # The legal moves, or the outcomes of chance, which are equally likely. In order.
        self.legal_actions = list(range(self.players))
        self._seen: tuple[tuple[Event, ...], ...] = ((),) * self.players  # by each seat
        self._piles: tuple[Cards, ...] = (tuple(range(DECK_SIZE)),)

    def __deepcopy__(self, memo: Any) -> Self:
        """Searches copy all the time, and only the game ever changes in place."""
        twin = copy.copy(self)
        twin.game = copy.copy(self.game)
        return twin

    @property
    def winner(self) -> int | None:
        return self.game.winner if self.game else None

    @property
    def owes_show(self) -> bool:
        """Whether the deal has won the game, and the winner has yet to show it."""
        return self.winner is not None and not self.is_over

    def hand(self, seat: int) -> Cards:
        if self.game is None:
            return tuple(sorted(event.number for event in self.events[1:] if event.seat == seat))
        return tuple(sorted(hand_numbers(self.game, seat)))

    def apply(self, number: int) -> None:
        """Make a move, or let chance have this outcome."""
        if number not in self.legal_actions:
            raise IllegalMove(
                f"{quoted(number)} is not among the actions here: {self.legal_actions}"
            )
        self._advance(int(number))
        self.legal_actions = self._list_legal_actions()

    def returns(self) -> list[float]:
        """All that each seat earns in ``FourKind-v0``, once the game is over."""
        if self.game and self.is_over and self.players == 1:
            return [lone_reward(self.winner is not None, self.game.turns)]
        if self.winner is None or not self.is_over:
            return [0.0] * self.players
        loss = loss_reward(self.players)
        return [WIN if seat == self.winner else loss for seat in range(self.players)]

    def information_state(self, seat: int) -> InformationState:
        seat = whole_number("the seat", seat, 0, self.players - 1)
        events = self._seen[seat]
        shown = () if self.winner is None else self.hand(self.winner)
        return InformationState(
            self.players, self.max_rounds, events, self._piles, self.winner, shown
        )

    def _advance(self, number: int) -> None:
        if self.game is None:
            self._deal(number)
            if self.winner is not None:
                self.seat_to_move = self.winner
                return
        elif self.winner is not None:
            self._add_event(EventKind.SHOW, self.winner, number)
        elif self.seat_to_move is None:
            self._add_event(EventKind.CARD, self.game.current_player, number)
            bring_to_front(self.game, DECK[number])
            self.game.draw()
        else:
            self._add_event(EventKind.MOVE, self.seat_to_move, number)
            if number == DRAW:
                self.seat_to_move = None
                return
            self._move(self.game, number)
        if game := self.game:
            self.is_over = game.winner is not None or game.turns >= self.max_rounds * self.players
            self.seat_to_move = None if self.is_over else game.current_player

    def _list_legal_actions(self) -> list[int]:
        if self.is_over:
            return []
        if self.owes_show:
            return [SHOW]
        if self.game is None:
            return sorted(set(range(DECK_SIZE)) - {event.number for event in self.events[1:]})
        if self.seat_to_move is None:
            return sorted(draw_pile_numbers(self.game))
        if self.game.discards_owed:
            return [DISCARD + card for card in self.hand(self.seat_to_move)]
        return [
            take for take, legal in enumerate(self.game.action_mask().tolist()[:DISCARD]) if legal
        ]

    def _add_event(self, kind: EventKind, seat: int, number: int) -> None:
        event = Event(kind, seat, number, len(self._piles) - 1)
        public = Event(kind, seat, HIDDEN, event.pile) if kind is EventKind.CARD else event
        self.events += (event,)
        self._seen = tuple(
            (*seen, event if observer == seat else public)
            for observer, seen in enumerate(self._seen)
        )

    def _deal(self, number: int) -> None:
        if not self.events:
            self._add_event(EventKind.FIRST, number, number)
            return
        self._add_event(EventKind.CARD, (len(self.events) - 1) // HAND_SIZE, number)
        first, *dealt = self.events
        if len(dealt) == HAND_SIZE * self.players:
            self.game = Game(self.players, 0, [DECK[event.number] for event in dealt], first.seat)

    def _move(self, game: Game, number: int) -> None:
        if number < DISCARD:
            game.pick_up(number)
        else:
            game.discard(DECK[number - DISCARD])
        if game.reshuffles == len(self._piles):
            self._piles += (tuple(sorted(draw_pile_numbers(game))),)


def max_lengths(players: int, max_rounds: int) -> MaxLengths:
    turns, deal = players * max_rounds, 1 + HAND_SIZE * players
    return MaxLengths(turns * max(2, players), deal + turns, deal + turns * max(3, players))


def resample(known: InformationState, rng: random.Random) -> ChanceGame:
    """A whole game that gives a seat this information state. All such games are equally likely."""
    while True:
        sampled = ChanceGame(known.players, known.max_rounds)
        for number in _fill_hidden_cards(known, rng):
            if sampled.is_over:  # These cards would have won earlier.
                break
            sampled.apply(number)
        else:
            if sampled.winner == known.winner:
                return sampled


def _fill_hidden_cards(known: InformationState, rng: random.Random) -> list[int]:
    """The events' numbers, with a card for each hidden one from the pile out of which it came."""
    numbers = [event.number for event in known.events]
    pile_of: dict[int, int] = {}  # for each card that nobody has seen since it was in that pile
    blanks: list[int] = []  # the events so far whose card is still to be chosen
    piles = iter(enumerate(known.piles))
    pile = -1
    for time, event in enumerate(itertools.chain(known.events, _winning_hand_as_discards(known))):
        if event.pile > pile:
            pile, cards = next(piles)
            pile_of |= dict.fromkeys(cards, pile)
        if event.number == HIDDEN:
            blanks.append(time)
        elif event.kind is EventKind.CARD:
            del pile_of[event.number]
        elif event.kind is EventKind.MOVE and (card := event.number - DISCARD) in pile_of:
            # A rival shows a card, so it took that one at some time before.
            taken = Event(EventKind.CARD, event.seat, HIDDEN, pile_of.pop(card))
            blank = rng.choice([blank for blank in blanks if known.events[blank] == taken])
            blanks.remove(blank)
            numbers[blank] = card
    for blank in blanks:
        unseen = [card for card, origin in pile_of.items() if origin == known.events[blank].pile]
        numbers[blank] = rng.choice(unseen)
        del pile_of[numbers[blank]]
    return numbers


def _winning_hand_as_discards(known: InformationState) -> Iterator[Event]:
    """The winning hand as events, since showing it tells as much as discarding it would."""
    for card in known.winning_hand:
        assert known.winner is not None
        yield Event(EventKind.MOVE, known.winner, DISCARD + card, len(known.piles) - 1)
