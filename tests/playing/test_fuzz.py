"""Whatever our parsers are given, only their own clear errors come out."""

import contextlib
import io
import json
import zipfile

import numpy as np
import pytest
from helpers import SAMPLES
from hypothesis import given, settings
from hypothesis import strategies as st

from fourkind_agents.bots.networks import load_policy
from fourkind_agents.playing import console
from fourkind_agents.playing.display import Choice
from fourkind_agents.training.folder import RunFolder
from fourkind_env import Card, InputError, load_record
from fourkind_env.cards import DECK, distinct_cards
from fourkind_env.game import Kind

CHOICES = [Choice(Kind.DISCARD, 4 + card.rank, card, "", "") for card in DECK[:7]]
RECORD = (SAMPLES / "record-v2.json").read_bytes()
POLICY = (SAMPLES / "run-v1" / "policy.npz").read_bytes()
CONFIG = (SAMPLES / "run-v1" / "config.json").read_bytes()

FRAGMENTS = [*"123567 ,.dpqh♥²٣\ud800", "10", "pick", " up ", "two", " of ", "hearts", "2H", "2D"]
TEXT = st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


@contextlib.contextmanager
def only_clear_errors():
    try:
        yield
    except InputError as error:
        message = str(error)
    else:
        return
    assert message.isprintable()
    assert 10 < len(message) < 600


def with_one_value_replaced(document, data):
    holder = copy = json.loads(document)
    while True:
        key = data.draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not isinstance(holder[key], dict | list) or data.draw(st.integers(0, 3)) == 3:
            holder[key] = data.draw(JSON)
            return json.dumps(copy)
        holder = holder[key]


def with_bytes_spliced(content, data):
    start = data.draw(st.integers(0, min(300, len(content))) | st.integers(0, len(content)))
    start = data.draw(st.sampled_from([start, len(content) - start]))
    patch = data.draw(st.binary(max_size=4))
    return (
        content[:start]
        + patch
        + content[start + data.draw(st.sampled_from([len(patch), 9, 10**6])) :]
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.slow
@settings(max_examples=500)
@given(TEXT)
def test_cards_and_console_answers(text):
    answer, hand = console.cleaned(text), DECK[:7]
    with only_clear_errors():
        assert Card.parse(text) in DECK
    with only_clear_errors():
        assert set(distinct_cards(text)) <= set(DECK)
    with only_clear_errors():
        assert console.read_take(answer, hand[:2]) in (console.PICK_UP_SOME, 0, 1, 2)
    with only_clear_errors():
        assert console.read_how_many(answer, hand[:2]) in (0, 1, 2)
    with only_clear_errors():
        assert 1 <= len(set(console.read_discards(answer, CHOICES, 3)) & set(hand)) <= 3


@pytest.mark.slow
@settings(max_examples=300)
@given(st.data(), st.booleans())
def test_records_and_run_settings(folder, data, as_json):
    for name, content in (("game.json", RECORD), ("config.json", CONFIG)):
        fuzzed = (
            with_one_value_replaced(content, data).encode()
            if as_json
            else with_bytes_spliced(content, data)
        )
        (folder / name).write_bytes(fuzzed)
    with only_clear_errors():
        assert list(load_record(folder / "game.json").positions())
    with only_clear_errors():
        assert RunFolder(folder).read_config()[0].architecture.shapes()


@pytest.mark.slow
@settings(max_examples=300)
@given(st.data(), st.sampled_from(["file", "array", "metadata"]))
def test_policy_files(folder, data, level):
    path = folder / "policy.npz"
    if level == "file":
        path.write_bytes(with_bytes_spliced(POLICY, data))
    elif level == "array":
        with zipfile.ZipFile(io.BytesIO(POLICY)) as good, zipfile.ZipFile(path, "w") as bad:
            victim = data.draw(st.sampled_from(good.namelist()))
            for name in good.namelist():
                content = good.read(name)
                bad.writestr(name, with_bytes_spliced(content, data) if name == victim else content)
    else:
        arrays = dict(np.load(io.BytesIO(POLICY)))
        np.savez(
            path, **arrays | {"metadata": with_one_value_replaced(str(arrays["metadata"]), data)}
        )
    with only_clear_errors():
        assert all(np.isfinite(array).all() for array in load_policy(path).weights.values())
