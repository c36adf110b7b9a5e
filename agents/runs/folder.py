"""The folder of a training run. Every file in it is replaced atomically."""

import contextlib
import itertools
import json
import os
import shutil
import warnings
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from fourkind_env.layout import ENV_ID
from fourkind_env.support.documents import field, open_document
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import read_limited, remove_drafts, write_atomically

from ..networks.policy_file import POLICY_NAME
from .settings import Settings, checked_flags

FORMAT = "fourkind-run"
FORMAT_VERSION = 2  # Version 1 has no mixed_share, and keeps specs as they were typed.
MAX_JSON_BYTES = 1 << 20
RUNS = Path("runs")


class RunFolder:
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
        """Of the runs under runs/, or of the searches for an exploiter, the last one written."""
        folders = (cls(path) for path in RUNS.glob("*"))
        kind = [f for f in folders if f.task.exists() == exploit and (exploit or f.config.exists())]
        if not kind:
            raise InputError(f"there is no run under {RUNS} to resume; name one with --out")
        return max(kind, key=lambda folder: folder.path.stat().st_mtime)

    def require_unused(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out must be a folder, and {self.path} is a file")
        files = (self.config, self.model, self.policy, self.curve, self.metrics, self.result)
        for path in (self.task, *files, self.pool, self.trials):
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
                remove_drafts(self.path)
                remove_drafts(self.pool)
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

    def write_config(self, settings: Settings, command: str) -> None:
        content = {"env_id": ENV_ID, "command": command, "settings": asdict(settings)}
        self.write_json(self.config, FORMAT, FORMAT_VERSION, **content)

    def read_config(self) -> tuple[Settings, str]:
        """The settings, and the command that started the run."""
        if not self.config.exists():
            raise InputError(f"{self.path} holds no run: it has no {self.config.name}")
        with reading_json(self.config, FORMAT, FORMAT_VERSION) as document:
            stored = checked_flags(field(document, "settings", dict))
            return Settings.with_defaults({"policy": "rank"} | stored), field(
                document, "command", str
            )

    def clear_if_untrained(self) -> None:
        """Take back what a run wrote before its first checkpoint."""
        with contextlib.suppress(OSError, InputError):
            self._require_claim()
            if not self.model.exists():
                self.config.unlink()
                shutil.rmtree(self.pool, ignore_errors=True)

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


@contextlib.contextmanager
def reading_json(path: Path, format_name: str, newest_version: int) -> Iterator[dict[str, Any]]:
    """One of a run's documents. An error in the block names the file."""
    content = read_limited(path, "run's file", MAX_JSON_BYTES)
    try:
        yield open_document(content, format_name, newest_version)
    except InputError as error:
        raise InputError(f"cannot use {path}: {error}") from error
