"""The page in a real Chromium: each of its jobs, at a desktop's size and on small phones."""

import re
import signal
import subprocess
from dataclasses import replace

import pytest
from helpers import SAMPLES, contents, gave_away_the_nines, recorded
from page_helpers import TOUCH, banner, middle_of, press, settled, type_keys
from playwright.sync_api import expect
from server_helpers import WINNABLE, about_to_win, served

from fourkind_env import load_record
from fourkind_env.records import serialize_record

pytestmark = pytest.mark.slow

PHONES = {"upright": {"size": (375, 560), **TOUCH}, "on its side": {"size": (667, 375), **TOUCH}}
DEVICES = {"desktop": {}, **PHONES}


def assert_in_view(page, *selectors):
    """Whole, and with no scrolling."""
    for selector in selectors:
        expect(page.locator(selector).last).to_be_in_viewport(ratio=0.99, timeout=5_000)
    assert page.evaluate("scrollY") == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.mark.parametrize("device", DEVICES)
def test_a_whole_game_its_review_and_its_record(visit, device):
    page = visit(recorded(WINNABLE, "0 9S", players=3), **DEVICES[device])
    expect(page.locator(".tip")).to_contain_text("pick up", ignore_case=True)
    deeper, top = (card.bounding_box() for card in page.locator("button.pick_up").all())
    assert min(deeper["width"], top["width"]) >= 44
    press(page, "Hint")
    expect(page.locator(".note")).to_contain_text("Best: pick up")
    assert_in_view(page, ".own .card", ".status", ".note")
    press(page, "pick up the Three of Clubs and the Seven of Clubs")
    for label in ("discard the Two", "discard the Four", "draw a card"):
        press(page, label)
    assert press(page, "discard the Three") == "You win!"
    expect(page.locator("#speech")).to_contain_text("Player 3 discarded the Six of Spades")
    with page.expect_download() as download:
        page.get_by_text("Download the record").click()
    moves = load_record(download.value.path()).moves
    assert [move.seconds is None for move in moves if move.seat == 0][2:] == [True] + [False] * 4

    page.get_by_role("button", name="Review").click()
    expect(page.locator(".summary h2")).to_have_text("You won in 3 rounds.")
    page.go_back()
    assert settled(page) == "You win!"
    page.get_by_role("link", name="Lobby").click()
    expect(page.locator(".history").first).to_contain_text("with help")
    expect(page.get_by_role("radio", name="3", exact=True)).to_be_checked()
    page.get_by_role("radio", name="Alone").check()
    expect(page.get_by_role("radio", name="Level 1")).to_be_disabled()


def test_the_keyboard_alone_starts_and_plays_a_game_without_motion(visit):
    page = visit(reduced_motion="reduce")
    page.add_init_script("Element.prototype.animate = () => console.error('motion')")
    page.get_by_label("Your name").fill("<img src=x>")
    page.keyboard.press("Enter")
    page.wait_for_url("**/games/1")
    assert settled(page).startswith("Draw a card")
    expect(page.locator(".own .name")).to_have_text("<img src=x>")
    for keys, prompt in [
        (["d"], "Discard a"),
        (["2"], "Draw a"),
        (["u"], "Discard a"),
        (["ArrowLeft", "Enter"], "Draw a"),
        (["Enter"], "Discard a"),
    ]:
        assert type_keys(page, *keys).startswith(prompt)


@pytest.mark.parametrize("device", DEVICES)
def test_a_review_leads_to_each_mistake_and_to_its_practice(visit, device):
    page = visit(gave_away_the_nines(), **DEVICES[device])
    page.goto("/reviews/1")
    settled(page)
    text, close = (page.locator(f".summary > {it}").bounding_box() for it in ("div", "button"))
    assert text["y"] + text["height"] <= close["y"]
    page.locator(".summary [data-go-to]").first.click()
    settled(page)
    expect(page.locator(".mark", has_text="better")).to_be_visible()
    assert_in_view(page, ".own .card", ".status", ".graph", ".note")
    stops = set()
    for dot in page.locator(".graph circle").all():
        page.mouse.click(*middle_of(dot))
        stops.add(settled(page))
        expect(page.locator(".mark", has_text="better")).to_be_visible()
    assert len(stops) == page.locator(".graph circle").count()

    assert "better move" in press(page, "Practise")
    press(page, "discard the Nine")
    expect(page.locator(".note")).to_contain_text("Try again")
    press(page, "Show me")
    assert_in_view(page, ".own .card", ".status", ".note")
    assert press(page, "Done") in stops


def test_watching_bots_with_a_jump_and_opening_a_record(visit):
    page = visit(**PHONES["upright"])
    page.get_by_role("button", name="Watch").tap()
    expect(page.locator(".insight")).to_contain_text("thinks")
    assert page.locator(".seat .back").count() == 0
    page.get_by_role("button", name="Play").tap()
    expect(page.locator(".log li").nth(1)).to_be_attached()
    page.get_by_role("slider").press("End")
    expect(page.locator(".status")).to_contain_text(re.compile("wins!|unfinished"))
    page.goto("/")
    page.locator("input[type=file]").set_input_files(SAMPLES.parent.parent / "docs" / "review.png")
    expect(banner(page)).to_contain_text("not a")
    page.locator("input[type=file]").set_input_files(SAMPLES / "record-v1.json")
    expect(page.locator(".summary")).to_contain_text("You lost to Player 3")


def test_the_rules_open_at_the_goal_and_take_away_an_earlier_failure(visit):
    page = visit(**PHONES["upright"])
    page.get_by_role("button", name="Deal").wait_for()
    page.context.set_offline(True)
    page.get_by_role("button", name="Rules").tap()
    expect(banner(page)).to_contain_text("does not answer")
    page.context.set_offline(False)
    page.get_by_role("button", name="Rules").tap()
    expect(page.locator("#rule-list li").first).to_be_in_viewport(ratio=1)
    expect(banner(page)).to_be_empty()


def test_no_address_is_a_dead_end(visit):
    page = visit()
    for path, words in [("/games/7", "no such game"), ("/games/7/record", "no such game")]:
        page.goto(path)
        expect(page.locator("main")).to_contain_text(words)
        page.get_by_role("link", name="To the lobby").click()
        expect(page.get_by_role("button", name="Deal")).to_be_visible()
    page.goto("/games")
    expect(page.get_by_role("button", name="Deal")).to_be_visible()


def test_forced_colours_show_the_chosen_level_and_the_lit_cards(visit):
    page = visit(recorded(WINNABLE, "0", players=3), forced_colors="active")
    outline = "card => getComputedStyle(card).outlineWidth"
    lit, unlit = (page.locator(f"{it}.spot .card").first for it in ("button", "span"))
    assert (lit.evaluate(outline), unlit.evaluate(outline)) == ("4px", "1px")
    page.goto("/")
    pictures = []
    for level in ("Level 1", "Level 5"):
        page.get_by_role("radio", name=level).check()
        page.get_by_label("Your name").click()
        pictures.append(page.get_by_role("group", name="Opponent").screenshot())
    assert pictures[0] != pictures[1]


def begin_study(page, code):
    page.get_by_label("Your name or code").fill(code)
    page.get_by_role("button", name="Start game 1 of 1").tap()


def finish_study(page, server, code):
    """Play a turn, and then win a game that takes that one's place."""
    page.wait_for_url("**/games/1")
    type_keys(page, "d", "5")
    assert page.locator(".commands button").all_inner_texts() == ["Cards", "Skip"]
    assert "master" not in page.content()
    [file] = [it for it in server.games.glob("*/1.json") if load_record(it).name == code]
    assert all(move.seconds is not None for move in load_record(file).moves if move.seat == 0)
    file.write_bytes(serialize_record(replace(about_to_win("master"), name=code)))
    page.reload()
    assert type_keys(page, "d", "4") == "You win!"
    page.get_by_role("button", name="Finish").tap()
    page.get_by_role("button", name="Next person").wait_for()


def test_in_a_study_no_old_tab_acts_for_the_next_person(visit, tmp_path):
    def tab(path="/"):
        (page := first.context.new_page()).goto(path)
        page.locator(".hero, .status").wait_for()
        return page

    def assert_refused(page):
        expect(page.locator("body")).to_contain_text("drawn for somebody else")
        assert contents(server.games) == before

    with served(tmp_path, "--study", 1, "--opponent", "master", "--seed", 1) as server:
        first = visit(server=server, **PHONES["upright"])
        empty_form = tab()
        cookie_for_all_servers = first.context.cookies()[0]
        begin_study(first, "P-017")
        settled(first)
        old_game = tab("/games/1")
        finish_study(first, server, "P-017")
        thanks, before = tab(), contents(server.games)
        begin_study(empty_form, "P-018")
        assert_refused(empty_form)

        first.get_by_role("button", name="Next person").tap()
        begin_study(first, "P-018")
        settled(first)
        before = contents(server.games)
        old_game.keyboard.press("d")
        assert_refused(old_game)
        thanks.get_by_role("button", name="Next person").tap()
        assert_refused(thanks)
        expect(thanks.get_by_label("Your name or code")).to_have_value("P-018")
        finish_study(first, server, "P-018")
        assert cookie_for_all_servers["value"] in [it["value"] for it in first.context.cookies()]


def test_a_slow_bot_shows_as_thinking_and_ctrl_c_ends_it_quietly(visit, tmp_path):
    act = "def act(self, _, masks): time.sleep(2); return masks.argmax(1)"
    (tmp_path / "slow.py").write_text(f"import time\nclass Bot:\n    {act}")
    with served(tmp_path, "--opponent", "slow.py", stderr=subprocess.PIPE) as server:
        page = visit(recorded(WINNABLE, "0", opponent=str(tmp_path / "slow.py")), server)
        for is_last in (False, True):
            page.keyboard.type("d5" if is_last else "5")
            expect(page.locator(".status")).to_have_text("Player 2 is thinking…")
            expect(banner(page)).to_be_empty()
            assert is_last or settled(page).startswith("Draw a card")
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()
    assert page.file.exists()  # It is not spoiled.
