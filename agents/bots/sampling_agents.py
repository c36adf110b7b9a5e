"""Bots that draw their moves from probabilities: our policies, and any network of a user's."""

import contextlib
import copy
import sys
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from fourkind_env import compact
from fourkind_env.engine.knowledge import FULL_MEMORY
from fourkind_env.engine.networks import CompiledNetwork, probabilities_of, sample_actions
from fourkind_env.engine.rng import derive_seed
from fourkind_env.game import Game
from fourkind_env.layout import MAX_PLAYERS, Actions, Floats, Observations
from fourkind_env.observations import (
    best_moves,
    checked_batch,
    checked_observations,
    remembered,
    require_possible,
    table_sizes,
)
from fourkind_env.support.errors import InputError, catch_user_errors
from fourkind_env.support.text import quoted

from .networks import Network, by_table_size, through_compact_view


class SamplingAgent(ABC):
    """A bot that samples its moves, or makes its likeliest one if it is ``deterministic``."""

    takes_sure_wins = False
    avoids_sure_losses = False  # whether it also keeps from handing over a win
    memory = FULL_MEMORY  # or the turns that it remembers
    holds_user_code: ClassVar[bool] = False
    trained_for: Collection[int] = ()  # the table sizes, if they are known

    def __init__(self, name: str, seed: int | None) -> None:
        self.name = name
        self.deterministic = False
        self.reseed(seed)

    def __copy__(self) -> Self:
        """A twin that shares the network."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def reseed(self, seed: int | None) -> None:
        self.rng = np.random.default_rng(derive_seed(seed, "sampling"))

    @abstractmethod
    def logits(self, observations: Observations) -> Floats:
        """Each action's log-probability up to a constant, before masking."""

    def values(self, observations: Observations) -> Floats | None:
        """The reward that its own network expects for the seat to move, if it has a value."""
        return None

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """The chance of each action in each position, 0 where the mask forbids it."""
        observations, masks = checked_batch(observations, masks)
        observations = remembered(observations, self.memory)
        if self.takes_sure_wins:
            masks = best_moves(observations, masks, self.avoids_sure_losses)
        chances = probabilities_of(self.logits(observations), masks)
        if np.isnan(chances).any():
            require_possible(observations)
            raise InputError(f"{self.name} gives NaN")
        return chances

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Actions:
        chances = self.probabilities(observations, masks)
        return sample_actions(chances, self.rng.random(len(chances)), self.deterministic)

    def network_for(self, players: int) -> CompiledNetwork | None:
        """What ``logits`` runs at such a table, if that is all it does. The engine can play it."""
        return None

    @property
    def manner(self) -> tuple[int, ...]:
        """How it uses that network, as the engine reads it."""
        return self.memory, self.takes_sure_wins, self.avoids_sure_losses, self.deterministic

    def _warn_if_untrained(self, observations: Observations) -> None:
        for players in np.flatnonzero(np.bincount(table_sizes(observations))).tolist():
            if doubt := describe_untrained(self.trained_for, players):
                warnings.warn(f"{self.name} {doubt}", stacklevel=1)


class NetworkAgent(SamplingAgent):
    """Plays a policy file. It warns at a table size that the policy was not trained for."""

    def __init__(self, network: Network, name: str, seed: int | None = None) -> None:
        super().__init__(name, seed)
        self.network, self.trained_for = network, network.policy.players

    def logits(self, observations: Observations) -> Floats:
        self._warn_if_untrained(observations)
        return self.network.logits(observations)

    def values(self, observations: Observations) -> Floats | None:
        return self.network.values(observations) if self.network.has_values else None

    def network_for(self, players: int) -> CompiledNetwork | None:
        return self.network.compiled if players in (self.trained_for or [players]) else None


def describe_untrained(trained_for: Collection[int], players: int) -> str:
    """What to say of a network that is known not to have seen this table size, and else ""."""
    if not trained_for or players in trained_for:
        return ""
    return f"was trained for tables of {' or '.join(map(str, sorted(trained_for)))}, not {players}"


# A user's network on the compact view. torch is imported only for a torch module.


COMPILED = "_orig_mod"  # where the shell of torch.compile keeps its module
_GLOBAL_GENERATOR = threading.RLock()


def compact_agent(
    network: Callable[[Any], Any],
    name: str | None = None,
    seed: int | None = None,
    deterministic: bool = False,
) -> "CompactAgent":
    """An Agent that plays a network of ``FourKindCompact-v0``'s view, of any architecture.

    Args:
        network: Maps ``(n, features)`` float32 to ``(n, actions)`` unmasked logits, with or
            without one more column for the value. A torch module is copied as it is now, and gets
            tensors on its own device. Any other callable gets NumPy arrays.
        name: For results and messages.
        seed: Fixes its random choices.
        deterministic: Whether it makes its likeliest move, and does not sample.
    """
    name = name or getattr(network, "__name__", type(network).__name__)
    if not callable(network) or isinstance(network, type):
        raise InputError(f"compact_agent takes a network that can be called, not {quoted(network)}")
    agent = CompactAgent(network, name, seed)
    agent.deterministic = deterministic
    return agent


class CompactAgent(SamplingAgent):
    """Plays a user's network, which it tries on each table size's view to see which fit."""

    holds_user_code = True

    def __init__(
        self,
        network: Callable[[Any], Any],
        name: str,
        seed: int | None,
        sizes: Sequence[int] = range(1, MAX_PLAYERS + 1),
    ) -> None:
        super().__init__(name, seed)
        torch = sys.modules.get("torch")  # Without it there can be no module.
        self._is_module = torch is not None and isinstance(network, torch.nn.Module)
        with catch_user_errors(lambda text: InputError(f"cannot copy {name}: {text}")):
            self.network = frozen_copy(network).eval() if self._is_module else network
        faults = {players: self._fault_at(players) for players in sizes}
        self.trained_for = [players for players, fault in faults.items() if not fault]
        if not self.trained_for:
            shapes = ", ".join("{} to {}".format(*compact.shape(players)) for players in faults)
            likeliest = min(
                faults, key=lambda players: ("gives" not in faults[players], players == 1)
            )
            raise InputError(
                f"{name} fits the compact view of no table size (features to logits: {shapes}). "
                f"For {compact.shape(likeliest)[0]} features it {faults[likeliest]}"
            )

    def logits(self, observations: Observations) -> Floats:
        self._warn_if_untrained(observations)
        return by_table_size(lambda *part: self._outputs(*part)[0], observations)

    def values(self, observations: Observations) -> Floats | None:
        checked = checked_observations(observations)
        values = by_table_size(lambda *part: self._outputs(*part)[1], checked)
        return values[:, 0] if values.shape[1] else None

    def _outputs(self, players: int, observations: Observations) -> tuple[Floats, Floats]:
        seats = players if players in self.trained_for else max(self.trained_for)
        return through_compact_view(self._run, observations, seats)

    def _run(self, features: Observations) -> Floats:
        outputs, actions = self._call(features), _ACTIONS_BY_FEATURES[features.shape[1]]
        if outputs.shape not in ((len(features), actions), (len(features), actions + 1)):
            raise InputError(f"{self.name} gives the shape {outputs.shape} for {features.shape}")
        if np.isnan(outputs).any():
            raise InputError(f"{self.name} gives NaN")
        return np.clip(outputs, -1e30, 1e30)

    def _call(self, features: Observations) -> Floats:
        if not self._is_module:
            return np.ascontiguousarray(self.network(features), dtype=np.float32)
        import torch

        network: Any = self.network
        tensors = (*network.parameters(), *network.buffers(), torch.zeros(()))
        like = next(tensor for tensor in tensors if tensor.is_floating_point())
        with one_torch_thread(), torch.no_grad():
            outputs = network(torch.from_numpy(features).to(like))
        if not isinstance(outputs, torch.Tensor):
            raise InputError(f"it gives a {type(outputs).__name__}, and not one tensor")
        return np.ascontiguousarray(outputs.float().cpu().numpy())

    def _fault_at(self, players: int) -> str:
        """Why the network does not fit this table size's view, if it does not."""
        game = Game(players, seed=0)
        features, masks, _ = compact.encode([game.observation()] * 2, [game.action_mask()] * 2)
        try:
            with catch_user_errors(InputError):
                shape = self._call(features).shape
        except InputError as error:
            return f"raised {error}"
        fits = shape in (masks.shape, (2, masks.shape[1] + 1))
        return "" if fits else f"gives the shape {shape} for 2 positions"


_ACTIONS_BY_FEATURES = dict(compact.shape(players) for players in range(1, MAX_PLAYERS + 1))


def frozen_copy(module: Any) -> Any:
    """A torch module's copy, without any optimiser or what is left of its last batch."""
    import torch

    module, stand_ins = getattr(module, COMPILED, module), dict[int, Any]()
    for part in module.modules():
        for value in vars(part).values():
            if isinstance(value, torch.optim.Optimizer):
                stand_ins[id(value)] = None
            elif isinstance(value, torch.Tensor) and not value.is_leaf:
                stand_ins[id(value)] = value.detach().clone()
            elif isinstance(getattr(value, "distribution", None), torch.distributions.Distribution):
                stand_ins[id(value.distribution)] = None
    duplicate = copy.deepcopy(module, stand_ins)
    duplicate.zero_grad()
    return duplicate


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """A bot's products are small, and on a busy machine more threads only wait for one another."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextlib.contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Lend the block torch's global generator, which all threads share, and leave it as it was."""
    import torch

    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
