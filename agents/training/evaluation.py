"""Measuring a bot as it trains, on deals that stay the same and that it never learns from."""

import time

from fourkind_env.support.seeds import derive_seed

from ..bots.specs import Bots, read_bot
from ..bots.stochastic import NetworkAgent
from ..networks.network import Network
from ..networks.policy_file import Policy
from ..runs.results import PERIODIC_GAMES, evaluate
from ..runs.settings import Settings

TIME_SHARE = 0.05  # of training. This leaves room within a tenth for the closing games.


class PeriodicEvaluator:
    """Plays the eval opponents. It has its own bots and random streams, so it changes no weight.

    Attributes:
        latest: The share of wins against each, when they were last played.
    """

    def __init__(self, settings: Settings, bots: Bots) -> None:
        self.latest: dict[str, float] = {}
        self._players, self._seed = settings.players, derive_seed(settings.seed, "evaluation")
        self._bots = {
            spec: read_bot(bots[spec].load(self._seed, players=self._players))
            for spec in settings.eval_opponents
        }
        self._began, self._seconds_spent = time.perf_counter(), 0.0

    def is_due(self) -> bool:
        return self._seconds_spent <= TIME_SHARE * (time.perf_counter() - self._began)

    def evaluate(self, policy: Policy) -> dict[str, float]:
        """Play them all, and return the new ``latest``."""
        began = time.perf_counter()
        learner = read_bot(NetworkAgent(Network(policy), "the learner"))
        self.latest = {
            spec: evaluate(learner, bot, self._players, PERIODIC_GAMES, self._seed).win
            for spec, bot in self._bots.items()
        }
        self._seconds_spent += time.perf_counter() - began
        return self.latest
