import csv

import pytest

from fourkind_agents.exports import save_csv

NAMES = ["=1+1", " @SUM(1)", "Ada;=1+1;", 'Ada;"=1', "Ada,+1", "Ada\t=1", "Ada\n=1", "A|-1", "Ada;"]


def as_read(rows, folder, separator=","):
    save_csv(path := folder / "rows.csv", rows)
    return list(csv.reader(path.read_text("utf-8-sig").splitlines(), delimiter=separator))


@pytest.mark.parametrize("separator", ",;\t|")
def test_no_text_becomes_a_formula_whatever_the_separator(separator, tmp_path):
    rows = [{"file": "game.json", **dict.fromkeys(NAMES, name), "last": "=2"} for name in NAMES]
    cells = [cell for row in as_read(rows, tmp_path, separator) for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


def test_numbers_and_ordinary_text_stay_as_they_are(tmp_path):
    row = {"name": "Zoë O'Neil-Roy, 2+2; try --single", "luck": -0.5, "seconds": None}
    assert as_read([row], tmp_path) == [list(row), [row["name"], "-0.5", ""]]
