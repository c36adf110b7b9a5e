"""Measuring a bot as it trains, on deals that stay the same and that it never learns from."""

import time

from fourkind_env.support.seeds import derive_seed

from ..bots.loading import load_for_table
from ..networks.policy_file import Policy
from .results import YARDSTICK_GAMES, measure
from .settings import Settings

TIME_SHARE = 0.05  # This leaves room within a tenth for the measurements at the end.


class Yardsticks:
    """They have bots and random streams of their own, so the learning cannot feel them."""

    def __init__(self, settings: Settings) -> None:
        self.latest: dict[str, float] = {}
        self._players, self._seed = settings.players, derive_seed(settings.seed, "yardsticks")
        self._bots = {
            spec: load_for_table(spec, self._players, self._seed) for spec in settings.yardsticks
        }
        self._began, self._spent = time.perf_counter(), 0.0

    def are_due(self) -> bool:
        return self._spent <= TIME_SHARE * (time.perf_counter() - self._began)

    def measure(self, policy: Policy) -> dict[str, float]:
        """The share of wins against each."""
        began = time.perf_counter()
        self.latest = {
            spec: measure(
                policy, "the learner", bot, self._players, YARDSTICK_GAMES, self._seed
            ).win
            for spec, bot in self._bots.items()
        }
        self._spent += time.perf_counter() - began
        return self.latest
