"""A real Chromium and a real server, which the page's tests share."""

import contextlib
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from server_helpers import plant, served

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PATIENCE = 40_000  # milliseconds


@pytest.fixture(scope="module")
def browser():
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH, or in CHROMIUM")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def real_server(browser, tmp_path_factory):
    flags = "--opponent", "greedy", "--opponent", "random", "--seed", 0
    with served(tmp_path_factory.mktemp("served"), *flags) as server:
        yield server


@pytest.fixture
def visit(browser, request):
    """Opens a new visitor's page: the lobby, or a record as their first game.

    An error in the page's console fails the test, unless it is about a request that failed.
    """
    errors = []

    def note_error(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            errors.append(message.text)

    def open_page(record=None, server=None, size=(1280, 800), **options):
        server = server or request.getfixturevalue("real_server")
        viewport = dict(zip(("width", "height"), size, strict=True))
        context = browser.new_context(base_url=server.link, viewport=viewport, **options)
        contexts.enter_context(context).set_default_timeout(PATIENCE)
        context.on("console", note_error)
        context.on("weberror", lambda it: errors.append(str(it.error)))
        (page := context.new_page()).goto(server.link)
        if record:
            page.file = plant(server.games, context.cookies()[0]["value"], record)
            page.goto("/games/1")
            expect(page.locator("main")).to_have_attribute("aria-busy", "false")
        return page

    with contextlib.ExitStack() as contexts:
        yield open_page
    assert errors == []
