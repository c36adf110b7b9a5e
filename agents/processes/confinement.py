"""Keeping a stranger's code to a folder of its own, and making its random choices repeat."""

import importlib
import os
import random
import site
import sys
from collections.abc import Iterable
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import platformdirs

import fourkind_env

# For every entry and contest. One that followed from the contest's seed would give the deals away.
BOTS_SEED = 4

_FULL_LANDLOCK = 6  # the version from which it also covers connections and signals
_KEPT_VARIABLES = ("PATH", "LANG", "LC_", "LD_LIBRARY_PATH", "NUMBA_", "SYSTEMROOT", "TZ")
_SYSTEM = (
    *(
        f"{top}/{name}"
        for top in ("", "/usr", "/usr/local")
        for name in ("bin", "lib", "lib64", "share")
    ),
    *(f"/etc/{name}" for name in ("alternatives", "fonts", "ld.so.cache", "localtime", "passwd")),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/self", "/proc/stat", "/sys/devices", "/dev/urandom"),
)


class Confinement(NamedTuple):
    """What a process may touch."""

    own_folder: Path  # to read and write
    readable: list[Path]

    def environment(self) -> dict[str, str]:
        """All that Python needs to find its packages and our kernels, and no secret."""
        kept = {name: it for name, it in os.environ.items() if name.startswith(_KEPT_VARIABLES)}
        imports = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        kept["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, imports))
        kept["PYTHONUSERBASE"] = site.getuserbase()
        kept["XDG_CACHE_HOME"] = str(platformdirs.user_cache_path())
        own = ["TMPDIR", "TEMP", "MPLCONFIGDIR", *(["HOME"] if sys.platform == "linux" else [])]
        kept |= dict.fromkeys(own, str(self.own_folder))
        # Every core has an entry.
        kept |= {f"{it}_NUM_THREADS": "1" for it in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")}
        return kept | {"PYTHONHASHSEED": "0"}

    def apply(self) -> None:
        """Bind this thread and all that it starts, as far as the system can."""
        _seed_this_process()
        if not _landlock_version():
            return
        from py_landlock import AccessFs, Landlock

        rules, to_run = Landlock(strict=False), AccessFs.READ_FILE | AccessFs.EXECUTE
        for path in filter(os.path.exists, self.readable):
            rules.add_path_rule(path, access=to_run | AccessFs.READ_DIR * path.is_dir())
        devices = AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK
        rules.add_path_rule(self.own_folder, access=~devices)
        to_use = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
        rules.add_path_rule(os.devnull, access=to_use)
        if Path("/dev/shm").is_dir():  # for multiprocessing's locks. It cannot be listed.
            rules.add_path_rule(
                "/dev/shm", access=to_use | AccessFs.MAKE_REG | AccessFs.REMOVE_FILE
            )
        rules.apply()


def installation() -> list[Path]:
    """The folders of Python, its packages and our kernels."""
    prefixes = dict.fromkeys([sys.prefix, sys.base_prefix])
    folders = [Path(top, name) for top in prefixes for name in ("bin", "lib", "pyvenv.cfg")]
    # The first is the script's folder, or the current one.
    folders += map(Path, filter(None, sys.path[0 if sys.flags.safe_path else 1 :]))
    folders += [*map(Path, fourkind_env.__path__), Path(__file__).parents[1]]
    folders += [platformdirs.user_cache_path("fourkind")]
    folders += map(Path, filter(None, [os.environ.get("NUMBA_CACHE_DIR")]))
    return [folder.absolute() for folder in folders]


def readable_without(private: Iterable[Path]) -> list[Path]:
    """The installation and the system's folders, less any that holds one of these."""
    hidden = [path.resolve() for path in private]
    return [
        folder
        for folder in (*installation(), *map(Path, _SYSTEM))
        if not any(path.is_relative_to(folder.resolve()) for path in hidden)
    ]


def confinement_gap() -> str:
    """What this system cannot keep a process from doing. It is empty if it can do it all."""
    if (version := _landlock_version()) >= _FULL_LANDLOCK:
        return ""
    if version:
        return "signal your processes" + " and open connections" * (version < 4)
    return "read and change your files, open connections and signal your processes"


def _landlock_version() -> int:
    if sys.platform != "linux":
        return 0
    from py_landlock import LandlockError, get_abi_version

    try:
        return int(get_abi_version())
    except (LandlockError, OSError):
        return 0


def _seed_this_process() -> None:
    """Seed the global generators, and every one that is later made without a seed."""
    importlib.import_module("tempfile")  # It keeps the real Random, so that its names differ.
    random.seed(BOTS_SEED)
    np.random.seed(BOTS_SEED)  # noqa: NPY002
    # NumPy's generators and fourkind's own take their fresh seeds from here, through `secrets`.
    vars(random).update(_urandom=random.Random(BOTS_SEED).randbytes, Random=_SeededRandom)
    sys.meta_path.insert(0, _TorchSeeder())


class _SeededRandom(random.Random):
    def seed(self, a: Any = None, version: int = 2) -> None:
        super().seed(random.SystemRandom().getrandbits(64) if a is None else a, version)


class _TorchSeeder:
    """An import hook that seeds torch as soon as it is imported, however late that is."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "torch" else None
        if spec and spec.loader:
            run_module = spec.loader.exec_module

            def run_and_seed(torch: ModuleType) -> None:
                run_module(torch)
                torch.manual_seed(BOTS_SEED)

            vars(spec.loader)["exec_module"] = run_and_seed
        return spec
