"""Our networks to and from torch's modules."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourkind_env import compact
from fourkind_env.layout import NUM_ACTIONS, OBSERVATION_SIZE
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import write_atomically

from .architecture import COMPACT, MLP, Architecture
from .policy_file import Policy, Weights, checked_architecture, checked_weights, serialize_policy

# Between Stable-Baselines3's policies and policy files. It imports no torch.


def architecture_of(network: Any) -> Architecture | None:
    """The architecture of one of our policies, or of an ``MlpPolicy`` whose layers are alike."""
    if isinstance(ours := getattr(network, "architecture", None), Architecture):
        return ours
    modules = list(getattr(getattr(network, "mlp_extractor", None), "policy_net", []))
    kinds = [type(module).__name__ for module in modules]
    if (
        kinds
        and kinds == ["Linear", "Tanh"] * (len(kinds) // 2)
        and type(network.pi_features_extractor).__name__ == "FlattenExtractor"
        and len({layer.out_features for layer in modules[::2]}) == 1
        and (modules[0].in_features, network.action_net.out_features)
        == (OBSERVATION_SIZE, NUM_ACTIONS)
    ):
        return Architecture(MLP, modules[0].out_features, len(modules) // 2)
    return None


def weights_of(network: Any) -> Weights:
    return {name: tensor.cpu().numpy().copy() for name, tensor in _tensors(network).items()}


def load_weights_into(policy: Policy, network: Any) -> None:
    """Make a network, which may be wider, play as the policy does.

    Its extra units keep their random weights, and nothing listens to them yet.
    """
    tensors, size = _tensors(network), architecture_of(network)
    assert size
    for layer, (outputs, _) in policy.architecture.shapes().items():
        weight, bias = (tensors[f"{layer}.{part}"][:outputs] for part in ("weight", "bias"))
        inputs = policy.architecture.inputs_within(size, layer)
        weight.zero_()[:, inputs] = weight.new_tensor(policy.weights[f"{layer}.weight"])
        bias.copy_(bias.new_tensor(policy.weights[f"{layer}.bias"]))


def _tensors(network: Any) -> dict[str, Any]:
    """The tensors that a policy file holds, under its names for them."""
    if hasattr(network, "architecture"):
        return dict(network.layers.state_dict())
    hidden = list(network.mlp_extractor.policy_net)[::2]
    layers = {f"hidden{index}": layer for index, layer in enumerate(hidden)}
    return {
        f"{name}.{part}": tensor
        for name, layer in (layers | {"actions": network.action_net}).items()
        for part, tensor in layer.state_dict().items()
    }


# A network that was trained elsewhere, as a policy file.


def save_policy(
    path: str | os.PathLike[str], arrays: Sequence[ArrayLike], players: int = 2
) -> None:
    """Write a ReLU network on ``FourKindCompact-v0`` as a ``policy.npz``. No file is overwritten.

    ``arrays`` are each layer's weight and then its bias, as in the ``state_dict()`` of a torch
    ``Sequential``. The hidden layers have one width. The last gives the logits, and maybe a value.
    """
    given, target = [np.asarray(array, dtype=np.float32) for array in arrays], Path(path)
    if len(given) < 4 or len(given) % 2 or not all(array.ndim for array in given):
        raise InputError("a policy needs a weight and a bias for each of two or more layers")
    size = {"kind": COMPACT, "width": len(given[0]), "depth": len(given) // 2 - 1, "seats": players}
    architecture = checked_architecture(size)
    if len(given[-1]) == compact.shape(players)[1]:  # Playing needs no value.
        given[-2:] = (np.concatenate([array, np.zeros_like(array[:1])]) for array in given[-2:])
    names = [f"{layer}.{part}" for layer in architecture.shapes() for part in ("weight", "bias")]
    weights = checked_weights(dict(zip(names, given, strict=True)), architecture)

    def require_new() -> None:
        if target.exists():
            raise InputError(f"{target} exists already")

    write_atomically(
        target, serialize_policy(Policy(architecture, weights, (players,))), require_new
    )
