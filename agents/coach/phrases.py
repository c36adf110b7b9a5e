"""Cards, moves and advice in words."""

from collections.abc import Sequence

from fourkind_env.cards import Card, rank_name
from fourkind_env.game import Kind, kind_of
from fourkind_env.layout import DISCARD
from fourkind_env.support.text import join_words, percent, pluralize

from .advice import Advice, MistakeKind

NUMBERS = ("no", "one", "two", "three", "four")


def the_cards(cards: Sequence[Card]) -> str:
    """Cards in a sentence: "the Two of Clubs and the Ace of Hearts"."""
    return join_words([f"the {card}" for card in cards])


def so_many(copies: int, rank: int) -> str:
    """A group in a sentence: "three Nines"."""
    return f"{NUMBERS[copies]} {rank_name(rank, copies)}"


def a_rank(rank: int) -> str:
    """One card of a rank in a sentence: "an Ace"."""
    name = rank_name(rank)
    return f"an {name}" if name[0] in "AE" else f"a {name}"


def sentence(text: str) -> str:
    """The text with a capital and a full stop."""
    return f"{text[0].upper()}{text[1:]}."


def action_in_words(action: int, reach: Sequence[Card]) -> str:
    """An action as an order: "discard a Nine". ``reach`` is what can be picked up."""
    match kind_of(action):
        case Kind.DRAW:
            return "draw"
        case Kind.PICK_UP:
            return f"pick up {the_cards(reach[:action])}"
    return f"discard {a_rank(action - DISCARD)}"


def action_briefly(action: int, reach: Sequence[Card]) -> str:
    """As ``action_in_words``, but counting the cards where several are within reach."""
    several = kind_of(action) is Kind.PICK_UP and len(reach) > 1
    return f"pick up {NUMBERS[action]}" if several else action_in_words(action, reach)


def outlook_in_words(outlook: float, alone: bool) -> str:
    return f"{outlook:.1f} turns" if alone else percent(outlook)


def cost_in_words(cost: float, alone: bool) -> str:
    """A cost in points of winning chance, or alone in turns."""
    return f"{cost:.1f} turns" if alone else pluralize(round(100 * cost), "point")


def cost_of_move(advice: Advice, action: int) -> str:
    """What an action costs: "costs 4 points of your chance of 49%".

    It names no chance after the move. That is the next position's, which the coach judges afresh.
    """
    cost = cost_in_words(advice.cost(action), advice.alone)
    if advice.alone:
        return f"costs {cost}"
    cost = cost if round(100 * advice.cost(action)) else "less than a point"
    return f"costs {cost} of your chance of {percent(advice.outlooks[advice.best])}"


def outlook_title(alone: bool) -> str:
    return "Turns still needed" if alone else "Your chance of winning"


def probably_holds(name: str, copies: int, rank: int, chance: float) -> str:
    verb = "probably holds" if chance >= 0.5 else "may hold"
    return f"{name} {verb} {so_many(copies, rank)} ({percent(chance)})"


def hint_lines(advice: Advice, reach: Sequence[Card], names: Sequence[str]) -> list[str]:
    """A hint: the best move with one pitfall that has a reason, and then each move's outlook."""
    best, *others = advice.outlooks
    worse, explanations = advice.clearly_worse, advice.explanations
    as_good = [action_briefly(action, reach) for action in others if action not in worse]
    first_line = f"Best: {action_in_words(best, reach)}."
    if not others:
        first_line = f"All you can do is {action_in_words(best, reach)}."
    elif not worse:
        first_line += " It hardly matters here."
    elif as_good:
        first_line += f" About as good: {join_words(as_good, 'or')}."
    if explained := [action for action in worse if explanations[action].template]:
        # Nobody is about to break up their best group, so any other pitfall comes first.
        pitfall = min(
            explained, key=lambda action: explanations[action].kind is MistakeKind.BREAKING_UP
        )
        reason = explanations[pitfall].reason(names)
        first_line += f" Why not {action_briefly(pitfall, reach)}? {reason}"
    outlooks = [
        f"{action_briefly(action, reach)} {outlook_in_words(outlook, advice.alone)}"
        for action, outlook in advice.outlooks.items()
    ]
    return [first_line, f"{outlook_title(advice.alone)}: {', '.join(outlooks)}."]
