"""The coach: what each move is worth, judged only by what the player knows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.playouts import playouts
from fourkind_env.games.advice import Advice
from fourkind_env.layout import DISCARD, DRAW, NUM_ACTIONS, Masks, Observations
from fourkind_env.model.positions import table_sizes
from fourkind_env.model.rewards import chance_from

from ..bots.lookahead import win_chances
from ..bots.shipped import Master
from ..bots.solver import turns_after_discard, turns_between_turns
from .hunches import hunches_about
from .reasons import reason_for

# Games played to their end are too noisy to tell moves apart in time. So they stop after ROUNDS,
# and win_chances judges where they have got to.
ROUNDS = 2
SAMPLES = {2: 768, 3: 320, 4: 176}  # by table size, for about the same time
STANDARD_ERRORS = 3  # A review makes hundreds of comparisons, so 2 would find false mistakes.
_SEED = 0  # The same position always gets the same advice.
_CERTAIN = 0.97


class MasterCoach:
    def advise(self, observation: Observations, mask: Masks) -> Advice:
        legal, players = np.flatnonzero(mask).tolist(), int(table_sizes(observation[None])[0])
        if players == 1:
            return _by_the_solver(observation, legal)
        chance = float(win_chances(observation[None])[0])
        if len(legal) == 1:
            return Advice({legal[0]: chance}, {legal[0]: 0.0}, alone=False)

        master = Master(_SEED)
        habit = master.probabilities(observation[None], mask[None])[0, legal]
        outcomes = _outcomes(observation, mask, master, players)[:, legal]
        outlooks = _levelled(outcomes.mean(axis=0), habit, chance)
        # Among moves that the samples cannot tell from the top one, master's habit decides.
        level = outlooks.max() - outlooks <= _noise(outcomes, int(outlooks.argmax()))
        best = int(np.where(level, habit, -1).argmax())
        outlooks = np.minimum(outlooks, outlooks[best])
        order = sorted(range(len(legal)), key=lambda place: (place != best, -outlooks[place]))
        return Advice(
            {legal[place]: float(outlooks[place]) for place in order},
            dict(zip(legal, _noise(outcomes, best).tolist(), strict=True)),
            alone=False,
        )

    def reason(
        self, better: int, worse: int, observation: Observations, names: Sequence[str]
    ) -> str:
        return reason_for(better, worse, observation, names)


def _by_the_solver(observation: Observations, legal: list[int]) -> Advice:
    if legal == [DRAW]:
        turns = {DRAW: float(turns_between_turns(observation[None])[0])}
    else:
        after = turns_after_discard(observation[None])[0]
        turns = {action: 1 + round(float(after[action - DISCARD]), 9) for action in legal}
    ranked = dict(sorted(turns.items(), key=lambda entry: entry[1]))
    return Advice(ranked, dict.fromkeys(legal, 0.0), alone=True)


def _outcomes(
    observation: Observations, mask: Masks, master: Master, players: int
) -> NDArray[np.float64]:
    """The chance of winning, by sampled game and action."""
    outcomes = np.zeros((SAMPLES[players], NUM_ACTIONS))
    position, hunches = (observation[None], mask[None]), hunches_about(observation[None])
    for games in playouts(*position, master, len(outcomes), ROUNDS, _SEED, hunches):
        chances = chance_from(games.returns, players).round(9)
        chances[games.cut_off] = win_chances(games.observations[games.cut_off])
        outcomes[games.samples, games.actions] = chances
    return outcomes


def _noise(outcomes: NDArray[np.float64], place: int) -> NDArray[np.float64]:
    gaps = outcomes - outcomes[:, [place]]
    return np.asarray(STANDARD_ERRORS * gaps.std(axis=0) / np.sqrt(len(outcomes)))


def _levelled(
    outlooks: NDArray[np.float64], habit: NDArray[np.float32], chance: float
) -> NDArray[np.float64]:
    """Scale all the odds alike, so that master's own choice gives the calibrated chance.

    The hunches are rough, so sampled rivals are a little weaker or stronger than real ones.
    """
    sampled, real = np.clip([outlooks @ habit, chance], 1 - _CERTAIN, _CERTAIN)
    for_it = outlooks * real / sampled
    return np.asarray(for_it / (for_it + (1 - outlooks) * (1 - real) / (1 - sampled)))
