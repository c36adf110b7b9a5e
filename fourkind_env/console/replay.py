"""Printing a replay, and a review."""

import numpy as np

from ..games import words
from ..games.advice import Coach, Grade
from ..games.records import Record
from ..games.replay import Replay
from ..games.review import Review, Verdict
from ..layout import DISCARD
from ..model.scene import Scene
from .progress import progress_bar
from .terminal import BOLD, CYAN, Terminal

GRAPH_ROWS, GRAPH_COLUMNS = 8, 64
_BLOCKS, _PLAIN_BLOCKS = " ▁▂▃▄▅▆▇█", "  ...####"


def review_with_progress(record: Record, coach: Coach) -> Review:
    with progress_bar(quiet_seconds=0.3, lines=False) as show:
        return Review(record, coach, lambda done, total: show(done, total, "Reviewing"))


def print_replay(replay: Replay, terminal: Terminal, review: Review | None = None) -> None:
    def show_hand(scene: Scene, seat: int) -> None:
        if None not in (hand := scene.hands[seat]):
            terminal.say(f"      {replay.names[seat]} holds {', '.join(map(str, hand))}")

    verdicts = {verdict.number: verdict for verdict in review.verdicts} if review else {}
    terminal.say("The deal:")
    for seat in range(len(replay.names)):
        show_hand(replay.deal, seat)
    for number, step in enumerate(replay.steps, start=1):
        verdict = verdicts.get(number)
        terminal.say(f"{number:4}. {step.line}{_graded(verdict) if verdict else ''}")
        if verdict and verdict.remark:
            terminal.say(f"  {verdict.grade.mark:>2}  {verdict.remark}", CYAN)
        if step.move.action >= DISCARD and not step.after.discards_owed:
            show_hand(step.after, step.move.seat)
        if step.move.reshuffled:
            terminal.say(f"      {words.RESHUFFLE}")
    terminal.say(replay.ending, BOLD)


def print_summary(review: Review, terminal: Terminal) -> None:
    result, *rest = review.summary()
    terminal.say(result, BOLD)
    for line in rest:
        is_move = line.startswith("Move ")
        terminal.say("  " * is_move + line, CYAN * is_move)


def print_graph(review: Review, terminal: Terminal) -> None:
    """Each column is the outlook at one stage, with the worst mark of that stage under it."""
    if len(review.curve) < 2:
        return
    moves, outlooks = np.array(review.curve).T
    top = outlooks.max() if review.alone else 1
    stage = (moves[-1] + 1) / GRAPH_COLUMNS  # moves in a column
    latest = np.searchsorted(moves, stage * np.arange(1, GRAPH_COLUMNS + 1)) - 1
    heights = (outlooks[latest.clip(0)] / top * GRAPH_ROWS * 8).round().astype(int)
    blocks = _BLOCKS if terminal.has_symbols else _PLAIN_BLOCKS
    terminal.say(f"{words.graph_title(review.alone)}:", BOLD)
    for row in range(GRAPH_ROWS, 0, -1):
        level = top * row / GRAPH_ROWS
        label = "" if row % 2 else f"{level:.0f}" if review.alone else f"{level:.0%}"
        bars = "".join(blocks[n] for n in (heights - 8 * (row - 1)).clip(0, 8))
        terminal.say(f"{label:>5} |{bars}".rstrip())
    axis = ["-"] * GRAPH_COLUMNS
    for verdict in sorted(review.faults, key=lambda verdict: verdict.cost):
        axis[int((verdict.number - 1) / stage)] = verdict.grade.name[0]
    terminal.say(f"      +{''.join(axis)}")
    legend = ", ".join(f"{g.name[0]} {g.name.lower()}" for g in Grade if g is not Grade.GOOD)
    terminal.say(f"       move 1{legend:^{GRAPH_COLUMNS - 12}}{int(moves[-1]):>6}")


def print_review(record: Record, review: Review, terminal: Terminal) -> None:
    print_summary(review, terminal)
    terminal.say()
    terminal.say(
        f"In brackets: each move's grade, and {words.graph_title(review.alone).lower()} after it."
    )
    print_replay(Replay(record, open_hands=True), terminal, review)
    terminal.say()
    print_graph(review, terminal)


def _graded(verdict: Verdict) -> str:
    grade = "forced" if len(verdict.advice.outlooks) == 1 else verdict.grade.name.lower()
    outlook = words.outlook_in_words(verdict.advice.outlooks[verdict.action], verdict.advice.alone)
    return f"  [{grade}, {outlook}]"
