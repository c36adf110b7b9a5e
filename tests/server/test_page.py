"""The page in a real Chromium, at a desktop's size and a phone's. Any console error fails."""

import contextlib
import os
import shutil

import pytest
from helpers import SAMPLES, gave_away_the_nines, recorded
from playwright.sync_api import expect, sync_playwright
from server_helpers import plant, served

from fourkind_env import load_record

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# The person picks up two cards, one of them a Seven, and then draws the last Seven.
WINNABLE = "7H 7D 2C 4S  AH AD KH KD  QH QD JH JD  9S 7C 3C 5S 6S 7S"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH, or in CHROMIUM")
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("served"), "--opponent", "greedy", "--seed", 0) as server:
        yield server


@contextlib.contextmanager
def visiting(browser, server, device, record=None, expected="no error", **options):
    errors = []
    with browser.new_context(base_url=server.link, **device, **options) as context:
        context.set_default_timeout(120_000)
        context.on("console", lambda it: it.type == "error" and errors.append(it.text))
        context.on("weberror", lambda it: errors.append(str(it.error)))
        (page := context.new_page()).goto("/")
        if record:
            plant(server.games, context.cookies()[0]["value"], record)
            page.goto("/games/1")
        yield page
    assert [error for error in errors if expected not in error] == []


def settled(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    return page.locator(".status").inner_text()


def press(page, device, label):
    """On a card's corner, which no other covers."""
    button = page.get_by_role("button", name=label)
    settled(page)
    (button.tap if device is PHONE else button.click)(position={"x": 10, "y": 20})
    return settled(page)


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["mouse", "touch"])
def test_a_whole_game_its_review_and_its_record(browser, server, device):
    with visiting(browser, server, device, recorded(WINNABLE, "0 9S", players=3)) as page:
        press(page, device, "Hint")
        expect(page.locator(".note")).to_contain_text("Best: pick up")
        press(page, device, "pick up the Three of Clubs and the Seven of Clubs")
        assert_fits(page)
        for label in ("discard the Two", "discard the Four", "draw a card"):
            press(page, device, label)
        assert press(page, device, "discard the Three") == "You win!"
        expect(page.locator("#speech")).to_contain_text("Player 3 discarded the Six of Spades")
        with page.expect_download() as download:
            page.get_by_text("Download the record").click()
        assert len(load_record(download.value.path()).moves) == 15

        page.get_by_role("button", name="Review").click()
        expect(page.locator(".summary h2")).to_have_text("You won in 3 rounds.")
        assert_fits(page)
        page.go_back()
        assert settled(page) == "You win!"
        page.get_by_role("link", name="Four of a Kind").click()
        expect(page.locator(".history").first).to_contain_text("with help")
        assert_fits(page)


def test_the_keyboard_alone_starts_and_plays_a_game_without_motion(browser, server):
    with visiting(browser, server, DESKTOP, reduced_motion="reduce") as page:
        page.add_init_script("Element.prototype.animate = () => console.error('motion')")
        page.get_by_label("Your name").fill("<img src=x>")
        page.keyboard.press("Enter")
        page.wait_for_url("**/games/1")
        assert settled(page).startswith("Draw a card")
        expect(page.locator(".own .name")).to_have_text("Player <img src=x>")
        for key, status in [
            ("d", "Discard a"),
            ("2", "Draw a"),
            ("u", "Discard a"),
            ("ArrowLeft", "Discard a"),
            ("Enter", "Draw a"),
            ("Enter", "Discard a"),
        ]:
            page.keyboard.press(key)
            assert settled(page).startswith(status)
        page.get_by_role("button", name="Rules").press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("four cards of one rank")


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["mouse", "touch"])
def test_stepping_through_a_review_and_practising(browser, server, device):
    with visiting(browser, server, device, gave_away_the_nines()) as page:
        page.goto("/reviews/1")
        press(page, device, "See the moves")
        page.locator(".graph input").click()
        assert settled(page) == "Move 8 of 16"
        assert press(page, device, "Next") == "Move 9 of 16"
        press(page, device, "Back")
        assert "find a better move" in press(page, device, "Practise")
        press(page, device, "discard the Nine")
        expect(page.locator(".note")).to_contain_text("Try again")
        press(page, device, "Show me")
        assert press(page, device, "Done") == "Move 8 of 16"


def test_watching_bots_and_opening_a_record(browser, server):
    with visiting(browser, server, PHONE) as page:
        page.get_by_role("button", name="Watch").tap()
        expect(page.locator(".insight")).to_contain_text("thinks")
        assert page.locator(".seat .back").count() == 0
        page.get_by_role("button", name="Play").tap()
        expect(page.locator(".status")).to_contain_text("Move 2 of")
        assert_fits(page)
        page.goto("/")
        page.locator("input[type=file]").set_input_files(SAMPLES / "record-v1.json")
        expect(page.locator(".summary")).to_contain_text("You lost to Player 3")


def test_a_double_click_a_second_tab_and_a_lost_connection_leave_one_position(browser, server):
    record = recorded(WINNABLE, "0 9S 0 7C 0 3C 2", players=3)
    with visiting(browser, server, DESKTOP, record, expected="ERR_INTERNET_DISCONNECTED") as page:
        (other := page.context.new_page()).goto("/games/1")
        settled(other)
        page.get_by_role("button", name="discard the Two").dblclick(delay=120)
        assert settled(page) == "Discard a card"
        assert press(other, DESKTOP, "discard the Two") == "Discard a card"

        page.context.set_offline(True)
        page.get_by_role("button", name="discard the Four").click()
        expect(page.get_by_role("alert")).to_contain_text("connection is lost")
        page.context.set_offline(False)
        assert settled(page) == "Discard a card"
        page.reload()
        assert press(page, DESKTOP, "discard the Four").startswith("Draw a card")


def test_a_study_asks_for_a_name_and_offers_no_help(browser, tmp_path):
    with served(tmp_path, "--study", 2) as server, visiting(browser, server, PHONE) as page:
        page.get_by_label("Your name or code").fill("P-017")
        page.get_by_role("button", name="Start game 1 of 2").tap()
        page.wait_for_url("**/games/1")
        settled(page)
        assert page.locator(".commands button").all_inner_texts() == ["Cards", "Skip"]
        assert "hampion" not in page.content()
