"""The page behind a real nginx on loopback, with ``--url`` and so with a key."""

import contextlib
import re
import shutil
import subprocess

import pytest
from helpers import ROOT
from page_helpers import press
from playwright.sync_api import expect
from server_helpers import about_to_win, free_port, plant, served, wait_for_port

from fourkind_env import load_record

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not NGINX, reason="needs nginx")]

SETTINGS = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{ listen 127.0.0.1:{port} {tls}; {location} }}
}}"""
TLS = "ssl; ssl_certificate tls.pem; ssl_certificate_key tls.key"
CERTIFY = "req -x509 -newkey rsa:2048 -nodes -subj /CN=hub.localhost -keyout tls.key -out tls.pem"
[AS_IN_THE_DOCS] = re.findall(
    r"```nginx\n(.*?)```", (ROOT / "docs" / "browser.md").read_text("utf-8"), re.DOTALL
)
AS_JUPYTERHUB = """location /user/ada/proxy/8444/ {
  proxy_pass http://127.0.0.1:8444/;
  proxy_set_header Host $http_host;
  proxy_set_header X-Forwarded-Prefix /user/ada/proxy/8444;
}"""
BARE = "location /cards/ { proxy_pass http://127.0.0.1:8444; }"  # The path stays, and Host goes.


@contextlib.contextmanager
def running_nginx(folder, port, scheme, location):
    tls = TLS if scheme == "https" else ""
    if tls:
        subprocess.run(["openssl", *CERTIFY.split()], cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(SETTINGS.format(port=port, tls=tls, location=location))
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            wait_for_port(port)
            yield
        finally:
            nginx.terminate()


@pytest.mark.parametrize(
    ("scheme", "location"),
    [("http", AS_JUPYTERHUB), ("https", AS_IN_THE_DOCS), ("http", BARE)],
    ids=["as JupyterHub", "with TLS", "bare"],
)
def test_the_key_the_cookies_a_game_and_its_download_pass_a_proxy(
    visit, tmp_path, scheme, location
):
    outer, inner, prefix = free_port(), free_port(), location.split()[1]
    url, asked = f"{scheme}://hub.localhost:{outer}{prefix}", []
    with (
        served(tmp_path, "--url", url, port=inner) as server,
        running_nginx(tmp_path, outer, scheme, location.replace(":8444", f":{inner}")),
    ):
        assert server.link.startswith(f"{url}?key=")
        page = visit(server=server, ignore_https_errors=True)
        page.on("request", lambda request: asked.append(request.url))
        assert page.url == url
        page.get_by_role("button", name="Deal").click()
        page.wait_for_url(f"{url}games/1")

        cookies = {cookie["name"]: cookie for cookie in page.context.cookies()}
        scope = "/" if location is BARE else prefix, scheme == "https"
        assert [(it["path"], it["secure"]) for it in cookies.values()] == [scope] * 2
        plant(server.games, cookies["fourkind-visitor"]["value"], about_to_win("level1"), 2)
        page.goto(f"{url}games/2")
        press(page, "draw a card")
        assert press(page, "discard the Four") == "You win!"
        with page.expect_download() as download:
            page.get_by_text("Download the record").click()
        assert len(load_record(download.value.path()).moves) == 2
        page.goto(f"{url}games")
        page.locator(".history a").first.click()
        page.wait_for_url(f"{url}games/2")

        page.context.clear_cookies()
        page.goto(f"{url}?key=old")
        expect(page.locator("main")).to_contain_text("ask for the latest")
    assert [address for address in asked if not address.startswith(url)] == []
