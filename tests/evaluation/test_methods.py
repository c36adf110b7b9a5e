"""What a folder of seeds is, and what a row says of it."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import SAMPLES, TINY

from fourkind_agents import score
from fourkind_agents.bots.built_in import shipped_file
from fourkind_agents.training import train

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("fourkind"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]


@pytest.fixture(autouse=True)
def in_this_process(cores):
    cores(1)


def row_of(given, **options):
    return score([given], games=2, **options).bots[0]


def stop(*_):
    raise KeyboardInterrupt


def test_score_and_compare_count_the_same_runs_and_note_the_rest(fourkind):
    for seed in (8, 9, 10):
        train(out=f"method/seed-{seed:02}", steps=512, seed=seed, **TINY)
    with pytest.raises(KeyboardInterrupt):
        train(out="method/job", steps=512, on_progress=stop, **TINY)
    Path("method/crashed").mkdir()
    [mean] = json.loads(fourkind("compare", "method", "--json").out)["groups"]
    printed = fourkind("score", "method", "--games", 2, "--csv", "rows.csv").out
    row = row_of("method")
    assert (row.runs, row.notes) == (mean["runs"], mean["notes"])
    assert [member.spec for member in row.members] == [f"method/seed-{n:02}" for n in (8, 9, 10)]
    for note in ("crashed does not count", "job has not finished (256 of 512 steps)"):
        for shown in (
            printed,
            Path("rows.csv").read_text("utf-8"),
            fourkind("compare", "method").out,
        ):
            assert note in shown
    assert row_of("method/job").notes == ["has not finished (256 of 512 steps)"]


def test_checkpoints_of_one_run_count_once():
    row = row_of(SAMPLES / "run-v1/pool")
    assert [Path(member.spec).name for member in row.members] == ["00000000000512.npz"]
    assert "later checkpoint, so they count once" in row.notes[0]


def test_each_child_means_what_it_means_alone():
    for seed, sample in enumerate(("run-v2", "run-v3", "run-v4")):
        Path(f"method/{seed}").mkdir(parents=True)
        Path(f"method/{seed}/config.json").write_text('{"learning_rate": 0.1}')
        shutil.copy(SAMPLES / sample / "policy.npz", f"method/{seed}/net.npz")
    Path("method/1/net.npz").rename("method/1/policy.npz")
    code = (
        "import fourkind_agents\ndef make(): return fourkind_agents.load_agent('net.npz', 0, True)"
    )
    Path("method/2/bot.py").write_text(code)
    together, *alone = score(["method", "method/0", "method/1", "method/2"], games=2).bots
    assert together.members == [member for row in alone for member in row.members]
    assert together.members[2].spec == "method/2/bot.py"


def test_a_checkpoint_that_comes_during_the_scoring_changes_nothing():
    shutil.copy(SAMPLES / "run-v2/policy.npz", "bot.npz")
    before = row_of("bot.npz")
    during = row_of(
        "bot.npz", on_progress=lambda *_: shutil.copy(shipped_file("master", 2), "bot.npz")
    )
    assert during == before != row_of("bot.npz")


def test_a_row_notes_a_table_that_its_bot_was_not_trained_for():
    for file in ("policy.npz", "model.zip"):
        notes = row_of(SAMPLES / "run-v4" / file, players=4).notes
        assert "was trained for tables of 2, not 4" in notes


def test_a_row_follows_a_run_back_for_as_long_as_its_starts_are_unchanged():
    shutil.copy(shipped_file("master", 2), "renamed.npz")
    flags = {"steps": 256, "eval_against": "champion", **TINY}
    train(out="first", init="renamed.npz", opponent=["self", "level2"], **flags)
    train(out="second", init="first", opponent="level3", **flags)
    Path("renamed.npz").unlink()
    own = "trained against level3"
    assert row_of("second/model.zip").notes == [own, "trained against level2", "began from master"]
    shutil.rmtree("first")
    shutil.copytree(SAMPLES / "run-v3", "first")
    shutil.copy("second/policy.npz", "loose.npz")
    assert row_of("loose.npz").notes == row_of("second").notes == [own]
