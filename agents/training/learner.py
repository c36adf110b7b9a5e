"""The network in training, inside the MaskablePPO model that is the run's checkpoint."""

import io
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO

from fourkind_env.support.errors import InputError

from ..networks.architecture import COMPACT, MLP, RANK
from ..networks.from_sb3 import load_weights_into, weights_of
from ..networks.policy_file import Policy, is_within_bounds
from ..runs.metrics import Point
from ..runs.recipes import MUON
from ..runs.run import Run
from ..runs.settings import Settings
from .central_critic import HEAD_RATE_SHARE, copy_own_value, new_head
from .muon import Muon
from .passes import passes_for
from .policy import CompactPolicy, RankPolicy
from .rollout import DivergenceError
from .vec_env import FourKindVecEnv

_HEADS = {COMPACT: 1, RANK: 3, MLP: 2}  # the layers that give logits or values


class Learner:
    """The network, its optimiser, and the two files that store them.

    Attributes:
        network: The model's policy, whose weights the trainer changes in place.
        passes: The quickest way forward and back through it, and through a central critic's head.
        optimizers: The model's and the head's, each with its share of the learning rate.
    """

    def __init__(self, run: Run, seed: int) -> None:
        self._run, settings = run, run.settings
        self._device = _checked_device(settings.device)
        policy_class, policy_kwargs = _policy_for(settings)
        # The model collects no rollouts, so one table does, whatever SB3 thinks of its size.
        with warnings.catch_warnings(action="ignore"), torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._model = MaskablePPO(
                policy_class,
                FourKindVecEnv(1, settings.players),
                learning_rate=settings.learning_rate,
                n_steps=settings.n_steps,
                batch_size=settings.batch_size,
                n_epochs=settings.n_epochs,
                gamma=settings.gamma,
                gae_lambda=settings.gae_lambda,
                clip_range=settings.clip_range,
                vf_coef=settings.vf_coef,
                policy_kwargs=policy_kwargs | _optimizer_for(settings),
                device=self._device,
            )
            self._head = new_head(settings)  # SB3 has no use for it, so it stays out of the policy.
        self.network = self._model.policy
        self.optimizers = {self.network.optimizer: 1.0}
        if self._head:
            self._head.to(self._device)
            self.optimizers[Muon(self._head.parameters(), settings.learning_rate)] = HEAD_RATE_SHARE
        self.passes = passes_for(self.network, self._head)

    def start_from(self, policy: Policy) -> None:
        """Play, and value positions, as this policy does."""
        load_weights_into(policy, self.network)
        if self._head:
            last_layer = self.network.get_submodule("layers.outputs")
            copy_own_value(last_layer, self._head, self._run.settings.players)

    def set_rates(self, learning_rate: float, ent_coef: float) -> None:
        """Set the schedules' values. The model keeps them, so that SB3 can go on from there."""
        self._model.learning_rate, self._model.ent_coef = learning_rate, ent_coef
        for optimizer, share in self.optimizers.items():
            for group in optimizer.param_groups:
                group["lr"] = share * learning_rate

    def export_policy(self, steps: int) -> Policy:
        """A copy of the weights, as ``policy.npz`` holds them."""
        settings, weights = self._run.settings, weights_of(self.network)
        if not all(map(is_within_bounds, weights.values())):
            raise DivergenceError
        command = self._run.config.command
        return Policy(settings.architecture, weights, (settings.players,), command, steps)

    def serialize_checkpoint(self, steps: int, history: list[Point]) -> bytes:
        """``model.zip``: the weights, the optimiser, the step count, the curve and the head."""
        settings, content = self._run.settings, io.BytesIO()
        self._model.num_timesteps = steps
        vars(self._model).update(fourkind_players=[settings.players], fourkind_history=history)
        if self._head:
            head = {name: tensor.tolist() for name, tensor in self._head.state_dict().items()}
            vars(self._model).update(fourkind_critic_head=head)
        with np.printoptions(threshold=10):  # SB3 spells the spaces out, which takes the longest.
            self._model.save(content)
        return content.getvalue()

    def restore(self, head: Mapping[str, object]) -> None:
        """Take the checkpoint's weights and optimiser, and this head. It unpickles nothing."""
        path = self._run.folder.model
        try:
            self._model.set_parameters(str(path), device=self._device)
            if self._head:
                self._head.load_state_dict({name: torch.tensor(head[name]) for name in head})
        except Exception as error:  # zipfile and torch each raise errors of their own.
            raise InputError(f"{path} is damaged or does not fit config.json") from error


def _policy_for(settings: Settings) -> tuple[Any, dict[str, Any]]:
    """The policy's class or name in SB3, and the ``policy_kwargs`` that size it."""
    if settings.policy == MLP:
        return "MlpPolicy", {"net_arch": [settings.width] * settings.depth}
    size = {"width": settings.width, "depth": settings.depth, "barrier": settings.barrier}
    if settings.policy == RANK:
        return RankPolicy, size
    return CompactPolicy, size | {"players": settings.players}


def _optimizer_for(settings: Settings) -> dict[str, Any]:
    """The ``policy_kwargs`` that choose the optimiser."""
    if settings.optimizer == MUON:
        return {"optimizer_class": Muon, "optimizer_kwargs": {"heads": _HEADS[settings.policy]}}
    return {"optimizer_kwargs": {"eps": 1e-5, "fused": True}}


def _checked_device(name: str) -> torch.device:
    try:
        probe = torch.zeros(1, device=name.strip().lower())
        probe.cpu()
    except Exception as error:  # torch raises several kinds, depending on how it was built.
        raise InputError(f"cannot use --device {name}: {str(error).splitlines()[0]}") from error
    return probe.device
