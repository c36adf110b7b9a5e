"""The one fact that separates a better move from a worse one.

A reason is read from the observation, and is true of the position. It is no account of the
network's workings.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fourkind_env.games.words import a_rank, listed, so_many
from fourkind_env.layout import (
    AMONG_RIVALS,
    DISCARD,
    DRAW,
    DRAW_PILE,
    HAND_SIZE,
    HELD,
    MAX_DRAW_PILE,
    NUM_ACTIONS,
    PASSED,
    SHOWN,
    THROWN,
    UNACCOUNTED,
    Observations,
    rank_rows,
    table_features,
)
from fourkind_env.model.cards import rank_name
from fourkind_env.model.facts import buried_copies, reachable_ranks
from fourkind_env.model.positions import sure_moves

NO_SINGLE_FACT = (
    "no single fact decides it, but the better move wins more often when the game is played on"
)
_LATE = 20  # cards in the draw pile, by when a rank that nobody has seen is suspicious
_LAST_CARDS = 6  # With so few in the draw pile, it matters who brings about the reshuffle.


def reason_for(better: int, worse: int, observation: Observations, names: Sequence[str]) -> str:
    position, both = _Position(observation, names), np.zeros((1, NUM_ACTIONS), dtype=np.int8)
    both[0, [better, worse]] = 1
    (wins,), (loses,) = sure_moves(observation[None], both)
    if wins[better] and not wins[worse]:
        fact = "the better move gives you four of a kind"
    elif loses[worse] and not loses[better]:
        fact = position.what_is_handed_over(worse)
    elif better >= DISCARD:
        fact = next(position.between_discards(better - DISCARD, worse - DISCARD), NO_SINGLE_FACT)
    else:
        fact = next(position.between_takes(better, worse), NO_SINGLE_FACT)
    return f"{fact[0].upper()}{fact[1:]}."


class _Position:
    """The methods that yield facts give the most telling first."""

    def __init__(self, observation: Observations, names: Sequence[str]) -> None:
        self._rows, self._names = rank_rows(observation), names
        self._counts = self._rows.astype(int)
        self._held = self._counts[:, HELD]
        self._shown = self._counts[:, list(SHOWN[1:])]
        self._reach, self._buried = reachable_ranks(observation), buried_copies(observation)
        self._draw_pile = round(table_features(observation)[DRAW_PILE] * MAX_DRAW_PILE)

    def what_is_handed_over(self, action: int) -> str:
        in_reach = [action - DISCARD, *self._reach] if action >= DISCARD else self._reach[action:]
        rank = max(in_reach, key=lambda rank: self._shown[rank, 0] + in_reach.count(rank))

        return f"{self._known_to_hold(rank, rival=0)}, and could pick up the rest and win"

    def between_discards(self, thrown: int, kept: int) -> Iterator[str]:
        held, shown = self._held, self._shown.max(axis=1)
        if shown[kept] > max(1, shown[thrown]):
            yield f"{self._known_to_hold(kept)}, so keep yours back"
        if held[kept] > held[thrown]:
            yield f"your {so_many(held[kept], kept)} are worth keeping together"
        if shown[kept] > shown[thrown]:
            yield f"{self._known_to_hold(kept)}, so keep yours back"
        if self._counts[kept, AMONG_RIVALS] > self._counts[thrown, AMONG_RIVALS]:
            yield f"{self._with_rivals(kept)}, so keep yours back"
        unseen = self._counts[:, UNACCOUNTED]
        if len(self._names) > 1 and self._draw_pile <= _LATE and unseen[kept] == 3 > unseen[thrown]:
            yield f"three {rank_name(kept, 3)} have not turned up, and a rival may be after them"
        if self._out_of_play(thrown) > self._out_of_play(kept):
            yield from self._setbacks(thrown)
        for seat, name in list(enumerate(self._names))[1:]:
            for columns, deed in ((THROWN, "thrown away"), (PASSED, "passed over")):
                refused = (
                    self._rows[thrown, columns[seat]] and not self._counts[thrown, SHOWN[seat]]
                )
                if refused and not self._has_refused(seat, kept):
                    yield f"{name} has {deed} {a_rank(thrown)}, so is unlikely to want one"
        if self._counts[thrown, SHOWN[0]] > self._counts[kept, SHOWN[0]]:
            yield f"the table knows that you hold {a_rank(thrown)}, and can block that rank"
        if unseen[kept] > unseen[thrown]:
            yield f"more {rank_name(kept, 2)} than {rank_name(thrown, 2)} have yet to turn up"

    def between_takes(self, better: int, worse: int) -> Iterator[str]:
        extra = self._reach[min(better, worse) : max(better, worse)]
        taken = self._reach[: max(better, worse)]
        totals = {rank: self._held[rank] + taken.count(rank) for rank in extra}
        wanted = max(totals, key=lambda rank: totals[rank])
        if better > worse:
            has_room = totals[wanted] >= self._held.max() or self._held.max() < HAND_SIZE - 1
            if totals[wanted] > 1 and has_room:
                yield f"the better move gives you {so_many(totals[wanted], wanted)}"
            elif totals[wanted] > 1:
                yield from self._setbacks(int(self._held.argmax()))
            for rank in extra:
                if self._shown[rank].any():
                    yield f"{self._known_to_hold(rank)}, and picking up takes one away"
        elif totals[wanted] == 1:
            yield f"you hold no {listed([rank_name(rank) for rank in totals], 'or')}"
        else:
            yield from self._setbacks(wanted)
            best = int(self._held.argmax())
            if (
                better == DRAW
                and self._held[best] > totals[wanted]
                and self._counts[best, UNACCOUNTED]
            ):
                yield f"you hold {so_many(self._held[best], best)}, and a draw may bring another"
            if not self._counts[wanted, SHOWN[0]]:
                yield f"picking up {a_rank(wanted)} shows the table what you collect"
        if DRAW in (better, worse) and self._draw_pile <= _LAST_CARDS:
            yield "the reshuffle is near, and a draw changes who plays first after it"
        if better > worse and totals[wanted] == 1:
            yield f"picking up {a_rank(wanted)} is a bluff, and hides what you really collect"

    def _setbacks(self, rank: int) -> Iterator[str]:
        if self._shown[rank].any():
            yield f"{self._known_to_hold(rank)}, which blocks that rank"
        if self._counts[rank, AMONG_RIVALS]:
            yield self._with_rivals(rank)
        if buried := self._buried[rank]:
            are = "is" if buried == 1 else "are"
            yield f"{so_many(buried, rank)} {are} buried, so that rank must wait for the reshuffle"

    def _with_rivals(self, rank: int) -> str:
        copies = so_many(self._counts[rank, AMONG_RIVALS], rank)
        return f"the reshuffle showed that your rivals hold {copies}"

    def _out_of_play(self, rank: int) -> int:
        return int(self._buried[rank] + self._shown[rank].sum() + self._counts[rank, AMONG_RIVALS])

    def _has_refused(self, seat: int, rank: int) -> bool:
        return bool(self._rows[rank, THROWN[seat]] or self._rows[rank, PASSED[seat]])

    def _known_to_hold(self, rank: int, rival: int | None = None) -> str:
        rival = int(self._shown[rank].argmax()) if rival is None else rival
        return (
            f"{self._names[rival + 1]} is known to hold {so_many(self._shown[rank, rival], rank)}"
        )
