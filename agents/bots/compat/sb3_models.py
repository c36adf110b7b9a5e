"""A Stable-Baselines3 model as a bot."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fourkind_env import compact
from fourkind_env.layout import NUM_ACTIONS, Floats, Masks, Observations
from fourkind_env.model.game import Game
from fourkind_env.model.positions import checked_observations
from fourkind_env.support.errors import (
    InputError,
    catch_user_errors,
    is_fourkind_module,
    require_extra,
)

from ...networks.network import CompactNetwork, through_compact_view
from ..compact_agent import one_torch_thread, seeded_torch
from ..stochastic import SamplingAgent
from .sb3_statistics import SavedFile

_DECISIVE = 1e6  # Turns Q-values into logits under which the best one is as good as certain.
_PROBES = 48  # positions in which it must choose as its own predict() does
_OWN_AGENT = "needs an Agent of your own that calls its predict()"


class ModelAgent(SamplingAgent):
    """Plays a frozen copy of a model, on the view and the statistics that it was trained with."""

    holds_user_code = True

    def __init__(
        self,
        source: Any,
        name: str,
        seed: int | None,
        statistics: Any,
        beside: Sequence[SavedFile] = (),
    ) -> None:
        require_extra("train", "torch", "stable_baselines3", "sb3_contrib")
        from . import sb3_files, sb3_inputs

        super().__init__(name, seed)
        is_saved = isinstance(source, SavedFile)
        model = sb3_files.read_model(source) if is_saved else sb3_files.copy_of(source, name)
        if not is_saved and statistics is None:
            statistics = source.get_vec_normalize_env()
        self.network, self._scope = model.network, model.scope
        self._seats = sb3_inputs.compact_seats(model, name)
        self._is_q_network = hasattr(self.network, "q_net")
        is_actor = hasattr(self.network, "get_distribution")
        if hasattr(self.network, "lstm_actor") or not (is_actor or self._is_q_network):
            raise InputError(
                f"{name} has a {type(self.network).__name__}, which {_OWN_AGENT}; "
                "one with memory keeps its states by `ids`"
            )
        self.statistics = sb3_inputs.statistics_for(
            model, name, self._seats, statistics, list(beside)
        )
        self.trained_for = sb3_inputs.table_sizes_seen(model, self._seats)
        self._rewards_may_be_scaled = statistics is not None or model.had_vec_normalize
        self._rewards_may_be_scaled |= self.statistics is not None
        self._require_agreement(model.predict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"network": self._scope.dumps(self.network)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, network=state["_scope"].loads(state["network"]))

    def logits(self, observations: Observations) -> Floats:
        self._warn_if_untrained(observations)
        scores = self._scores(observations)
        return scores * np.float32(_DECISIVE) if self._is_q_network else scores

    def values(self, observations: Observations) -> Floats | None:
        """The critic's value, or the best legal move's Q. None if ``VecNormalize`` set its unit."""
        observations = checked_observations(observations)
        if self._rewards_may_be_scaled:
            return None
        masks = np.array([Game.sample(seen, seed=0).action_mask() for seen in observations])
        if self._is_q_network:
            return np.asarray(np.where(masks, self._scores(observations), -np.inf).max(axis=1))
        return self._run(self.network.predict_values, self._view(observations, masks)[0])[:, 0]

    def compact_network(self, players: int) -> CompactNetwork | None:
        is_ours = is_fourkind_module(type(self.network).__module__) and not self.statistics
        if is_ours and self.network.seats == players and players in self.trained_for:
            return CompactNetwork(functools.partial(self._run, self.network.outputs), players)
        return None

    def _scores(self, observations: Observations) -> Floats:
        """Its logits or Q-values, for ``FourKind-v0``'s actions."""
        if not self._seats:
            return self._run(self._outputs, observations)
        network = functools.partial(self._run, self._outputs)
        return np.asarray(through_compact_view(network, observations, self._seats)[0])

    def _view(self, observations: Observations, masks: Masks) -> tuple[Observations, Masks]:
        if not self._seats:
            return observations, masks
        return compact.encode(observations, masks, self._seats)[:2]

    def _normalised(self, inputs: Observations) -> Observations:
        return self.statistics.normalised(inputs) if self.statistics else inputs

    def _outputs(self, batch: Any) -> Any:
        if self._is_q_network:
            return self.network.q_net(batch)
        # Without masks, our own policies would look for them in what may be normalised.
        masks = (
            [np.ones((len(batch), NUM_ACTIONS), np.bool_)] if hasattr(self.network, "seats") else []
        )
        return self.network.get_distribution(batch, *masks).distribution.logits

    def _run(self, part: Callable[[Any], Any], inputs: Observations) -> Floats:
        import torch

        batch = torch.tensor(self._normalised(inputs))
        with one_torch_thread(), self._scope.activate(), torch.no_grad():
            return np.ascontiguousarray(part(batch).numpy(), dtype=np.float32)

    def _require_agreement(self, predict: Callable[..., Any]) -> None:
        """Refuse a model whose ``predict`` does what its network's outputs do not show."""
        players = self._seats or min(self.trained_for, default=2)
        inputs, masks = self._view(*_probes(players))
        knows_masks = "action_masks" in inspect.signature(self.network.predict).parameters
        options = {"action_masks": masks != 0} if knows_masks else {}
        with (
            catch_user_errors(lambda text: InputError(f"{self.name} cannot make a move: {text}")),
            seeded_torch(0),
            self._scope.activate(),
        ):
            outputs = self._run(self._outputs, inputs)
            chosen = predict(self._normalised(inputs), deterministic=True, **options)[0]
            best = np.where(masks if knows_masks else True, outputs, -np.inf).max(axis=1)
            shortfall = best - outputs[np.arange(len(outputs)), chosen]
        if not np.isfinite(shortfall).all():
            raise InputError(f"{self.name} gives numbers that are not finite")
        if (shortfall > 1e-5 * (1 + np.abs(best))).any():
            raise InputError(
                f"{self.name} predicts other moves than its network's best, so it {_OWN_AGENT}"
            )


def _probes(players: int) -> tuple[Observations, Masks]:
    """Positions of random play."""
    rng, game, seen = np.random.default_rng(0), Game(players, seed=0), []
    for number in range(1, _PROBES + 1):
        seen.append((game.observation(), game.action_mask()))
        game.apply(int(rng.choice(np.flatnonzero(game.action_mask()))))
        game = game if game.winner is None else Game(players, seed=number)
    observations, masks = map(np.array, zip(*seen, strict=True))
    return observations, masks
