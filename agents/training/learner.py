"""The network in training, inside the MaskablePPO model that is the run's checkpoint.

A central critic's value is the sum of each fact times its worth in the position, for which the
network has further outputs. Ours has them in a *head* on its last hidden layer, which is no part
of the bot.
"""

import base64
import io
import json
import pickle
import warnings
import zipfile
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from torch import Tensor, nn

from fourkind_env import compact
from fourkind_env.engine.cuda import checked_device
from fourkind_env.engine.networks import COMPACT, MLP, RANK
from fourkind_env.layout import NUM_ACTIONS
from fourkind_env.support.errors import InputError, catch_user_errors

from ..bots.networks import (
    Network,
    Policy,
    is_within_bounds,
    load_weights_into,
    serialize_policy,
    weights_of,
)
from ..bots.sampling_agents import CompactAgent, NetworkAgent, SamplingAgent, seeded_torch
from .backprop import CompiledPasses
from .environment import count_facts, first_kind
from .history import Point
from .muon import Muon
from .networks import ActorAndCritic, copy_weights, fit_outputs, make_network, module_of
from .policy import CompactPolicy, OwnNetworkPolicy, RankPolicy
from .run import Run, require_unchanged
from .settings import FROM_INIT, MUON, Settings, names_a_card
from .vec_env import FourKindVecEnv

MAX_GRADIENT_NORM = 0.5  # SB3's max_grad_norm
# Many facts hold at once and their steps add up, so at full scale the value would jitter.
WORTH_SCALE = 0.15

_HEADS = {COMPACT: 1, RANK: 3, MLP: 2}  # the layers that give logits or values
_HEAD_FILE = "critic.pt"  # in model.zip. SB3 would take a .pth for one of its own.


class DivergenceError(ArithmeticError):
    """The network's numbers have grown beyond all use."""


class Outputs(NamedTuple):
    logits: Tensor
    own_values: Tensor  # what the observations alone are worth
    values: Tensor  # the critic's


class Learner:
    """The network, its optimisers, and the files that store them.

    Attributes:
        passes: The quickest way forward and back through the network.
    """

    def __init__(self, run: Run, seed: int) -> None:
        self._run, settings = run, run.settings
        self.device = usable_device(settings.device)
        self._rate = torch.zeros((), device=self.device)
        is_compact = settings.policy == COMPACT
        self.num_actions = compact.shape(settings.players)[1] if is_compact else NUM_ACTIONS
        self.num_outputs = self.num_actions + 1 + count_facts(settings)
        resumes, self._head = run.folder.has_trained(), None
        if not resumes:
            require_unchanged([settings.init, settings.network], run.config.fingerprints, run.bots)
        with seeded_torch(seed):
            network = self._own_network(resumes) if settings.network else None
            self._model = _new_model(settings, network, self.device)
            if count_facts(settings) and network is None:
                self._head = nn.Linear(settings.width, count_facts(settings), device=self.device)
        self._policy: Any = self._model.policy
        self._optimizers = [self._policy.optimizer]
        if self._head:
            for parameter in self._head.parameters():
                nn.init.zeros_(parameter)
            self._optimizers.append(Muon(self._head.parameters(), settings.learning_rate))
        if resumes:
            self._restore()
        elif settings.init and network is None:
            self._start_from(run.bots[settings.init].policy(settings.players))
        self.passes = self._quickest_passes()

    def read(self, outputs: Tensor, facts: Tensor) -> Outputs:
        """What the network's outputs mean. Both arguments have a column for each position."""
        logits, own_values, worths = outputs.split([self.num_actions, 1, len(facts)])  # type: ignore[no-untyped-call]
        own_values = own_values[0]
        values = WORTH_SCALE * (worths * facts).sum(0) if len(facts) else own_values
        return Outputs(logits.T, own_values, values)

    def step(self, loss: Tensor) -> None:
        """Learn from a loss of the last forward pass."""
        self.passes.backward(loss, MAX_GRADIENT_NORM)
        for optimizer in self._optimizers:
            optimizer.step()

    def set_rates(self, learning_rate: float, ent_coef: float) -> None:
        """Set the schedules' values. The model keeps them, so that SB3 can go on from there."""
        self._model.learning_rate, self._model.ent_coef = learning_rate, ent_coef
        is_graphed = self.device.type in ("cuda", "meta")  # A graph would fix a plain number.
        rate = self._rate.fill_(learning_rate) if is_graphed else learning_rate
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group.update(lr=rate, capturable=is_graphed)

    def frozen_bot(self) -> SamplingAgent:
        """An Agent that plays as the network does now."""
        settings = self._run.settings
        if not settings.network:
            return NetworkAgent(Network(self._export(0)), "the learner")
        logits = FirstOutputs(self._policy.network, self.num_actions)
        return CompactAgent(logits, "the learner", None, [settings.players])

    def serialize_bot(self, steps: int) -> tuple[str, bytes]:
        """The name and the content of the bot's file."""
        if self._run.settings.network:
            return self._run.folder.own_policy.name, self.serialize_checkpoint(steps, [])
        return self._run.folder.policy.name, serialize_policy(self._export(steps))

    def serialize_checkpoint(self, steps: int, history: list[Point]) -> bytes:
        """``model.zip``: the weights, the optimisers, the step count and the curve."""
        self._require_bounded()
        model, content = self._model, io.BytesIO()
        model.num_timesteps = steps
        vars(model).update(
            fourkind_players=[self._run.settings.players],
            fourkind_command=self._run.config.command,
            fourkind_history=history,
        )
        with (
            catch_user_errors(lambda text: InputError(f"cannot save the network: {text}")),
            np.printoptions(threshold=10),  # SB3 spells the spaces out, which takes the longest.
        ):
            model.save(content)
        if self._head:
            with zipfile.ZipFile(content, "a") as archive, archive.open(_HEAD_FILE, "w") as file:
                torch.save([self._head.state_dict(), self._optimizers[-1].state_dict()], file)
        return content.getvalue()

    def _own_network(self, resumes: bool) -> nn.Module:
        run, settings = self._run, self._run.settings
        if resumes:  # Whatever has become of the function that made it.
            with catch_user_errors(
                lambda text: InputError(f"cannot use {run.folder.model}: {text}")
            ):
                if run.bots.has(settings.network):
                    run.bots[settings.network].function()  # That finds its classes.
                stored = self._stored_data()["policy_kwargs"][":serialized:"]
                return pickle.loads(base64.b64decode(stored))["network"]  # type: ignore[no-any-return]
        start = module_of(run.bots[settings.init], settings.players) if settings.init else None
        if start is not None and settings.network == FROM_INIT:
            return fit_outputs(start, settings.players, self.num_outputs)
        function = run.bots[settings.network].function()
        network = make_network(function, settings.players, self.num_outputs)
        if start is not None:
            copy_weights(start, network, settings.players)
        return network

    @torch.no_grad()
    def _start_from(self, policy: Policy | None) -> None:
        """Play, and value positions, as this policy does, whatever the kind of table."""
        assert policy
        load_weights_into(policy, self._policy)
        for name, parameter in self._head.named_parameters() if self._head else ():
            own_value = self._policy.get_parameter(f"layers.outputs.{name}")[-1]
            parameter[first_kind(self._run.settings.players) :] = own_value / WORTH_SCALE

    def _restore(self) -> None:
        """Take the checkpoint's weights and optimisers. For our networks, it unpickles nothing."""
        path = self._run.folder.model
        try:
            self._model.set_parameters(str(path), device=self.device)
            if self._head and (head := self._stored_data().get("fourkind_critic_head")):
                # A run of version 4 has it here, at full scale and without its optimiser.
                self._head.load_state_dict({k: torch.tensor(head[k]) / WORTH_SCALE for k in head})
            elif self._head:
                with zipfile.ZipFile(path) as archive:
                    content = io.BytesIO(archive.read(_HEAD_FILE))
                weights, state = torch.load(content, map_location=self.device, weights_only=True)
                self._head.load_state_dict(weights)
                self._optimizers[-1].load_state_dict(state)
        except Exception as error:  # zipfile and torch each raise errors of their own.
            raise InputError(f"{path} is damaged or does not fit config.json") from error

    def _stored_data(self) -> Any:
        with zipfile.ZipFile(self._run.folder.model) as archive:
            return json.loads(archive.read("data"))

    def _quickest_passes(self) -> "CompiledPasses | TorchPasses":
        policy, heads = self._policy, [self._head] if self._head else []
        if isinstance(policy, OwnNetworkPolicy):
            network = FirstOutputs(policy.network, self.num_outputs)
            return TorchPasses(network, [policy.network])
        if not isinstance(policy, CompactPolicy):
            forward = policy.outputs if isinstance(policy, RankPolicy) else ActorAndCritic(policy)
            return TorchPasses(forward, [policy])
        layers = policy.compact_network()
        if self.device.type == "cpu":
            return CompiledPasses(list(layers)[:-1:2], [layers[-1], *heads])

        def through_layers(inputs: Tensor) -> Tensor:
            hidden = layers[:-1](inputs)
            return torch.cat([last(hidden) for last in (layers[-1], *heads)], dim=1)

        return TorchPasses(through_layers, [policy, *heads])

    def _export(self, steps: int) -> Policy:
        """A copy of the weights, as ``policy.npz`` holds them."""
        self._require_bounded()
        settings, command = self._run.settings, self._run.config.command
        weights = weights_of(self._policy)
        return Policy(settings.architecture, weights, (settings.players,), command, steps)

    def _require_bounded(self) -> None:
        arrays = (parameter.detach().cpu().numpy() for parameter in self._policy.parameters())
        if not all(map(is_within_bounds, arrays)):
            raise DivergenceError


class TorchPasses:
    """The passes through any network, by autograd. They are used as ``CompiledPasses`` are."""

    def __init__(self, network: Callable[[Tensor], Tensor], modules: list[nn.Module]) -> None:
        self._network, self._modules = network, nn.ModuleList(modules)
        self._parameters = list(self._modules.parameters())

    def for_play(self) -> Callable[[Tensor], Tensor]:
        self._modules.eval()
        return self._network

    def forward(self, inputs: Tensor) -> Tensor:
        self._modules.train()
        return self._network(inputs).T.contiguous()

    def backward(self, loss: Tensor, max_norm: float) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._parameters, max_norm)


class FirstOutputs(nn.Module):
    def __init__(self, network: nn.Module, count: int) -> None:
        super().__init__()
        self.network, self.count = network, count

    def forward(self, features: Tensor) -> Tensor:
        return self.network(features)[:, : self.count]  # type: ignore[no-any-return]


def _new_model(settings: Settings, network: nn.Module | None, device: torch.device) -> MaskablePPO:
    size = {"width": settings.width, "depth": settings.depth, "barrier": settings.barrier}
    kinds: dict[str, tuple[Any, dict[str, Any]]] = {
        COMPACT: (CompactPolicy, size | {"players": settings.players}),
        RANK: (RankPolicy, size),
        MLP: ("MlpPolicy", {"net_arch": [settings.width] * settings.depth}),
    }
    kind, options = kinds[settings.policy]
    if network is not None:
        kind = OwnNetworkPolicy
        options = {"network": network, "players": settings.players, "barrier": settings.barrier}
    if settings.optimizer == MUON:
        options |= {"optimizer_class": Muon, "optimizer_kwargs": {"heads": _HEADS[settings.policy]}}
    else:
        options |= {"optimizer_kwargs": {"eps": 1e-5, "fused": True}}
    # The model collects no rollouts, so one table does, whatever SB3 thinks of its size.
    with warnings.catch_warnings(action="ignore"):
        return MaskablePPO(
            kind,
            FourKindVecEnv(1, settings.players),
            learning_rate=settings.learning_rate,
            n_steps=settings.n_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.n_epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            vf_coef=settings.vf_coef,
            policy_kwargs=options,
            device=device,
        )


def usable_device(name: str) -> torch.device:
    if names_a_card(name):
        return checked_device(name)
    try:
        probe = torch.zeros(1, device=name.strip().lower())
        probe.cpu()
    except Exception as error:  # torch raises several kinds, depending on how it was built.
        raise InputError(f"cannot use --device {name}: {str(error).splitlines()[0]}") from error
    return probe.device
