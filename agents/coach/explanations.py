"""Why one move is worse than another: the kind of mistake, and the fact that explains the gap.

A group that a rival may hold counts only if the gap really lies in the sampled games in which it
holds that. Other facts count only where no such group does. Otherwise there is no reason.
"""

from collections.abc import Iterator

import numpy as np

from fourkind_env.games.advice import Explanation, HandChances, MistakeKind
from fourkind_env.games.phrases import a_rank, probably_holds, sentence, so_many
from fourkind_env.layout import (
    AMONG_RIVALS,
    DISCARD,
    HAND_SIZE,
    HELD,
    NUM_ACTIONS,
    SHOWN,
    Observations,
    rank_rows,
)
from fourkind_env.model.cards import rank_name
from fourkind_env.model.discard_pile import buried_copies, reachable_ranks
from fourkind_env.model.move import Kind, kind_of
from fourkind_env.model.positions import sure_moves
from fourkind_env.support.text import join_words

from .simulation import Simulation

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
