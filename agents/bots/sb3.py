"""A Stable-Baselines3 model as a bot: reading it, and working out what it saw in training."""

import base64
import copy
import functools
import inspect
import io
import json
import os
import pickle
import re
import sys
import warnings
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from fourkind_env import compact
from fourkind_env.engine.networks import CompiledNetwork
from fourkind_env.game import Game
from fourkind_env.layout import (
    MAX_PLAYERS,
    NUM_ACTIONS,
    OBSERVATION_SIZE,
    SHOWN,
    Floats,
    Masks,
    Observations,
    rank_rows,
)
from fourkind_env.observations import are_possible, checked_observations, table_sizes
from fourkind_env.support.errors import (
    InputError,
    catch_user_errors,
    describe_error,
    is_fourkind_module,
    require_extra,
)
from fourkind_env.support.text import quoted

from .networks import Network, Policy, architecture_of, through_compact_view, weights_of
from .sampling_agents import COMPILED, SamplingAgent, frozen_copy, one_torch_thread, seeded_torch
from .user_code import ImportScope, add_current_folder_to_path, scope_of

# The statistics of a `VecNormalize`, and the files in which people keep them.


_ZOO_FILES = "*FourKind*/vecnormalize.pkl"  # RL Zoo names a subfolder for the env.


class SavedFile(NamedTuple):
    """A model or its statistics, as they were read."""

    path: Path
    content: bytes

    def __str__(self) -> str:
        return str(self.path)


class Statistics(NamedTuple):
    """A frozen copy of a ``VecNormalize``, which without an env cannot be copied or pickled."""

    mean: Any
    spread: Any
    clip: float

    def normalised(self, observations: Observations) -> Observations:
        scaled = (observations - self.mean) / self.spread
        return np.asarray(np.clip(scaled, -self.clip, self.clip), dtype=np.float32)

    def denormalised(self, normalised: Observations) -> Observations:
        return np.asarray(normalised * self.spread + self.mean, dtype=np.float32)


def statistics_in(source: Any, shape: tuple[int, ...]) -> Statistics | None:
    """The statistics of a wrapper or its file, or None if it normalises rewards alone."""
    from stable_baselines3.common.vec_env import VecNormalize

    if isinstance(source, str | os.PathLike | SavedFile):
        try:
            if not isinstance(source, SavedFile):
                source = SavedFile(Path(source), Path(source).expanduser().read_bytes())
            source = pickle.loads(source.content)
        except Exception as error:  # Unpickling can raise anything.
            raise InputError(f"cannot read the statistics {source}: {error}") from error
    if not isinstance(source, VecNormalize):
        raise InputError(f"statistics are a VecNormalize or its file, not {quoted(source)}")
    if source.observation_space.shape != shape:
        raise InputError("these statistics are for other observations than the model's")
    if not source.norm_obs:
        return None
    moments: Any = source.obs_rms
    frozen = Statistics(moments.mean.copy(), np.sqrt(moments.var + source.epsilon), source.clip_obs)
    probe = np.ones((1, *shape), dtype=np.float32)
    if not np.allclose(np.asarray(source.normalize_obs(probe)), frozen.normalised(probe)):
        raise InputError(f"{type(source).__name__} does not normalise as VecNormalize does")
    return frozen


def statistics_beside(model: Path) -> list[SavedFile]:
    """The files of statistics under the names that SB3 and RL Zoo give them, the best first."""
    stem = model.name.removesuffix(".zip")
    checkpoint = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1", stem, count=1)
    names = f"{checkpoint}.pkl", f"{stem}/vecnormalize.pkl", "vecnormalize.pkl", "vec_normalize.pkl"
    files = [file for name in names if (file := model.parent / name).is_file()]
    if re.fullmatch(r"(best_model|rl_model_\d+_steps)\.zip", model.name):
        files += sorted(model.parent.glob(_ZOO_FILES))
    return [SavedFile(file, file.read_bytes()) for file in files]


def is_only_zoo_file(file: SavedFile, files: list[SavedFile]) -> bool:
    """Whether it is RL Zoo's, which serves all the models of a run and is overwritten."""
    return [each for each in files if each.path.match(_ZOO_FILES)] == [file]


# What playing needs of a Stable-Baselines3 model, from its file or from the live one.
#
# SB3's own `load` would also unpickle the schedules, which may crash a different Python, and reseed
# the global generators.


_PICKLED_CODE = b"CodeType"  # how cloudpickle names bytecode


class Model(NamedTuple):
    """An SB3 model's network, and the traces of how it was trained."""

    network: Any  # an SB3 policy of our own, on the processor
    predict: Callable[..., Any]  # the model's own, on that network
    scope: ImportScope  # of its own classes
    trained: bool
    last_seen: Any  # the observations of its last step in training; loading with an env drops them
    last_unnormalised: Any  # the same before VecNormalize; off-policy models keep them without one
    off_policy: bool
    players: tuple[int, ...]  # the table sizes that our trainer noted

    @property
    def had_vec_normalize(self) -> bool:
        """Whether it was certainly trained under ``VecNormalize``."""
        return self.last_unnormalised is not None and not self.off_policy


def copy_of(live: Any, name: str) -> Model:
    """A frozen copy of a live model."""
    duplicate = copy.copy(live)
    with catch_user_errors(lambda text: InputError(f"cannot copy the policy of {name}: {text}")):
        duplicate.policy = frozen_copy(live.policy).cpu()
    return _describe_model(
        duplicate.policy, duplicate.predict, ImportScope(None), lambda key: getattr(live, key, None)
    )


def read_model(file: SavedFile) -> Model:
    """The model in a ``.zip``, with its own classes looked for beside the file."""
    import torch

    path = file.path
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            data, content = json.loads(archive.read("data")), archive.read("policy.pth")
            python = _python_of(archive)
        weights = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except Exception as error:  # zipfile, zlib, json and torch each raise errors of their own.
        raise InputError(f"{path} is damaged, or is not a MaskablePPO model") from error

    def item(key: str) -> Any:
        value = data.get(key)
        if not isinstance(value, dict) or ":serialized:" not in value:
            return value
        pickled = base64.b64decode(value[":serialized:"])
        if _PICKLED_CODE in pickled and python not in (None, "{}.{}".format(*sys.version_info)):
            raise InputError(
                f"{path} holds code of its training script, which only Python {python} can run: "
                "play it there, or move that code into a module and save the model again"
            )
        return pickle.loads(pickled)

    add_current_folder_to_path()
    beside = path.resolve().parent
    scope = scope_of(beside if _has_code(beside) else Path.cwd(), first=False)
    try:
        with scope.activate():
            network = _build_network(item, weights)
            return _describe_model(network, network.predict, scope, item)
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path} needs the module {error.name}, which is not installed, in the current "
            "folder or beside the file"
        ) from error
    except (Exception, SystemExit) as error:  # It is the user's code, which can raise anything.
        raise InputError(f"cannot build the network in {path}: {describe_error(error)}") from error


def _has_code(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in ("*.py", "*/*.py"))


def _python_of(archive: zipfile.ZipFile) -> str | None:
    notes = archive.read("system_info.txt") if "system_info.txt" in archive.namelist() else b""
    match = re.search(rb"Python: (\d+\.\d+)", notes)
    return match[1].decode() if match else None


def _build_network(item: Callable[[str], Any], weights: dict[str, Any]) -> Any:
    spaces = item("observation_space"), item("action_space")
    options = {k: v for k, v in (item("policy_kwargs") or {}).items() if k != "device"}
    with seeded_torch(0):
        network = item("policy_class")(*spaces, lambda _: 0.0, **options)
    network.load_state_dict({key.replace(f"{COMPILED}.", ""): w for key, w in weights.items()})
    network.optimizer = None
    return network


def _describe_model(
    network: Any, predict: Callable[..., Any], scope: ImportScope, item: Callable[[str], Any]
) -> Model:
    network.set_training_mode(False)
    return Model(
        network,
        predict,
        scope,
        trained=bool(item("num_timesteps")),
        last_seen=item("_last_obs"),
        last_unnormalised=item("_last_original_obs"),
        off_policy=item("buffer_size") is not None,
        players=tuple(item("fourkind_players") or ()),
    )


# Working out what an SB3 model saw in training, so that it is never fed anything else.


_USE_OWN_AGENT = (
    "seat it with an Agent that does the wrapper's work: model = MaskablePPO.load(path); "
    "bot = types.SimpleNamespace(act=lambda observations, masks: "
    "model.predict(your_wrapping(observations), action_masks=masks)[0])"
)
_NEEDS_STATISTICS = (
    "{} was trained under VecNormalize, and needs the statistics that it was saved with: "
    "env.save() them beside it as vecnormalize.pkl, or use load_agent(spec, statistics=FILE)"
)
_COMPACT_FLAGS = 64  # Every compact view begins with at least so many.
_DRIFT = 0.05  # of a card, by which statistics from a little later may differ


def compact_seats(model: Model, name: str) -> int | None:
    """The table size of the compact view that it takes, or None for ``FourKind-v0``'s."""
    views: dict[tuple[int, int], int | None] = {(OBSERVATION_SIZE, NUM_ACTIONS): None}
    views |= {compact.shape(players): players for players in range(1, MAX_PLAYERS + 1)}
    seen, chosen = model.network.observation_space, model.network.action_space
    for (features, actions), seats in views.items():
        if seen.shape == (features,) and chosen == spaces.Discrete(actions):
            return seats
    inputs = f"the shape {seen.shape}" if seen.shape else f"a {type(seen).__name__} space"
    raise InputError(
        f"{name} was not trained on FourKind-v0 or FourKindCompact-v0 as they come: it takes "
        f"observations in {inputs} and acts in {chosen}. If a wrapper did that, {_USE_OWN_AGENT}"
    )


def statistics_for(
    model: Model, name: str, seats: int | None, given: Any, beside: list[SavedFile]
) -> Statistics | None:
    """The statistics that the model needs, if any. It warns of what it cannot make sure of."""
    shape = model.network.observation_space.shape
    statistics = None if given is None else statistics_in(given, shape)
    from_env = model.last_seen if model.last_unnormalised is None else model.last_unnormalised
    if from_env is not None and not _is_untouched(from_env, seats):
        raise InputError(
            f"{name} was trained under a wrapper that changed the numbers in its observations: "
            + _USE_OWN_AGENT
        )
    if model.last_seen is None:
        return (
            _guess_statistics(model, name, statistics, given, beside)
            if model.trained
            else statistics
        )
    if _is_untouched(model.last_seen, seats):
        if statistics:
            raise InputError(f"{name} was trained on plain observations, and needs no statistics")
        return None
    if statistics is None:
        statistics = _find_statistics(beside, model, seats)
    if statistics is None:
        raise InputError(_NEEDS_STATISTICS.format(name))
    if not _explains(statistics, model, seats):
        warnings.warn(f"these are not the statistics that {name} last saw", stacklevel=1)
    return statistics


def _find_statistics(files: list[SavedFile], model: Model, seats: int | None) -> Statistics | None:
    shape, faults = model.network.observation_space.shape, []
    for file in files:
        try:
            found = statistics_in(file, shape)
        except InputError as error:
            faults.append(error)
            continue
        if found and (_explains(found, model, seats) or is_only_zoo_file(file, files)):
            return found
    if faults:
        raise faults[0]
    return None


def _guess_statistics(
    model: Model, name: str, statistics: Statistics | None, given: Any, beside: list[SavedFile]
) -> Statistics | None:
    """The likeliest statistics of a trained model that has dropped its last observations."""
    could_be_normalised = model.last_unnormalised is not None
    files = beside if could_be_normalised else []
    if files:
        statistics = statistics_in(files[0], model.network.observation_space.shape)
    elif given is None and model.had_vec_normalize:
        raise InputError(_NEEDS_STATISTICS.format(name))
    if statistics or not model.players:  # Our own trainer uses no wrapper.
        source = files[0] if files else "its VecNormalize"
        warnings.warn(
            f"cannot tell what {name} saw in training, since load(path, env) and set_env drop a "
            "model's last observations: it gets "
            + (f"observations normalised by {source}" if statistics else "plain observations"),
            stacklevel=1,
        )
    return statistics


def table_sizes_seen(model: Model, seats: int | None) -> set[int]:
    """The table sizes at which the model is known to have been trained."""
    seen = model.last_seen if model.last_unnormalised is None else model.last_unnormalised
    if seats or seen is None:
        return {seats} if seats else set(model.players)
    return {*model.players, *table_sizes(np.asarray(seen)).tolist()}


def _is_untouched(observations: Any, seats: int | None) -> bool:
    """Whether the observations are as an env gives them, with no wrapper's changes."""
    whole = _whole_numbers_in(observations, seats)
    if seats:
        return bool(np.isin(whole, (0, 1)).all() and whole[:, 0].all())
    return bool((whole == whole.round()).all()) and are_possible(checked_observations(observations))


def _explains(statistics: Statistics, model: Model, seats: int | None) -> bool:
    """Whether undoing the statistics turns the model's last observations back into counts."""
    unclipped = _whole_numbers_in(np.abs(model.last_seen) < statistics.clip, seats)
    counts = _whole_numbers_in(statistics.denormalised(model.last_seen), seats)[unclipped]
    return bool(np.quantile(np.abs(counts - counts.round()), 0.9) < _DRIFT)


def _whole_numbers_in(observations: Any, seats: int | None) -> Any:
    return observations[:, :_COMPACT_FLAGS] if seats else rank_rows(observations)[..., : SHOWN[0]]


# The bot.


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
        super().__init__(name, seed)
        is_saved = isinstance(source, SavedFile)
        model = read_model(source) if is_saved else copy_of(source, name)
        if not is_saved and statistics is None:
            statistics = source.get_vec_normalize_env()
        self.network, self._scope = model.network, model.scope
        self._seats = compact_seats(model, name)
        self._is_q_network = hasattr(self.network, "q_net")
        is_actor = hasattr(self.network, "get_distribution")
        if hasattr(self.network, "lstm_actor") or not (is_actor or self._is_q_network):
            raise InputError(
                f"{name} has a {type(self.network).__name__}, which {_OWN_AGENT}; "
                "one with memory keeps its states by `ids`"
            )
        self.statistics = statistics_for(model, name, self._seats, statistics, list(beside))
        self.trained_for = table_sizes_seen(model, self._seats)
        self._rewards_may_be_scaled = statistics is not None or model.had_vec_normalize
        self._rewards_may_be_scaled |= self.statistics is not None
        self._require_agreement(model.predict)
        self._is_ours = is_fourkind_module(type(self.network).__module__) and not self.statistics
        architecture = architecture_of(self.network) if self._is_ours else None
        self._quick = architecture and Network(Policy(architecture, weights_of(self.network), ()))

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

    def network_for(self, players: int) -> CompiledNetwork | None:
        return self._quick.compiled if self._quick and players in self.trained_for else None

    def _scores(self, observations: Observations) -> Floats:
        """Its logits or Q-values, for ``FourKind-v0``'s actions."""
        if self._quick:
            return self._quick.logits(observations)
        outputs, seats = self._outputs, self._seats
        if self._is_ours:
            outputs, seats = self.network.outputs, self.network.seats
        if not seats:
            return self._run(outputs, observations)
        network = functools.partial(self._run, outputs)
        return np.asarray(through_compact_view(network, observations, seats)[0])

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
