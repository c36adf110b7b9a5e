"""The coach: what each move is worth, judged only by what the player knows."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fourkind_env.games.advice import Advice
from fourkind_env.layout import DISCARD, DRAW, Masks, Observations
from fourkind_env.model.game import Game
from fourkind_env.model.move import Kind, kind_of
from fourkind_env.model.positions import table_sizes

from ..bots.shipped import Master
from ..bots.solver import turns_after_discard, turns_between_turns
from .lessons import Position
from .reading import hand_chances, hunches_about
from .trials import Trials, try_moves


@dataclass(frozen=True)
class MasterCoach:
    opponents: tuple[str, ...] | None = None  # specs, of which it knows the built-in ones

    def read_hands(self, observation: Observations) -> NDArray[np.float64]:
        return np.asarray(hand_chances(observation[None], self.opponents)[0])

    def advise(self, observation: Observations, mask: Masks) -> Advice:
        trials = None
        if table_sizes(observation[None])[0] == 1:
            advice = _by_the_solver(observation, np.flatnonzero(mask).tolist())
        else:
            trials = try_moves(observation, mask, hunches_about(observation[None], self.opponents))
            advice = self._by_trials(observation, mask, trials)
        if not (worse := list(filter(advice.is_sure, advice.outlooks))):
            return advice
        position = Position(observation, self.read_hands(observation), trials)
        return replace(advice, lessons={it: position.lesson(advice.best, it) for it in worse})

    def _by_trials(self, observation: Observations, mask: Masks, trials: Trials) -> Advice:
        outlooks, habit = (
            trials.outlooks(),
            Master().probabilities(observation[None], mask[None])[0],
        )
        # Among moves that the games cannot tell from the top one, master's habit decides.
        top = max(outlooks, key=lambda action: outlooks[action])
        level = [it for it in outlooks if outlooks[top] - outlooks[it] <= trials.noise(top, it)]
        best = max(level, key=lambda action: habit[action])
        if kind_of(best) is Kind.PICK_UP:
            outlooks = self._as_the_next_advice_will(observation, best, outlooks)
        order = sorted(outlooks, key=lambda action: (action != best, -outlooks[action]))
        return Advice(
            {action: min(outlooks[action], outlooks[best]) for action in order},
            {action: trials.noise(best, action) for action in order},
            alone=False,
        )

    def _as_the_next_advice_will(
        self, observation: Observations, pick_up: int, outlooks: dict[int, float]
    ) -> dict[int, float]:
        """A pick-up shows nothing new, so it is worth just what the best discard after it is.

        The other moves' odds are scaled alike, which leaves a sure loss a sure loss.
        """
        game = Game.sample(observation, seed=0)
        game.pick_up(pick_up)
        then = self.advise(game.observation(), game.action_mask())
        real, tried = then.outlooks[then.best], outlooks[pick_up]
        odds = real * (1 - tried) / (tried * (1 - real)) if 0 < tried < 1 and 0 < real < 1 else 1
        scaled = {action: odds * it / (odds * it + 1 - it) for action, it in outlooks.items()}
        return scaled | {pick_up: real}


def _by_the_solver(observation: Observations, legal: list[int]) -> Advice:
    if legal == [DRAW]:
        turns = {DRAW: float(turns_between_turns(observation[None])[0])}
    else:
        after = turns_after_discard(observation[None])[0]
        turns = {action: 1 + round(float(after[action - DISCARD]), 9) for action in legal}
    ranked = dict(sorted(turns.items(), key=lambda entry: entry[1]))
    return Advice(ranked, dict.fromkeys(legal, 0.0), alone=True)
