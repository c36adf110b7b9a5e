"""The trainer with its tables on a device. ``make gpu`` runs these on a card."""

import json
import sys
from unittest import mock

import pytest
import torch
from helpers import DEVICE, FirstLegal

from fourkind_agents import run_arena
from fourkind_agents.bots.specs import Bots
from fourkind_agents.training import exploit, learner, loop, ppo_loss, train
from fourkind_agents.training.environment import TrainingEnv
from fourkind_agents.training.folder import RunFolder
from fourkind_agents.training.run import Run, canonical_flags, new_config
from fourkind_agents.training.settings import Settings
from fourkind_env.batch.tables import Tables

SMALL = {"num_envs": 32, "n_steps": 8, "batch_size": 64, "steps": 2048, "eval_games": 4, "seed": 0}
needs_a_card = pytest.mark.skipif(DEVICE == "cpu", reason="needs a card: make gpu")


def network(features, outputs):
    layers = torch.nn.Linear(features, 16), torch.nn.Dropout(0.1), torch.nn.Linear(16, outputs)
    return torch.nn.Sequential(*layers)


def waiting_loss(batch, logits, values):
    assert float(values.detach().sum()) < 1e9
    return ppo_loss(batch, logits, values)


@pytest.mark.parametrize(
    "flags",
    [{"players": 1}, {"players": 3}, {"opponent": ["self", "greedy"], "max_rounds": 5}],
    ids=["alone", "strong", "snapshots"],
)
def test_tables_on_a_device_teach_what_the_plain_ones_do(flags, tmp_path):
    def on_device(*arguments):
        return TrainingEnv(*arguments[:-1], on_device=True)

    def with_table_rng(*arguments):
        with mock.patch("fourkind_env.vector.Tables", tables):
            return TrainingEnv(*arguments)

    def tables(*size, **options):
        return Tables(*size, use_table_rng=True, **options)

    for name, env in {"device": on_device, "plain": with_table_rng}.items():
        with mock.patch.multiple(loop, TrainingEnv=env, Graphed=lambda work, _: work):
            train(out=tmp_path / name, **SMALL, **flags)
    bots = Bots()
    assert bots[str(tmp_path / "device")].fingerprint == bots[str(tmp_path / "plain")].fingerprint


@pytest.mark.parametrize(
    "flags",
    [{}, {"players": 1}, {"optimizer": "adam"}, {"policy": "rank"}, {"network": network}],
    ids=lambda flags: "".join(flags) or "ours",
)
def test_a_rollout_and_an_update_never_wait_for_their_numbers(flags, tmp_path, monkeypatch):
    meta, bots = torch.device("meta"), Bots()
    run = Run(RunFolder(tmp_path), new_config(canonical_flags(SMALL | flags, bots), bots), bots)
    monkeypatch.setattr(learner, "usable_device", lambda _: meta)
    # Otherwise a move to "meta" makes new parameters, which the optimiser would not know.
    monkeypatch.setattr(torch.__future__, "_swap_module_params_on_conversion", True)
    student = learner.Learner(run, 0)
    for group in student._optimizers[0].param_groups:
        group["fused"] = False  # Adam's fused step is not there for "meta".
    env = TrainingEnv(run.settings, bots, FirstLegal(), 0, meta, on_device=True)
    rollout, places = loop.Rollout(env, student, run.settings), [env.observations, env.facts]
    student.set_rates(0.01, 0.01)
    adam = sys.modules["torch.optim.adam"]
    monkeypatch.setattr(adam, "_get_capturable_supported_devices", lambda **_: ["meta"])
    rollout.draw(None)
    rollout.play()
    rollout.learn(ppo_loss)
    assert env.observations is places[0]
    assert env.facts is places[1]
    states = [state for optimizer in student._optimizers for state in optimizer.state.values()]
    assert {state["step"].device for state in states} == {meta}


def test_a_rival_that_cannot_play_on_a_device_keeps_the_tables_on_the_processor(caplog):
    settings, device = Settings(opponent=["champion"], num_envs=4), torch.device(DEVICE)
    env = TrainingEnv(settings, Bots(), FirstLegal(), 0, device, on_device=True)
    assert "The tables stay on the processor: champion cannot play" in caplog.text
    assert env.step(env.masks.byte().argmax(1)).rewards.shape == (4, 2)
    assert env.observations.device.type == DEVICE


def test_a_recipe_takes_a_cards_sizes_unless_others_are_given():
    plain, card = (Settings(recipe="grandmaster", device=it) for it in ("cpu", "cuda:1"))
    assert (plain.num_envs, card.num_envs, card.batch_size) == (1024, 16_384, 65_536)
    assert Settings(recipe="grandmaster", device="cuda", num_envs=4096).num_envs == 4096
    assert Settings(recipe="legend", device="cuda").steps == Settings(recipe="legend").steps


def test_a_run_from_a_card_goes_on_without_one(tmp_path, caplog):
    train(out=tmp_path, device=DEVICE, network=network, **SMALL)
    config = json.loads((tmp_path / "config.json").read_text())
    config["settings"]["device"] = "cuda"
    (tmp_path / "config.json").write_text(json.dumps(config))
    with mock.patch("torch.cuda.is_available", return_value=False):
        assert train(out=tmp_path, resume=True, steps=4096).steps == 4096
        assert run_arena([tmp_path, "random"], games=4)[0].games == 4
    assert "There is no GPU" in caplog.text


@pytest.mark.parametrize("command", [["train"], ["exploit", "greedy"]])
def test_a_card_that_is_not_there_is_one_line(fourkind, command, tmp_path):
    fourkind(*command, "--device", "cuda:99").assert_mistake("there is no" * (DEVICE != "cpu"))
    assert not list(tmp_path.glob("runs/*/*.json"))


@needs_a_card
@pytest.mark.parametrize("flags", [{}, {"optimizer": "adam"}, {"network": network}], ids="".join)
def test_a_card_learns_in_graphs(flags, tmp_path, caplog):
    result = train(out=tmp_path, recipe="quick", device=DEVICE, seed=0, **flags)
    assert result.results[0].win > (0.5 if "network" in flags else 0.75)
    assert "without a CUDA graph" not in caplog.text


@needs_a_card
def test_a_loss_that_waits_runs_without_a_graph_and_says_so(tmp_path, caplog):
    assert train(out=tmp_path, device=DEVICE, loss=waiting_loss, **SMALL).steps == 2048
    assert "The update runs without a CUDA graph" in caplog.text


@needs_a_card
def test_a_card_finds_an_edge(tmp_path):
    assert exploit("master", out=tmp_path, device=DEVICE, steps=50_000_000).edge > 0.03
