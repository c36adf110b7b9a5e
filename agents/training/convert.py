"""Between torch models and policy files, and torch models as Agents."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from fourkind_env import spaces
from fourkind_env.layout import Observations
from fourkind_env.support.errors import InputError

from ..bots.network import SamplingAgent, table_sizes, warn_if_untrained
from ..networks.architecture import Architecture
from ..networks.policy_file import Policy, Weights
from .policy import RankPolicy, TorchLayers


def _parameters(network: MaskableActorCriticPolicy) -> dict[str, torch.Tensor]:
    """The tensors that a policy file holds, under its names for them."""
    if isinstance(network, RankPolicy):
        return dict(network.layers.state_dict())
    hidden = list(network.mlp_extractor.policy_net)[::2]  # Every other module is a tanh.
    layers = {f"hidden{index}": layer for index, layer in enumerate(hidden)}
    return dict(torch.nn.ModuleDict(layers | {"actions": network.action_net}).state_dict())


def weights_of(network: MaskableActorCriticPolicy) -> Weights:
    return {name: tensor.cpu().numpy().copy() for name, tensor in _parameters(network).items()}


def start_from(policy: Policy, network: MaskableActorCriticPolicy, size: Architecture) -> None:
    """Make a network, which may be wider, play as the policy does.

    Its extra units keep their random weights, and nothing listens to them yet.
    """
    parameters = _parameters(network)
    for layer, (outputs, _) in policy.architecture.shapes().items():
        weight, bias = (parameters[f"{layer}.{part}"][:outputs] for part in ("weight", "bias"))
        inputs = policy.architecture.inputs_within(size, layer)
        weight.zero_()[:, inputs] = weight.new_tensor(policy.weights[f"{layer}.weight"])
        bias.copy_(bias.new_tensor(policy.weights[f"{layer}.bias"]))


class TorchAgent(SamplingAgent):
    """Plays a policy on the device that is training. Its weights can be swapped in mid-game."""

    def __init__(self, architecture: Architecture, name: str, device: torch.device) -> None:
        super().__init__(name, seed=None)
        self._architecture = architecture
        self._device = device
        self._layers = TorchLayers(architecture).to(device)

    @classmethod
    def of(cls, policy: Policy, name: str, device: torch.device) -> Self:
        agent = cls(policy.architecture, name, device)
        agent.play(policy.weights)
        return agent

    def play(self, weights: Weights) -> None:
        self._layers.load_state_dict({name: torch.from_numpy(w) for name, w in weights.items()})

    @torch.no_grad()
    def logits(self, observations: Observations) -> NDArray[np.float32]:
        batch = torch.from_numpy(observations).to(self._device)
        return np.asarray(self._architecture.logits(self._layers, batch).cpu())


class ModelAgent(SamplingAgent):
    """Plays any MaskablePPO ``.zip``. Loading one runs the pickles inside it."""

    def __init__(self, path: Path, name: str, seed: int | None) -> None:
        super().__init__(name, seed)
        try:
            # Loading would reseed the global generators, and would build a whole rollout buffer.
            with torch.random.fork_rng(devices=[]):
                unneeded = {"seed": None, "n_steps": 1, "n_envs": 1}
                model = MaskablePPO.load(path, device="cpu", custom_objects=unneeded)
        except Exception as error:  # Unpickling can raise anything.
            raise InputError(f"{path} is damaged, or not a MaskablePPO model: {error}") from error
        if (model.observation_space, model.action_space) != (
            spaces.observation_space(),
            spaces.action_space(),
        ):
            raise InputError(f"{path} was not trained on FourKind-v0: its spaces differ")
        self._network = model.policy
        self._network.set_training_mode(False)
        self._players: list[int] | None = getattr(model, "fourkind_players", None)

    @torch.no_grad()
    def logits(self, observations: Observations) -> NDArray[np.float32]:
        if self._players:
            warn_if_untrained(self.name, self._players, *table_sizes(observations[:1]))
        distribution: Any = self._network.get_distribution(torch.tensor(observations))
        return np.asarray(distribution.distribution.logits)
