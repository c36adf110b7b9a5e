"""What the page's tests do again and again."""

import time

from playwright.sync_api import expect

TOUCH = {"has_touch": True, "is_mobile": True}


def settled(page):
    """The prompt, once the page waits for the player."""
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    return page.locator(".status").inner_text()


def press(page, label):
    """Click or tap a card or a button on its corner, which nothing covers. Return the prompt."""
    button = page.get_by_role("button", name=label).first
    settled(page)
    pause_before_clicking(page, button)
    has_touch = page.evaluate("navigator.maxTouchPoints")
    (button.tap if has_touch else button.click)(position={"x": 12, "y": 20})
    return settled(page)


def pause_before_clicking(page, button):
    """A second click at one place, within half a second, would be a double click."""
    box, (last_box, then) = button.bounding_box(), getattr(page, "last_click", (None, 0))
    if last_box and all(abs(box[axis] - last_box[axis]) < 30 for axis in "xy"):
        page.wait_for_timeout(max(0, 1000 * (then + 0.7 - time.monotonic())))
    page.last_click = box, time.monotonic()


def type_keys(page, *keys):
    """Type each key once the page is ready for it. Return the prompt."""
    for key in keys:
        settled(page)
        page.keyboard.press(key)
    return settled(page)


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def banner(page):
    return page.locator("#alert")
