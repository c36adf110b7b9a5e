import csv

import pytest

from fourkind_env.support.documents import as_csv

NAMES = ["=1+1", " @SUM(1)", "Ada;=1+1;", 'Ada;"=1', "Ada,+1", "Ada\t=1", "Ada\n=1", "A|-1", "Ada;"]


def read(content, separator=","):
    return list(csv.reader(content.decode("utf-8-sig").splitlines(), delimiter=separator))


@pytest.mark.parametrize("separator", ",;\t|")
def test_no_text_becomes_a_formula_whatever_the_separator(separator):
    rows = [{"file": "game.json", name: name, "last": "=2"} for name in NAMES]
    cells = [
        cell for row in read(as_csv(["file", *NAMES, "last"], rows), separator) for cell in row
    ]
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


def test_numbers_and_ordinary_text_stay_as_they_are():
    row = {"name": "Zoë O'Neil-Roy, 2+2; try --single", "luck": -0.5, "seconds": None}
    assert read(as_csv(list(row), [row])) == [list(row), [row["name"], "-0.5", ""]]
