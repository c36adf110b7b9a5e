"""The page in Firefox and in WebKitGTK, through WebDriver. `make browsers` runs this."""

import contextlib
import os
import shutil
import subprocess
import time

import httpx2
import pytest
from helpers import recorded
from server_helpers import WINNABLE, free_port, plant, served, wait_for_port

from fourkind_agents.server.access import visitor_of
from fourkind_env import load_record

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not os.environ.get("FOURKIND_BROWSERS"), reason="run `make browsers`"),
]

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # WebDriver's key for an element's id


def wait_until(find, seconds=60):
    """What the function returns, once that is anything."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


class Browser:
    """As much of a WebDriver client as the test needs. Finding an element waits for it."""

    def __init__(self, port, capabilities):
        self._http = httpx2.Client(
            base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=180
        )
        wanted = {"alwaysMatch": capabilities | {"timeouts": {"implicit": 60_000}}}
        self._session = ""
        self._session = "/" + self.call("", capabilities=wanted)["sessionId"]

    def call(self, path, method="POST", **body):
        address = f"/session{self._session}{path}"
        answer = self._http.request(method, address, json=body if method == "POST" else None)
        assert answer.is_success, answer.text
        return answer.json()["value"]

    def find(self, selector):
        return "/element/" + self.call("/element", using="css selector", value=selector)[ELEMENT]

    def text(self, selector):
        return self.call(f"{self.find(selector)}/text", "GET")

    def click(self, selector):
        self.call(f"{self.find(selector)}/click")

    def press(self, selector, page='main[data-state="ready"]'):
        """Click a card or a button once the page is ready for it."""
        self.find(f"{page} {selector}")
        time.sleep(0.5)  # Or it might be the second half of a double click.
        self.click(f"{page} {selector}")

    def tap_twice(self, selector):
        origin = {ELEMENT: self.find(f'main[data-state="ready"] {selector}').split("/")[-1]}
        tap = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        move, pause = {"type": "pointerMove", "origin": origin, "x": 0, "y": 0}, {"type": "pause"}
        actions = [move, *tap, pause | {"duration": 250}, *tap]
        self.call("/actions", actions=[{"type": "pointer", "id": "finger", "actions": actions}])

    def wait_for_address(self, part):
        """WebKit gives up a search for an element when the page changes meanwhile."""
        wait_until(lambda: part in self.call("/url", "GET"))

    def close(self):
        self.call("", "DELETE")


@contextlib.contextmanager
def running(*command, **options):
    assert shutil.which(command[0]), f"{command[0]} is not on the PATH"
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def start_firefox(programs, port, downloads):
    programs.enter_context(running("geckodriver", "--host=127.0.0.1", f"--port={port}"))
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "network.dns.disabled": True,  # It is to reach nothing but our server.
        "network.proxy.type": 0,
    }
    binary = shutil.which("firefox") or shutil.which("firefox-esr")
    return {"moz:firefoxOptions": {"binary": binary, "args": ["-headless"], "prefs": preferences}}


def start_webkit(programs, port, downloads):
    screen = programs.enter_context(
        running("Xvfb", "-displayfd", "1", "-nolisten", "tcp", stdout=subprocess.PIPE, text=True)
    )
    (downloads.parent / "user-dirs.dirs").write_text(f'XDG_DOWNLOAD_DIR="{downloads}"\n')
    settings = {
        "DISPLAY": f":{screen.stdout.readline().strip()}",
        "XDG_CONFIG_HOME": str(downloads.parent),
        "NO_AT_BRIDGE": "1",
    }
    command = "WebKitWebDriver", "--host=127.0.0.1", f"--port={port}"
    programs.enter_context(running(*command, env=os.environ | settings))
    return {}


@pytest.mark.parametrize("start", [start_firefox, start_webkit], ids=["Firefox", "WebKitGTK"])
def test_a_game_its_review_and_its_record(tmp_path, start):
    (downloads := tmp_path / "downloads").mkdir()
    with contextlib.ExitStack() as programs:
        server, port = programs.enter_context(served(tmp_path, "--opponent", "greedy")), free_port()
        capabilities = start(programs, port, downloads)
        wait_for_port(port)
        browser = programs.enter_context(contextlib.closing(Browser(port, capabilities)))

        browser.call("/url", url=server.link)
        browser.press("#deal", page="main")
        browser.wait_for_address("games/1")
        browser.press("button.draw")
        token = browser.call("/cookie/fourkind-visitor", "GET")["value"]
        plant(server.games, token, recorded(WINNABLE, "0 9S", players=3), 2)
        browser.call("/url", url=f"{server.link}games/2")
        browser.press("button.draw")
        browser.press('button.discard[data-spot="2C"] .corner')
        browser.tap_twice("[data-command=undo]")
        browser.find('main[data-state="ready"] button.discard')
        assert len(load_record(server.games.joinpath(visitor_of(token), "2.json")).taken_back) == 1
        browser.press("[data-command=undo]")
        browser.press("[data-command=hint]")
        browser.find(".mark")
        assert "Best: pick up" in browser.text(".note")
        for card in ("7C", "2C", "4S", "draw", "3C"):
            browser.press(f'button[data-spot="{card}"] .corner, button.draw[data-spot="{card}"]')
        assert browser.text('main[data-state="ready"] .status.final') == "You win!"

        browser.press("[data-command=review]")
        browser.wait_for_address("reviews/2")
        assert browser.text(".summary h2") == "You won in 3 rounds."
        browser.press("[data-command=next]")
        browser.find(".log li")
        browser.press(".download")
        [file] = wait_until(lambda: [it for it in downloads.glob("*.json") if it.stat().st_size])
        assert len(load_record(file).moves) == 15

        browser.call("/url", url=server.link)
        browser.call(f"{browser.find('input[type=file]')}/value", text=str(file))
        browser.wait_for_address("viewings/")
        assert browser.text(".summary h2") == "You won in 3 rounds."
