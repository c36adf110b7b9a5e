import io
import json
import zipfile

import numpy as np
import pytest
from helpers import SAMPLES, batch_of_positions

from fourkind_agents import load_agent
from fourkind_agents.networks import policy_file
from fourkind_env import InputError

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
        ({"metadata": {"format_version": 2}}, "newer fourkind"),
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
        ("x" * 5000, "unknown opponent"),
    ]:
        with pytest.raises(InputError, match=cause):
            load_agent(tmp_path / name)


def test_an_oversized_policy_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(policy_file, "_read", None)
    with (tmp_path / "packed.npz").open("wb") as file:
        file.truncate(policy_file.MAX_BYTES + 1)
    np.savez_compressed(tmp_path / "bomb.npz", x=np.zeros(policy_file.MAX_BYTES, dtype=np.uint8))
    for name, cause in [("packed.npz", "too large"), ("bomb.npz", "unpacks to over 128 MB")]:
        with pytest.raises(InputError, match=cause):
            load_agent(tmp_path / name)


def test_an_array_header_that_lies_allocates_nothing(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": (10**12,)}
    )
    with zipfile.ZipFile(tmp_path / "liar.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    with pytest.raises(InputError, match="damaged") as caught:
        load_agent(tmp_path / "liar.npz")
    assert not isinstance(caught.value.__cause__.__cause__, MemoryError)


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
