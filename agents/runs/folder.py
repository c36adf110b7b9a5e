"""The folder of a training run. Every file in it is replaced atomically."""

import contextlib
import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Self

from fourkind_env.layout import ENV_ID
from fourkind_env.support.documents import field, open_document
from fourkind_env.support.errors import InputError, quoted
from fourkind_env.support.files import read_limited, remove_drafts, write_atomically

from ..networks.policy_file import POLICY_NAME
from .settings import Settings

FORMAT = "fourkind-run"
FORMAT_VERSION = 1
MAX_CONFIG_BYTES = 1 << 20
RUNS = Path("runs")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.model = path / "model.zip"
        self.policy = path / POLICY_NAME
        self.curve = path / "curve.png"
        self.logs = path / "tensorboard"
        self.pool = path / "pool"

    @classmethod
    def unused(cls) -> Self:
        """The first of runs/1, runs/2, ... that does not exist."""
        paths = (RUNS / str(number) for number in itertools.count(1))
        return cls(next(path for path in paths if not path.exists()))

    @classmethod
    def latest(cls) -> Self:
        """The run under runs/ that was written to last."""
        configs = list(RUNS.glob("*/config.json"))
        if not configs:
            raise InputError(f"there is no run under {RUNS} to resume; name one with --out")
        return cls(max((config.parent for config in configs), key=lambda p: p.stat().st_mtime))

    def require_unused(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out must be a folder, and {self.path} is a file")
        for path in (self.config, self.model, self.policy, self.curve, self.pool):
            if path.exists():
                raise InputError(
                    f"{self.path} already holds a run ({path.name}): "
                    "add --resume to go on with it, or choose another --out"
                )

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other trainers out. The system releases the lock if this process is killed."""
        import filelock

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with filelock.FileLock(self.path / ".lock", blocking=False):
                remove_drafts(self.path)
                remove_drafts(self.pool)
                yield
        except filelock.Timeout:
            raise InputError(f"another process is training in {self.path}") from None

    def write_config(self, settings: Settings, command: str) -> None:
        document = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "env_id": ENV_ID,
            "command": command,
            "settings": asdict(settings),
        }
        write_atomically(self.config, (json.dumps(document, indent=2) + "\n").encode())

    def read_config(self) -> tuple[Settings, str]:
        """The settings, and the command that started the run."""
        if not self.config.exists():
            raise InputError(f"{self.path} holds no run to resume: it has no {self.config.name}")
        content = read_limited(self.config, "run's settings", MAX_CONFIG_BYTES)
        try:
            document = open_document(content, FORMAT, FORMAT_VERSION)
            stored = field(document, "settings", dict)
            for name in stored.keys() - {setting.name for setting in fields(Settings)}:
                raise InputError(f"the setting {quoted(name)} is unknown")
            stored["opponent"] = tuple(field(stored, "opponent", list))
            return Settings(**stored), field(document, "command", str)
        except InputError as error:
            raise InputError(f"cannot use {self.config}: {error}") from error
