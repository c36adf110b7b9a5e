from collections import UserList
from dataclasses import asdict, replace
from functools import partial

import pytest

from fourkind_agents.training.settings import Settings
from fourkind_env import InputError

quick = partial(Settings, recipe="quick")


def test_a_table_size_brings_its_own_defaults_and_a_flag_overrides_them():
    assert [quick(players=players).steps for players in (2, 3)] == [1_750_000, 3_400_000]
    assert Settings(players=3, steps=5).steps == 5


def test_an_opponent_other_than_greedy_brings_a_longer_run():
    assert Settings(opponent="greedy") == quick()
    assert Settings(opponent=["greedy", "style:any"]).steps == 2_000_000


def test_adam_brings_its_own_defaults():
    two, three = (quick(optimizer="adam", players=players) for players in (2, 3))
    assert (two.steps, two.learning_rate, two.n_steps, two.barrier) == (3_500_000, 4e-3, 8, 3)
    assert (three.steps, three.ent_coef, three.n_steps) == (6_000_000, 0.015, 16)
    assert Settings(policy="rank").optimizer == "adam"


def test_settings_that_are_all_given_owe_nothing_to_defaults():
    stored = Settings(players=4, init="master")
    assert Settings(**asdict(stored)) == stored
    assert replace(stored, players=2).steps == stored.steps


@pytest.mark.parametrize("name", ["self", "step"])
def test_an_unknown_setting_is_named(name):
    with pytest.raises(InputError, match=f"'{name}' is unknown"):
        Settings(**{name: 1})


def test_values_may_be_written_as_tuners_and_config_files_write_them(fourkind):
    given = Settings(steps="20k", learning_rate="1e-3", opponent=UserList(["greedy", "self"]))
    assert given == Settings(steps=20_000, learning_rate=0.001, opponent=("greedy", "self"))
    fourkind("train", "--learning_rate=2").assert_mistake("--learning-rate must be from 0 to 1")
