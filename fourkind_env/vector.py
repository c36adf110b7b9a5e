"""The native vector environments: their base, and the two behind ``gymnasium.make_vec``."""

import collections
import functools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .batch.opponents import Opponents
from .batch.tables import StepResult, Tables
from .engine.table import NOBODY, Indices, OwnsArrays
from .env import (
    EMPTY_FINAL_INFO,
    RENDER_METADATA,
    ForfeitWarner,
    Frame,
    OnTables,
    Renderer,
    spaces_for,
)
from .layout import OWN_SEAT, Flags, Masks, Observations
from .support.errors import InputError, require_extra, whole_number
from .support.text import join_words, quoted

Info = dict[str, Any]
Seeds: TypeAlias = int | Sequence[int | None] | None
Step = tuple[Observations, NDArray[np.float64], Flags, Flags, Info]


class BaseVectorEnv(OnTables, OwnsArrays, VectorEnv[Observations, ArrayLike, NDArray[Any]]):
    """A batch of tables as a Gymnasium vector environment, in any of its autoreset modes.

    A subclass says what its infos hold.
    """

    def __init__(
        self,
        tables: Tables,
        on_illegal: str,
        autoreset_mode: AutoresetMode | str,
        max_episode_steps: int | None = None,
    ) -> None:
        self.forfeits = ForfeitWarner(on_illegal)
        self.autoreset_mode = _checked_mode(autoreset_mode)  # TorchRL reads it here.
        self.metadata = {"render_modes": [], **self.metadata, "autoreset_mode": self.autoreset_mode}
        self._max_steps = None
        if max_episode_steps not in (None, -1):  # gymnasium.make takes -1 for no limit.
            self._max_steps = whole_number("max_episode_steps", max_episode_steps, 1)
        self.tables, self.num_envs = tables, tables.count
        self.device = getattr(tables, "device", None)
        is_fit = self.autoreset_mode is AutoresetMode.SAME_STEP and not self.forfeits.strict
        if self.device and not (is_fit and self._max_steps is None):
            raise InputError(
                "on a device, a finished table is dealt again in the same step and a masked action "
                "forfeits: leave out autoreset_mode, on_illegal and max_episode_steps"
            )
        self._steps = np.zeros(self.num_envs, dtype=np.int64)
        self._await_reset = np.zeros(self.num_envs, dtype=np.bool_)
        observations, actions = spaces_for(tables.num_players, tables.compact)
        self.single_observation_space, self.single_action_space = observations, actions
        self.observation_space = _batch_box(observations, self.num_envs)
        self.action_space = batch_space(actions, self.num_envs)

    def hands(self) -> NDArray[np.int8]:
        """The true copies of each rank in every hand, shaped ``(num_envs, num_players, 13)``.

        They belong to the observations last returned: the observer comes first, then its rivals in
        playing order. They are for labels and central critics, and no bot gets to see them.
        """
        return self.tables.hands()

    def rivals(self) -> NDArray[np.str_]:
        """The spec in each seat from seat 1 on, shaped ``(num_envs, num_players - 1)``.

        They play the games of the observations last returned, and ``style:any`` shows as the
        ``style:N`` that was drawn. They are for labels: no observation or info tells them.
        """
        return self.tables.rivals()

    def reset(
        self, *, seed: Seeds = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Deal at every table, or at those marked in ``options["reset_mask"]``.

        The seed ``s`` stands for the list ``[s, s + 1, ...]``. The other options are ``deck`` and
        ``first_player``. A deal that is won before the caller can move is dealt again.
        """
        seeds = self._seed_for_each(seed)
        chosen = np.ones(self.num_envs, dtype=np.bool_)
        if options and "reset_mask" in options:
            chosen = np.array(options["reset_mask"])
            if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_ or not chosen.any():
                raise InputError(f"reset_mask must be {self.num_envs} booleans, one or more true")
        where = np.flatnonzero(chosen)
        result = self.tables.reset([seeds[index] for index in where.tolist()], options, where)
        if seeds[0] is not None:
            super().reset(seed=int(seeds[0]))
        self._steps[where], self._await_reset[where] = 0, False
        if self.render_mode == "human":
            self.render()
        info = self._info(result.masks, chosen)
        if self.device:
            return self._reset_on_device(result, info)
        return result.observations, info

    def step(self, actions: ArrayLike) -> Step:
        if self.device:
            return self._step_on_device(actions)
        mode = self.autoreset_mode
        if mode is AutoresetMode.DISABLED and np.count_nonzero(self._await_reset):
            raise ResetNeeded(
                f"the episode at table {self._await_reset.argmax()} is over, and autoreset is "
                "disabled: call reset(options={'reset_mask': terminated | truncated})"
            )
        result = self.tables.step(actions, self.forfeits.strict)
        rewards, terminated, truncated = self._rewards(result), result.terminated, result.truncated
        if self._max_steps is not None:
            truncated |= self._out_of_steps(result.done, self._max_steps)
        ended, endings = terminated | truncated, {}
        if np.count_nonzero(ended):  # It is several times faster than any().
            self.forfeits.add(int(np.count_nonzero(result.forfeited)))
            endings = self._endings(result, ended)
            if mode is AutoresetMode.SAME_STEP:
                rewards = rewards.copy()
                self.tables.restart(np.flatnonzero(ended), result)
            elif mode is AutoresetMode.DISABLED:
                self._await_reset[:] = ended
        if self.render_mode == "human":
            self.render()
        info = self._info(result.masks, np.ones(self.num_envs, np.bool_))
        return result.observations, rewards, terminated, truncated, info | endings

    def close(self, **kwargs: Any) -> None:
        if hasattr(self, "tables"):  # Gymnasium 1.2 also closes an env whose arguments we refused.
            super().close(**kwargs)

    def close_extras(self, **kwargs: Any) -> None:
        self.tables.end_games()

    @abstractmethod
    def _rewards(self, result: StepResult) -> NDArray[np.float64]: ...

    @abstractmethod
    def _info(self, masks: Masks, tables: Flags) -> Info:
        """The info of these tables, which have been stepped or reset, while their games go on."""

    @abstractmethod
    def _endings(self, result: StepResult, ended: Flags) -> Info:
        """What the info says of the episodes that have ended. No table has been dealt again yet."""

    @abstractmethod
    def _step_on_device(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        """A step's tensors. Its info has all the keys that a step can have without a device."""

    def _reset_on_device(self, result: StepResult, info: Info) -> tuple[Any, Info]:
        tables: Any = self.tables
        tables.try_the_card(result.masks)
        tensors = {key: tables.tensor_of(array) for key, array in info.items()}
        return tables.tensor_of(result.observations), tensors

    def _out_of_steps(self, done: Flags, limit: int) -> Flags:
        self._steps += 1
        over = self._steps >= limit
        self.tables.abandon(np.flatnonzero(over))
        # A step that only deals belongs to no episode.
        self._steps[over | done] = -1 if self.autoreset_mode is AutoresetMode.NEXT_STEP else 0
        return over

    def _seed_for_each(self, seed: Seeds) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Sequence) and np.ndim(seed) == 0:
            first = whole_number("the seed", seed, 0)
            return range(first, first + self.num_envs)
        seeds = list(seed)  # type: ignore[arg-type]
        if len(seeds) != self.num_envs:
            raise InputError(f"expected one seed or {self.num_envs}, not {len(seeds)}")
        return seeds


class FourKindVectorEnv(BaseVectorEnv):
    """Many tables of ``FourKind-v0``, stepped in one compiled call.

    It takes the arguments of the single environment, and:

    - ``num_envs``: the number of tables, at most 1,048,576.
    - ``autoreset_mode``: Gymnasium's next-step (the default), same-step or disabled mode.
    - ``num_threads``: how many threads may share a step. Results do not depend on it.
    - ``max_episode_steps``: truncates after so many of the learner's steps, as ``TimeLimit`` does.
    - ``device``: ``"cuda"`` or ``"cpu"``, for torch tensors there and same-step mode.
    """

    metadata = RENDER_METADATA
    compact: ClassVar[bool] = False

    def __init__(
        self,
        num_envs: int = 1,
        num_players: int = 2,
        opponents: Opponents = "greedy",
        max_rounds: int | None = 100,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str | None = None,
        num_threads: int = 1,
        max_episode_steps: int | None = None,
        device: Any = None,
    ) -> None:
        self._renderer, self.render_mode = Renderer(render_mode), render_mode
        options = {"compact": self.compact, "num_threads": num_threads}
        tables = tables_on(device, num_envs, num_players, max_rounds, **options)
        usual_mode = AutoresetMode.NEXT_STEP if device is None else AutoresetMode.SAME_STEP
        super().__init__(tables, on_illegal, autoreset_mode or usual_mode, max_episode_steps)
        self._own_attributes: dict[tuple[str, int], Any] = {}  # by name and table
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Opponents) -> None:
        """Seat other opponents at every table. They take over at once, also in mid-game."""
        self.tables.seat_opponents(opponents)

    def render(self) -> tuple[Frame, ...] | None:  # type: ignore[override]
        """A frame for each table. The ``human`` window shows the first table."""
        if not self.tables.in_play:
            raise ResetNeeded("call reset() before render()")
        shown = range(1 if self.render_mode == "human" else self.num_envs)
        frames = tuple(self._renderer.render(self.tables.game(index), OWN_SEAT) for index in shown)
        return None if frames[0] is None else frames

    def close_extras(self, **kwargs: Any) -> None:
        super().close_extras()
        self._renderer.close()

    def reset(
        self, *, seed: Seeds = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        observations, info = super().reset(seed=seed, options=options)
        info["action_mask"] *= info["_action_mask"][:, None]  # as Gymnasium's own leave them
        return observations, info

    # The attributes that each table would have as a single environment.

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Each table's attribute. As in Gymnasium's own vector environments, a method is called."""
        return self.call(name)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each table, an attribute of the single environment or the result of its method."""
        if name == "render":
            return self.render() or (None,) * self.num_envs
        if name == "spec":
            return (self.spec,) * self.num_envs
        if name == "set_opponents":
            self.set_opponents(*args, **kwargs)
            return (None,) * self.num_envs
        found = (self.attribute_at(name, index) for index in range(self.num_envs))
        calls = name != "opponents"  # A bot may be callable.
        return tuple(it(*args, **kwargs) if calls and callable(it) else it for it in found)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute at all tables, or from a list or tuple with a value for each."""
        if not isinstance(values, list | tuple):
            self.set_attribute_at(name, values, self.tables.everywhere)
            return
        if len(values) != self.num_envs:
            raise InputError(f"expected one value or {self.num_envs}, not {len(values)}")
        alike = collections.defaultdict(list)
        for index, value in enumerate(values):
            alike[value if isinstance(value, str) else id(value)].append(index)
        for where in alike.values():
            self.set_attribute_at(name, values[where[0]], np.array(where))

    def attribute_at(self, name: str, index: int) -> Any:
        if name == "opponents":
            return self.tables.lineup_at(index).given
        if name == "set_opponents":
            return functools.partial(self.tables.seat_opponents, where=np.array([index]))
        if name in _FIXED_ATTRIBUTES:
            return _FIXED_ATTRIBUTES[name](self, index)
        if (name, index) in self._own_attributes:
            return self._own_attributes[name, index]
        raise AttributeError(f"a table has no attribute {name!r}")

    def set_attribute_at(self, name: str, value: Any, where: Indices) -> None:
        if name in (*_FIXED_ATTRIBUTES, "max_rounds", "on_illegal"):
            raise AttributeError(f"a table's {name} is fixed when the environment is made")
        if name == "opponents":
            self.tables.seat_opponents(value, where)
            return
        if name == "np_random":
            self.tables.use_generator(value, where)
        self._own_attributes |= {(name, index): value for index in where.tolist()}

    # The infos, with each key's ``_key`` mask.

    def _rewards(self, result: StepResult) -> NDArray[np.float64]:
        return result.rewards[:, OWN_SEAT]

    def _info(self, masks: Masks, tables: Flags) -> Info:
        info = {"action_mask": masks, "_action_mask": tables}
        for key, value in EMPTY_FINAL_INFO.items() if self.compact else ():
            info[key], info[f"_{key}"] = tables * np.asarray(value), tables.copy()
        return info

    def _endings(self, result: StepResult, ended: Flags) -> Info:
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            return self._outcomes(result, shown=None)
        where = np.flatnonzero(ended)
        final_info = self._info(result.masks * ended[:, None], ended.copy()) | self._outcomes(
            result, shown=ended
        )
        final_obs = at_tables(result.observations[where], where, self.num_envs)
        return marked(ended, final_obs=final_obs, final_info=final_info)

    def _step_on_device(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        tables: Any = self.tables
        step = tables.step_on_device(actions, last_views=1)
        ended, never = step.statuses != 0, step.statuses > 0
        outcomes = marked(
            ended,
            winner=step.winners,
            is_success=step.winners == OWN_SEAT,
            action_mask=step.last_masks,
        )
        outcomes |= marked(ended if self.compact else step.forfeited, illegal_action=step.forfeited)
        usual = {"action_mask": step.masks}
        if self.compact:
            usual |= {"winner": never.long() + NOBODY, "is_success": never, "illegal_action": never}
        final = marked(ended, final_obs=step.last_views[:, 0], final_info=outcomes)
        info = marked(~never, **usual) | final
        return step.observations, step.rewards[:, OWN_SEAT], step.terminated, step.truncated, info

    def _outcomes(self, result: StepResult, shown: Flags | None) -> Info:
        """``Tables.final_info`` for all tables at once. A compact info has every key already."""
        done, forfeited, winners = result.done, result.forfeited, self.tables.winners
        if self.compact:
            winners = winners if shown is None else winners * shown
            is_success = (winners == OWN_SEAT) & done
            return {"winner": winners, "is_success": is_success, "illegal_action": forfeited}
        info = {}
        if np.count_nonzero(done):
            info = marked(done, winner=winners * done, is_success=(winners == OWN_SEAT) & done)
        if np.count_nonzero(forfeited):
            info |= marked(forfeited, illegal_action=forfeited)
        return info


class FourKindCompactVectorEnv(FourKindVectorEnv):
    """Many tables of ``FourKindCompact-v0``."""

    compact = True


_FIXED_ATTRIBUTES: dict[str, Callable[[FourKindVectorEnv, int], Any]] = {
    "observation_space": lambda env, _: env.single_observation_space,
    "action_space": lambda env, _: env.single_action_space,
    "render_mode": lambda env, _: env.render_mode,
    "metadata": lambda env, _: env.metadata,
    "num_players": lambda env, _: env.tables.num_players,
    "np_random_seed": lambda env, index: env.tables.seed_at(index),
    "game": lambda env, index: env.tables.game(index),
    "rivals": lambda env, index: functools.partial(env.tables.rivals, slice(index, index + 1)),
    "action_masks": lambda env, index: functools.partial(env.tables.mask_at, index),
}


def tables_on(device: Any, *size: Any, **options: Any) -> Tables:
    """Tables in NumPy's arrays or, with a device, in torch's tensors."""
    if device is None:
        return Tables(*size, **options)
    require_extra("cuda", "torch")
    from .batch.device import DeviceTables

    return DeviceTables(*size, device=device, **options)


def marked(tables: Any, **entries: Any) -> Info:
    """The entries of an info, each with the ``_key`` that says for which tables it holds."""
    is_array = isinstance(tables, np.ndarray)  # Tensors are shared: each copy would be a launch.
    return entries | {f"_{key}": tables.copy() if is_array else tables for key in entries}


def at_tables(rows: NDArray[Any], where: Indices, count: int) -> NDArray[np.object_]:
    """The rows at these tables and None at the others, as Gymnasium gives ``final_obs``."""
    placed = np.full(count, None, dtype=object)
    placed[where] = np.fromiter(rows, dtype=object, count=len(where))
    return placed


def _batch_box(box: Any, count: int) -> Box:
    """The batched space, with shared bounds: copies would take six times the tables' memory."""
    batched = batch_space(box, 1)
    assert isinstance(batched, Box)
    batched._shape = (count, *box.shape)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, name, np.broadcast_to(getattr(box, name), batched.shape))
    return batched


def _checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        modes = join_words([repr(known.value) for known in AutoresetMode], "or")
        raise InputError(f"autoreset_mode must be {modes}, not {quoted(mode)}") from None
