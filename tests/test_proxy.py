"""The manual's deployment: its service, and its nginx configuration in a real nginx on loopback."""

import configparser
import os
import re
import shlex
import shutil
import socket
import subprocess

import pytest
from conftest import ROOT, eventually
from pages import consent, press, say
from playwright.sync_api import expect

import crowdstage

STUDY = ""
NGINX = shutil.which("nginx", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", str(ROOT / ".venv/usr/sbin")]))


def documented(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / "deploy.md").read_text(), re.DOTALL)[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def proxy(server, tmp_path, prefix):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    subprocess.run([*certify.split(), "-keyout", "privkey.pem", "-out", "fullchain.pem"], cwd=tmp_path, check=True)
    site = documented("nginx")
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/letsencrypt/live/lab.example.org": str(tmp_path),
        "http://127.0.0.1:8000": server.url,
        "location /chat": f"location {prefix}",
    }.items():
        site = site.replace(theirs, ours)
    scratch = "".join(f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (settings := tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{ {scratch} {site} }}"
    )
    with subprocess.Popen([NGINX, "-e", "stderr", "-p", tmp_path, "-c", settings]) as nginx:
        try:
            eventually(lambda: listens(port))
            yield f"https://127.0.0.1:{port}{prefix}"
        finally:
            nginx.kill()


def test_the_service_starts_a_server_that_may_write_its_study():
    (unit := configparser.ConfigParser()).read_string(documented("ini"))
    _program, verb, *arguments = shlex.split((service := unit["Service"])["ExecStart"])
    given = crowdstage.main.commands[verb].make_context(verb, arguments).params
    assert given["folder"].is_relative_to(service["ReadWritePaths"])
    assert f":{given['port']}/" in documented("nginx")
    assert (service["User"], service["Restart"], service["UMask"]) == ("crowdstage", "always", "0077")


@pytest.mark.skipif(not NGINX, reason="needs nginx, which `make test` could not install")
@pytest.mark.parametrize("prefix", ["", "/chat"])
def test_a_worker_and_the_monitor_work_behind_nginx(server, proxy, prefix, open_page):
    server.restart(public_url=proxy)
    name = f"batch{len(prefix)}"
    link = server.run("batch", "new", name).stdout.strip()
    assert link == f"{proxy}/task/{name}"
    monitor, page = open_page(server.admin, ignore_https_errors=True), open_page(link, ignore_https_errors=True)
    expect(monitor.locator("#live")).to_have_text("Live")
    with page.expect_websocket() as upgrade:
        consent(page)
    say(page, "hello")
    assert not upgrade.value.is_closed()  # it did not fall back to polling
    assert page.locator("#resume-link").input_value().startswith(link)

    (cookie,) = monitor.context.cookies()
    assert (cookie["path"], cookie["secure"], cookie["httpOnly"]) == (f"{prefix}/", True, True)
    press(monitor, f"Pause {name}")
    monitor.locator("#active").get_by_role("row", name=name).get_by_role("link").click()
    expect(monitor.locator(".user")).to_have_text("hello")
    assert server.json("batch", "list")[-1]["status"] == "paused"
