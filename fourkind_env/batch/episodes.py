"""Tables at which the caller plays: the driver under the environments and training."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from ..engine import kernels
from ..engine.status import CALLER, FORFEITED
from ..layout import Masks, Observations
from ..model.game import arrange_deal, checked_action, why_illegal
from ..model.positions import hands_at
from ..support.errors import IllegalMove, InputError
from ..support.seeds import derive_seed
from .opponents import Opponents
from .seating import Where
from .tables import LEARNER, NOBODY, Indices, StepResult, Tables

UNKNOWN_SEED = -1  # as in Gymnasium

# What the compact environments' info has in place of ``final_info`` until the last step.
EMPTY_FINAL_INFO = {"winner": NOBODY, "is_success": False, "illegal_action": False}


class Episodes(Tables):
    """Tables at which the caller plays episodes, one step at a time.

    A game that ends before the caller can move is dealt again, so every episode has a step.
    """

    max_redeals = 100

    def __init__(self, count: int, num_players: int, max_rounds: int | None, **options: Any):
        super().__init__(count, num_players, max_rounds, **options)
        self._seeds = np.full(self.count, UNKNOWN_SEED, dtype=object)  # of any size

    # Who plays.

    def seat_opponents(
        self, opponents: Opponents, where: Where = slice(None), self_play: bool = False
    ) -> None:
        """Fill all seats but seat 0, as ``Seating.seat_opponents`` does."""
        self._seating.seat_opponents(self._array, opponents, where, self_play)

    def rivals(self, where: slice = slice(None)) -> NDArray[np.str_]:
        """The specs of those who play the current games, by table and seat from seat 1 on."""
        self.require_dealt()
        return self._seating.rivals(self._array[where])

    def opponents_at(self, index: int) -> Opponents:
        return self._seating.opponents[index]

    def portable(self, opponents: Opponents) -> Opponents:
        """Opponents that are seated, in a form that can be pickled."""
        return self._seating.portable(opponents)

    # How things stand.

    def require_dealt(self) -> None:
        if not self._array["deals"][0]:
            raise ResetNeeded("there is no game before the first reset()")

    def seed_at(self, index: int) -> int:
        """The seed from which a table's deals follow."""
        return int(self._seeds[index])

    def hands(self) -> NDArray[np.int8]:
        """Copies by table, seat and rank, in playing order from the observer."""
        self.require_dealt()
        return hands_at(self._array, self._observers())

    def seen_from(self, seat: int, where: Indices) -> tuple[Observations, Masks]:
        """What a seat sees at these tables, if it is to move there or their episodes are over."""
        observations = np.empty((len(where), self.num_features), dtype=np.float32)
        masks = np.empty((len(where), self.num_actions), dtype=np.int8)
        kernels.show_seat(self._array, where, seat, self._compact_seats, observations, masks)
        return observations, masks

    def mask_at(self, index: int) -> Masks:
        """The caller's legal actions at one table."""
        self.require_dealt()
        mask = np.empty(self.num_actions, dtype=np.int8)
        kernels.mask_table(self._array, index, self._compact_seats, mask)
        return mask

    def final_info(self, status: int, index: int, seat: int = LEARNER) -> dict[str, Any]:
        """What the last step of a table's episode adds to a seat's info."""
        winner = int(self._array["winner"][index])
        info = {"winner": winner, "is_success": winner == seat}
        if status == FORFEITED and seat == self._array["current"][index]:
            info["illegal_action"] = True
        return info

    # Playing.

    def use_generator(self, generator: np.random.Generator, where: Where = slice(None)) -> None:
        """Let a generator decide the deals to come, and the bots' choices."""
        seed = int(generator.integers(2**63))
        for index in self.everywhere[where].tolist():
            self._array["game_rng"][index] = derive_seed(seed, f"table {index}")
        self._seeds[where] = UNKNOWN_SEED
        self._seating.reseed(seed)

    def reset(
        self,
        seeds: Sequence[int | None],
        options: Mapping[str, Any] | None = None,
        where: Indices | None = None,
    ) -> StepResult:
        """Deal anew, at all tables or some. A table whose seed is None goes on with its stream.

        The options are ``deck`` and ``first_player``. Bad ones leave the tables as they were.
        """
        if where is None:
            where = self.everywhere
        if len(where) < self.count and not self.in_play:
            raise ResetNeeded("reset all the tables before resetting only some")
        before = self._array[where]
        fresh, used = before.copy(), self._seeds[where]
        for position, seed in enumerate(seeds):
            if seed is not None or not fresh["game_rng"][position]:  # It has no stream yet.
                used[position] = derive_seed(None) if seed is None else seed
                fresh["game_rng"][position] = derive_seed(used[position])
        arrange_deal(fresh, (options or {}).get("deck"), (options or {}).get("first_player"))
        fresh["abandoned"] = True
        if seeds[0] is not None:
            self._seating.reseed(seeds[0])

        was_in_play = self.in_play
        self._array[where] = fresh
        result = self._new_result()
        self.restart(where, result)
        if result.done[where].any():
            self._array[where], self.in_play = before, was_in_play
            raise InputError("with this deck the game is over before the first step")
        self._seeds[where] = used
        if len(where) < self.count:
            others = np.delete(self.everywhere, where)
            for seat in range(self.num_players):
                its = others[self._observers()[others] == seat]
                result.observations[its], result.masks[its] = self.seen_from(seat, its)
        return result

    def step(self, actions: ArrayLike, strict: bool) -> StepResult:
        """Make the caller's move at each table, or deal where the episode had ended.

        An illegal move forfeits its game. If ``strict``, it raises before any table has moved.
        """
        if not self.in_play:
            raise ResetNeeded("call reset() before step()")
        given = np.asarray(actions)
        if given.shape != (self.count,) or given.dtype.kind not in "iu":
            raise InputError(
                f"expected one integer action for each of {self.count} tables, "
                f"not {given.dtype} values in the shape {given.shape}"
            )
        moves = given.astype(np.int64)
        refused = kernels.first_illegal_action(
            self._array, moves, self.num_actions, strict, self._compact_seats
        )
        if refused != NOBODY:
            raise IllegalMove(f"table {refused}: {self._why_illegal(refused, given[refused])}")
        result = self._new_result()
        self._play(self.everywhere, moves, result)
        return result

    def restart(self, ended: Indices, result: StepResult) -> None:
        """Deal at tables whose episodes have ended, and overwrite their rows of the result."""
        self._deal(ended, result)

    def abandon(self, where: Where) -> None:
        """End the episodes here, so that the next step deals."""
        self._array["abandoned"][where] = True
        self.end_games(where)

    def _observers(self) -> NDArray[np.int8]:
        """Whose view each table shows: the mover's, unless its game ended in a bot's turn."""
        seats = self.seats_to_move
        seats[self._array["movers"][self.everywhere, seats] != CALLER] = LEARNER
        return seats

    def _why_illegal(self, index: int, action: object) -> str:
        try:
            action = checked_action(action, self.num_actions)
        except IllegalMove as error:
            return str(error)
        if self.compact:
            return f"the mask forbids action {action}"
        return why_illegal(self.game(index), action)
