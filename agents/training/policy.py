"""Our networks as policies for MaskablePPO. Stored models name this module by its path."""

import copy
from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor, nn
from torch.optim import Optimizer

from fourkind_env import compact
from fourkind_env.engine.networks import COMPACT, POOLS, RANK
from fourkind_env.layout import (
    DISCARDING,
    HELD,
    MAX_PLAYERS,
    NUM_RANKS,
    OBSERVATION_SIZE,
    REACH,
    ROW_SIZE,
    rank_rows,
    table_features,
)
from fourkind_env.support.errors import InputError, whole_number

from ..bots.networks import MAX_DEPTH, MAX_WIDTH, Architecture, through_compact_view
from .muon import Muon, parameter_groups

_FORBIDDEN = -1e8  # sb3-contrib's logit for a masked action
_STOCK_OPTIONS = {
    "net_arch": None,
    "activation_fn": nn.Tanh,
    "features_extractor_class": FlattenExtractor,
}
_LOGIT_GAIN = 0.01  # An untrained policy is then almost uniform.
_LOGIT_ROWS = {"take": slice(None), "discard": slice(None), "outputs": slice(-1)}


class MaskedPolicy(MaskableActorCriticPolicy):
    """A policy on ``FourKind-v0``'s spaces. Given no masks, it reads them off the observations.

    ``barrier`` adds that multiple of the legal actions' mean log-probability to the entropy bonus.
    Entropy stops pushing once a move has become very rare, and this does not. So a policy still
    tries a move that is nearly always bad, such as breaking up three of a kind, and can find the
    positions in which it is right.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        seats: int | None,
        barrier: float,
        **kwargs: Any,
    ) -> None:
        name = type(self).__name__
        if observation_space.shape != (OBSERVATION_SIZE,):
            raise InputError(
                f"{name} needs FourKind-v0's observations, not ones of shape "
                f"{observation_space.shape}; on FourKindCompact-v0, use 'MlpPolicy'"
            )
        for option, unchanged in _STOCK_OPTIONS.items():
            if kwargs.get(option, unchanged) != unchanged:
                raise InputError(f"{name} would ignore {option}: its size is width and depth")
        self.seats, self.barrier = seats, barrier  # Without seats, it reads FourKind-v0's view.
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self._build_network(), **settings)
        self.optimizer.register_load_state_dict_pre_hook(_keep_state_unless_same_kind)

    @abstractmethod
    def _build_network(self) -> Any:
        """Make the layers, and return their parameters for the optimiser."""

    @abstractmethod
    def outputs(self, inputs: Tensor) -> Tensor:
        """The logits and then the value, in the network's own view."""

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {"barrier": self.barrier, "net_arch": None}
        return (
            super()._get_constructor_parameters()
            | own
            | ({"players": self.seats} if self.seats else {})
        )

    def _evaluate(self, obs: PyTorchObs) -> tuple[Tensor, Tensor]:
        assert isinstance(obs, Tensor)
        if not (seats := self.seats):
            outputs = self.outputs(obs.float())
            return outputs[:, :-1], outputs[:, -1:]
        if torch.jit.is_tracing() or torch.compiler.is_exporting():  # type: ignore[attr-defined,no-untyped-call]
            raise InputError(
                "a trace of this policy would ignore its input, since the compact view is worked "
                "out outside torch: export policy.compact_network(), which reads that view"
            )
        return through_compact_view(
            lambda features: self.outputs(torch.from_numpy(features).to(obs.device)),
            obs.cpu(),
            seats,
        )

    def _log_probabilities(self, obs: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        """The log-probabilities and the values. A distribution object would double the time."""
        logits, values = self._evaluate(obs)
        masks = legal_actions(obs) if masks is None else masks
        legal = torch.as_tensor(masks, device=logits.device).reshape(logits.shape) != 0
        return torch.where(legal, logits, _FORBIDDEN).log_softmax(dim=1), values

    def forward(
        self,
        obs: Tensor,
        deterministic: bool = False,
        action_masks: np.ndarray[Any, Any] | None = None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._log_probabilities(obs, action_masks)
        ranked = log_probs
        if not deterministic:  # The likeliest move under Gumbel noise is a sample.
            ranked = ranked - (-torch.rand_like(ranked).clamp_(min=1e-20).log()).log()
        actions = ranked.argmax(dim=1, keepdim=True)
        return actions[:, 0], values, log_probs.gather(1, actions)[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._log_probabilities(obs, action_masks)
        entropy = -(log_probs.exp() * log_probs).sum(dim=1)
        if self.barrier:
            legal = log_probs > _FORBIDDEN / 2
            entropy = entropy + self.barrier * (log_probs * legal).sum(dim=1) / legal.sum(dim=1)
        return values, log_probs.gather(1, actions.long().reshape(-1, 1))[:, 0], entropy

    def get_distribution(
        self, obs: PyTorchObs, action_masks: np.ndarray[Any, Any] | None = None
    ) -> MaskableDistribution:
        distribution = self.action_dist.proba_distribution(action_logits=self._evaluate(obs)[0])
        masks: Any = legal_actions(obs) if action_masks is None else action_masks
        distribution.apply_masking(masks)
        return distribution

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        return self._evaluate(obs)[1]


def legal_actions(observations: Any) -> Tensor:
    """The masks of ``FourKind-v0``'s observations, in torch."""
    rows, discards = rank_rows(observations), table_features(observations)[:, DISCARDING, None] > 0
    in_reach = rows[:, :, REACH[0] : REACH[-1] + 1].sum(dim=1) > 0
    return torch.cat([~discards, in_reach & ~discards, (rows[:, :, HELD] > 0) & discards], dim=1)


def _keep_state_unless_same_kind(optimizer: Optimizer, stored: dict[str, Any]) -> dict[str, Any]:
    """The state to load. SB3's ``set_parameters`` would also give Muon's state to Adam."""
    is_muons = "heads" in stored["param_groups"][0]
    return stored if is_muons == isinstance(optimizer, Muon) else optimizer.state_dict()


class NetworkPolicy(MaskedPolicy):
    """A policy with one of our architectures."""

    def __init__(self, *spaces_and_rate: Any, size: Architecture, **kwargs: Any) -> None:
        whole_number("width", size.width, 1, MAX_WIDTH)
        whole_number("depth", size.depth, 1, MAX_DEPTH)
        self.architecture = size
        super().__init__(*spaces_and_rate, seats=size.seats, **kwargs)  # type: ignore[misc]

    def _build_network(self) -> Any:
        shapes = self.architecture.shapes().items()
        with torch.random.fork_rng(devices=[]):  # The weights that count are drawn next.
            self.layers = nn.ModuleDict({name: nn.Linear(*shape[::-1]) for name, shape in shapes})
        for name, layer in self.layers.items():
            self.init_weights(layer, gain=1.0)
            layer.get_parameter("weight").data[_LOGIT_ROWS.get(name, slice(0))] *= _LOGIT_GAIN
        return self.parameters()

    def _get_constructor_parameters(self) -> dict[str, Any]:
        size = {"width": self.architecture.width, "depth": self.architecture.depth}
        return super()._get_constructor_parameters() | size


class CompactPolicy(NetworkPolicy):
    """A plain network on the compact view, which it works out from ``FourKind-v0``'s.

    ``policy_kwargs`` may set ``width`` and ``depth``, its units and hidden layers, and ``barrier``.
    ``players`` chooses the view. That of four serves every table; the table's own is faster.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        width: int = 64,
        depth: int = 2,
        barrier: float = 0.0,
        players: int = MAX_PLAYERS,
        **kwargs: Any,
    ) -> None:
        size = Architecture(COMPACT, width, depth, whole_number("players", players, 1, MAX_PLAYERS))
        super().__init__(
            observation_space, action_space, lr_schedule, size=size, barrier=barrier, **kwargs
        )

    def outputs(self, inputs: Tensor) -> Tensor:
        *hidden, last = self.layers.values()
        for layer in hidden:
            inputs = layer(inputs).relu_()
        return last(inputs)  # type: ignore[no-any-return]

    def compact_network(self) -> nn.Sequential:
        """Its own layers as plain torch, to export: from the compact view to logits and a value."""
        *hidden, last = self.layers.values()
        return nn.Sequential(*(part for layer in hidden for part in (layer, nn.ReLU())), last)


class RankPolicy(NetworkPolicy):
    """A policy that treats the 13 ranks alike, so what it learns of one holds for all.

    ``policy_kwargs`` may set ``width``, the numbers that describe each rank, ``depth``, how many
    times the ranks hear about one another, and ``barrier``.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        width: int = 32,
        depth: int = 1,
        barrier: float = 0.0,
        **kwargs: Any,
    ) -> None:
        size = Architecture(RANK, width, depth)
        super().__init__(
            observation_space, action_space, lr_schedule, size=size, barrier=barrier, **kwargs
        )

    def outputs(self, inputs: Tensor) -> Tensor:
        """The ranks share their layers, and meet only in pooled sums."""
        layers, width = self.layers, self.architecture.width
        rows, table = rank_rows(inputs), table_features(inputs)
        held, reach = rows[:, :, HELD : HELD + 1], rows[:, :, REACH[0] : REACH[-1] + 1]
        # Five weighted sums of rows: all ranks, the hand, and each card within reach.
        weights = torch.cat([held * 0 + 2 / NUM_RANKS, held / 4, reach], dim=2).swapaxes(1, 2)
        by_position = (-1, NUM_RANKS, width)  # A trace would fix any number.

        def pooled(ranks: Tensor) -> Tensor:
            sums = weights @ ranks.reshape(by_position)
            return torch.cat([sums.reshape(-1, POOLS * width), table], dim=1)

        # The ranks of all positions form one tall matrix, so each layer is one product.
        ranks = layers["embed"](rows.reshape(-1, ROW_SIZE)).relu_()
        for block in range(self.architecture.depth):
            context = layers[f"context{block}"](pooled(ranks)).relu_()
            own = layers[f"mix{block}"](ranks).reshape(by_position)
            update = (own + layers[f"spread{block}"](context)[:, None]).relu_().reshape(ranks.shape)
            ranks = update + ranks if block else update
        summary = layers["summary"](pooled(ranks)).relu_()
        discards = layers["discard"](ranks).reshape(-1, NUM_RANKS)
        return torch.cat([layers["take"](summary), discards, layers["value"](summary)], dim=1)


class OwnNetworkPolicy(MaskedPolicy):
    """A copy of any module on the compact view, whose outputs begin with the logits and a value."""

    def __init__(
        self, *spaces_and_rate: Any, network: nn.Module, players: int, **kwargs: Any
    ) -> None:
        vars(self)["_given"] = network  # As an attribute, it would be one of the policy's modules.
        super().__init__(*spaces_and_rate, seats=players, **kwargs)  # type: ignore[misc]

    def _build_network(self) -> Any:
        self.network: nn.Module = copy.deepcopy(vars(self)["_given"])
        if self.optimizer_class is not Muon:
            return self.network.parameters()
        return parameter_groups(self.network, torch.zeros(2, compact.shape(self.seats or 0)[0]))

    def outputs(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.network(inputs)
        return outputs[:, : compact.shape(self.seats or 0)[1] + 1]

    def compact_network(self) -> nn.Module:
        """The module, to export. Any outputs after the value served the critic."""
        return self.network

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"network": vars(self)["_given"]}
