"""Telling, without loading them, whether two specs stand for the same bot at this moment."""

import contextlib
import hashlib
import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from ..networks.policy_file import POLICY_NAME
from .specs import BUILT_IN, pinned


def identity_of(spec: Any) -> Hashable:
    """It changes when a spec's file is replaced, or a live model learns."""
    if isinstance(spec, str | os.PathLike):
        name = pinned(spec)
        return name, None if name in BUILT_IN else _digest_of_file(Path(name))
    digest = hashlib.sha256()
    with contextlib.suppress(AttributeError):  # It is no model, and loading will say so.
        for weights in spec.policy.state_dict().values():
            digest.update(weights.detach().cpu().double().numpy().tobytes())
    return id(spec), digest.digest()


def _digest_of_file(path: Path) -> bytes | None:
    """None for a factory, and for whatever loading will refuse."""
    with contextlib.suppress(OSError):
        file = path / POLICY_NAME if path.is_dir() else path
        if file.is_file():
            with file.open("rb") as content:
                return hashlib.file_digest(content, "sha256").digest()
    return None
