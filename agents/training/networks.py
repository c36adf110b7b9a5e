"""Networks that are not ours: making one, taking one from a bot, and fitting it to the trainer."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from fourkind_env import compact
from fourkind_env.engine.networks import COMPACT
from fourkind_env.support.errors import InputError, catch_user_errors
from fourkind_env.support.text import quoted

from ..bots.sampling_agents import COMPILED, CompactAgent, frozen_copy
from ..bots.specs import Bot
from .policy import OwnNetworkPolicy


class ActorAndCritic(nn.Module):
    """A Stable-Baselines3 policy's own layers, from the features to the logits and the value."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.for_actor, self.for_critic = policy.pi_features_extractor, policy.vf_features_extractor
        self.layers, self.logits, self.value = (
            policy.mlp_extractor,
            policy.action_net,
            policy.value_net,
        )

    def forward(self, features: Tensor) -> Tensor:
        logits = self.logits(self.layers.forward_actor(self.for_actor(features)))
        value = self.value(self.layers.forward_critic(self.for_critic(features)))
        return torch.cat([logits, value], dim=1)


class Extended(nn.Module):
    """A network's first outputs, and more from a small one beside it that starts out at 0."""

    def __init__(self, network: nn.Module, features: int, kept: int, added: int) -> None:
        super().__init__()
        self.network, self.kept = network, kept
        self.beside = nn.Sequential(nn.Linear(features, 64), nn.ReLU(), nn.Linear(64, added))
        for parameter in self.beside[-1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([self.network(features)[:, : self.kept], self.beside(features)], dim=1)


def make_network(function: Callable[[int, int], Any], players: int, outputs: int) -> nn.Module:
    """What a user's function makes, once that has proved to fit."""
    features = compact.shape(players)[0]
    with catch_user_errors(lambda text: InputError(f"cannot make the network: {text}")):
        network = function(features, outputs)
        if not isinstance(network, nn.Module):
            raise TypeError(f"it must return a torch module, and not {quoted(network)}")
        network = getattr(network, COMPILED, network).cpu()
    if (width := _count_outputs(network, players)) != outputs:
        raise InputError(f"the network must give {outputs} outputs, as it is told, and not {width}")
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise InputError("the network has no parameter to train")
    return frozen_copy(network)  # type: ignore[no-any-return]


def module_of(bot: Bot, players: int) -> nn.Module:
    """A copy of a bot's network on this table's compact view, whose outputs begin with logits."""
    policy, agent = bot.policy(players), bot.load(players=players)
    network = getattr(agent, "network", None)
    if policy and policy.architecture.kind == COMPACT:
        layers = [nn.Linear(*shape[::-1]) for shape in policy.architecture.shapes().values()]
        for parameter, array in zip(
            nn.ModuleList(layers).parameters(), policy.weights.values(), strict=True
        ):
            parameter.data = torch.tensor(array)
        network = nn.Sequential(*(part for layer in layers for part in (layer, nn.ReLU())))[:-1]
    elif isinstance(network, OwnNetworkPolicy):
        network = network.network
    elif hasattr(network, "mlp_extractor") and getattr(agent, "statistics", None) is None:
        network = ActorAndCritic(network)
    elif not isinstance(getattr(agent, "wrapped", agent), CompactAgent):
        network = None
    if not isinstance(network, nn.Module):
        raise InputError(
            f"there is no network to start from in {quoted(bot.name)}: give a run, a policy.npz, a "
            "shipped bot, or a torch network on the compact view that needs no VecNormalize"
        )
    network = copy.deepcopy(network).float().cpu()
    try:
        _count_outputs(network, players)
    except InputError as error:
        raise InputError(
            f"the network of {bot.name} is not for the compact view of {players} players"
        ) from error
    return network


def fit_outputs(network: nn.Module, players: int, outputs: int) -> nn.Module:
    """The network with so many outputs. Its logits and its value stay as they are."""
    (features, actions), present = compact.shape(players), _count_outputs(network, players)
    if present >= outputs:
        return network
    kept = min(present, actions + 1)
    return Extended(network, features, kept, outputs - kept)


def copy_weights(source: nn.Module, target: nn.Module, players: int) -> None:
    """Give a network the weights of one with the same layers, but maybe other further outputs."""
    theirs, ours = (list(network.state_dict().values()) for network in (source, target))
    sizes = tuple(_count_outputs(network, players) for network in (source, target))
    kept = min(*sizes, compact.shape(players)[1] + 1)
    for old, new in zip(theirs, ours, strict=False):
        if old.shape == new.shape:
            new.copy_(old)
        elif old.shape[1:] == new.shape[1:] and (*old.shape[:1], *new.shape[:1]) == sizes:
            new[:kept], new[kept:] = old[:kept], 0
        else:
            break
    else:
        if len(theirs) == len(ours):
            return
    raise InputError("the network of --init has other layers than the one that --network makes")


def _count_outputs(network: nn.Module, players: int) -> int:
    features = torch.zeros(2, compact.shape(players)[0])
    with catch_user_errors(lambda text: InputError(f"the network raised {text}")), torch.no_grad():
        outputs = network.eval()(features)
    if not isinstance(outputs, Tensor) or outputs.shape[:-1] != (2,):
        raise InputError("the network must map (n, features) to one tensor of (n, outputs)")
    return outputs.shape[1]
