"""Working out what an SB3 model saw in training, so that it is never fed anything else."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from fourkind_env import compact
from fourkind_env.layout import MAX_PLAYERS, NUM_ACTIONS, OBSERVATION_SIZE, SHOWN, rank_rows
from fourkind_env.model.positions import are_possible, checked_observations, table_sizes
from fourkind_env.support.errors import InputError

from .sb3_files import Model
from .sb3_statistics import SavedFile, Statistics, is_only_zoo_file, statistics_in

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
