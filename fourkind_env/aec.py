"""The game as a PettingZoo AEC environment, in which every seat is an agent."""

from typing import Any

import numpy as np
from gymnasium import spaces as gym_spaces
from gymnasium.error import ResetNeeded

from . import compact as compact_view
from .batch.tables import Tables
from .env import EMPTY_FINAL_INFO, RENDER_METADATA, ForfeitWarner, Frame, Renderer, spaces_for
from .game import Game, checked_action
from .layout import MAX_DRAW_PILE, NUM_RANKS, Observations, upper_bounds
from .support.errors import require_extra

require_extra("pettingzoo", "pettingzoo")

from pettingzoo import AECEnv  # noqa: E402

__all__ = ["env"]


class FourKindAEC(AECEnv):  # type: ignore[misc]
    """One table, whose agents are ``player_0`` and so on. One that owes a discard moves again."""

    metadata = RENDER_METADATA | {"name": "fourkind_v0", "is_parallelizable": False}

    def __init__(
        self,
        num_players: int,
        max_rounds: int | None,
        on_illegal: str,
        render_mode: str | None,
        compact: bool,
    ) -> None:
        super().__init__()
        self.tables = Tables(
            1, num_players, max_rounds, compact=compact, reward_every_seat=True, single=True
        )
        self._forfeits = ForfeitWarner(on_illegal)
        self._renderer = Renderer(render_mode)
        self.render_mode = render_mode
        if compact:
            self.metadata = self.metadata | {"name": "fourkind_compact_v0"}
        self.possible_agents = [f"player_{seat}" for seat in range(num_players)]
        self.agents: list[str] = []
        self.observation_spaces, self.action_spaces = {}, {}
        for agent in self.possible_agents:
            observations, self.action_spaces[agent] = spaces_for(num_players, compact)
            masks = gym_spaces.Box(0, 1, (self.tables.num_actions,), dtype=np.int8)
            self.observation_spaces[agent] = gym_spaces.Dict(
                observation=observations, action_mask=masks
            )
        highest = [*upper_bounds()] * num_players + [1] * num_players + [NUM_RANKS] * MAX_DRAW_PILE
        self.state_space = gym_spaces.Box(0, np.array(highest, dtype=np.float32))

    @property
    def game(self) -> Game:
        """The live game, hidden cards and all."""
        return self.tables.game()

    def observation_space(self, agent: str) -> gym_spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym_spaces.Discrete[np.int64]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.tables.reset([seed], options)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {
            agent: dict(EMPTY_FINAL_INFO) if self.tables.compact else {} for agent in self.agents
        }
        self._select_mover()

    def observe(self, agent: str) -> dict[str, Any]:
        """The agent's view. Out of turn its mask is empty: the mover's would give cards away."""
        game, seat = self.game, self.possible_agents.index(agent)
        mask = game.action_mask() * np.int8(seat == game.current_player)
        observation = game.observation(seat)
        if self.tables.compact:
            [observation], [mask], _ = compact_view.encode([observation], [mask])
        return {"observation": observation, "action_mask": mask}

    def state(self) -> Observations:
        """For a central critic: all that any seat knows, who is to move, and the cards to come.

        That is each seat's ``FourKind-v0`` observation, a one-hot of the seat to move, and the draw
        pile from the front as ``rank + 1``, filled up to 48 with zeros.
        """
        game, seats = self.game, np.arange(self.tables.num_players)
        to_come = [card.rank + 1 for card in game.draw_pile]
        to_come += [0] * (MAX_DRAW_PILE - len(to_come))
        parts = [*map(game.observation, seats.tolist()), seats == game.current_player, to_come]
        return np.concatenate(parts, dtype=np.float32)

    def step(self, action: int | None) -> None:
        if not self.agents:
            raise ResetNeeded("no episode is waiting for a move: call reset() before step()")
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        move = checked_action(action, self.tables.num_actions)
        result = self.tables.step([move], self._forfeits.strict)

        self._cumulative_rewards[mover] = 0.0
        self.rewards = dict(zip(self.agents, result.rewards[0].tolist(), strict=True))
        self._accumulate_rewards()
        if result.done[0]:
            self.terminations = dict.fromkeys(self.agents, bool(result.terminated[0]))
            self.truncations = dict.fromkeys(self.agents, bool(result.truncated[0]))
            for seat, agent in enumerate(self.agents):
                outcome = self.tables.final_info(result.statuses[0], 0, seat)
                self.infos[agent] = self.infos[agent] | outcome
            self._forfeits.add(int(result.forfeited[0]))
        self._select_mover()

    def render(self) -> Frame:
        """The table as the agent to move sees it."""
        return self._renderer.render(self.game, self.game.current_player)

    def close(self) -> None:
        self._renderer.close()

    def _select_mover(self) -> None:
        self.agent_selection = self.possible_agents[self.game.current_player]
        if self.render_mode == "human":
            self.render()


def env(
    num_players: int = 2,
    max_rounds: int | None = 100,
    on_illegal: str = "forfeit",
    render_mode: str | None = None,
    compact: bool = False,
) -> FourKindAEC:
    """A table with the view, rewards and arguments of ``FourKind-v0``, or the compact view."""
    return FourKindAEC(num_players, max_rounds, on_illegal, render_mode, compact)
