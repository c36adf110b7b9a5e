"""The versions that a result was made with, for whoever wants to repeat it."""

import contextlib
import platform
from importlib import metadata

_PACKAGES = ("fourkind", "numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib")


def installed_versions() -> dict[str, str]:
    """Python's version, and that of each installed package on which a bot's moves can depend."""
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
