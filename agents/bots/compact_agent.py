"""Any network on the compact view as a bot. It imports torch only for a torch module."""

import contextlib
import copy
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from fourkind_env import compact
from fourkind_env.layout import MAX_PLAYERS, NUM_ACTIONS, Floats, Observations
from fourkind_env.model.game import Game
from fourkind_env.model.positions import checked_observations, table_sizes
from fourkind_env.support.errors import InputError, catch_user_errors
from fourkind_env.support.text import quoted

from ..networks.network import CompactNetwork, through_compact_view
from .stochastic import SamplingAgent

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
        return self._outputs(observations)[:, :NUM_ACTIONS]

    def values(self, observations: Observations) -> Floats | None:
        values = self._outputs(checked_observations(observations))[:, NUM_ACTIONS]
        return None if np.isnan(values).any() else values

    def compact_network(self, players: int) -> CompactNetwork | None:
        return CompactNetwork(self._run, players) if players in self.trained_for else None

    def _outputs(self, observations: Observations) -> Floats:
        """The logits of ``FourKind-v0``'s actions, and then the value or NaN."""
        sizes = table_sizes(observations)
        outputs = np.full((len(sizes), NUM_ACTIONS + 1), np.nan, dtype=np.float32)
        for players in np.unique(sizes).tolist():
            rows, seats = sizes == players, players
            if players not in self.trained_for:
                seats = max(self.trained_for)
            logits, value = through_compact_view(self._run, observations[rows], seats)
            outputs[rows, : NUM_ACTIONS + value.shape[1]] = np.hstack([logits, value])
        return outputs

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
