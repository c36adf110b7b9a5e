"""A saved game as steps to show, and the console's way of showing them."""

from dataclasses import dataclass

from ..console.terminal import BOLD, CYAN, Terminal
from ..layout import DISCARD, MAX_REACH
from ..model.game import Game, within_reach
from . import words
from .controller import PERSON, Coach, Move, player_names
from .records import Record

RARELY = 0.05  # The review marks a move that the coach makes less often than this.


@dataclass(frozen=True)
class Step:
    move: Move
    after: Game
    line: str
    remark: str  # The review's, or empty.


class Replay:
    """With a coach it is a review: all hands are open, and the person's rare moves are marked."""

    def __init__(self, record: Record, coach: Coach | None) -> None:
        self.names = player_names(record.num_players, record.name)
        self.open_hands = coach is not None
        self._coach = coach
        positions = list(record.positions())
        self.deal, self.end = positions[0], positions[-1]
        self.steps = [
            Step(
                move,
                after,
                self._describe(move),
                self._remark(record.moves[index : index + MAX_REACH], positions[index]),
            )
            for index, (move, after) in enumerate(zip(record.moves, positions[1:], strict=True))
        ]

    @property
    def ending(self) -> str:
        winner = self.end.winner
        return "The game is unfinished." if winner is None else f"{self.names[winner]} wins!"

    def _describe(self, move: Move) -> str:
        show_drawn = self.open_hands or move.seat == PERSON
        return words.what_happened(move, self.names[move.seat], show_drawn)

    def _remark(self, upcoming: list[Move], before: Game) -> str:
        move = upcoming[0]
        if self._coach is None or move.seat != PERSON:
            return ""
        advice = self._coach.advise(before.observation(), before.action_mask(), self.names)
        chance = dict(advice.chances)[move.action]
        # Making the champion's discard later in the same turn is only a matter of order.
        made_later = advice.action in [later.action for later in upcoming[: before.discards_owed]]
        if chance >= RARELY or made_later:
            return ""
        better = words.action_in_words(advice.action, within_reach(before))
        return (
            f"The champion rarely does this ({words.percent(chance)}). "
            f"It would {better} ({words.percent(advice.chances[0][1])}). {advice.reason}"
        )


def print_replay(replay: Replay, terminal: Terminal) -> None:
    def show_hand(game: Game, seat: int) -> None:
        terminal.say(f"      {replay.names[seat]} holds {', '.join(map(str, game.hands[seat]))}")

    visible = range(len(replay.names)) if replay.open_hands else [PERSON]
    terminal.say("The deal:")
    for seat in visible:
        show_hand(replay.deal, seat)
    for number, step in enumerate(replay.steps, start=1):
        terminal.say(f"{number:4}. {step.line}")
        if step.remark:
            terminal.say(f"   !  {step.remark}", CYAN)
        turn_ended = step.move.action >= DISCARD and not step.after.discards_owed
        if turn_ended and step.move.seat in visible:
            show_hand(step.after, step.move.seat)
        if step.move.reshuffle:
            terminal.say(f"      {words.RESHUFFLE}")
    if replay.end.winner is not None and replay.end.winner not in visible:
        show_hand(replay.end, replay.end.winner)
    if replay.open_hands:
        own = [step for step in replay.steps if step.move.seat == PERSON]
        marked = sum(bool(step.remark) for step in own)
        terminal.say(f"Moves that the champion would rarely make (!): {marked} of {len(own)}.")
    terminal.say(replay.ending, BOLD)
