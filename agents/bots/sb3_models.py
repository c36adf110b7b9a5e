"""A Stable-Baselines3 model as a bot."""

from pathlib import Path
from typing import Any

import numpy as np

from fourkind_env import compact
from fourkind_env.layout import NUM_ACTIONS, Observations
from fourkind_env.support.errors import InputError, require_extra

from ..networks.architecture import NO_SLOT
from ..networks.kernels import Floats, place_logits
from .stochastic import SamplingAgent, warn_if_untrained

_DECISIVE = 1e6  # Turns Q-values into logits under which the best one is as good as certain.


class ModelAgent(SamplingAgent):
    """Plays a frozen copy of a model, on the view and the statistics that it was trained with."""

    def __init__(self, source: Any, name: str, seed: int | None, statistics: Any) -> None:
        require_extra("train", "torch", "stable_baselines3", "sb3_contrib")
        from . import sb3_files, sb3_inputs

        super().__init__(name, seed)
        path = source if isinstance(source, Path) else None
        model = sb3_files.read_model(path) if path else sb3_files.copy_of(source)
        if not path and statistics is None:
            statistics = source.get_vec_normalize_env()
        self.network = model.network
        self._seats = sb3_inputs.compact_seats(model, name)
        self._is_q_network = hasattr(self.network, "q_net")
        is_actor = hasattr(self.network, "get_distribution")
        if hasattr(self.network, "lstm_actor") or not (is_actor or self._is_q_network):
            raise InputError(
                f"{name} has a {type(self.network).__name__}, which needs an Agent of your own "
                "that calls its predict(); one with memory keeps its states by `ids`"
            )
        self.statistics = sb3_inputs.statistics_for(model, name, self._seats, statistics, path)
        self._trained_for = sb3_inputs.table_sizes_seen(model, self._seats, self.statistics)

    def logits(self, observations: Observations) -> Floats:
        warn_if_untrained(self.name, self._trained_for, observations)
        if self._seats is None:
            return self._outputs(observations)
        any_masks = np.zeros((len(observations), NUM_ACTIONS), dtype=np.bool_)
        features, _, actions = compact.encode(observations, any_masks, self._seats)
        logits = np.full(any_masks.shape, NO_SLOT * _DECISIVE, dtype=np.float32)
        place_logits(self._outputs(features), actions, logits)
        return logits

    def _outputs(self, inputs: Observations) -> Floats:
        import torch

        batch = torch.as_tensor(
            self.statistics.normalize_obs(inputs) if self.statistics else inputs
        )
        with torch.no_grad():
            if self._is_q_network:
                outputs = self.network.q_net(batch) * _DECISIVE
            else:
                outputs = self.network.get_distribution(batch).distribution.logits
        return np.ascontiguousarray(outputs.numpy(), dtype=np.float32)
