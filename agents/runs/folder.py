"""The folder of a training run. Every file in it is replaced atomically."""

import contextlib
import itertools
import json
import os
import re
import shutil
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Self

from fourkind_env.layout import ENV_ID
from fourkind_env.support.documents import field, open_document
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import read_limited, remove_temp_files, write_atomically

from ..networks.architecture import RANK
from ..networks.policy_file import POLICY_NAME
from .settings import ADAM, Settings, checked_flags

FORMAT = "fourkind-run"
# Version 2 has no optimizer, eval_against or fingerprints. Version 1 has no mixed_share either, and
# keeps specs as they were typed.
FORMAT_VERSION = 3
MAX_JSON_BYTES = 1 << 20
RUNS = Path("runs")


class Config(NamedTuple):
    settings: Settings
    command: str  # that started the run
    fingerprints: Mapping[str, str]  # of the bots that it meets, by spec


class RunFolder:
    """It holds one run, a search for an exploiter, or a group of runs."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.model = path / "model.zip"
        self.policy = path / POLICY_NAME
        self.curve = path / "curve.png"
        self.metrics = path / "metrics.csv"
        self.result = path / "result.json"
        self.logs = path / "tensorboard"
        self.pool = path / "pool"
        self.task = path / "exploit.json"
        self.trials = path / "trials"
        self._lock = path / ".lock"
        self._claim: os.stat_result | None = None

    @classmethod
    def unused(cls, prefix: str = "") -> Self:
        """The first of runs/1, runs/2, ... that does not exist. It is made, to keep it ours."""
        for number in itertools.count(1):
            with contextlib.suppress(FileExistsError):
                (path := RUNS / f"{prefix}{number}").mkdir(parents=True)
                break
        return cls(path)

    @classmethod
    def latest(cls, exploit: bool = False) -> Self:
        """Of the runs and groups under runs/, or of the searches, the one trained last."""
        folders = (cls(path) for path in sorted(RUNS.glob("*")))
        times = {f: f._trained_at() for f in folders if f.task.exists() == exploit}
        if not any(times.values()):
            raise InputError(f"there is no run under {RUNS} to resume; name one with --out")
        return max(times, key=lambda folder: times[folder])

    def member(self, seed: int) -> "RunFolder":
        return RunFolder(self.path / f"seed-{seed}")

    def members(self) -> dict[int, "RunFolder"]:
        """A group's runs, by seed."""
        names = (path.parent.name for path in self.path.glob(f"seed-*/{self.config.name}"))
        seeds = (int(name[5:]) for name in names if re.fullmatch("seed-(0|[1-9][0-9]*)", name))
        return {seed: self.member(seed) for seed in sorted(seeds)}

    def is_group(self) -> bool:
        return bool(self.members()) and not self.config.exists()

    def has_trained(self) -> bool:
        """A policy without its checkpoint counts, since starting afresh would overwrite it."""
        return self.model.exists() or self.policy.exists()

    def require_unused(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out must be a folder, and {self.path} is a file")
        files = (self.config, self.model, self.policy, self.curve, self.metrics, self.result)
        for path in (
            self.task,
            *files,
            self.pool,
            self.trials,
            *(m.path for m in self.members().values()),
        ):
            if path.exists():
                command = "exploit" if path in (self.task, self.trials) else "train"
                raise InputError(
                    f"{self.path} already holds a run ({path.name}): "
                    f"go on with it by {command} --resume, or choose another --out"
                )

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other trainers out. The system releases the lock if this process is killed."""
        import filelock

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with filelock.FileLock(self._lock, blocking=False):
                self._claim = self.path.stat()
                remove_temp_files(self.path)
                remove_temp_files(self.pool)
                yield
        except filelock.Timeout:
            raise InputError(f"another process is training in {self.path}") from None

    def write(self, path: Path, content: bytes) -> None:
        """Replace a file of a claimed folder. Windows refuses that while a program has it open."""
        beside = path.with_stem(f"{path.stem}-newer")
        try:
            self._require_claim()
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, content, self._require_claim)
            beside.unlink(missing_ok=True)
        except PermissionError:
            write_atomically(beside, content, self._require_claim)
            warnings.warn(f"{path} is in use, so its update is in {beside.name}", stacklevel=1)

    def write_json(self, path: Path, format_name: str, version: int, **content: Any) -> None:
        document = {"format": format_name, "format_version": version, **content}
        self.write(path, (json.dumps(document, indent=2) + "\n").encode())

    def write_config(self, config: Config) -> None:
        """An unchanged one is left alone, also if it is of an earlier version."""
        if self.config.exists() and self.read_config() == config:
            return
        settings, command, fingerprints = config
        content = {"command": command, "settings": asdict(settings), "fingerprints": fingerprints}
        self.write_json(self.config, FORMAT, FORMAT_VERSION, env_id=ENV_ID, **content)

    def read_config(self) -> Config:
        if not self.config.exists():
            raise InputError(f"{self.path} holds no run: it has no {self.config.name}")
        with reading_json(self.config, FORMAT, FORMAT_VERSION) as document:
            stored = checked_flags(field(document, "settings", dict))
            settings = Settings.with_defaults({"policy": RANK, "optimizer": ADAM} | stored)
            known = field({"fingerprints": {}} | document, "fingerprints", dict)
            fingerprints = {spec: field(known, spec, str) for spec in known}
            return Config(settings, field(document, "command", str), fingerprints)

    @contextlib.contextmanager
    def taken_back_on_failure(self) -> Iterator[None]:
        """If the block fails before it has written a checkpoint, its settings do not stay."""
        config = self.config.read_bytes() if self.config.exists() else None
        checkpoint = _written_at(self.model)
        try:
            yield
        except Exception:
            with contextlib.suppress(OSError, InputError):
                if _written_at(self.model) == checkpoint:
                    self.write(self.config, config) if config else self.clear_untrained()
            raise

    def clear_untrained(self) -> None:
        """Delete what a run writes before its first checkpoint."""
        self._require_claim()
        self.config.unlink()
        shutil.rmtree(self.pool, ignore_errors=True)

    def _trained_at(self) -> int:
        """By the trainer's own files: a note or a plot in the folder must not count."""
        own = _written_at(self.model) or _written_at(self.config)
        inner = [*self.members().values(), *map(RunFolder, self.trials.glob("*"))]
        is_ours = self.config.exists() or self.task.exists() or inner
        times = [own, _written_at(self.task), *(folder._trained_at() for folder in inner)]
        return max(times) if is_ours else 0

    def _require_claim(self) -> None:
        """A folder that has taken our folder's name is somebody else's."""
        ours = (
            self._claim and self.path.exists() and os.path.samestat(self._claim, self.path.stat())
        )
        if not ours:
            raise InputError(
                f"{self.path} was moved or deleted during training: to go on from its last "
                "checkpoint, pass --resume and its new place as --out"
            )


def _written_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


@contextlib.contextmanager
def reading_json(path: Path, format_name: str, newest_version: int) -> Iterator[dict[str, Any]]:
    """One of a run's documents. An error in the block names the file."""
    content = read_limited(path, "run's file", MAX_JSON_BYTES)
    try:
        yield open_document(content, format_name, newest_version)
    except InputError as error:
        raise InputError(f"cannot use {path}: {error}") from error
