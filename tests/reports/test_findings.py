"""The coach's version, on which kept findings are keyed."""

import json
import re

import pytest
from helpers import SAMPLES, recorded, reviewed

from fourkind_agents.reports import findings
from fourkind_agents.reports.summaries import describe_trend


@pytest.fixture(scope="module")
def review():
    """One in which the coach must read a hidden hand."""
    deck = "9H KS KD 2C  9S 3D 4D 5D  9D 9C"
    return reviewed(recorded(deck, "0 9H 1 3D 0 9D 1 4D 0 9C 1 5D"))


def test_this_version_of_the_coach_finds_what_it_always_has(review):
    """If this fails, raise COACH_VERSION, and pin the new review under that number."""
    pinned = json.loads((SAMPLES / f"review-{findings.COACH_VERSION}.json").read_bytes())
    found = findings.findings_in(review)
    # Another processor rounds otherwise, which may change a sampled game or two.
    outlooks = [outlook for move in review.moves for outlook in move.advice.outlooks.values()]
    assert outlooks == pytest.approx(pinned["outlooks"], abs=0.003)
    assert [found.given_up, found.luck] == pytest.approx(pinned["given up and luck"], abs=0.01)
    words = [
        re.sub(r"\d+(?=%| points)", "N", f"{it.kind}: {it.description}") for it in found.mistakes
    ]
    assert words == pinned["mistakes"]


def test_damaged_findings_are_as_good_as_none(review, tmp_path):
    findings.save_findings(tmp_path / "game.json", b"the record", findings.findings_in(review))
    [kept] = (tmp_path / findings.CACHE_FOLDER).iterdir()
    kept.write_bytes(kept.read_bytes().replace(b'"lost"', b"3"))
    assert findings.load_findings(tmp_path / "game.json", b"the record") is None


def test_findings_are_kept_for_one_content_and_one_version(review, tmp_path, monkeypatch):
    path, found = tmp_path / "game.json", findings.findings_in(review)
    findings.save_findings(path, b"the record", found)
    assert findings.load_findings(path, b"the record") == found
    assert findings.load_findings(path, b"another record") is None
    monkeypatch.setattr(findings, "COACH_VERSION", findings.COACH_VERSION + 1)
    assert findings.load_findings(path, b"the record") is None


def test_a_trend_sets_the_earlier_half_against_the_later():
    assert "gave up 30 points a game at first, and 10 points lately" in describe_trend(
        [0.2, 0.4, 0.3, 0.1, 0, 0.2, 0.1], alone=False
    )
    assert describe_trend([0.2] * 5, alone=False).startswith("Review 1 more game ")
