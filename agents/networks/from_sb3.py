"""Between Stable-Baselines3's policies and policy files. It imports no torch."""

from typing import Any

from fourkind_env.layout import NUM_ACTIONS, OBSERVATION_SIZE

from .architecture import MLP, Architecture
from .policy_file import Policy, Weights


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
