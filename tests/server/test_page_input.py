"""The page's one rule: a press is carried out on the position that was seen, or visibly refused."""

import random
import re

import pytest
from helpers import recorded
from page_helpers import TOUCH, banner, middle_of, press, settled, type_keys
from playwright.sync_api import expect
from server_helpers import WINNABLE

from fourkind_env import load_record

pytestmark = pytest.mark.slow

# Four players, whose rivals have two pairs each and throw back whatever they draw.
CALM = "2H 7D 7C KS  6H 6D 5C 5H  AH AD JC JH  QH QD 10C 10H  8C 3S 9C 4D 8D 3D 9D 4H 8H 3H 9H 4S"
GAME = "**/api/games/1"


def own_moves(page):
    """The cards of the person's moves, as they are on disk."""
    return [move.cards[0].code for move in load_record(page.file).moves if move.seat == 0]


def reload_with_routing(page):
    """Reload with a route in place. One that is a loaded page's first can miss a quick request."""
    page.route("**/never-asked-for", lambda route: route.abort())
    page.reload()


def hold_back_next_request(page):
    """Return a list, which gets the next request's route."""
    reload_with_routing(page)
    settled(page)
    held = []
    page.route(GAME, lambda route: held.append(route), times=1)
    return held


def test_undo_and_hint_work_while_the_rivals_play_and_skip_is_visibly_refused(visit):
    page = visit(recorded(CALM, "0", players=4))
    for label in ("Undo", "Hint", "Skip"):
        page.keyboard.press("1")
        expect(page.locator("main")).to_have_attribute("data-state", "showing")
        button = page.get_by_role("button", name=label)
        assert button.get_attribute("aria-disabled") == str(label == "Skip").lower()
        button.click(force=True)
        settled(page)
        assert own_moves(page) == (["8C"] if label == "Undo" else ["8C", "2H"])
        assert bool(page.locator(".mark").count()) == (label == "Hint")
        assert ("not used" in banner(page).inner_text()) == (label == "Skip")
        if label == "Hint":
            type_keys(page, "u")


def test_quick_presses_are_each_done_unless_a_rival_moves_between(visit):
    page = visit(recorded(CALM, "", players=4))
    held = hold_back_next_request(page)
    page.keyboard.type("d5d")
    expect(banner(page)).to_contain_text("not used")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    settled(page)
    assert own_moves(page) == ["8C", "8C"]

    type_keys(page, "d", "1")
    undo = middle_of(page.get_by_role("button", name="Undo"))
    page.mouse.click(*undo, click_count=3)
    settled(page)
    assert len(load_record(page.file).taken_back) == 1
    page.keyboard.type("uu")
    settled(page)
    assert len(load_record(page.file).taken_back) == 3


@pytest.mark.parametrize(
    ("presses", "gap"),
    [(["d", "3"], 150), (["click"] * 3, 160), (["click"] * 2, 400), (["Enter"] * 8, 250)],
    ids=["keys", "clicks", "taps", "enter"],
)
def test_presses_that_begin_while_the_rivals_play_make_no_move(visit, presses, gap):
    page = visit(recorded(CALM, "0", players=4))
    pile = middle_of(page.locator(".fan").last)
    type_keys(page, "ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_have_attribute("data-state", "showing")
    for key in presses:
        page.mouse.click(*pile) if key == "click" else page.keyboard.press(key)
        page.wait_for_timeout(gap)
    assert settled(page).startswith("Draw a card")
    assert own_moves(page) == ["8C", "2H"]
    expect(banner(page)).to_contain_text("not used")


def test_a_double_tap_on_skip_is_one_command(visit):
    page = visit(recorded(CALM, "", players=4), size=(390, 720), **TOUCH)
    sent = []
    page.on("request", lambda request: sent.append(request.method))
    skip = middle_of(page.get_by_role("button", name="Skip"))
    for _ in range(2):
        page.touchscreen.tap(*skip)
        page.wait_for_timeout(200)
    settled(page)
    assert sent.count("POST") == 1


def test_a_double_click_or_a_held_enter_makes_one_move(visit):
    page = visit(recorded(WINNABLE, "0 9S 0 7C 0 3C 2", players=3))
    page.mouse.move(*middle_of(page.get_by_role("button", name="discard the Two")))
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        assert settled(page) == "Discard a card"
    expect(banner(page)).to_contain_text("not used")
    page.get_by_role("button", name="discard the Four").focus()
    for _ in range(3):
        page.keyboard.down("Enter")
        assert settled(page).startswith("Draw a card")


def test_the_focus_stays_on_its_card_through_a_hint(visit):
    page = visit(recorded(CALM, "0", players=4))
    type_keys(page, *["ArrowRight"] * 4, "h", "Enter")
    assert own_moves(page) == ["8C", "KS"]


def test_a_keys_place_decides_where_it_types_another_character(visit):
    page = visit(recorded(CALM, "", players=4))
    keyboard = page.context.new_cdp_session(page)
    for key, code in [("\N{CYRILLIC SMALL LETTER VE}", "KeyD"), ("&", "Digit1")]:
        keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code})
        settled(page)
    assert own_moves(page) == ["8C", "2H"]


def test_a_tap_too_many_on_skip_leaves_the_ending(visit):
    page = visit(recorded("2H 7D 7C KS  6H 6D 6C 5H  8C 6S", ""), size=(390, 720), **TOUCH)
    skip = middle_of(page.get_by_role("button", name="Skip"))
    for _ in range(2):
        page.touchscreen.tap(*skip)
        assert settled(page) == "Player 2 wins!"
    assert page.url.endswith("/games/1")


def test_nothing_is_lit_or_kept_for_later_while_the_connection_is_down(visit):
    page = visit(recorded(CALM, "0", players=4))
    page.context.set_offline(True)
    for card in (0, 2, 4):
        page.locator(".own .spot").nth(card).click(force=True)
        expect(banner(page)).to_contain_text("connection is lost")
    assert page.locator("main button[aria-disabled=false]").count() == 0
    page.context.set_offline(False)
    assert (settled(page), own_moves(page)) == ("Discard a card", ["8C"])
    expect(banner(page)).to_have_text("Your last press was not used.")


def test_a_request_that_hangs_gets_a_sign_of_waiting_and_then_another_try(visit):
    page = visit(recorded(CALM, "0", players=4))
    held = hold_back_next_request(page)
    page.keyboard.press("1")
    expect(banner(page)).to_contain_text("Waiting for the server")
    assert (settled(page), own_moves(page)) == ("Discard a card", ["8C"])
    expect(banner(page)).to_contain_text("not used")
    held[0].abort()


def test_a_press_in_a_stale_tab_is_not_used_and_is_told_so(visit):
    page = visit(recorded(CALM, "0", players=4))
    (other := page.context.new_page()).goto("/games/1")
    type_keys(other, "1", "d")
    press(page, "discard the King")
    expect(banner(page)).to_contain_text("not used")
    assert own_moves(page) == ["8C", "2H", "8D"]


def test_an_answer_that_is_not_ours_ends_in_a_message(visit):
    page = visit()
    for status, body in [(503, "Service Unavailable"), (200, "<h1>Sign in</h1>"), (200, "{}")]:
        reload_with_routing(page)
        answer = {"status": status, "body": body}
        page.route("**/api/start", lambda route, _, it=answer: route.fulfill(**it), times=1)
        page.get_by_role("button", name="Deal").click()
        expect(banner(page)).to_contain_text("Please try again")


# Notes each press before the page has seen it, with the cards on the screen, and what came of it.
WITNESS = """
window.presses = [];
let posts = 0;
const send = fetch;
window.fetch = (url, options) => ((posts += options.method === "POST"), send(url, options));
const codes = (selector) => [...document.querySelectorAll(selector)].map((it) => it.dataset.spot);
function note(control, key) {
  const press = {
    key,
    card: control?.dataset.spot,
    isLit: control?.ariaDisabled === "false",
    state: document.querySelector("main").dataset.state,
    hand: codes(".own .spot"),
    discards: codes(".pile:last-child .spot"),
  };
  const before = posts;
  window.finish = () => {
    const said = document.querySelector("#alert").textContent;
    presses.push({ ...press, wasSent: posts > before, said });
  };
}
const controlOf = (key) => document.querySelector(`[data-key="${key}"]`);
addEventListener("keydown", ({ key }) => note(controlOf(key.toUpperCase()), key), true);
addEventListener("click", ({ target }) => note(target.closest("button")), true);
addEventListener("load", () => {
  for (const kind of ["keydown", "click"]) addEventListener(kind, () => finish());
});
"""


def explains(press, earlier, move, game):
    """Whether a press, after an earlier one, meant this move in this position."""
    hand = [card.code for card in game.hands[0]]
    if move.kind == "discard" and press["state"] != "ready":  # typed right behind a take
        is_behind_a_take = earlier["card"] and earlier["card"] not in earlier["hand"]
        return is_behind_a_take and press["key"] == str(hand.index(move.cards[0].code) + 1)
    seen = hand, [card.code for card in game.discard_pile[-2:]]
    meant = "draw" if move.kind == "draw" else move.cards[-1].code
    return press["isLit"] and (press["hand"], press["discards"]) == seen and press["card"] == meant


def test_under_random_presses_delays_and_cuts_the_record_is_what_was_on_the_screen(visit):
    presser, network = random.Random(1), random.Random(2)
    page = visit(recorded(CALM, "", players=3, opponent="random"))
    page.add_init_script(WITNESS)
    page.reload()
    settled(page)

    def disturb(route):
        fate = network.choices(["pass", "delay", "cut before", "cut after"], [12, 5, 1, 1])[0]
        if fate == "delay":
            page.wait_for_timeout(network.uniform(50, 400))
        if fate == "cut after":
            route.fetch()
        route.abort() if fate.startswith("cut") else route.continue_()

    page.route(GAME, disturb)
    spots = [middle_of(it) for it in page.locator(".own .spot, .fan, [data-command=undo]").all()]
    while len(own_moves(page)) < 10:
        if presser.random() < 0.5:
            page.keyboard.press(presser.choice("ddd12345c"))
        else:
            page.mouse.click(*presser.choice(spots))
        page.wait_for_timeout(presser.choice([0, 0, 30, 100, 300]))
        if presser.random() < 0.25:
            settled(page)
    settled(page)
    page.unroute_all(behavior="ignoreErrors")

    presses, record = page.evaluate("presses"), load_record(page.file)
    for it in presses:
        if it["state"] == "ready":
            assert it["wasSent"] == (it["isLit"] and "double" not in it["said"]), it
        if (it["key"] or it["card"]) and not it["isLit"] and not it["said"]:
            assert re.fullmatch("[1-5]", it["key"]), it  # typed right behind a take
    used = [it for it in presses if not it["said"] and (it["isLit"] or it["key"])]
    candidates = zip(used, [used[0], *used], strict=False)  # each with the one before it
    own = [pair for pair in zip(record.moves, record.positions(), strict=False) if not pair[0].seat]
    assert len(own) >= 8  # The last presses may have been Undo.
    for move, game in own:  # Each needs a press of its own, in order.
        assert any(explains(*pair, move, game) for pair in candidates), move
    on_screen = page.locator(".own .spot").evaluate_all("all => all.map(it => it.dataset.spot)")
    assert on_screen == [card.code for card in record.last_position().hands[0]]
