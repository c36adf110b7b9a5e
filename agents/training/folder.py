"""The folder of a run, a group or a search. Every file in it is replaced atomically."""

import contextlib
import dataclasses
import itertools
import os
import re
import shutil
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from fourkind_env.engine.networks import RANK
from fourkind_env.layout import ENV_ID
from fourkind_env.support.documents import read_document, serialize_document
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import read_limited, write_atomically

from ..bots.networks import OWN_POLICY_NAME, POLICY_NAME
from ..folders import lock_folder, make_free_folder, remove_temp_files
from .settings import ADAM, GRANDMASTER, LEGEND, PLAIN, QUICK, Settings, as_list

Document = TypeVar("Document")

FORMAT = "fourkind-run"
FORMAT_VERSION = 5
MAX_DOCUMENT_BYTES = 1 << 20
RUNS = Path("runs")


class Config(NamedTuple):
    """What ``config.json`` holds."""

    settings: Settings
    command: str  # that started the run
    fingerprints: Mapping[str, str]  # of the files that the run meets or began from, by spec
    finished_steps: int = 0  # of the bot that it had finished before it was given more, if any


@dataclasses.dataclass(frozen=True)
class _StoredConfig:
    format_version: int
    command: str
    settings: dict[str, Any]  # Settings checks these, as it checks flags.
    fingerprints: dict[str, str] = dataclasses.field(default_factory=dict)
    finished_steps: int = 0


class RunFolder:
    """The paths in a job's folder, its lock, and the one way to write to it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.model = path / "model.zip"
        self.policy = path / POLICY_NAME
        self.own_policy = path / OWN_POLICY_NAME
        self.functions = path / "functions.pkl"
        self.checkpoints = path / "checkpoints"
        self.curve = path / "curve.png"
        self.metrics = path / "metrics.csv"
        self.result = path / "result.json"
        self.tensorboard = path / "tensorboard"
        self.snapshots = path / "pool"
        self.search = path / "exploit.json"
        self.edge = path / "edge.json"
        self.trials = path / "trials"  # of a search of version 1 or 2
        self._documents = self.config, self.result, self.search, self.functions
        self._locked: os.stat_result | None = None  # the folder that we hold, whatever its name

    @classmethod
    def make_next(cls, prefix: str) -> Self:
        """Make the first of runs/1, runs/2, ... that does not exist."""
        return cls(make_free_folder(RUNS / f"{prefix}{number}" for number in itertools.count(1)))

    @classmethod
    def latest(cls, is_search: bool) -> Self:
        """The run or group under runs/ that was trained last, or else the search."""
        folders = (cls(path) for path in sorted(RUNS.glob("*")))
        times = {each: each._trained_at() for each in folders if each.search.exists() == is_search}
        if not any(times.values()):
            raise InputError(f"there is no run under {RUNS} to resume; name one with --out")
        return max(times, key=lambda folder: times[folder])

    # What it holds.

    def is_run(self) -> bool:
        return self.config.exists()

    def is_group(self) -> bool:
        return not self.is_run() and bool(self.members())

    def member(self, seed: int) -> "RunFolder":
        """The place of a group's run with this seed."""
        return RunFolder(self.path / f"seed-{seed}")

    def members(self) -> dict[int, "RunFolder"]:
        """A group's runs, by seed."""
        names = (path.parent.name for path in self.path.glob(f"seed-*/{self.config.name}"))
        matches = (re.fullmatch("seed-(0|[1-9][0-9]*)", name) for name in names)
        return {seed: self.member(seed) for seed in sorted(int(m[1]) for m in matches if m)}

    def all_runs(self) -> list["RunFolder"]:
        """This folder, and then a group's members or a search's trials."""
        return [self, *self.members().values(), *map(RunFolder, sorted(self.trials.glob("*/")))]

    @property
    def bot(self) -> Path:
        """The file of the folder's bot. A network of the user's own needs a model to hold it."""
        return self.own_policy if self.own_policy.exists() else self.policy

    def has_trained(self) -> bool:
        """Whether it holds any weights, which starting afresh would overwrite."""
        return self.model.exists() or self.bot.exists()

    def kept_bots(self) -> dict[int, Path]:
        """The folders in ``checkpoints``, by their steps."""
        folders = {file.parent for file in self.checkpoints.glob("*/policy.*")}
        return dict(sorted((int(it.name), it) for it in folders if it.name.isdecimal()))

    def require_unused(self) -> None:
        """Refuse a folder in which a new job would overwrite anything."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out must be a folder, and {self.path} is a file")
        of_a_run = [self.config, self.model, self.bot, self.curve, self.metrics, self.result]
        of_a_run += [self.functions, *self.kept_bots().values()]
        of_a_run += [self.snapshots, *(member.path for member in self.members().values())]
        for command, paths in (
            ("exploit", [self.search, self.trials, self.edge]),
            ("train", of_a_run),
        ):
            if taken := next(filter(Path.exists, paths), None):
                raise InputError(
                    f"{self.path} already holds a run ({taken.name}): "
                    f"go on with it by {command} --resume, or choose another --out"
                )

    def read_config(self) -> Config:
        if not self.is_run():
            raise InputError(f"{self.path} holds no run: it has no {self.config.name}")
        with read_stored(self.config, FORMAT, FORMAT_VERSION, _StoredConfig) as stored:
            settings = Settings(**_upgraded_settings(stored))
        return Config(settings, stored.command, stored.fingerprints, stored.finished_steps)

    def config_version(self) -> int:
        with read_stored(self.config, FORMAT, FORMAT_VERSION, _StoredConfig) as stored:
            return stored.format_version

    def read_documents(self) -> dict[Path, bytes]:
        """The files that say what the job is and how it ended, for ``restore_documents``."""
        return {path: path.read_bytes() for path in self._documents if path.is_file()}

    # Changing it.

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other trainers out, and allow ``write``. Blocks may be nested."""
        if self._locked:
            yield
            return
        with lock_folder(self.path, f"another process is training in {self.path}"):
            self._locked = self.path.stat()
            try:
                remove_temp_files(self.path)
                remove_temp_files(self.snapshots)
                yield
            finally:
                self._locked = None

    def write(self, path: Path, content: bytes) -> None:
        """Replace a file of the locked folder. Windows refuses that while a program has it open."""
        beside = path.with_stem(f"{path.stem}-newer")
        try:
            self._require_same_folder()
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content, self._require_same_folder)
            beside.unlink(missing_ok=True)
        except PermissionError:
            write_atomically(beside, content, self._require_same_folder)
            warnings.warn(f"{path} is in use, so its update is in {beside.name}", stacklevel=1)

    def write_document(self, path: Path, format_name: str, version: int, content: object) -> None:
        self.write(path, serialize_document(format_name, version, content))

    def write_config(self, config: Config) -> None:
        """Store the config. An unchanged one is left alone, also if it is of an earlier version."""
        if self.is_run() and self.read_config() == config:
            return
        content = {
            "env_id": ENV_ID,
            "command": config.command,
            "settings": config.settings,
            "fingerprints": config.fingerprints,
            "finished_steps": config.finished_steps,
        }
        self.write_document(self.config, FORMAT, FORMAT_VERSION, content)

    def restore_documents(self, documents: Mapping[Path, bytes]) -> None:
        """Go back to what ``read_documents`` gave, and drop what belongs to a start since then."""
        present = self.read_documents()
        if present == documents:
            return
        with self.lock():
            self._require_same_folder()
            for path, content in documents.items():
                self.write(path, content)
            for path in present.keys() - documents.keys():
                path.unlink()
                if path == self.config:
                    shutil.rmtree(self.snapshots, ignore_errors=True)

    def _trained_at(self) -> int:
        """When a trainer last wrote here, or 0. A user's note or plot must not count."""
        times = [_written_at(self.search)]
        for run in filter(RunFolder.is_run, self.all_runs()):
            times.append(_written_at(run.model) or _written_at(run.config))
        return max(times)

    def _require_same_folder(self) -> None:
        """A folder that has taken our folder's name is somebody else's."""
        assert self._locked, "only a locked folder is written to"
        if not (self.path.exists() and os.path.samestat(self._locked, self.path.stat())):
            raise InputError(
                f"{self.path} was moved or deleted during training: to go on from its last "
                "checkpoint, pass --resume and its new place as --out"
            )


@contextlib.contextmanager
def read_stored(
    path: Path, format_name: str, newest_version: int, declared: type[Document]
) -> Iterator[Document]:
    """One of a job's documents, as its declared type. An error in the block names the file too."""
    content = read_limited(path, "run's file", MAX_DOCUMENT_BYTES)
    try:
        yield read_document(content, format_name, newest_version, declared)
    except InputError as error:
        raise type(error)(f"cannot use {path}: {error}") from error


def _upgraded_settings(stored: _StoredConfig) -> dict[str, Any]:
    """The settings of any version, with what its release did where it had no setting yet."""
    settings = {"recipe": QUICK, "policy": RANK, "optimizer": ADAM, "vf_coef": 0.5, "critic": PLAIN}
    upgraded: dict[str, Any] = settings | stored.settings
    if stored.format_version == 1:  # It has specs as typed, before these names were ours.
        specs = as_list(upgraded.get("opponent", []))
        upgraded["opponent"] = [f"./{it}" if it in (GRANDMASTER, LEGEND) else it for it in specs]
    return upgraded


def _written_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0
