"""The coach: it plays each move out, and says what it is worth and why."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fourkind_env.cards import rank_name
from fourkind_env.engine.rules import chance_from
from fourkind_env.game import Game, Kind, kind_of
from fourkind_env.layout import (
    AMONG_RIVALS,
    DISCARD,
    DRAW,
    HAND_SIZE,
    HELD,
    NUM_ACTIONS,
    NUM_RANKS,
    SHOWN,
    Masks,
    Observations,
    rank_rows,
)
from fourkind_env.observations import (
    LogOdds,
    buried_copies,
    reachable_ranks,
    sure_moves,
    table_sizes,
)
from fourkind_env.support.text import join_words

from ..bots.built_in import MASTER, Shipped
from ..bots.lookahead import playouts, win_chances
from ..bots.solver import turns_after_discard, turns_between_turns
from .advice import Advice, Explanation, Grade, HandChances, MistakeKind
from .phrases import a_rank, probably_holds, sentence, so_many
from .reading import hand_chances, hand_log_odds

# Trying a position's moves on sampled games, with more games where the moves are close.


# Games played to their end are too noisy to tell moves apart in time. So they stop after ROUNDS,
# and win_chances judges where they have got to.
ROUNDS = 2
# By table size: the games for each move at first, and the most for all moves together.
FIRST_GAMES = {2: 256, 3: 128, 4: 64}
MOST_GAMES = {2: 12_000, 3: 4_000, 4: 1_000}
STANDARD_ERRORS = 3  # A review makes hundreds of comparisons, so 2 would find false mistakes.

Chances = NDArray[np.float64]


@dataclass(frozen=True)
class Simulation:
    """What came of each move in the sampled games."""

    outcomes: dict[int, Chances]  # by action, the chance of winning in each of the first games
    hands: NDArray[np.int8]  # by game, rival and rank

    def gaps(self, better: int, worse: int) -> Chances:
        """How much better the first action did, in each game in which both were tried."""
        shared = min(len(self.outcomes[better]), len(self.outcomes[worse]))
        return self.outcomes[better][:shared] - self.outcomes[worse][:shared]

    def noise(self, better: int, worse: int) -> float:
        """How large a mean gap between the two actions sampling alone might give."""
        gaps = self.gaps(better, worse)
        return float(STANDARD_ERRORS * gaps.std() / np.sqrt(len(gaps)))

    def outlooks(self) -> dict[int, float]:
        """Each action's chance. One that dropped out early is corrected for its games' luck."""
        longest, outlooks = max(self.outcomes.values(), key=len), {}
        for action, own in self.outcomes.items():
            luck = longest[: len(own)] - longest[: len(own)].mean()
            slope = (own @ luck) / ((luck @ luck) or 1)
            corrected = own.mean() + slope * (longest.mean() - longest[: len(own)].mean())
            outlooks[action] = float(np.clip(corrected, 0, 1))
        return outlooks


def simulate_moves(observation: Observations, mask: Masks, log_odds: LogOdds) -> Simulation:
    """Try the legal moves. The games follow from the position, so its advice never changes."""
    players, open_moves = int(table_sizes(observation[None])[0]), np.flatnonzero(mask).tolist()
    no_hands = np.zeros((0, players - 1, NUM_RANKS), dtype=np.int8)
    simulation = Simulation({action: np.zeros(0) for action in open_moves}, no_hands)
    games, left = FIRST_GAMES[players], MOST_GAMES[players]
    while games >= FIRST_GAMES[players]:
        simulation = _play_more_games(simulation, observation, open_moves, games, log_odds)
        left -= games * len(open_moves)
        open_moves = _unsettled(simulation, open_moves)
        if len(open_moves) == 1:
            break
        games = min(2 * len(simulation.hands), left // len(open_moves))
    return simulation


def _play_more_games(
    simulation: Simulation,
    observation: Observations,
    actions: list[int],
    games: int,
    log_odds: LogOdds,
) -> Simulation:
    mask = np.isin(np.arange(NUM_ACTIONS), actions).astype(np.int8)
    outcomes = np.zeros((NUM_ACTIONS, games))
    hands = np.zeros((games, *simulation.hands.shape[1:]), np.int8)
    position, seed = (observation[None], mask[None]), len(simulation.hands)
    for played in playouts(*position, Shipped(MASTER, seed), games, ROUNDS, seed, log_odds):
        chances = chance_from(played.returns, 1 + hands.shape[1]).round(9)
        chances[played.cut_off] = win_chances(played.observations[played.cut_off])
        outcomes[played.actions, played.samples] = chances
        assert played.hands is not None
        hands[played.samples] = played.hands[:, 1:]
    longer = {
        action: np.append(simulation.outcomes[action], outcomes[action]) for action in actions
    }
    return Simulation(simulation.outcomes | longer, np.concatenate([simulation.hands, hands]))


def _unsettled(simulation: Simulation, actions: list[int]) -> list[int]:
    """The leader, and the moves that more games might yet show to be mistakes, or not to be."""
    leader = max(actions, key=lambda action: simulation.outcomes[action].mean())

    def is_settled(action: int) -> bool:
        gap, noise = simulation.gaps(leader, action).mean(), simulation.noise(leader, action)
        return bool(gap > 2 * noise or gap + noise / 2 < Grade.INACCURACY.chance)

    return [action for action in actions if action == leader or not is_settled(action)]


# Why one move is worse than another: the kind of mistake, and the fact that explains the gap.
#
# A group that a rival may hold counts only if the gap really lies in the sampled games in which it
# holds that. Other facts count only where no such group does. Otherwise there is no reason.


Facts = Iterator[tuple[MistakeKind, str]]  # the most telling first

_TRIPLE = HAND_SIZE - 1


class Explainer:
    """Finds the reasons in one position. A lone game has no ``simulation``."""

    def __init__(
        self, observation: Observations, hands: HandChances, simulation: Simulation | None
    ) -> None:
        self._observation, self._hands, self._simulation = observation, hands, simulation
        self._counts = rank_rows(observation).astype(int)
        self._held, self._shown = self._counts[:, HELD], self._counts[:, list(SHOWN[1:])]
        self._reach, self._buried = reachable_ranks(observation), buried_copies(observation)

    def explain(self, better: int, worse: int) -> Explanation:
        kind, fact = next(self._facts(better, worse), (MistakeKind.OTHER, ""))
        return Explanation(kind, fact and sentence(fact))

    def _facts(self, better: int, worse: int) -> Facts:
        both = np.isin(np.arange(NUM_ACTIONS), [better, worse])
        (wins,), (loses,) = sure_moves(self._observation[None], both[None])
        is_discard = kind_of(worse) is Kind.DISCARD
        if wins[better] and not wins[worse]:
            yield MistakeKind.MISSING_A_WIN, "the better move gives you four of a kind"
        if loses[worse] and not loses[better]:
            left = [worse - DISCARD, *self._reach] if is_discard else self._reach[worse:]
            rank = max(left, key=lambda rank: self._shown[rank, 0] + left.count(rank))
            yield (
                MistakeKind.FEEDING,
                f"{self._known_to_hold(rank, 0)}, and could pick up the rest and win",
            )
        if is_discard:
            yield from self._between_discards(better, worse)
        elif better > worse:
            yield from self._for_taking_more(better, worse)
        else:
            yield from self._for_taking_less(better, worse)

    def _between_discards(self, better: int, worse: int) -> Facts:
        spare, kept, held = better - DISCARD, worse - DISCARD, self._held
        if group := self._wanted_by_a_rival(kept, better, worse):
            yield MistakeKind.FEEDING, f"{group}, so keep yours back"
        if held[kept] > held[spare]:
            yield (
                MistakeKind.BREAKING_UP,
                f"your {so_many(held[kept], kept)} are worth keeping together",
            )
        if held[spare] > held[kept] or self._out_of_play(spare) > self._out_of_play(kept):
            yield from self._against_collecting(spare)
        if held[spare] > held[kept] and (blocker := self._likely_blocker(spare)):
            yield MistakeKind.CLINGING, f"{blocker}, which blocks that rank"

    def _for_taking_more(self, better: int, worse: int) -> Facts:
        rank, copies = self._best_gain(worse, better)
        if copies > 1 and (copies >= _TRIPLE or self._held.max() < _TRIPLE):
            yield MistakeKind.OVERLOOKING, f"the better move gives you {so_many(copies, rank)}"
        for rank in self._reach[worse:better]:
            if group := self._wanted_by_a_rival(rank, better, worse):
                yield MistakeKind.FEEDING, f"{group}, and picking up keeps one out of reach"
        largest = int(self._held.argmax())
        if copies == 1 and self._held[largest] > 1 and (blocker := self._likely_blocker(largest)):
            yield MistakeKind.OVERLOOKING, f"{blocker}, and a bluff may get it to let go"

    def _for_taking_less(self, better: int, worse: int) -> Facts:
        (rank, copies), best = self._best_gain(better, worse), int(self._held.argmax())
        if copies == 1:
            names = [rank_name(rank) for rank in self._reach[better:worse]]
            yield MistakeKind.USELESS_PICK_UP, f"you hold no {join_words(names, 'or')}"
        if copies < self._held[best] == _TRIPLE:
            yield (
                MistakeKind.USELESS_PICK_UP,
                f"beside your {so_many(_TRIPLE, best)} there is no room for a pair",
            )
        yield from self._against_collecting(rank)
        if copies < _TRIPLE and not self._counts[rank, SHOWN[0]]:
            yield MistakeKind.SHOWING, f"picking up {a_rank(rank)} shows the table what you collect"

    def _best_gain(self, fewer: int, more: int) -> tuple[int, int]:
        """The rank that gains most from the larger pick-up's extra cards, and its copies then."""
        taken, extra = self._reach[:more], self._reach[fewer:more]
        copies = {rank: self._held[rank] + taken.count(rank) for rank in extra}
        best = max(copies, key=lambda rank: copies[rank])
        return best, copies[best]

    def _wanted_by_a_rival(self, rank: int, better: int, worse: int) -> str | None:
        """A rival's group of this rank in words, if the games with it carry most of the gap."""
        if self._simulation is None:
            return None
        gaps = self._simulation.gaps(better, worse)
        for copies in (_TRIPLE, 2):
            holds = (self._simulation.hands[: len(gaps), :, rank] >= copies).any(axis=1)
            share = gaps[holds].sum() / (gaps.sum() or np.inf)
            if share >= (1 + holds.mean()) / 2 - 1e-9:
                return self._likeliest_holder(rank, copies)
        return None

    def _likely_blocker(self, rank: int) -> str | None:
        """Who probably holds a card of this rank, in words, if anybody does.

        A block tells only after the sampled games have stopped, so they cannot confirm it.
        """
        nobody_holds_it = self._hands[:, rank, 0].prod()
        return self._likeliest_holder(rank, 1) if nobody_holds_it <= 0.5 else None

    def _likeliest_holder(self, rank: int, copies: int) -> str:
        chances = self._hands[:, rank, copies:].sum(axis=1)
        rival = int(chances.argmax())
        if self._shown[rank, rival] >= copies:
            return self._known_to_hold(rank, rival)
        return probably_holds(_rival(rival), copies, rank, chances[rival])

    def _against_collecting(self, rank: int) -> Facts:
        if self._shown[rank].any():
            holder = self._known_to_hold(rank, int(self._shown[rank].argmax()))
            yield MistakeKind.CLINGING, f"{holder}, which blocks that rank"
        if traced := self._counts[rank, AMONG_RIVALS]:
            yield (
                MistakeKind.CLINGING,
                f"the reshuffle showed that your rivals hold {so_many(traced, rank)}",
            )
        if buried := self._buried[rank]:
            cards = f"{so_many(buried, rank)} {'is' if buried == 1 else 'are'} buried"
            wanted = so_many(HAND_SIZE, rank)
            yield MistakeKind.CLINGING, f"{cards}, so you cannot get {wanted} before the reshuffle"

    def _out_of_play(self, rank: int) -> int:
        return int(self._buried[rank] + self._shown[rank].sum() + self._counts[rank, AMONG_RIVALS])

    def _known_to_hold(self, rank: int, rival: int) -> str:
        return f"{_rival(rival)} is known to hold {so_many(self._shown[rank, rival], rank)}"


def _rival(place: int) -> str:
    """A placeholder for a rival's name, which ``Explanation.reason`` fills in."""
    return f"{{{place + 1}}}"


# The coach judges only by what the player knows.


@dataclass(frozen=True)
class Coach:
    """It tries each move with ``master`` in every seat, and alone asks the solver."""

    opponents: tuple[str, ...] | None = None  # specs, of which it knows the built-in ones

    def read_hands(self, observation: Observations) -> HandChances:
        """What the rivals are likely to hold."""
        return np.asarray(hand_chances(observation[None], self.opponents)[0])

    def advise(self, observation: Observations, mask: Masks) -> Advice:
        """A judgement of the actions in the mask."""
        simulation = None
        if table_sizes(observation[None])[0] == 1:
            advice = _advice_from_solver(observation, np.flatnonzero(mask).tolist())
        else:
            log_odds = hand_log_odds(observation[None], self.opponents)
            simulation = simulate_moves(observation, mask, log_odds)
            advice = self._advice_from_simulation(observation, mask, simulation)
        if not (worse := list(filter(advice.is_sure, advice.outlooks))):
            return advice
        explainer = Explainer(observation, self.read_hands(observation), simulation)
        explanations = {action: explainer.explain(advice.best, action) for action in worse}
        return replace(advice, explanations=explanations)

    def _advice_from_simulation(
        self, observation: Observations, mask: Masks, simulation: Simulation
    ) -> Advice:
        outlooks = simulation.outlooks()
        top = max(outlooks, key=lambda action: outlooks[action])
        # Among moves that the games cannot tell from the top one, master's preference decides.
        as_good = [
            action
            for action, outlook in outlooks.items()
            if outlooks[top] - outlook <= simulation.noise(top, action)
        ]
        preferences = Shipped(MASTER).probabilities(observation[None], mask[None])[0]
        best = max(as_good, key=lambda action: preferences[action])
        if kind_of(best) is Kind.PICK_UP:
            outlooks = self._matched_to_next_advice(observation, best, outlooks)
        order = sorted(outlooks, key=lambda action: (action != best, -outlooks[action]))
        return Advice(
            {action: min(outlooks[action], outlooks[best]) for action in order},
            {action: simulation.noise(best, action) for action in order},
            alone=False,
        )

    def _matched_to_next_advice(
        self, observation: Observations, pick_up: int, outlooks: dict[int, float]
    ) -> dict[int, float]:
        """The outlooks, with the pick-up worth just what the best discard after it will be.

        A pick-up shows nothing new, so the two must agree. The odds of the other moves are scaled
        alike, which leaves a sure loss a sure loss.
        """
        game = Game.sample(observation, seed=0)
        game.pick_up(pick_up)
        then = self.advise(game.observation(), game.action_mask())
        real, tried = then.outlooks[then.best], outlooks[pick_up]
        odds = real * (1 - tried) / (tried * (1 - real)) if 0 < tried < 1 and 0 < real < 1 else 1
        scaled = {
            action: odds * chance / (odds * chance + 1 - chance)
            for action, chance in outlooks.items()
        }
        return scaled | {pick_up: real}


def _advice_from_solver(observation: Observations, legal: list[int]) -> Advice:
    if legal == [DRAW]:
        turns = {DRAW: float(turns_between_turns(observation[None])[0])}
    else:
        after = turns_after_discard(observation[None])[0]
        turns = {action: 1 + round(float(after[action - DISCARD]), 9) for action in legal}
    ranked = {action: turns[action] for action in sorted(turns, key=lambda action: turns[action])}
    return Advice(ranked, dict.fromkeys(legal, 0.0), alone=True)
