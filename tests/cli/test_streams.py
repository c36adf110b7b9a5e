"""Standard streams that are closed, full, or no longer read."""

import errno
import itertools
import json
import os
import sys
from pathlib import Path

import pytest
from helpers import TINY_FLAGS, python

from fourkind_agents import progress
from fourkind_agents.bots.networks import load_policy
from fourkind_agents.cli import main

TRAIN = ["train", "--steps", "512", *map(str, TINY_FLAGS)]


def fail_with(number, monkeypatch, stream):
    def write(_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(stream, "write", write)
    monkeypatch.setattr(sys, "stdout", stream)


@pytest.mark.slow
@pytest.mark.parametrize("number", [errno.EPIPE, errno.EINVAL], ids=["posix", "windows"])
def test_when_the_reader_leaves_training_goes_on_and_the_rest_stops_quietly(
    fourkind, capsys, number
):
    with Path("out").open("w") as stream, pytest.MonkeyPatch.context() as patch:
        fail_with(number, patch, stream)
        assert [main(words) for words in (TRAIN, ["arena", "greedy"], ["play"])] == [0, 0, 0]
    assert load_policy(Path("runs/1/policy.npz")).steps == 512
    assert capsys.readouterr().err == ""


def test_a_long_job_shows_its_progress_on_standard_error(fourkind, monkeypatch):
    monkeypatch.setattr(progress.time, "monotonic", itertools.count().__next__)
    ran = fourkind(*TRAIN)
    assert [line.split()[:2] for line in ran.err.splitlines()] == [["50%", "256"], ["100%", "512"]]


def test_a_result_that_cannot_be_written_is_an_error(fourkind, capsys):
    with Path("out").open("w") as stream, pytest.MonkeyPatch.context() as patch:
        fail_with(errno.ENOSPC, patch, stream)
        assert main(["arena", "greedy", "--json"]) == 2
    assert "standard output: No space" in capsys.readouterr().err


def test_every_command_works_with_its_streams_closed(fourkind):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("stdin", "stdout", "stderr"):
            patch.setattr(sys, name, None)
        commands = (
            TRAIN,
            ["compare", "runs/1"],
            ["play", "--record", "g"],
            ["replay", "g"],
            ["arena", "x"],
        )
        assert [main(words) for words in commands] == [0, 0, 0, 0, 2]


CHATTY = """import atexit, os, subprocess, sys
print("loading")
atexit.register(print, "leaving")
class Bot:
    def act(self, observations, masks):
        print("thinking")
        if len(masks) > 1:
            os.write(1, b"compiled code")
            sys.__stdout__.write("the original")
        return masks.argmax(axis=1)
"""


def test_what_a_bot_prints_stays_out_of_json(tmp_path):
    (tmp_path / "chatty.py").write_text(CHATTY, "utf-8")
    words = ["arena", "chatty:Bot", "greedy", "--games", 4, "--json"]
    ran = python("-m", "fourkind_agents", *words, cwd=tmp_path)
    assert json.loads(ran.stdout)["results"][0]["games"] == 4
    for text in ("loading", "thinking", "compiled code", "the original", "leaving"):
        assert text in ran.stderr


def test_what_a_bot_prints_stays_out_of_a_piped_game(fourkind):
    Path("talker.py").write_text(CHATTY.replace("atexit.register", "#"), "utf-8")
    ran = fourkind("play", "--opponent", "talker:Bot", "--seed", 0, answers=["2"] * 4)
    assert "I will discard" in ran.out
    for text in ("loading", "thinking"):
        assert (text in ran.err, text in ran.out) == (True, False)
