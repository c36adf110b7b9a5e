"""Whatever stops a run, and wherever it runs, it loses nothing."""

import errno
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from helpers import TINY, TINY_FLAGS, python
from torch import nn

from fourkind_agents import folders
from fourkind_agents.bots.specs import read_bot
from fourkind_agents.training import ppo_loss, train
from fourkind_env import InputError

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("fourkind")]


class Pruned(Exception):
    pass


def stop_at(limit):
    def on_progress(steps, total, scores):
        if steps >= limit:
            raise Pruned

    return on_progress


def test_an_error_in_a_callback_saves_first():
    with pytest.raises(Pruned):
        train(out="run", steps=2048, on_progress=stop_at(1024), **TINY)
    assert read_bot("run").steps == 1024


@pytest.mark.parametrize("own", [{}, {"network": nn.Linear}])
def test_a_finished_bot_plays_on_until_the_longer_run_has_finished(own):
    train(out="run", steps=512, **own, **TINY)
    finished = read_bot("run").fingerprint
    for limit in (768, 1024):
        with pytest.raises(Pruned):
            train(out="run", resume=True, steps=2048, on_progress=stop_at(limit))
        assert read_bot("run").fingerprint == finished
    train(out="run", resume=True)
    assert (read_bot("run").steps, read_bot("run/checkpoints/512").fingerprint) == (2048, finished)


def test_it_keeps_evenly_spaced_bots():
    train(out="run", steps=2048, keep=4, **TINY)
    kept = [read_bot(folder) for folder in Path("run/checkpoints").iterdir()]
    assert sorted((bot.steps, Path(bot.spec).name) for bot in kept) == [
        (steps, str(steps)) for steps in (512, 1024, 1536, 2048)
    ]


@pytest.mark.parametrize("own", [{"width": 256}, {"network": nn.Linear}])
def test_trials_in_threads_each_get_their_own_seeds_weights(own):
    start = threading.Barrier(4)

    def trial(number):
        if number < 4:
            start.wait()
        return read_bot(train(out=f"{number}", seed=1, steps=256, **own, **TINY).folder).fingerprint

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(trial, range(4))) == {trial(4)}


def test_the_critic_is_believed_only_as_far_as_a_game_can_pay():
    def boastful(features, outputs):
        network = nn.Linear(features, outputs)
        nn.init.constant_(network.bias, 50)
        return network

    def loss(batch, logits, values):
        assert batch.returns.abs().max() <= 1.25 < values.min()
        returns.append(batch.returns)
        return ppo_loss(batch, logits, values)

    returns, cut_short = [], {"max_rounds": 2, "unfinished_cost": 0.25, "opponent": "random"}
    train(network=boastful, loss=loss, steps=256, gae_lambda=0, **cut_short, **TINY)
    assert torch.cat(returns).min() == -0.25  # Every seat pays for a game that is cut off.


def test_it_trains_whatever_backend_a_notebook_names():
    cell = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    python("-m", "fourkind_agents", "train", "--steps", 1, *TINY_FLAGS, env=cell)
    assert Path("runs/1/curve.png").exists()


@pytest.mark.skipif(os.name == "nt", reason="it replaces flock")
@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS])
def test_a_disk_without_locks_keeps_a_second_trainer_out_until_the_first_is_dead(
    monkeypatch, number
):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    another_node = f"""import fcntl, pathlib, socket
def refuse(*_): raise OSError({number}, "no locks")
fcntl.flock, socket.gethostname = refuse, lambda: "another-node"
from fourkind_agents import folders
folders.LEASE_SECONDS = 1
with folders.lock_folder(pathlib.Path("run"), ""):
    input("held\\n")"""
    monkeypatch.setattr("fcntl.flock", refuse)
    monkeypatch.setattr(folders, "LEASE_SECONDS", 1)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", another_node], **pipes) as first:
        assert first.stdout.readline() == b"held\n"
        with pytest.raises(InputError, match="another process is training"):
            train(out="run", steps=256, **TINY)
        first.kill()
    assert train(out="run", steps=256, **TINY).steps == 256
