"""A review in words."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

from fourkind_env.cards import rank_name
from fourkind_env.game import Game, Kind, Scene, SeenMove, within_reach
from fourkind_env.layout import AMONG_RIVALS, OWN_SEAT, SHOWN, rank_rows
from fourkind_env.records import result_of
from fourkind_env.support.text import percent, pluralize

from ..coach import phrases
from ..coach.advice import Advice, Grade, Opinion
from ..coach.review import GradedMove, Review
from . import narration
from .display import Graph, GraphPoint, Insight, InsightRow, Line, Tone


def tone_of(grade: Grade) -> Tone:
    return Tone.PLAIN if grade is Grade.GOOD else Tone[grade.name]


def played_in_words(graded: GradedMove) -> str:
    return phrases.action_in_words(graded.move.action, graded.reach)


def best_in_words(graded: GradedMove) -> str:
    return phrases.action_in_words(graded.advice.best, graded.reach)


def criticism(graded: GradedMove, names: Sequence[str]) -> str:
    """What a mistake or a slip cost, the better move, and the reason."""
    label = "Slip" if graded.grade is Grade.GOOD else graded.grade.name.title()
    cost = phrases.cost_of_move(graded.advice, graded.move.action)
    reason = graded.explanation.reason(names)
    return f"{label}: it {cost}. Better: {best_in_words(graded)}. {reason}".rstrip()


def describe_mistake(graded: GradedMove, names: Sequence[str]) -> str:
    """The criticism of a move, after saying which move it was."""
    return f"Move {graded.number}, {played_in_words(graded)}. {criticism(graded, names)}"


def graph_of(review: Review) -> Graph:
    """The outlook through the game, with a coloured point before each mistake."""
    curve, alone = review.curve, review.alone
    top = max([1, *curve.values()])
    tones = {move.number - 1: tone_of(move.grade) for move in review.mistakes}
    points = (
        GraphPoint(
            made,
            outlook / top,
            phrases.outlook_in_words(outlook, alone),
            tones.get(made, Tone.PLAIN),
        )
        for made, outlook in curve.items()
    )
    even = None if alone else 1 / review.record.num_players
    moves = max(1, len(review.record.moves))
    return Graph(phrases.outlook_title(alone), tuple(points), moves, top, alone, even)


# A review's summary: the result, the costliest moves, and what was luck.


MISTAKES_LISTED = 3
_LUCK = "luck (the cards, and the others' moves)"


def summarize(review: Review) -> tuple[Line, ...]:
    """The summary's lines. The first is a heading, and those about one move lead to it."""
    lines = [Line(_describe_result(review), Tone.HEADING)]
    if not review.moves:
        return *lines, Line("You had not made a move.")
    listed, names = review.costliest[:MISTAKES_LISTED], review.record.names
    if not listed:
        lines.append(Line("None of your moves was a clear mistake."))
    else:
        lines.append(Line("Your costliest moves:" if len(listed) > 1 else "Your costliest move:"))
    for move in listed:
        lines.append(Line(describe_mistake(move, names), tone_of(move.grade), move.number - 1))
    if fatal := _fatal_discard(review):
        lines.append(Line(_describe_fatal_discard(review, fatal), go_to=fatal.number - 1))
    return *lines, Line(_describe_lone_luck(review) if review.alone else _describe_luck(review))


def _describe_result(review: Review) -> str:
    names, winner = review.record.names, review.winner
    length = pluralize(result_of(review.record).rounds, "turn" if review.alone else "round")
    if winner is None:
        return f"The game is {'a tie' if review.record.tie else 'unfinished'} after {length}."
    is_person = review.record.bot is None
    if not review.turns:
        who = "You were" if is_person and winner == OWN_SEAT else f"{names[winner]} was"
        return f"{who} dealt four of a kind."
    subject = "You" if is_person else names[OWN_SEAT]
    return f"{subject} {'won' if winner == OWN_SEAT else f'lost to {names[winner]}'} in {length}."


def _fatal_discard(review: Review) -> GradedMove | None:
    """The first seat's discard that the winner picked up in its last turn, and kept."""
    if review.winner in (None, OWN_SEAT):
        return None
    moves = review.record.moves
    last_take = next(move for move in reversed(moves) if move.kind is not Kind.DISCARD)
    if last_take.kind is not Kind.PICK_UP:
        return None
    winning_cards = set(last_take.cards) & set(review.record.last_position().hands[last_take.seat])
    grades = {graded.number: graded for graded in review.moves}
    for number, move in reversed(list(enumerate(moves, start=1))):
        if move.kind is Kind.DISCARD and move.cards[0] in winning_cards:
            if move.seat == OWN_SEAT:
                return grades[number]
            winning_cards.remove(move.cards[0])  # A rival was the last to hold it.
    return None


def _describe_fatal_discard(review: Review, discard: GradedMove) -> str:
    assert review.winner is not None
    [card], winner = discard.move.cards, review.record.names[review.winner]
    game = next(itertools.islice(review.record.positions(), discard.number - 1, None))
    had_shown = rank_rows(game.observation())[card.rank, [SHOWN[review.winner], AMONG_RIVALS]].any()
    who = "Skip threw back" if discard.move.skipped else "you discarded"
    fact = f"{winner} won with the {card}, which {who} at move {discard.number}."
    if not had_shown:
        known = "known" if discard.grade is Grade.GOOD else "known for sure"
        return (
            f"{fact} You could not have {known}: that player had shown no {rank_name(card.rank)}."
        )
    if discard.grade is Grade.GOOD and not discard.move.skipped:
        return f"{fact} No other discard was clearly better."
    return fact


def _describe_luck(review: Review) -> str:
    """What the moves gave up and, if somebody won, what part luck had in that."""
    is_next_to_nothing = review.given_up < 0.005
    total = phrases.cost_in_words(review.given_up, alone=False)
    if is_next_to_nothing:
        costs = "You gave up next to nothing."
    elif not review.mistakes:
        costs = f"In small slips you gave up about {total} of winning chance."
    else:
        costs = f"In all you gave up about {total} of winning chance."
    if review.given_up > 1:
        costs += " That can pass 100, because your chance came back in between."
    if review.winner is None:
        return costs
    if review.winner == OWN_SEAT:
        luck = f"{_LUCK} {'did the rest' if is_next_to_nothing else 'made up for it'}"
    elif is_next_to_nothing:
        luck = f"you lost by bad {_LUCK}"
    elif -review.luck > review.given_up:
        luck = f"bad {_LUCK} cost you more"
    elif review.luck < 0:
        luck = f"that counted for more than bad {_LUCK}"
    else:
        luck = f"that is more than a seat's even chance, so you did not lose by bad {_LUCK}"
    return f"{costs} {phrases.sentence(luck)}"


def _describe_lone_luck(review: Review) -> str:
    needed = phrases.outlook_in_words(review.moves[0].outlook_before, alone=True)
    given_up = (
        phrases.cost_in_words(review.given_up, alone=True) if review.given_up >= 0.05 else "nothing"
    )
    luck = phrases.cost_in_words(abs(review.luck), alone=True)
    return (
        f"From this deal, best play needs {needed} on average. You gave up {given_up}, and the "
        f"luck of the draw {'saved' if review.luck > 0 else 'cost'} you {luck}."
    )


# A bot's probabilities and value, set beside the coach's outlooks.


_LEGEND = "The move in bold comes next, and the star is the coach's choice."


def insight_of(game: Game, played: int, opinion: Opinion, advice: Advice) -> Insight:
    """The insight into a position in which the action ``played`` comes next."""
    likeliest_first = sorted(advice.outlooks, key=lambda action: -opinion.probabilities[action])
    rows = (
        InsightRow(
            move=phrases.action_briefly(action, within_reach(game)),
            probability=opinion.probabilities[action],
            probability_in_words=percent(opinion.probabilities[action]),
            outlook=phrases.outlook_in_words(advice.outlooks[action], advice.alone),
            is_best=action == advice.best,
            is_played=action == played,
        )
        for action in likeliest_first
    )
    value = "" if opinion.value is None else f"It expects a reward of {opinion.value:+z.2f}."
    headings = "Move", "It plays", "Coach: turns" if advice.alone else "Coach: wins"
    return Insight(f"What {opinion.name} thinks", headings, tuple(rows), value, _LEGEND)


# A whole replay or review as lines, for a view that cannot step through one.


_INDENT = " " * 6


def transcribe(
    moves: Sequence[SeenMove],
    scenes: Sequence[Scene],
    grades: Mapping[int, GradedMove],
    insight_after: Callable[[int], Insight | None],
) -> Iterator[Line]:
    """The deal and each move. ``scenes`` begins before the first, and ``grades`` is by number."""
    names = scenes[0].names
    yield Line("The deal:")
    for seat in range(len(names)):
        yield from _hand_if_open(scenes[0], seat)
    for number, move in enumerate(moves, start=1):
        graded = grades.get(number)
        bracket = f"  [{_grade_and_outlook(graded)}]" if graded else ""
        yield Line(f"{number:4}. {narration.describe_move(move, names[move.seat])}{bracket}")
        if graded and graded.grade is not Grade.GOOD:
            remark = criticism(graded, names)
            yield Line(f"  {graded.grade.symbol:>2}  {remark}", tone_of(graded.grade))
        if insight := insight_after(number - 1):
            yield Line(_INDENT + insight.in_one_line, Tone.ADVICE)
        if move.kind is Kind.DISCARD and not scenes[number].discards_owed:
            yield from _hand_if_open(scenes[number], move.seat)
        if move.reshuffled:
            yield Line(_INDENT + narration.RESHUFFLE)


def _hand_if_open(scene: Scene, seat: int) -> Iterator[Line]:
    if None not in (hand := scene.hands[seat]):
        yield Line(f"{_INDENT}{scene.names[seat]} holds {', '.join(map(str, hand))}")


def _grade_and_outlook(graded: GradedMove) -> str:
    if graded.move.skipped:
        grade = "skipped"
    elif len(graded.advice.outlooks) == 1:
        grade = "forced"
    else:
        grade = graded.grade.name.lower()
    return f"{grade}, {phrases.outlook_in_words(graded.outlook_after, graded.advice.alone)}"
