"""Specs: whatever names a bot, parsed once into a type that can load, name and fingerprint it.

Only ``Spec.load`` and ``Spec.policy`` may run a user's code. A new kind of spec is a subclass of
``Spec``, and a line in ``parse_spec``.
"""

import contextlib
import hashlib
import os
import re
import symtable
import sys
import warnings
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from fourkind_env.batch.agent import Agent, is_agent, name_of
from fourkind_env.batch.heuristic_agents import NUM_MEMBERS, STYLE_PREFIX, StyleAgent
from fourkind_env.support.errors import InputError
from fourkind_env.support.text import join_words, quoted

from ..networks.from_sb3 import architecture_of, weights_of
from ..networks.policy_file import POLICY_NAME, Policy, load_policy
from ..networks.weights import shipped_file
from .built_in import BUILT_IN, LEVELS, RESERVED
from .compat.factories import IsolatedAgent, call_factory, import_from, is_sb3_model, make_bot
from .compat.import_isolation import add_current_folder_to_path, is_local
from .compat.sb3_models import ModelAgent
from .entry_code import make_entry
from .entry_files import MAIN_FILE, files_used_by
from .shipped import MASTER, SHIPPED
from .solver import OPTIMAL, OptimalAgent
from .stochastic import NetworkAgent, SamplingAgent

# What a user may give for a bot: text, a path, a Stable-Baselines3 model, an Agent or a Spec.
SpecLike: TypeAlias = Any

KINDS_OF_SPEC = (
    f"{', '.join(BUILT_IN)}, {STYLE_PREFIX}N, a run folder, a policy.npz, or, if you trust it, an "
    f"SB3 model's .zip, a Python file, a folder with a {MAIN_FILE} or package.module:factory"
)
_PARTS_OF_A_BOT = (".py", ".npz", ".npy", ".zip", ".pt", ".pth", ".pkl", ".onnx", ".safetensors")
_FACTORY = re.compile(r"(?:(.*)[/\\])?(\w+(?:\.\w+)*):(\w+)", flags=re.DOTALL)


def parse_spec(given: SpecLike) -> "Spec":
    """The ``Spec`` of what a user gave. One that names nothing raises only when it is loaded.

    A ``Path`` is never a built-in name.
    """
    if isinstance(given, Spec):
        return given
    if is_sb3_model(given):
        return LiveModel(given)
    if is_agent(given):
        return LiveAgent(given)
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a bot is an SB3 model, a path, a name or an Agent, not {quoted(given)}")
    text = os.fspath(given)
    is_text = isinstance(given, str)
    if is_text and (name := name_among(text, RESERVED)):
        return BuiltIn(name, text)
    if path := _existing_path(text):
        if is_text and text in BUILT_IN:
            warnings.warn(f"{text} means {path.absolute()}, and not the built-in bot", stacklevel=1)
        return _parse_path(path, text)
    name = text.strip().lower()
    is_ours = name in BUILT_IN or name.startswith(STYLE_PREFIX)
    if is_text and is_ours and not _is_users_factory(text):
        return BuiltIn(name, text) if name in BUILT_IN else StyleMember(name, text)
    if match := _FACTORY.fullmatch(text):
        return Factory(match[1], match[2], match[3], text)
    return Missing(text if is_text else str(Path(text).absolute()), text)


def _parse_path(path: Path, given: str) -> "Spec":
    if path.is_dir():
        is_entry = (path / MAIN_FILE).is_file() and not (path / POLICY_NAME).exists()
        return PythonFile(path / MAIN_FILE, given) if is_entry else PolicyFile(path, given)
    if path.suffix.lower() == ".py":
        return PythonFile(path, given)
    return Sb3File(path, given) if _is_sb3_file(path) else PolicyFile(path, given)


def name_among(text: str, names: Iterable[str]) -> str | None:
    """The name that the text spells, in any letter case unless a file is spelled that very way."""
    name = text.strip().lower()
    return name if name in names and (text == name or not _existing_path(text)) else None


class _Options(NamedTuple):
    seed: int | None
    statistics: Any  # of a VecNormalize
    portable: bool  # whether the bot must survive being pickled for another process


class Spec(ABC):
    """A bot that has been named, and not yet loaded.

    Attributes:
        text: The one spelling that means the same bot later and from any folder. Store this.
        given: The user's own spelling, for messages and for the rows of results.
        runs_user_code: Whether loading it runs any code but fourkind's.
        exists: Whether there is anything to load, as far as that shows without loading.
        is_live: Whether it is an object of this process, to which ``text`` does not lead back.
    """

    runs_user_code = True
    exists = True
    is_live = False
    _takes_statistics = False

    def __init__(self, text: str, given: str = "") -> None:
        self.text, self.given = text, given or text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text!r})"

    @property
    def name(self) -> str:
        """The spec as somebody in the current folder would type it."""
        short = self.text.removeprefix(f"{Path.cwd()}{os.sep}")
        for spelling in (short, f"{os.curdir}{os.sep}{short}"):
            is_misleading = spelling.startswith("-") or spelling in BUILT_IN
            if not is_misleading and parse_spec(spelling).text == self.text:
                return spelling
        return self.text

    @abstractmethod
    def fingerprint(self) -> str:
        """What the bot is now, wherever it lies: equal for copies, and "" if it is gone.

        Runs store these, so no kind's may ever change.
        """

    def cache_key(self) -> Hashable:
        """A value that stays equal for as long as a bot that was loaded from it may be reused."""
        return self.text, self.fingerprint()

    def load(
        self,
        seed: int | None = None,
        *,
        players: int | None = None,
        deterministic: bool = False,
        statistics: Any = None,
    ) -> Agent:
        """The bot, as ``load_agent`` gives it.

        With ``players`` it is for a table: one that cannot play there is refused at once, and any
        other can be pickled with the table.
        """
        if statistics is not None and not self._takes_statistics:
            raise InputError("statistics are only for Stable-Baselines3 models")
        agent = self._make(_Options(seed, statistics, portable=players is not None))
        if isinstance(agent, OptimalAgent) and players not in (None, 1):
            raise InputError(f"'{OPTIMAL}' only plays alone, not at a table of {players}")
        bot = agent.wrapped if isinstance(agent, IsolatedAgent) else agent
        if deterministic and isinstance(bot, SamplingAgent) and not isinstance(self, LiveAgent):
            bot.deterministic = True
        return agent

    def policy(self, players: int) -> Policy:
        """The bot's network, for training to start from."""
        raise InputError(
            f"there is no network to start from in {quoted(self.given)}: give a run folder, a "
            f"policy.npz, a model's .zip, {join_words(SHIPPED, 'or')}"
        )

    @abstractmethod
    def _make(self, options: _Options) -> Agent: ...


class BuiltIn(Spec):
    """A name in the registry. Its bot never changes, so the name is the fingerprint."""

    runs_user_code = False

    def fingerprint(self) -> str:
        return MASTER if self.text == LEVELS[-1] else self.text

    def policy(self, players: int) -> Policy:
        if self.text in SHIPPED:
            return load_policy(shipped_file(self.text, players))
        return super().policy(players)

    def _make(self, options: _Options) -> Agent:
        return BUILT_IN[self.text](options.seed)


class StyleMember(BuiltIn):
    """``style:N``, a member of the family of styles."""

    def __init__(self, text: str, given: str = "") -> None:
        digits = re.fullmatch(r"\s*0*([0-9]{1,10})", text.removeprefix(STYLE_PREFIX))
        self._member = int(digits[1]) if digits else NUM_MEMBERS
        self.exists = self._member < NUM_MEMBERS
        super().__init__(f"{STYLE_PREFIX}{self._member}" if self.exists else text, given)

    def _make(self, options: _Options) -> Agent:
        if not self.exists:
            names = [name for name in BUILT_IN if name.startswith(STYLE_PREFIX)]
            raise InputError(
                f"there is no {quoted(self.given)}: the styles are {', '.join(names)}, and "
                f"{STYLE_PREFIX}N for N from 0 to {NUM_MEMBERS - 1}"
            )
        return StyleAgent(self._member, options.seed)


class PolicyFile(Spec):
    """A policy file, or the folder of one. Its fingerprint is that of the weights."""

    runs_user_code = False

    def __init__(self, path: Path, given: str) -> None:
        real = path.resolve()
        super().__init__(str(real.parent if real.name == POLICY_NAME else real), given)
        self.file = path / POLICY_NAME if path.is_dir() else path
        self._names_folder = path.is_dir()

    def fingerprint(self) -> str:
        return _digest(array.tobytes() for array in load_policy(self.file).weights.values())

    def policy(self, players: int) -> Policy:
        return load_policy(self.file)

    def _make(self, options: _Options) -> Agent:
        code = self.file.with_name(MAIN_FILE)
        if self._names_folder and code.is_file():
            warnings.warn(f"{self.file} plays; for the bot beside it, name {code}", stacklevel=1)
        return NetworkAgent(load_policy(self.file), self.given, options.seed)


class Sb3File(Spec):
    """A saved Stable-Baselines3 model. Its fingerprint is that of the weights."""

    _takes_statistics = True

    def __init__(self, file: Path, given: str) -> None:
        super().__init__(str(file.resolve()), given)
        self.file = file

    def fingerprint(self) -> str:
        try:
            with zipfile.ZipFile(self.file) as archive:
                return _digest([archive.read("policy.pth")])
        except PermissionError as error:
            raise InputError(f"cannot read {self.file}: {error.strerror}") from error
        except Exception as error:  # zipfile and zlib each raise errors of their own.
            raise InputError(f"{self.file} is damaged, or is not a MaskablePPO model") from error

    def policy(self, players: int) -> Policy:
        agent = ModelAgent(self.file, self.given, None, None)
        if agent.statistics is not None:
            raise InputError(f"{self.given} needs VecNormalize, which our trainer does not use")
        return Policy(architecture_of(agent.network), weights_of(agent.network), (players,))

    def _make(self, options: _Options) -> Agent:
        return ModelAgent(self.file, self.given, options.seed, options.statistics)


class PythonFile(Spec):
    """A Python file as a contest takes it: its ``make``, or its one class with ``act``.

    Its fingerprint is that of its code, and of the modules and networks beside it that it names.
    """

    def __init__(self, file: Path, given: str) -> None:
        self.file = file.parent.resolve() / file.name  # A link's own folder holds its data.
        super().__init__(str(self.file), given)

    def fingerprint(self) -> str:
        # Any other file that it names may be one that it writes, such as a log.
        files = [
            file for file in files_used_by(self.file) if file.suffix.lower() in _PARTS_OF_A_BOT
        ]
        try:
            return _digest(hashlib.sha256(file.read_bytes()).digest() for file in files)
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from error

    def _make(self, options: _Options) -> Agent:
        def make() -> object:
            made = make_entry(self.file, options.seed)
            if made.other_classes:
                warnings.warn(
                    f"of the classes in {self.given}, {made.class_name} plays, and not "
                    f"{join_words(made.other_classes, 'or')}; a function make() would settle it",
                    stacklevel=1,
                )
            return made.bot

        return make_bot(self.given, self.file.parent, make, options.seed, options.portable)


class Factory(Spec):
    """``folder/package.module:function``. Its fingerprint is that of the module's own file.

    ``folder`` is None for an installed module, whose fingerprint is its name.
    """

    def __init__(self, folder: str | None, module: str, function: str, given: str) -> None:
        self.module, self.function = module, function
        self._names_folder = folder is not None
        self.folder: Path | None = None
        if folder is not None:
            self.folder = _expand_home(folder or os.sep).resolve()
        elif is_local(module.partition(".")[0]):
            self.folder = Path.cwd().resolve()
        name = f"{module}:{function}"
        super().__init__(str(self.folder / name) if self.folder else name, given)
        self.exists = self.folder is None or self.folder.exists()

    def fingerprint(self) -> str:
        if self.folder is None:
            return self.text
        module = self.folder.joinpath(*self.module.split("."))
        files = filter(Path.is_file, (module.with_suffix(".py"), module / "__init__.py"))
        sources = [self.function.encode() + file.read_bytes() for file in files]
        return _digest(sources) if sources else ""

    def _make(self, options: _Options) -> Agent:
        def make() -> object:
            factory = getattr(import_from(self.folder, self.module), self.function)
            return call_factory(factory, options.seed)

        if not self._names_folder:
            add_current_folder_to_path()
        return make_bot(self.given, self.folder, make, options.seed, options.portable)


class _Live(Spec):
    """An object of the running program. Its ``text`` is only a name."""

    is_live = True

    def __init__(self, bot: Any, name: str) -> None:
        super().__init__(name)
        self._bot = bot

    @property
    def name(self) -> str:
        return self.text

    def cache_key(self) -> Hashable:
        return id(self._bot), self.fingerprint()


class LiveModel(_Live):
    """A Stable-Baselines3 model, which is copied as it is at the moment of loading."""

    _takes_statistics = True

    def __init__(self, model: Any) -> None:
        super().__init__(model, type(model).__name__)

    def fingerprint(self) -> str:
        policy = getattr(self._bot, "policy", None)  # Loading says what is wrong without one.
        tensors = policy.state_dict().values() if policy else ()
        return _digest(tensor.detach().cpu().double().numpy().tobytes() for tensor in tensors)

    def _make(self, options: _Options) -> Agent:
        return ModelAgent(self._bot, self.text, options.seed, options.statistics)


class LiveAgent(_Live):
    """An Agent, which is used as it is. Its fingerprint holds only within this process."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent, name_of(agent))

    def fingerprint(self) -> str:
        return f"object {id(self._bot):x}"

    def _make(self, options: _Options) -> Agent:
        agent: Agent = self._bot
        return agent


class Missing(Spec):
    """Text that names nothing, such as the path of a bot that has been moved."""

    exists = False

    def fingerprint(self) -> str:
        return ""

    def _make(self, options: _Options) -> Agent:
        raise InputError(
            f"unknown opponent {quoted(self.given)}: there is no such file. A bot is one of "
            + KINDS_OF_SPEC
        )


def _existing_path(text: str) -> Path | None:
    """The file or folder that the text names. As in SB3, ``.zip`` may be left out."""
    try:
        paths = (_expand_home(text + suffix) for suffix in ("", ".zip"))
        return next((path for path in paths if text and path.exists()), None)
    except OSError:  # too long for a path
        return None


def _is_users_factory(text: str) -> bool:
    """Whether ``style:hider``, say, is something that a user's ``style.py`` defines."""
    module, _, function = text.partition(":")
    if not (module.isidentifier() and function.isidentifier()):
        return False
    found = PathFinder.find_spec(module, ["", *sys.path])
    if found and found.origin:
        with contextlib.suppress(OSError, SyntaxError, ValueError, KeyError):
            source = Path(found.origin).read_text("utf-8-sig", "replace")
            symbol = symtable.symtable(source, found.origin, "exec").lookup(function)
            return symbol.is_assigned() or symbol.is_imported()
    return False


def _is_sb3_file(path: Path) -> bool:
    """Whether it holds a model. The content decides: SB3 adds no ``.zip`` to a name with a dot."""
    if not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except (OSError, zipfile.BadZipFile, ValueError, NotImplementedError):
        names = set()
    return "policy.pth" in names or (path.suffix.lower() == ".zip" and "metadata.npy" not in names)


def _expand_home(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's takes ./~ for ~)


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
