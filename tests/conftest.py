import io
import os
import random
import signal
import sys
from types import SimpleNamespace
from typing import NamedTuple

# Before numba, pygame or torch is imported. Subprocesses inherit these.
os.environ["NUMBA_BOUNDSCHECK"] = "0" if "FOURKIND_DEVICE" in os.environ else "1"
os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pytest
from hypothesis import settings

# A background job inherits an ignored SIGINT, and so would every test of Ctrl-C and its children.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Seed what a test leaves unseeded in this process, so that no rare deal fails it."""
    stream = random.Random(item.nodeid)
    random.seed(stream.getrandbits(32))
    np.random.seed(stream.getrandbits(32))  # noqa: NPY002
    # `secrets` reads from here, and NumPy and fourkind take their fresh seeds from `secrets`.
    random._urandom = stream.randbytes


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [line.strip() for line in self.out.splitlines()]

    def assert_mistake(self, *causes):
        """A user's mistake is one line on standard error that names the cause, and status 2."""
        assert self.status == 2
        assert len(self.err.splitlines()) == 1, self.err
        for cause in causes:
            assert cause in self.err


@pytest.fixture
def fourkind(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder, with the given answers as input."""
    from fourkind_agents import progress
    from fourkind_agents.cli import main
    from fourkind_env.engine import compiling

    # What is printed must depend neither on the cache nor on the machine's speed.
    monkeypatch.setattr(compiling, "_announce_compiling", lambda: None)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*words, answers=()):
        source = answers if hasattr(answers, "readline") else "".join(f"{a}\n" for a in answers)
        monkeypatch.setattr(
            sys, "stdin", io.StringIO(source) if isinstance(source, str) else source
        )
        capsys.readouterr()
        try:
            status = main([str(word) for word in words])
        except SystemExit as leaving:
            status = leaving.code
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture
def cores(monkeypatch):
    """Call it to make the machine seem to have so many cores."""

    def pretend(count):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(count), raising=False)
        monkeypatch.setattr(os, "cpu_count", lambda: count)

    return pretend
