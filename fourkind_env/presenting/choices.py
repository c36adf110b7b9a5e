"""A position's legal moves as ``Choice``s."""

from collections.abc import Sequence

from ..games import phrases
from ..layout import DISCARD, DRAW, NUM_SUITS
from ..model.game import Game, within_reach
from ..model.move import Kind, cards_meant
from .display import Choice, Mark, Tone


def choices_in(game: Game) -> tuple[Choice, ...]:
    """The moves of the seat to move: the draw and the pick-ups, deepest first, or its hand."""
    if not game.discards_owed:
        reach = within_reach(game)
        pick_ups = (
            Choice(
                Kind.PICK_UP,
                count,
                reach[count - 1],
                phrases.action_in_words(count, reach),
                str(count),
            )
            for count in range(len(reach), 0, -1)
        )
        return Choice(Kind.DRAW, DRAW, None, "draw a card", "D"), *pick_ups
    hand = game.hands[game.current_player]
    ranks = [card.rank for card in hand]
    meant = {rank: cards_meant(game, DISCARD + rank) for rank in ranks if ranks.count(rank) > 1}
    choices = []
    for place, card in enumerate(hand, start=1):
        order = meant.get(card.rank, [card])
        precedence = order.index(card) if card in order else NUM_SUITS
        label = f"discard the {card}"
        choices.append(
            Choice(Kind.DISCARD, DISCARD + card.rank, card, label, str(place), precedence)
        )
    return tuple(choices)


def choice_for(action: int, choices: Sequence[Choice]) -> Choice:
    """The choice that an action stands for."""
    meant = (choice for choice in choices if choice.action == action)
    return min(meant, key=lambda choice: choice.precedence)


def advice_mark(action: int, choices: Sequence[Choice], label: str) -> Mark:
    """A mark on the card or pile that an action stands for."""
    return Mark(choice_for(action, choices).card, Tone.ADVICE, label)
