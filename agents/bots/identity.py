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
    digest = hashlib.blake2b()
    if isinstance(spec, str | os.PathLike):
        name = pinned(spec)
        if name not in BUILT_IN:
            with contextlib.suppress(OSError, ValueError):  # A factory is no file.
                file = Path(name, POLICY_NAME) if Path(name).is_dir() else Path(name)
                if file.is_file():
                    with file.open("rb") as content:
                        digest = hashlib.file_digest(content, "blake2b")
        return name, digest.digest()
    with contextlib.suppress(AttributeError):  # It is no model, and loading will say so.
        for weights in spec.policy.state_dict().values():
            digest.update(weights.detach().cpu().double().numpy().tobytes())
    return id(spec), digest.digest()
