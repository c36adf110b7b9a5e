"""Stored documents, free names and locks."""

import json
from dataclasses import dataclass, field
from typing import Annotated

import msgspec
import numpy as np
import pytest

from fourkind_agents.folders import lock_folder
from fourkind_env import InputError
from fourkind_env.support.documents import read_document, serialize_document
from fourkind_env.support.files import distinct_names, free_paths


@dataclass
class Row:
    games: Annotated[int, msgspec.Meta(ge=1)]
    share: float | None = None


@dataclass
class Sheet:
    rows: list[Row]
    notes: dict[str, str] = field(default_factory=dict)


def read(**content):
    text = json.dumps({"format": "sheet", "format_version": 1, **content})
    return read_document(text, "sheet", 1, Sheet)


def test_a_document_comes_back_as_its_declared_type_also_as_other_tools_save_it():
    sheet = Sheet([Row(2, np.float64(0.5))])
    text = serialize_document("sheet", 1, sheet).decode()
    for content in (text, text.encode("utf-16"), text.replace("2", "2.0").encode("utf-8-sig")):
        assert read_document(content, "sheet", 1, Sheet) == sheet


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({}, "'rows' is missing"),
        ({"rows": [{}]}, "'rows[0].games' is missing"),
        ({"rows": 3}, "'rows' must be a list, not 3"),
        ({"rows": [{"games": "2"}]}, "'rows[0].games' must be a whole number, not '2'"),
        ({"rows": [{"games": 0}]}, "'rows[0].games' must be a whole number of at least 1, not 0"),
        ({"rows": [{"games": 1, "share": np.nan}]}, "'rows[0].share' must be a number, not 'NaN'"),
        ({"rows": [], "notes": {"a": 1}}, "each value in 'notes' must be text"),
    ],
)
def test_a_wrong_document_is_refused_with_its_key_and_value(content, message):
    with pytest.raises(InputError) as caught:
        read(**content)
    assert str(caught.value) == message


def test_free_names_pass_over_what_is_taken(tmp_path):
    (tmp_path / "game.json").touch(), (tmp_path / "game-2.json").touch()
    assert next(free_paths(tmp_path / "game.json")).name == "game-3.json"
    assert distinct_names(["Ada", "ada", "Ada-2", "Ada"]) == ["Ada", "ada-2", "Ada-2-2", "Ada-3"]


def test_a_folder_has_one_holder_at_a_time(tmp_path):
    with lock_folder(tmp_path, ""), pytest.raises(InputError, match="in use"):
        lock_folder(tmp_path, "in use").__enter__()
    with lock_folder(tmp_path, "in use"):
        pass
