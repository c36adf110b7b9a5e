"""The coach: the champion's move, with a reason that is true of the position.

A reason is made of facts read from the observation. It is no account of the network's workings.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fourkind_env.layout import (
    AMONG_RIVALS,
    DISCARD,
    DISCARDS_OWED,
    DRAW,
    DRAW_PILE,
    HELD,
    MAX_DRAW_PILE,
    PASSED,
    SHOWN,
    THROWN,
    UNACCOUNTED,
    Masks,
    Observations,
    rank_rows,
    table_features,
)
from fourkind_env.model.cards import rank_name
from fourkind_env.model.facts import buried_copies, reachable_ranks
from fourkind_env.play.controller import Advice
from fourkind_env.play.words import NUMBERS, a_rank, listed, so_many

from ..bots.champion import Champion, winning_moves

_MOST_FACTS = 3


class ChampionCoach:
    def __init__(self) -> None:
        self._champion = Champion()

    def advise(self, observation: Observations, mask: Masks, names: Sequence[str]) -> Advice:
        chances = self._champion.probabilities(observation[None], mask[None])[0]
        ranked = sorted(np.flatnonzero(mask).tolist(), key=lambda action: -chances[action])
        return Advice(
            tuple((action, float(chances[action])) for action in ranked),
            reason_for(ranked[0], observation, mask, names),
        )


def reason_for(action: int, observation: Observations, mask: Masks, names: Sequence[str]) -> str:
    position = _Position(observation, names)
    if winning_moves(observation[None], mask[None])[0, action]:
        facts = ["that gives you four of a kind"]
    elif action == DRAW:
        facts = list(position.for_drawing())
    elif action < DISCARD:
        facts = list(position.for_picking_up(action))
    else:
        facts = list(position.for_discarding(action - DISCARD))
    sentence = "; ".join(list(dict.fromkeys(facts))[:_MOST_FACTS])
    return f"{sentence[0].upper()}{sentence[1:]}."


class _Position:
    """Each method yields facts, the most telling first."""

    def __init__(self, observation: Observations, names: Sequence[str]) -> None:
        self._rows = rank_rows(observation)
        self._counts = self._rows.astype(int)
        self._held = self._counts[:, HELD]
        self._hand: list[int] = np.flatnonzero(self._held).tolist()
        self._draw_pile_size = round(table_features(observation)[DRAW_PILE] * MAX_DRAW_PILE)
        self._last_discard = table_features(observation)[DISCARDS_OWED] == 1
        self._rivals = list(enumerate(names))[1:]
        self._reach = reachable_ranks(observation)
        self._buried_copies = buried_copies(observation)

    def for_drawing(self) -> Iterator[str]:
        matches = [rank for rank in self._reach if self._held[rank]]
        if not self._reach:
            yield "there is nothing to pick up"
        elif not matches:
            ranks = [rank_name(rank) for rank in dict.fromkeys(self._reach)]
            yield f"you hold no {listed(ranks, 'or')}"
        for rank in matches:
            yield from self._setbacks(rank)
        best = max(self._hand, key=self._promise)
        if best in matches and not self._counts[best, SHOWN[0]]:
            yield f"picking up {a_rank(best)} would show the table what you collect"
        yield self._prospects(best)

    def for_picking_up(self, count: int) -> Iterator[str]:
        taken = self._reach[:count]
        wanted = max(reversed(taken), key=lambda rank: self._held[rank] + taken.count(rank))
        total = self._held[wanted] + taken.count(wanted)
        if total > 1:
            yield f"that gives you {so_many(total, wanted)}"
        for rank in taken:
            yield from self._collectors(rank)
        yield self._unseen(wanted)
        if total == 1:
            yield "picking up leaves the draw pile as it is"

    def for_discarding(self, rank: int) -> Iterator[str]:
        yield from self._buried(rank)
        others = [other for other in self._hand if other != rank]
        for other in others if self._last_discard else []:
            for fact in self._collectors(other):
                yield f"{fact}, and you keep {a_rank(other)} back"
        if self._held[rank] == 1:
            yield f"it is your only {rank_name(rank)}"
        for seat, name in self._rivals:
            if self._counts[rank, SHOWN[seat]]:
                continue
            if self._rows[rank, THROWN[seat]]:
                yield f"{name} has thrown away {a_rank(rank)}"
            elif self._rows[rank, PASSED[seat]]:
                yield f"{name} has passed over {a_rank(rank)}"
        yield self._prospects(max(others, key=self._promise))

    def _promise(self, rank: int) -> tuple[int, int]:
        return self._held[rank], self._counts[rank, UNACCOUNTED]

    def _prospects(self, rank: int) -> str:
        return f"you hold {so_many(self._held[rank], rank)}, and {self._unseen(rank)}"

    def _unseen(self, rank: int) -> str:
        unseen = min(self._counts[rank, UNACCOUNTED], self._draw_pile_size)
        return f"{NUMBERS[unseen]} more {rank_name(rank, unseen)} could be in the draw pile"

    def _setbacks(self, rank: int) -> Iterator[str]:
        yield from self._buried(rank)
        yield from self._collectors(rank)
        if among_rivals := self._counts[rank, AMONG_RIVALS]:
            yield f"the reshuffle showed that your rivals hold {so_many(among_rivals, rank)}"

    def _buried(self, rank: int) -> Iterator[str]:
        if buried := self._buried_copies[rank]:
            verb = "is" if buried == 1 else "are"
            yield f"{so_many(buried, rank)} {verb} buried until the reshuffle"

    def _collectors(self, rank: int) -> Iterator[str]:
        for seat, name in self._rivals:
            if shown := self._counts[rank, SHOWN[seat]]:
                yield f"{name} is known to hold {so_many(shown, rank)}"
