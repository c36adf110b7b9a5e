import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np

from fourkind_agents import load_agent
from fourkind_agents.bots.specs import Bots
from fourkind_agents.coach.review import review_record
from fourkind_agents.playing.controller import Controller, deal_record
from fourkind_env import Card, Game
from fourkind_env.game import play_move

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
PINNED = json.loads((SAMPLES / "promises.json").read_text("utf-8"))
ENV = "fourkind_env:FourKind-v0"
COMPACT = "fourkind_env:FourKindCompact-v0"
SIZES = [1, 2, 3, 4]
HEURISTICS = ["random", "greedy", "counter", "blocker"]
TINY = {"recipe": "quick", "num_envs": 16, "n_steps": 16, "batch_size": 128, "eval_games": 20}
TINY_FLAGS = [word for k, v in TINY.items() for word in ("--" + k.replace("_", "-"), v)]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def without_times(path):
    """A record's text, less what the clock decides."""
    return re.sub(r', "seconds": [\d.]+|"started": "[^"]*"', "", Path(path).read_text("utf-8"))


def random_actions(masks, rng):
    """A legal action for one mask or for each of a batch."""
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


def move_of(agent, game):
    return int(agent.act(game.observation()[None], game.action_mask()[None])[0])


def positions(players, seed, bot="random", moves=300):
    """The live game before each move of a bot that plays every seat."""
    game, agent = Game(players, seed), load_agent(bot, seed)
    for _ in range(moves):
        if game.winner is not None:
            return
        yield game
        game.apply(move_of(agent, game))


def batch_of_positions(players, games=20, bot="blocker"):
    seen = [
        (game.observation(), game.action_mask())
        for seed in range(games)
        for game in positions(players, seed, bot)
    ]
    return tuple(map(np.array, zip(*seen, strict=True)))


# Seat 1 picks up three Nines from seat 0, which then draws the fourth.
NINES = "9S 9D 9C 4S  6H 2H 3H 5H  KD KC QD 9H"


def facing_a_known_triple():
    game = Game(2, deck=NINES, first_player=0)
    for thrown, reply in [("9S", "2H"), ("9D", "3H"), ("9C", "5H")]:
        game.draw()
        game.discard(thrown)
        game.pick_up()
        game.discard(reply)
    game.draw()
    return game


def assert_same(left, right):
    """Equal in value and type, through nested tuples, dicts and object arrays."""
    assert type(left) is type(right)
    if isinstance(left, dict):
        assert left.keys() == right.keys()
        for key in left:
            assert_same(left[key], right[key])
    elif isinstance(left, tuple) or getattr(left, "dtype", None) == np.dtype(object):
        for pair in zip(left, right, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(left, right, strict=True)


DEVICE = os.environ.get("FOURKIND_DEVICE", "cpu")  # `make gpu` sets it


def python(*words, check=True, timeout=400, **options):
    done = subprocess.run(
        [sys.executable, *map(str, words)],
        capture_output=True,
        text=True,
        timeout=timeout,
        **options,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


class FirstLegal:
    """A deterministic Agent that notes the size of each batch."""

    def __init__(self):
        self.batches = []

    def act(self, observations, masks):
        self.batches.append(len(masks))
        return masks.argmax(axis=1)


class Interrupter(FirstLegal):
    """Presses Ctrl-C at its fortieth batch."""

    def act(self, observations, masks):
        if len(self.batches) == 40:
            signal.raise_signal(signal.SIGINT)
        return super().act(observations, masks)


def recorded(deck, moves, players=2, opponent="greedy"):
    """The record of a game in which the test moves for everybody."""
    record = deal_record(Bots(), (opponent,) * (players - 1), seed=0, deck=deck, first=0)
    game = record.deal()
    for move in moves.split():
        record.moves.append(play_move(game, int(move) if move.isdigit() else Card.parse(move)))
    return record


def played(*arguments, **options):
    """The Controller that goes on from such a record."""
    return Controller(recorded(*arguments, **options), Bots())


def gave_away_the_nines():
    deck = "9S 9D KH KS  6H 2H 3H 5H  KD QD 9C 9H"
    return recorded(deck, "0 9S 1 2H 0 9D 1 3H 0 9C 1 5H 0 9H 1 6H")


def both_blocked():
    """The rival has picked up three Nines and one King, and the person has the other cards."""
    return recorded(
        "9S 9D 9C KS  6H 2H 3H 5H  KD KC 9H KH", "0 9S 1 2H 0 9D 1 3H 0 9C 1 5H 0 KH 1 6H"
    )


def reviewed(record):
    return review_record(record)


def sample_probabilities(spec):
    observations, masks = batch_of_positions(2, 1)
    return load_agent(spec).probabilities(observations[:12], masks[:12]).max(axis=1).tolist()


def settings_in(folder):
    return json.loads(Path(folder, "config.json").read_bytes())["settings"]
