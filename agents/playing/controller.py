"""What happens in a game with a person in it: the moves, skips, ties, and the next game."""

import itertools
import secrets
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.seats import Seat
from fourkind_env.layout import (
    AMONG_RIVALS,
    DISCARD,
    DRAW,
    HAND_SIZE,
    HELD,
    SHOWN,
    Flags,
    Masks,
    Observations,
    rank_rows,
)
from fourkind_env.model.cards import Card, CardList, rank_name
from fourkind_env.model.game import Game, within_reach
from fourkind_env.model.move import (
    Decision,
    Kind,
    Move,
    Scene,
    SeenMove,
    play_move,
    repeat_move,
    reshuffled_like,
)
from fourkind_env.model.positions import sure_moves, table_sizes
from fourkind_env.records import (
    PERSON,
    GameResult,
    Record,
    RecordFile,
    SaveProblem,
    TakenBack,
    describe_results,
    describe_save_problem,
    result_of,
    short_name,
)
from fourkind_env.support.errors import IllegalMove
from fourkind_env.support.files import free_paths
from fourkind_env.support.interrupts import defer_interrupts
from fourkind_env.support.seeds import derive_seed
from fourkind_env.support.text import join_words

from ..bots.built_in import DEFAULT_RIVAL, LADDER, ladder_label
from ..bots.specs import Bots
from ..coach import phrases
from ..coach.advice import Coach
from ..coach.master_coach import MasterCoach
from ..coach.phrases import so_many

# The bots and the coach are a layer above the game, and reach it through a `BotProvider`.


@dataclass(frozen=True)
class BotProvider:
    """Where a game gets its bots and its coach."""

    load_bot: Callable[[str, int, int], Agent]  # from a spec, the table's size and a seed
    describe_bot: Callable[[str], tuple[str, str]]  # a spec's name and fingerprint, for records
    coach_against: Callable[[tuple[str, ...]], Coach]  # from the opponents' specs
    ladder: Mapping[str, str]  # the labels of the specs to choose from, the easiest first
    default_rival: str


# Our bots and our coach, as a game with a person in it gets them.


def provider_for(bots: Bots) -> BotProvider:
    return BotProvider(
        load_bot=partial(_load_bot, bots),
        describe_bot=partial(_describe_bot, bots),
        coach_against=MasterCoach,
        ladder={spec: ladder_label(spec) for spec in LADDER},
        default_rival=DEFAULT_RIVAL,
    )


# These are no lambdas, so that a game can be pickled.


def _load_bot(bots: Bots, spec: str, players: int, seed: int) -> Agent:
    return bots[spec].load(seed, players=players)


def _describe_bot(bots: Bots, spec: str) -> tuple[str, str]:
    return bots[spec].name, bots[spec].fingerprint


# Telling from public facts that everybody is blocked.


class BlockedGroup(NamedTuple):
    """A seat's largest group, which lacks a card that another seat holds."""

    seat: int
    rank: int
    copies: int


def blocked_groups(observation: Observations) -> list[BlockedGroup]:
    """One for each seat if the observer knows that all are blocked, and otherwise none."""
    players = int(table_sizes(observation[None])[0])
    known = rank_rows(observation)[:, [HELD, *SHOWN[1:players]]].astype(int).T
    blocked = []
    for seat, hand in enumerate(known):
        largest = np.flatnonzero(hand == hand.max())
        is_clear = hand.max() == HAND_SIZE - 1 or (hand.max() > 1 and hand.sum() == HAND_SIZE)
        if not (is_clear and (known.sum(axis=0) > hand)[largest].all()):
            return []
        blocked.append(BlockedGroup(seat, int(largest[0]), int(hand.max())))
    return blocked


def deadlock_lines(blocked: Sequence[BlockedGroup], names: Sequence[str]) -> list[str]:
    """Who is blocked in what, and the way out."""
    holders = ["you hold", *(f"{name} holds" for name in names[1:])]
    groups = [f"{holders[group.seat]} {so_many(group.copies, group.rank)}" for group in blocked]
    return [
        f"Everybody is blocked: {join_words(groups)}, and each needs a card from another's hand.",
        f"The way out is to give up your {rank_name(blocked[PERSON].rank, 2)} and collect another "
        "rank, while you keep the card that blocks for as long as you can.",
    ]


# The moves that `skip` makes for a person: drawing, and throwing back a useless card.


RISKY_CHANCE = 0.1  # A card is not thrown back if it is this likely to be a rival's fourth.
_TRIPLE = HAND_SIZE - 1


def skippable_move(game: Game, moves: Sequence[Move], coach: Coach | None) -> Decision | None:
    """The person's move if it needs no thought, after these moves. It uses only what they know.

    Without a coach, nothing is guessed about the rivals' hidden cards.
    """
    if not game.discards_owed:
        return DRAW if _is_plain_draw(game) else None
    drawn = moves[-1].cards[0]
    return drawn if moves[-1].kind is Kind.DRAW and _is_useless(drawn, game, coach) else None


def is_eventful(moves: Sequence[Move]) -> bool:
    """Whether a rival has picked up, or the pile been reshuffled, since the person took a card."""
    since = itertools.takewhile(
        lambda move: move.seat != PERSON or move.kind is Kind.DISCARD, reversed(moves)
    )
    return any(move.reshuffle or move.kind is Kind.PICK_UP for move in since)


def _is_plain_draw(game: Game) -> bool:
    """Whether nothing within reach helps the hand, and drawing does not lose for certain."""
    observation, reach = game.observation(), within_reach(game)
    helpful = _helpful_ranks(rank_rows(observation)[:, HELD])
    if any(helpful[card.rank] for card in reach):
        return False
    (wins,), (loses,) = sure_moves(observation[None], game.action_mask()[None])
    return not (wins.any() or loses[DRAW])


def _is_useless(drawn: Card, game: Game, coach: Coach | None) -> bool:
    """Whether the card does nothing for the hand, and no rival seems to want it."""
    observation = game.observation()
    rows = rank_rows(observation)
    held_before = rows[:, HELD].copy()
    held_before[drawn.rank] -= 1
    is_with_a_rival = rows[drawn.rank, [AMONG_RIVALS, *SHOWN[1:]]].any()
    if _helpful_ranks(held_before)[drawn.rank] or is_with_a_rival:
        return False
    _, (loses,) = sure_moves(observation[None], game.action_mask()[None])
    if loses[DISCARD + drawn.rank]:
        return False
    risk = coach.read_hands(observation)[:, drawn.rank, _TRIPLE].sum() if coach else 0
    return bool(risk < RISKY_CHANCE)


def _helpful_ranks(held: Observations) -> Flags:
    """The ranks of which another card improves a hand. Beside three of a kind, no pair fits."""
    return held >= (_TRIPLE if held.max() == _TRIPLE else 1)


# The Controller: runs one game between a person and bots.


# The seconds that a move took, or None if nobody knows. "measure" takes the time since the last
# change, which is true only where a position is shown at once and stays on show.
ThinkingTime = float | Literal["measure"] | None


class Controller:
    """The game of a record, from its last position on.

    ``play`` takes the person's moves and ``play_computer`` makes the others. Out of turn, or after
    the end, both raise ``IllegalMove``. With a file, the record is saved after every change.
    """

    def __init__(
        self, record: Record, provider: BotProvider, file: RecordFile | None = None
    ) -> None:
        self.record, self.file, self._provider = record, file, provider
        self.coach = provider.coach_against(record.opponents)
        self.names = record.seat_names
        self.save_problem: SaveProblem | None = None  # at the last save
        self._bots: dict[int, Seat] = {}  # by seat
        self._game, self._asked_at = record.last_position(), time.monotonic()
        if file and not file.is_current:
            self.seat_bots()  # A game that cannot be played leaves no file.
            file.save(record)

    @property
    def scene(self) -> Scene:
        """The table as the person sees it."""
        return Scene.of(self._game, PERSON, self.names)

    @property
    def observation(self) -> Observations:
        return self._game.observation(PERSON)

    @property
    def mask(self) -> Masks:
        """The person's legal actions. A rival's would give its cards away."""
        return self._game.action_mask() * np.int8(self.persons_turn)

    @property
    def moves(self) -> list[SeenMove]:
        """The moves so far, as the person saw them."""
        return [move.seen_by(PERSON) for move in self.record.moves]

    @property
    def is_tied(self) -> bool:
        return self.record.tie

    @property
    def is_over(self) -> bool:
        return self.is_tied or self._game.winner is not None

    @property
    def persons_turn(self) -> bool:
        return not self.is_over and self._game.current_player == PERSON

    @property
    def can_undo(self) -> bool:
        moves = self.record.moves
        if self.is_tied or any(move.seat == PERSON and move.kind is Kind.DISCARD for move in moves):
            return True  # This spares each display a replay.
        return bool(self.record.choices_made())

    @property
    def result(self) -> GameResult:
        return result_of(self.record, self._game)

    def position(self) -> Game:
        """A copy of the game. This and ``record`` hold the hidden cards, and are not for views."""
        return self._game.copy()

    def play(self, choice: Decision, seconds: ThinkingTime = "measure") -> SeenMove:
        """Make the person's move: an action, or one particular card to discard."""
        self._require_turn(of_person=True)
        if seconds == "measure":
            seconds = time.monotonic() - self._asked_at
        return self._make_move(choice, seconds=None if seconds is None else round(seconds, 1))

    def play_computer(self) -> SeenMove:
        """Let the bot whose turn it is make one move."""
        self._require_turn(of_person=False)
        self.seat_bots()
        return self._make_move(self._bots[self._game.current_player].ask_in(self._game))

    def hint(self) -> tuple[int, list[str]]:
        """The coach's move for the person, and what it has to say."""
        self._require_turn(of_person=True)
        advice = self.coach.advise(self.observation, self.mask)
        if not self.record.hint_given:
            self.record.hint_given = True
            self._save()
        return advice.best, phrases.hint_lines(advice, self.scene.within_reach, self.names)

    def undo(self) -> bool:
        """Take back a tie, or else the person's last choice and all that followed.

        Return whether there was anything to take back.
        """
        if not self.can_undo:
            return False
        with defer_interrupts():
            if self.record.tie:
                self.record.tie, self.record.tie_taken_back = False, True
            else:
                self._take_back_moves(self.record.choices_made()[-1])
            self._save()
        self._asked_at = time.monotonic()
        return True

    def can_skip(self, ask_coach: bool = True) -> bool:
        """Whether ``skip`` would make a move."""
        return self._skippable_move(ask_coach) is not None

    def skip(self, ask_coach: bool = True) -> list[SeenMove]:
        """Draw and throw back useless cards until the person has a choice. Return all the moves.

        With ``ask_coach`` it also stops at a card that a rival's hidden hand may well need.
        """
        made: list[SeenMove] = []
        while (decision := self._skippable_move(ask_coach)) is not None:
            made.append(self._make_move(decision, skipped=True))
            while not (self.persons_turn or self.is_over):
                made.append(self.play_computer())
            if is_eventful(self.record.moves):
                break
        return made

    def deadlock(self) -> list[str]:
        """Lines that explain a deadlock, if the person can tell that everybody is blocked."""
        between_turns = self.persons_turn and not self._game.discards_owed
        blocked = blocked_groups(self.observation) if between_turns else []
        return deadlock_lines(blocked, self.names) if blocked else []

    def call_it_a_tie(self) -> bool:
        """End the game as a tie if there is a deadlock. Return whether it is one."""
        if self.deadlock():
            self.record.tie = True
            self._save()
            self.dismiss_bots()
        return self.is_tied

    def ensure_saved(self) -> bool:
        """Save again if the file was lost or changed, and return whether the game is on disk."""
        if self.file and not self.file.holds_the_game():
            self._save()
        return bool(self.file and self.file.is_current)

    def seat_bots(self) -> None:
        """Load the bots unless they are seated. This happens by itself when one is to move.

        They are taken through the record, so that their memory and their chance are as they were.
        """
        if self._bots:
            return
        record, bots = self.record, {}
        for seat, spec in enumerate(record.opponents, start=1):
            seed = derive_seed(record.seed, f"seat {seat}")
            bots[seat] = Seat(self._provider.load_bot(spec, record.num_players, seed))
        game = record.deal()
        for move in record.moves:
            if move.seat != PERSON:
                bots[move.seat].ask_in(game)
            repeat_move(game, move)
        self._bots = bots

    def dismiss_bots(self) -> None:
        """Let the bots go. Should the game go on, fresh ones are seated."""
        bots, self._bots = self._bots, {}
        for bot in bots.values():
            bot.dismiss()

    def _require_turn(self, of_person: bool) -> None:
        if self.is_over:
            raise IllegalMove("the game is over")
        if self.persons_turn != of_person:
            raise IllegalMove(f"it is {self.names[self._game.current_player]}'s turn")

    def _make_move(
        self, decision: Decision, seconds: float | None = None, skipped: bool = False
    ) -> SeenMove:
        record, hinted = self.record, self.persons_turn and self.record.hint_given
        with defer_interrupts():  # The game, its record and its file change together.
            move = play_move(self._game, decision)
            move = replace(move, seconds=seconds, skipped=skipped, hinted=hinted)
            if move.reshuffle and record.reshuffles_ahead:
                move = reshuffled_like(self._game, move, record.reshuffles_ahead.pop(0))
            record.moves.append(move)
            record.hint_given = False
            self._save()
        self._asked_at = time.monotonic()
        if self.is_over:
            self.dismiss_bots()
        return move.seen_by(PERSON)

    def _take_back_moves(self, kept: int) -> None:
        record = self.record
        record.moves, undone = record.moves[:kept], record.moves[kept:]
        record.taken_back.append(TakenBack(kept + 1, undone[0].kind, undone[0].cards))
        record.reshuffles_ahead[:0] = [move.reshuffle for move in undone if move.reshuffle]
        record.hint_given = undone[0].hinted
        self._game = record.last_position()
        self.dismiss_bots()

    def _skippable_move(self, ask_coach: bool) -> Decision | None:
        if not self.persons_turn:
            return None
        return skippable_move(self._game, self.record.moves, self.coach if ask_coach else None)

    def _save(self) -> None:
        """Save the record. A game goes on whatever happens to its file."""
        if not self.file:
            return
        before, self.save_problem = self.save_problem, self.file.try_to_save(self.record)
        if self.save_problem and self.save_problem != before:
            warnings.warn(describe_save_problem(self.save_problem), stacklevel=1)


# Dealing games, and playing several in a row with a running score.


def deal_record(
    provider: BotProvider,
    opponents: tuple[str, ...],
    name: str | None = None,
    seed: int | None = None,
    deck: CardList | None = None,
    first: int | None = None,
) -> Record:
    """The record of a new game that starts now."""
    seed = secrets.randbits(63) if seed is None else seed
    record = Record.of_deal(Game(len(opponents) + 1, seed, deck, first), seed, name, opponents)
    record.started = datetime.now(UTC)
    set_opponents(record, opponents, provider)
    return record


def set_opponents(record: Record, opponents: tuple[str, ...], provider: BotProvider) -> None:
    """Write into a record which bots have its other seats."""
    record.opponents = opponents
    bots = [provider.describe_bot(spec) for spec in opponents]
    record.rivals = tuple(short_name(name) for name, _ in bots)
    first_seat = record.fingerprints[0] if record.fingerprints else ""
    record.fingerprints = first_seat, *(fingerprint for _, fingerprint in bots)


class GameSeries:
    """A person's games in a row. ``controller`` runs the current one.

    If the first game has a file, so has each later one. ``other_results`` gives games that are
    played elsewhere, and belong in the running score.
    """

    def __init__(
        self,
        record: Record,
        provider: BotProvider,
        file: RecordFile | None = None,
        other_results: Callable[[], Iterable[GameResult]] = tuple,
    ) -> None:
        self.controller, self.provider = Controller(record, provider, file), provider
        self._first_path, self._other_results = file and file.path, other_results
        self._earlier: list[GameResult] = []

    def play_again(self, opponents: tuple[str, ...] | None = None) -> None:
        """Deal a new game. Against other opponents, the score starts afresh."""
        last = self.controller
        last.ensure_saved()
        last.dismiss_bots()
        opponents = last.record.opponents if opponents is None else opponents
        record = deal_record(
            self.provider, opponents, None if last.record.bot else last.record.name
        )
        file = RecordFile(next(free_paths(self._first_path))) if self._first_path else None
        self.controller = Controller(record, self.provider, file)
        self._earlier = [*self._earlier, last.result] if opponents == last.record.opponents else []

    def score(self) -> str:
        """The games against these opponents so far, as a sentence."""
        results = [*self._other_results(), *self._earlier, self.controller.result]
        return describe_results(results, alone=not self.controller.record.opponents)
