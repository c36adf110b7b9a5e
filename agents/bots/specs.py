"""A bot as a value. ``read_bot`` reads a spec once, and the ``Bot`` then stays what it was.

Reading runs none of a user's code: only ``Bot.load`` and ``Bot.policy`` may. A new kind of spec is
a subclass of ``Bot``, and a line in ``_resolve``.
"""

import contextlib
import copy
import hashlib
import io
import json
import marshal
import os
import pickle
import re
import secrets
import sys
import warnings
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath
from typing import Any, TypeAlias

import cloudpickle

from fourkind_env.batch.agent import Agent, is_agent, name_of
from fourkind_env.batch.opponents import SELF, STYLE_PREFIX, StyleAgent
from fourkind_env.engine.heuristics import NUM_MEMBERS
from fourkind_env.records import short_name
from fourkind_env.support.errors import InputError, catch_user_errors
from fourkind_env.support.files import REPEATED, distinct_names, numbered
from fourkind_env.support.text import join_words, quoted

from .built_in import BUILT_IN, LEVELS, MASTER, SHIPPED, Shipped, shipped_network
from .code_files import CodeFiles, files_in_earlier_fingerprints
from .entry_files import MAIN_FILE, zip_members
from .networks import (
    OWN_POLICY_NAME,
    POLICY_NAME,
    Network,
    Policy,
    architecture_of,
    load_policy,
    weights_of,
)
from .sampling_agents import NetworkAgent, SamplingAgent
from .sb3 import ModelAgent, SavedFile, statistics_beside
from .solver import OPTIMAL, OptimalAgent
from .user_code import (
    BUILT_IN_EVENT,
    add_current_folder_to_path,
    call_factory,
    import_from,
    is_local,
    is_sb3_model,
    make_bot,
    make_entry,
    scope_of,
    unwrapped,
)

# What a user may give for a bot: text, a path, a Stable-Baselines3 model, an Agent or a Bot.
Spec: TypeAlias = Any

KINDS_OF_SPEC = (
    f"{', '.join(BUILT_IN)}, {STYLE_PREFIX}N, a run folder, a policy.npz, or, if you trust it, an "
    f"SB3 model's .zip, a Python file, a folder with a {MAIN_FILE} or package.module:factory"
)
_FACTORY = re.compile(r"(?:(.*)[/\\])?(\w+(?:\.\w+)*):(\w+)", flags=re.DOTALL)
_LIVE = re.compile(r"<(.*)>", flags=re.DOTALL)


def load_agent(
    spec: Spec, seed: int | None = None, deterministic: bool = False, statistics: Any = None
) -> Agent:
    """The bot that a spec names.

    Args:
        spec: A built-in bot's name, a run folder, a ``policy.npz``, a Stable-Baselines3 model or
            its ``.zip``, a Python file or its folder, or ``package.module:factory``. All but the
            first three run code, so they must be trusted. A live model is copied as it is now.
        seed: Fixes the bot's random choices.
        deterministic: Whether a bot that samples its moves makes its likeliest one instead.
            An Agent object is the caller's, and stays as it is.
        statistics: For a model trained under ``VecNormalize``: that wrapper, or its saved file.
    """
    return read_bot(spec, statistics).load(seed, deterministic=deterministic)


def read_bot(given: Spec, statistics: Any = None) -> "Bot":
    """The bot that a spec names now. ``statistics`` are as for ``load_agent``."""
    if isinstance(given, Bot):
        return given
    if is_sb3_model(given):
        return LiveModel(given, statistics)
    if is_agent(given):
        bot: Bot = LiveAgent(given)
    else:
        kind, spec = _resolve(given)
        if kind is None:
            raise InputError(_describe_unknown(os.fspath(given)))
        if kind is ModelFile:
            return ModelFile(spec, os.fspath(given), statistics)
        bot = kind(spec, os.fspath(given))
    if statistics is not None:
        raise InputError("statistics are only for Stable-Baselines3 models")
    return bot


class Bots(dict[str, "Bot"]):
    """The bots of one command, by spec. Each is read when it is first asked for."""

    def __missing__(self, spec: str) -> "Bot":
        self[spec] = bot = read_bot(spec)
        return bot

    def add(self, given: Spec) -> str:
        """The spec under which a bot is found here, and can be stored."""
        if isinstance(given, str | os.PathLike):
            return full_spec(given)
        for spec, known in self.items():
            if known.source is given:
                return spec
        bot = read_bot(given)
        if bot.is_live:  # Two objects may have one name.
            bot.name = bot.given = next(
                it for it in numbered(bot.name, REPEATED) if f"<{it}>" not in self
            )
            bot.spec = f"<{bot.name}>"
        self[bot.spec] = bot
        return bot.spec

    def add_function(self, given: Any, role: str) -> str:
        """As ``add``, for a user's network or loss. These are stored and told apart as bots are."""
        if isinstance(given, str):
            if not is_live(given) and not _FACTORY.fullmatch(given):
                raise InputError(f"{quoted(given)} is no function: write it as module:function")
            return full_spec(given)
        if not callable(given):
            raise InputError(f"a {role} is a function, not {quoted(given)}")
        function = LiveFunction(given, role)
        self[function.spec] = function
        return function.spec

    def has(self, spec: str) -> bool:
        """Whether there is such a bot, here or to be read."""
        return spec in self or _resolve(spec)[0] is not None


class Bot(ABC):
    """A bot that has been read. It can be pickled, and any number of Agents loaded from it.

    Attributes:
        spec: The one spelling that means the same place later and from any folder. Store this.
        given: The user's own spelling, for messages and for the rows of results.
        name: The spec as somebody in the current folder would type it.
        fingerprint: Equal for copies, wherever they lie, and different for bots that differ.
        runs_user_code: Whether loading it runs any code but fourkind's.
        source: The object of this process that it was read from, if ``spec`` leads back to none.
        lineage, steps: The training that it came from and how far that had got, if its file tells.
    """

    fingerprint: str
    runs_user_code = True
    source: Any = None
    lineage, steps = "", 0
    earlier_fingerprint = ""  # that an earlier release gave it

    def __init__(self, spec: str, given: str) -> None:
        self.spec, self.given, self.name = spec, given, spec_name(spec)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.spec!r})"

    @property
    def is_live(self) -> bool:
        return is_live(self.spec)

    def has_fingerprint(self, stored: str) -> bool:
        """Whether it is the bot of which this or any earlier release stored that fingerprint."""
        return bool(stored) and stored in (self.fingerprint, self.earlier_fingerprint)

    def load(
        self, seed: int | None = None, *, players: int | None = None, deterministic: bool = False
    ) -> Agent:
        """An Agent that plays as this bot.

        With ``players`` it is for a table: one that cannot play there is refused at once, and any
        other can be pickled with the table.
        """
        agent = self._make(seed, players)
        if isinstance(agent, OptimalAgent) and players not in (None, 1):
            raise InputError(f"'{OPTIMAL}' only plays alone, not at a table of {players}")
        inner = unwrapped(agent)
        if deterministic and isinstance(inner, SamplingAgent) and inner is not self.source:
            inner.deterministic = True
        return agent

    def policy(self, players: int) -> Policy | None:
        """The bot's network, if it has one of our architectures."""
        inner = unwrapped(self.load(players=players))
        if isinstance(inner, ModelAgent):
            architecture = None if inner.statistics else architecture_of(inner.network)
            if architecture:
                return Policy(architecture, weights_of(inner.network), (players,))
        if isinstance(inner, Shipped) and inner.name in SHIPPED:
            return shipped_network(inner.name, players).policy
        return inner.network.policy if isinstance(inner, NetworkAgent) else None

    def function(self) -> Callable[..., Any]:
        """The user's function that it stands for, where a run takes it as a network or a loss."""
        raise InputError(f"{quoted(self.given)} is no function: write it as module:function")

    @abstractmethod
    def _make(self, seed: int | None, players: int | None) -> Agent: ...


class BuiltIn(Bot):
    """A name in the registry, or ``style:N``. It never changes, so the name is its fingerprint."""

    runs_user_code = False

    def __init__(self, spec: str, given: str) -> None:
        super().__init__(spec, given)
        self.fingerprint = identity_of(spec, "")

    def _make(self, seed: int | None, players: int | None) -> Agent:
        sys.audit(BUILT_IN_EVENT, self.spec)  # for a contest's remarks
        if self.spec in BUILT_IN:
            return BUILT_IN[self.spec](seed)
        return StyleAgent(int(self.spec.removeprefix(STYLE_PREFIX)), seed)


class PolicyFile(Bot):
    """A policy file, or the folder of one. Its fingerprint is that of the weights."""

    runs_user_code = False

    def __init__(self, spec: str, given: str) -> None:
        super().__init__(spec, given)
        path = _existing_path(given) or Path(spec)
        self.network = Network(load_policy(path / POLICY_NAME if path.is_dir() else path))
        policy = self.network.policy
        self.fingerprint = _digest(array.tobytes() for array in policy.weights.values())
        self.lineage, self.steps = policy.command, policy.steps
        if (code := path / MAIN_FILE).is_file():
            plays = path / POLICY_NAME
            warnings.warn(f"{plays} plays; for the bot beside it, name {code}", stacklevel=1)

    def _make(self, seed: int | None, players: int | None) -> Agent:
        return NetworkAgent(self.network, self.given, seed)


class ModelFile(Bot):
    """A saved Stable-Baselines3 model: its weights, and the statistics that lie beside it."""

    def __init__(self, spec: str, given: str, statistics: Any = None) -> None:
        super().__init__(spec, given)
        path = _existing_path(given) or Path(spec)
        path = path / OWN_POLICY_NAME if path.is_dir() else path
        try:
            self._file = SavedFile(path, path.read_bytes())
            self._beside = statistics_beside(path) if statistics is None else []
            with zipfile.ZipFile(io.BytesIO(self._file.content)) as archive:
                weights, data = archive.read("policy.pth"), json.loads(archive.read("data"))
            self.lineage = str(data.get("fourkind_command") or data.get("start_time") or "")
            self.steps = int(data.get("num_timesteps") or 0)
        except PermissionError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
        except Exception as error:  # zipfile, zlib and json each raise errors of their own.
            raise InputError(f"{path} is damaged, or is not a MaskablePPO model") from error
        self._statistics = statistics
        self.fingerprint = _digest([weights, *(file.content for file in self._beside)])
        self.earlier_fingerprint = _digest([weights])

    def _make(self, seed: int | None, players: int | None) -> ModelAgent:
        return ModelAgent(self._file, self.given, seed, self._statistics, self._beside)


class PythonFile(Bot):
    """A Python file as a contest takes it: its ``make``, or its one class with ``act``."""

    def __init__(self, spec: str, given: str) -> None:
        super().__init__(spec, given)
        self.files = CodeFiles(Path(spec), Path(spec).parent)
        self.fingerprint = _digest(self.files.digests.values())
        earlier = files_in_earlier_fingerprints(Path(spec))
        self.earlier_fingerprint = _digest(self.files.digest_of(file) for file in earlier)

    def _make(self, seed: int | None, players: int | None) -> Agent:
        file = self.files.folder_as_read() / Path(self.spec).name

        def make() -> object:
            made = make_entry(file, seed)
            if made.other_classes:
                warnings.warn(
                    f"of the classes in {self.given}, {made.class_name} plays, and not "
                    f"{join_words(made.other_classes, 'or')}; a function make() would settle it",
                    stacklevel=1,
                )
            return made.bot

        return make_bot(self.given, file.parent, make, seed, for_table=players is not None)


class Factory(Bot):
    """``folder/package.module:function``. An installed module has only its name to be known by."""

    def __init__(self, spec: str, given: str) -> None:
        super().__init__(spec, given)
        match = _FACTORY.fullmatch(spec)
        assert match
        self._module, self._function = match[2], match[3]
        self._folder = None if match[1] is None else Path(match[1] or os.sep)
        self.fingerprint, self._files = spec, None
        self._names_folder = not re.fullmatch(r"[\w.:]+", given)
        if self._folder:
            module = self._folder.joinpath(*self._module.split("."))
            for file in filter(Path.is_file, (module.with_suffix(".py"), module / "__init__.py")):
                self._files = CodeFiles(file, self._folder)
                own = self._function.encode() + file.read_bytes()
                self.fingerprint = _digest([own, *list(self._files.digests.values())[1:]])
                self.earlier_fingerprint = _digest([own])

    def _make(self, seed: int | None, players: int | None) -> Agent:
        folder = self._files.folder_as_read() if self._files else self._folder

        def make() -> object:
            return call_factory(getattr(import_from(folder, self._module), self._function), seed)

        if not self._names_folder:
            add_current_folder_to_path()
        return make_bot(self.given, folder, make, seed, for_table=players is not None)

    def function(self) -> Callable[..., Any]:
        folder = self._files.folder_as_read() if self._files else self._folder
        add_current_folder_to_path()
        with (
            catch_user_errors(lambda text: InputError(f"cannot import {self.name}: {text}")),
            scope_of(folder).activate(),
        ):
            return getattr(import_from(folder, self._module), self._function)  # type: ignore[no-any-return]


class LiveModel(Bot):
    """A Stable-Baselines3 model of the running program, which is copied as it is now."""

    def __init__(self, model: Any, statistics: Any) -> None:
        super().__init__(f"<{type(model).__name__}>", type(model).__name__)
        self.source, self._agent = model, ModelAgent(model, self.given, None, statistics)
        arrays = [tensor.double().numpy() for tensor in self._agent.network.state_dict().values()]
        arrays += self._agent.statistics[:2] if self._agent.statistics else []
        self.fingerprint = _digest(array.tobytes() for array in arrays)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"source": None}

    def _make(self, seed: int | None, players: int | None) -> Agent:
        agent = copy.copy(self._agent)
        agent.reseed(seed)
        return agent


class LiveAgent(Bot):
    """An Agent, which is used as it is. It may change unseen, so no other has its fingerprint."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(f"<{name_of(agent)}>", name_of(agent))
        self.source, self.fingerprint = agent, secrets.token_hex(8)

    def _make(self, seed: int | None, players: int | None) -> Agent:
        agent: Agent = self.source
        return agent


class LiveFunction(Bot):
    """A network or a loss of the running program. It is pickled at once, to be stored with a run.

    Attributes:
        pickled: Empty if it cannot be, and then it has to be given again.
    """

    def __init__(self, function: Callable[..., Any], role: str) -> None:
        name = getattr(function, "__name__", type(function).__name__).strip("<>")
        super().__init__(f"<{name} as {role}>", name)
        self.source, self.pickled, code = function, b"", b""
        with contextlib.suppress(Exception):  # Pickling can raise anything.
            self.pickled = cloudpickle.dumps(function)
            code = marshal.dumps(function.__code__, 2)  # A pickle may hold only its name.
        self.fingerprint = _digest([self.pickled, code]) if self.pickled else secrets.token_hex(8)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"source": None if self.pickled else self.source}

    def function(self) -> Callable[..., Any]:
        with catch_user_errors(lambda text: InputError(f"cannot restore {self.name}: {text}")):
            return pickle.loads(self.pickled) if self.source is None else self.source  # type: ignore[no-any-return]

    def _make(self, seed: int | None, players: int | None) -> Agent:
        raise InputError(f"{self.name} is no bot")


# Specs as text. None of this reads a bot, so it serves for stored specs too.


def full_spec(given: str | os.PathLike[str]) -> str:
    """The spelling that means the same later and from any folder, even if there is no such bot."""
    return _resolve(given)[1]


def spec_name(spec: str) -> str:
    """A full spec as somebody in the current folder would type it."""
    if live := _LIVE.fullmatch(spec):
        return live[1]
    short = spec.removeprefix(f"{Path.cwd()}{os.sep}")
    for spelling in (short, f"{os.curdir}{os.sep}{short}") if short != spec else ():
        if (
            not spelling.startswith("-")
            and spelling.lower() != SELF
            and full_spec(spelling) == spec
        ):
            return spelling
    return spec


def short_names(specs: Sequence[str]) -> list[str]:
    """A name for each spec. Of a whole path, it keeps only what tells the bot from the others."""
    all_parts = [PurePath(spec).parts for spec in specs]
    names = []
    for spec, parts in zip(specs, all_parts, strict=True):
        name = spec
        if PurePath(spec).is_absolute():
            others = [other for other in all_parts if other != parts]
            kept = 2 if parts[-1].isdecimal() or parts[-1] in BUILT_IN else 1
            while kept < len(parts) and any(other[-kept:] == parts[-kept:] for other in others):
                kept += 1
            name = "/".join(parts[-kept:] if kept <= 2 else (parts[-kept], "...", parts[-1]))
        names.append(short_name(name))
    return distinct_names(names, REPEATED)


def is_built_in(spec: str | os.PathLike[str]) -> bool:
    return _resolve(spec)[0] is BuiltIn


def is_live(spec: str) -> bool:
    """Whether it stands for an object of a program, to which it does not lead back."""
    return bool(_LIVE.fullmatch(spec))


def identity_of(spec: str, stored_fingerprint: str) -> str:
    """What tells a stored document's bot from others. Without a fingerprint, the spec must do."""
    if spec in BUILT_IN:
        return MASTER if spec == LEVELS[-1] else spec
    return stored_fingerprint or spec


def _resolve(given: Spec) -> tuple[type[Bot] | None, str]:
    """The kind of bot that a text or a path names, if any, and its full spec."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a bot is an SB3 model, a path, a name or an Agent, not {quoted(given)}")
    text = os.fspath(given)
    if isinstance(given, str):  # A Path is never a built-in name.
        if (name := text.strip().lower()) in BUILT_IN:
            return BuiltIn, name
        if name.startswith(STYLE_PREFIX):
            digits = re.fullmatch(r"\s*0*([0-9]{1,10})", name.removeprefix(STYLE_PREFIX))
            if digits and int(digits[1]) < NUM_MEMBERS:
                return BuiltIn, STYLE_PREFIX + digits[1]
            return None, text
    if path := _existing_path(text):
        if (path / MAIN_FILE).is_file() and not (path / POLICY_NAME).exists():
            path /= MAIN_FILE
        if path.suffix.lower() == ".py" and not path.is_dir():
            return PythonFile, str(path.parent.resolve() / path.name)  # A link has its own data.
        real = path.resolve()
        is_model = _is_sb3_file(path / OWN_POLICY_NAME if path.is_dir() else path)
        is_model &= not (path / POLICY_NAME).exists()
        is_folders = real.name == POLICY_NAME
        return ModelFile if is_model else PolicyFile, str(real.parent if is_folders else real)
    if match := _FACTORY.fullmatch(text):
        name, is_here = f"{match[2]}:{match[3]}", is_local(match[2].partition(".")[0])
        if match[1] is None and not is_here:
            return Factory, name
        folder = _expand_home(os.curdir if match[1] is None else match[1] or os.sep).resolve()
        return Factory if folder.exists() else None, str(folder / name)
    return None, text if isinstance(given, str) else str(Path(text).absolute())


def _describe_unknown(text: str) -> str:
    if text.strip().lower().startswith(STYLE_PREFIX):
        names = [name for name in BUILT_IN if name.startswith(STYLE_PREFIX)]
        return (
            f"there is no {quoted(text)}: the styles are {', '.join(names)}, and "
            f"{STYLE_PREFIX}N for N from 0 to {NUM_MEMBERS - 1}"
        )
    return f"unknown bot {quoted(text)}: there is no such file. A bot is one of {KINDS_OF_SPEC}"


def _existing_path(text: str) -> Path | None:
    """The file or folder that the text names. As in SB3, ``.zip`` may be left out."""
    try:
        paths = (_expand_home(text + suffix) for suffix in ("", ".zip"))
        return next((path for path in paths if text and path.exists()), None)
    except OSError:  # too long for a path
        return None


def _is_sb3_file(path: Path) -> bool:
    """Whether it holds a model. The content decides: SB3 adds no ``.zip`` to a name with a dot."""
    if not path.is_file():
        return False
    names = zip_members(path)
    return "policy.pth" in names or (path.suffix.lower() == ".zip" and "metadata.npy" not in names)


def _expand_home(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's takes ./~ for ~)


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
