"""The tables at which ``fourkind train`` learns: a mix of opponents, and self-play."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from fourkind_env.batch.tables import Opponent, Opponents
from fourkind_env.engine.episode import LEARNER

from ..bots.champion import Champion, champion_file
from ..bots.loading import load_agent
from ..bots.network import NetworkAgent, warn_if_untrained
from ..networks.policy_file import load_policy
from ..runs.settings import SELF, Settings
from .convert import TorchAgent
from .vec_env import FourKindVecEnv


class Outcome(NamedTuple):
    """What one step did at every table, seat by seat."""

    actors: NDArray[np.int8]  # the seat that moved
    rewards: NDArray[np.float64]  # by table and seat
    ended: NDArray[np.bool_]


class League(FourKindVecEnv):
    """Shares its tables equally among the run's opponents.

    At a ``self`` table the learner plays, and learns from, every seat: a step is the move of
    whichever seat is next. Some of those tables face ``past``, a snapshot, instead. The rewards of
    all seats go to ``outcomes``, from which ``SeatBuffer`` builds a trajectory for each.

    A game that is cut off counts as over, as it does in the arena: nearly all are deadlocks.
    """

    _rewards_every_seat = True

    def __init__(self, settings: Settings, device: torch.device, seed: int) -> None:
        self._settings = settings
        self._device = device
        self._seed = seed
        self.past = TorchAgent(settings.architecture, "a past snapshot", device)
        self.outcomes: list[Outcome] = []
        super().__init__(
            settings.num_envs, settings.players, settings.opponent, settings.max_rounds
        )
        self._games = np.zeros(self.num_envs)  # at each table, since the scores were last taken
        self._points = np.zeros(self.num_envs)

    def _seat(self, opponents: Opponents) -> None:
        settings = self._settings
        specs = np.resize(settings.opponent, settings.num_envs)
        self._tables_of = {spec: np.flatnonzero(specs == spec) for spec in settings.opponent}
        for spec, where in self._tables_of.items():
            if spec == SELF:
                where = where[: round(settings.past_share * len(where))]
            bot = self.past if spec == SELF else self._load(spec)
            for seat in range(1, settings.players):
                self._tables.seat(bot, seat, where, spec)

    def _load(self, spec: str) -> Opponent:
        agent, players = load_agent(spec, self._seed), self._settings.players
        # Networks play in torch here: NumPy's threads would compete with torch's for the cores.
        if isinstance(agent, NetworkAgent):
            warn_if_untrained(spec, agent.policy.players, players)
            return TorchAgent.of(agent.policy, spec, self._device)
        if isinstance(agent, Champion):
            policy = load_policy(champion_file(players))
            agent.networks[players] = TorchAgent.of(policy, spec, self._device)
        return agent

    def take_scores(self) -> dict[str, float]:
        """Seat 0's share of wins against each opponent since the last call; alone, its turns."""
        scores = {
            spec: float(self._points[where].sum() / games)
            for spec, where in self._tables_of.items()
            if (games := self._games[where].sum())
        }
        self._games[:] = self._points[:] = 0
        return scores

    @property
    def next_actors(self) -> NDArray[np.int8]:
        return np.array(self._tables.records["current"])

    def step_wait(self) -> VecEnvStepReturn:
        actors = self.next_actors
        report = self._tables.step(self._actions, strict=True)
        rewards = report.rewards - self._settings.unfinished_cost * report.truncated[:, None]
        dones = report.statuses < 0
        self.outcomes.append(Outcome(actors, rewards, dones))
        ended, records = report.ended, self._tables.records
        self._games[ended] += 1
        alone = self._settings.players == 1
        self._points[ended] += (
            records["turns"][ended] if alone else records["winner"][ended] == LEARNER
        )
        self._tables.restart(ended, report)
        self._masks = report.masks
        no_infos: list[dict[str, Any]] = [{}] * self.num_envs
        return report.observations, rewards[:, LEARNER].astype(np.float32), dones, no_infos
