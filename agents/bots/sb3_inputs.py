"""Working out what an SB3 model saw in training, so that it is never fed anything else."""

import copy
import os
import pickle
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecNormalize

from fourkind_env import compact
from fourkind_env.layout import MAX_PLAYERS, NUM_ACTIONS, OBSERVATION_SIZE, SHOWN, rank_rows
from fourkind_env.model.positions import checked_observations, table_sizes, total_up
from fourkind_env.support.errors import InputError, quoted

from .sb3_files import Model

_SEAT_IT = (
    "seat it with an Agent that does the wrapper's work: model = MaskablePPO.load(path); "
    "bot = types.SimpleNamespace(act=lambda observations, masks: "
    "model.predict(your_wrapping(observations), action_masks=masks)[0])"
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
        f"observations in {inputs} and acts in {chosen}. If a wrapper did that, {_SEAT_IT}"
    )


def statistics_for(
    model: Model, name: str, seats: int | None, given: Any, path: Path | None
) -> VecNormalize | None:
    """A frozen copy of the ``VecNormalize`` that the model needs, if it needs one."""
    statistics = None if given is None else _frozen(given, model)
    if model.last_seen is None:  # It has not been trained.
        return statistics
    if _is_untouched(model.last_seen, seats):
        if statistics:
            raise InputError(f"{name} was trained on plain observations, and needs no statistics")
        return None
    if not model.had_vec_normalize:
        raise InputError(
            f"{name} was trained under a wrapper that changed the numbers in its observations: "
            + _SEAT_IT
        )
    if statistics:
        if not _explains(statistics, model, seats):
            warnings.warn(f"these are not the statistics that {name} last saw", stacklevel=1)
        return statistics
    for file in _files_beside(path) if path else []:
        if (found := _frozen(file, model)) and _explains(found, model, seats):
            return found
    raise InputError(
        f"{name} was trained under VecNormalize, and needs the statistics that it was saved with: "
        "env.save() them beside it as vecnormalize.pkl, or use load_agent(spec, statistics=FILE)"
    )


def table_sizes_seen(model: Model, seats: int | None, statistics: VecNormalize | None) -> set[int]:
    """Those that it is known to have been trained at; none if it has not been trained."""
    if seats or model.last_seen is None:
        return {seats} if seats else set(model.players)
    seen = statistics.unnormalize_obs(model.last_seen) if statistics else model.last_seen
    return {*model.players, *table_sizes(np.asarray(seen)).tolist()}


def _is_untouched(observations: Any, seats: int | None) -> bool:
    whole = _whole_numbers_in(observations, seats)
    if seats:
        return bool(np.isin(whole, (0, 1)).all() and whole[:, 0].all())
    return bool((whole == whole.round()).all()) and total_up(checked_observations(observations))


def _explains(statistics: VecNormalize, model: Model, seats: int | None) -> bool:
    """Whether undoing the statistics turns the model's last observations back into counts."""
    unclipped = _whole_numbers_in(np.abs(model.last_seen) < statistics.clip_obs, seats)
    counts = _whole_numbers_in(statistics.unnormalize_obs(model.last_seen), seats)[unclipped]
    return bool(np.quantile(np.abs(counts - counts.round()), 0.9) < _DRIFT)


def _whole_numbers_in(observations: Any, seats: int | None) -> Any:
    return observations[:, :_COMPACT_FLAGS] if seats else rank_rows(observations)[..., : SHOWN[0]]


def _files_beside(path: Path) -> list[Path]:
    """Under the names that SB3's checkpoints, its guide and RL Zoo give them."""
    stem = path.name.removesuffix(".zip")
    checkpoint = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1", stem, count=1)
    names = [
        f"{checkpoint}.pkl",
        "vecnormalize.pkl",
        "vec_normalize.pkl",
        f"{stem}/vecnormalize.pkl",
    ]
    return [file for name in names if (file := path.parent / name).is_file()]


def _frozen(statistics: Any, model: Model) -> VecNormalize | None:
    """None for one that normalises rewards alone."""
    if isinstance(statistics, str | os.PathLike):
        try:
            loaded = pickle.loads(Path(statistics).expanduser().read_bytes())
        except Exception as error:  # Unpickling can raise anything.
            raise InputError(f"cannot read the statistics {statistics}: {error}") from error
        statistics = loaded
    if not isinstance(statistics, VecNormalize):
        raise InputError(f"statistics are a VecNormalize or its file, not {quoted(statistics)}")
    if statistics.observation_space.shape != model.network.observation_space.shape:
        raise InputError("these statistics are for other observations than the model's")
    if not statistics.norm_obs:
        return None
    frozen = VecNormalize.__new__(VecNormalize)  # One that was loaded from a file cannot be copied.
    for name in ("norm_obs", "obs_rms", "clip_obs", "epsilon"):
        setattr(frozen, name, copy.deepcopy(getattr(statistics, name)))
    return frozen
