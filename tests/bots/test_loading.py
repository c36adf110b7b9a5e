import io
import json
import zipfile

import gymnasium
import numpy as np
import pytest
from helpers import ENV, SAMPLES, batch_of_positions

from fourkind_agents import load_agent, save_policy
from fourkind_agents.bots import networks
from fourkind_env import InputError, compact

POLICY = SAMPLES / "run-v1" / "policy.npz"


def altered(path, metadata=None, **changes):
    arrays = dict(np.load(POLICY))
    arrays["metadata"] = json.dumps(json.loads(str(arrays["metadata"])) | (metadata or {}))
    np.savez(path, **{name: a for name, a in (arrays | changes).items() if a is not None})
    return path


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"metadata": {"observation_layout": 1}}, "observation layout 1"),
        ({"metadata": {"env_id": "FourKind-v9"}}, "FourKind-v9"),
        ({"metadata": {"format_version": 3}}, "newer fourkind"),
        ({"metadata": {"format": "other"}}, "not a fourkind-policy"),
        ({"metadata": {"players": [9]}}, "from 1 to 4"),
        ({"metadata": {"architecture": {"kind": "rank", "width": 10**9, "depth": 1}}}, "width"),
        ({"embed.bias": None}, "embed.bias is missing"),
        ({"take.bias": np.zeros(5)}, "take.bias .* shape"),
        ({"take.bias": np.full(4, np.nan)}, "not finite"),
        ({"take.bias": np.array([print] * 4)}, "pickled"),
    ],
)
def test_a_foreign_or_damaged_policy_is_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        load_agent(altered(tmp_path / "policy.npz", **changes))


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "foreign.npz", x=np.zeros(3))
    (tmp_path / "cut.npz").write_bytes(POLICY.read_bytes()[:-100])
    (tmp_path / "empty.zip").touch()
    for name, cause in [
        ("foreign.npz", "no fourkind metadata"),
        ("cut.npz", "damaged"),
        ("empty.zip", "not a MaskablePPO model"),
        (".", "policy.npz: No such file"),
        ("x" * 5000, "unknown bot"),
    ]:
        with pytest.raises(InputError, match=cause):
            load_agent(tmp_path / name)


def test_an_oversized_policy_is_refused(tmp_path):
    with (tmp_path / "packed.npz").open("wb") as file:
        file.truncate(networks.MAX_BYTES + 1)
    np.savez_compressed(tmp_path / "bomb.npz", x=np.zeros(networks.MAX_BYTES, dtype=np.uint8))
    for name, cause in [("packed.npz", "too large"), ("bomb.npz", "unpacks to over 128 MB")]:
        with pytest.raises(InputError, match=cause):
            load_agent(tmp_path / name)


def test_an_array_header_that_claims_terabytes_is_called_damaged(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": (10**12,)}
    )
    with zipfile.ZipFile(tmp_path / "liar.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    with pytest.raises(InputError, match="damaged"):
        load_agent(tmp_path / "liar.npz")


def test_a_policy_plays_another_table_size_with_one_warning(fourkind):
    ran = fourkind("arena", POLICY, "greedy", "--players", 3, "--games", 30)
    assert ran.status == 0
    assert ran.err.count("was trained for tables of 2, not 3") == 1


def test_a_network_samples_its_probabilities_and_repeats_under_a_seed():
    observations, masks = (
        np.repeat(array[1:2], 4000, axis=0) for array in batch_of_positions(2, 1)
    )
    actions = load_agent(POLICY.parent, seed=1).act(observations, masks)
    assert (actions == load_agent(str(POLICY), seed=1).act(observations, masks)).all()
    expected = load_agent(POLICY).probabilities(observations[:1], masks[:1])[0]
    np.testing.assert_allclose(np.bincount(actions, minlength=17) / 4000, expected, atol=0.03)
    assert masks[0, actions].all()


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("no.such.module:make", "No module named"),
        ("helpers:nothing", "no attribute 'nothing'"),
        ("random:random", "has no act"),
    ],
)
def test_a_bad_factory_is_named(spec, cause):
    with pytest.raises(InputError, match=f"{spec}.*{cause}"):
        load_agent(spec)


@pytest.mark.parametrize(
    "spec", ["Greedy", " MASTER ", "Level2", "champion", POLICY, POLICY.parent]
)
def test_what_load_agent_takes_an_env_takes_and_any_kind_of_array_will_do(spec):
    assert gymnasium.make(ENV, opponents=spec).reset(seed=0)[1]["action_mask"].any()
    observations, masks = batch_of_positions(2, 1)
    expected = load_agent(spec, 0).act(observations, masks)
    for batch in [
        (observations.tolist(), masks.tolist()),
        (np.asfortranarray(observations, np.float64), masks.astype(bool)),
        (observations, masks.astype(np.float32)),
    ]:
        assert (load_agent(spec, 0).act(*batch) == expected).all()


@pytest.mark.parametrize("spec", ["champion", "master", POLICY])
def test_a_deterministic_bot_makes_its_likeliest_move(spec):
    batch = batch_of_positions(2, 3)
    likeliest = load_agent(spec).probabilities(*batch).argmax(axis=1)
    assert (load_agent(spec, deterministic=True).act(*batch) == likeliest).all()
    assert (load_agent(spec, 0).act(*batch) != likeliest).any()


@pytest.mark.parametrize("spec", [POLICY, SAMPLES / "run-v5", "master"])
def test_a_network_takes_any_array_and_any_mask_of_the_right_shape(spec):
    bot, (observations, masks) = load_agent(spec), batch_of_positions(2, 1)
    for given in (observations.tolist(), np.asfortranarray(observations, float)):
        np.testing.assert_array_equal(bot.values(given), bot.values(observations))
    with pytest.raises(InputError, match="shaped"):
        bot.values(observations[:, :185])
    assert not bot.act(observations, np.zeros_like(masks)).any()  # as out of turn in PettingZoo


@pytest.mark.parametrize(("width", "values"), [(5, 0), (70, 1)])
def test_a_saved_network_plays_as_its_layers_say(tmp_path, width, values):
    observations, masks = batch_of_positions(3, 2)
    outputs, legal, actions = compact.encode(observations, masks)
    rng, arrays = np.random.default_rng(0), []
    for size in (width, width, legal.shape[1] + values):
        arrays += [rng.normal(0, 0.2, (size, outputs.shape[1])), rng.normal(0, 0.2, size)]
        outputs = outputs.clip(0) @ arrays[-2].T + arrays[-1]
    save_policy(tmp_path / "mine.npz", arrays, players=3)
    odds = np.exp(outputs[:, : legal.shape[1]]) * legal
    played = load_agent(tmp_path / "mine.npz").probabilities(observations, masks)
    np.testing.assert_allclose(
        np.take_along_axis(played, actions, 1), odds / odds.sum(1, keepdims=True), atol=1e-5
    )
    with pytest.raises(InputError, match="exists already"):
        save_policy(tmp_path / "mine.npz", arrays, players=3)
    with pytest.raises(InputError, match=r"hidden0\.weight .* shape"):
        save_policy(tmp_path / "other.npz", arrays, players=2)
