"""Cards, moves and advice in words."""

from collections.abc import Sequence

from ..layout import DISCARD
from ..model.cards import Card, rank_name
from ..model.move import Kind, kind_of
from ..support.text import join_words, percent, pluralize
from .advice import Advice, Habit
from .records import PERSON
from .routine import Blocked

NUMBERS = ("no", "one", "two", "three", "four")


def the_cards(cards: Sequence[Card]) -> str:
    return join_words([f"the {card}" for card in cards])


def so_many(copies: int, rank: int) -> str:
    return f"{NUMBERS[copies]} {rank_name(rank, copies)}"


def a_rank(rank: int) -> str:
    name = rank_name(rank)
    return f"an {name}" if name[0] in "AE" else f"a {name}"


def sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def action_in_words(action: int, reach: Sequence[Card]) -> str:
    match kind_of(action):
        case Kind.DRAW:
            return "draw"
        case Kind.PICK_UP:
            return f"pick up {the_cards(reach[:action])}"
    return f"discard {a_rank(action - DISCARD)}"


def action_briefly(action: int, reach: Sequence[Card]) -> str:
    several = kind_of(action) is Kind.PICK_UP and len(reach) > 1
    return f"pick up {NUMBERS[action]}" if several else action_in_words(action, reach)


def outlook_in_words(outlook: float, alone: bool) -> str:
    return f"{outlook:.1f} turns" if alone else percent(outlook)


def cost_in_words(cost: float, alone: bool) -> str:
    return f"{cost:.1f} turns" if alone else pluralize(round(100 * cost), "point")


def outlook_title(alone: bool) -> str:
    return "Turns still needed" if alone else "Your chance of winning"


def probably_holds(name: str, copies: int, rank: int, chance: float) -> str:
    verb = "probably holds" if chance >= 0.5 else "may hold"
    return f"{name} {verb} {so_many(copies, rank)} ({percent(chance)})"


def deadlock_lines(blocked: Sequence[Blocked], names: Sequence[str]) -> list[str]:
    holders = ["you hold", *(f"{name} holds" for name in names[1:])]
    groups = [f"{holders[seat]} {so_many(copies, rank)}" for seat, rank, copies in blocked]
    return [
        f"Everybody is blocked: {join_words(groups)}, and each needs a card from another's hand.",
        f"The way out is to give up your {rank_name(blocked[PERSON].rank, 2)} and collect another "
        "rank, while you keep the card that blocks for as long as you can.",
    ]


def hint_lines(advice: Advice, reach: Sequence[Card], names: Sequence[str]) -> list[str]:
    """The verdict, with one pitfall that has a reason; then each move's outlook."""
    best, *others = advice.outlooks
    worse = advice.clearly_worse
    level = [action_briefly(action, reach) for action in others if action not in worse]
    verdict = f"Best: {action_in_words(best, reach)}."
    if not others:
        verdict = f"All you can do is {action_in_words(best, reach)}."
    elif not worse:
        verdict += " It hardly matters here."
    elif level:
        verdict += f" About as good: {join_words(level, 'or')}."
    if explained := [action for action in worse if advice.lessons[action].sentence]:
        # Nobody is about to break up their best group, so any other pitfall comes first.
        pitfall = min(explained, key=lambda a: advice.lessons[a].habit is Habit.BREAKING_UP)
        reason = advice.lessons[pitfall].reason(names)
        verdict += f" Why not {action_briefly(pitfall, reach)}? {reason}"
    outlooks = [
        f"{action_briefly(action, reach)} {outlook_in_words(outlook, advice.alone)}"
        for action, outlook in advice.outlooks.items()
    ]
    return [verdict, f"{outlook_title(advice.alone)}: {', '.join(outlooks)}."]
