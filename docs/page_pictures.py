"""Pictures of the page: python docs/page_pictures.py docs/browser.png docs/watching.png"""

import shutil
import subprocess
import sys
import tempfile

from playwright.sync_api import Page, expect, sync_playwright

SERVE = [sys.executable, "-m", "fourkind_agents", "serve", "--port=0", "--seed=3", "--no-browser"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def press(page: Page, *keys: str) -> None:
    for key in (*keys, "Shift"):
        expect(page.locator("main")).to_have_attribute("aria-busy", "false", timeout=60_000)
        page.keyboard.press(key)


def take_pictures(page: Page, of_a_game: str, of_bots: str) -> None:
    page.goto("/")
    page.get_by_role("radio", name="4", exact=True).check()
    page.get_by_role("button", name="Deal").click()
    press(page, *"d1d2d3dh")
    while "hold" not in page.locator(".note").inner_text():  # until the coach reads a hand
        press(page, *"5dh")
    page.screenshot(path=of_a_game)
    page.goto("/")
    page.get_by_role("button", name="Watch").click()
    press(page, *["ArrowRight"] * 13)
    page.screenshot(path=of_bots)


with (
    tempfile.TemporaryDirectory() as folder,
    subprocess.Popen(SERVE, cwd=folder, stdout=subprocess.PIPE, text=True) as server,
    sync_playwright() as playwright,
):
    try:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        link = next(iter(server.stdout or ())).strip()
        page = browser.new_page(
            base_url=link, viewport={"width": 1200, "height": 720}, reduced_motion="reduce"
        )
        take_pictures(page, *sys.argv[1:])
    finally:
        server.terminate()
