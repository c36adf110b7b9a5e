"""The coach: what each move is worth, judged only by what the player knows."""

from dataclasses import dataclass, replace

import numpy as np

from fourkind_env.games.advice import Advice, HandChances
from fourkind_env.layout import DISCARD, DRAW, Masks, Observations
from fourkind_env.model.game import Game
from fourkind_env.model.move import Kind, kind_of
from fourkind_env.model.positions import table_sizes

from ..bots.shipped import Master
from ..bots.solver import turns_after_discard, turns_between_turns
from .explanations import Explainer
from .reading import hand_chances, hand_log_odds
from .simulation import Simulation, simulate_moves


@dataclass(frozen=True)
class MasterCoach:
    """The coach that tries each move with ``master`` in every seat, and alone asks the solver."""

    opponents: tuple[str, ...] | None = None  # specs, of which it knows the built-in ones

    def read_hands(self, observation: Observations) -> HandChances:
        return np.asarray(hand_chances(observation[None], self.opponents)[0])

    def advise(self, observation: Observations, mask: Masks) -> Advice:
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
        preferences = Master().probabilities(observation[None], mask[None])[0]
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
