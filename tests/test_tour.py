import queue
import socket
from contextlib import contextmanager

import pytest
import requests
from commands import run
from conftest import QUIET_STUDY
from pages import PHONE, assert_accessible, consent, press
from playwright.sync_api import expect

import webchat
from analysis import Log
from webchat.commands.browser import opened_in_browser
from webchat.loop.threads import on_own_thread
from webchat.tour.running import serving_demo, tour_link

MARK = "No person did this work"


@pytest.fixture
def study(tmp_path, restaurants):
    """A demo's folder that exists already, with quicker studies than the demo would write."""
    for folder in (tmp_path, tmp_path / "simulated"):
        folder.mkdir(exist_ok=True)
        (folder / "study.toml").write_text(restaurants + QUIET_STUDY)
    return tmp_path


def demo(folder, port=0):
    @contextmanager
    def announced():
        with serving_demo(folder, "127.0.0.1", port) as server:
            yield tour_link(server)

    return on_own_thread(announced())


def test_the_tour_leads_from_a_task_to_simulated_workers_and_their_report(study, open_page, monkeypatch):
    monkeypatch.setattr("webchat.tour.rehearsal.WORKERS", 4)
    monkeypatch.setattr("webchat.tour.rehearsal.TASKS", 1)
    with demo(study) as link:
        page = open_page(link, **PHONE)
        press(page, "Send in the workers")
        expect(page.get_by_role("button", name="Send in the workers")).to_be_disabled()
        page.evaluate("fetch('start', {method: 'POST'})")  # as from a second tab
        with page.expect_popup() as task:
            page.get_by_role("link", name="Open the task").click()
        expect(task.value.get_by_label("I agree")).to_be_visible()
        consent(task.value)
        task.value.close()
        with page.expect_popup() as task:
            page.get_by_role("link", name="Go back to your task").click()
        expect(task.value.get_by_role("button", name="Send")).to_be_visible()

        monitor = page.frame_locator("#monitor-1 iframe")
        expect(monitor.locator(".funnel dd")).to_have_text(["4"] * 4, timeout=90_000)
        expect(monitor.get_by_text(MARK)).to_be_visible()
        assert monitor.locator("#success .scroll").evaluate("table => table.scrollWidth <= table.clientWidth")
        monitor.get_by_role("link", name="Transcripts", exact=True).click()
        monitor.get_by_role("link", name="simulated-1").click()
        expect(monitor.get_by_text("Believed").first).to_be_visible()
        expect(monitor.get_by_text(MARK)).to_be_visible()
        expect(page.locator("blockquote")).to_contain_text("baseline", timeout=90_000)
        assert_accessible(page)
        assert "no real worker took part" in page.request.get(link.partition("?")[0] + "report").text()

    with Log.for_reading(study, rehearsal=False) as people, Log.for_reading(study / "simulated") as simulated:
        assert people.rows("select worker from visits") == [{"worker": "visitor-1"}]
        assert people.value("select count(*) from runs") == 0
        assert simulated.is_simulated and simulated.value("select count(*) from dialogues") == 4


def test_the_tour_needs_the_key_and_finds_a_free_port(study, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr("webchat.tour.running.USUAL_PORT", port := taken.getsockname()[1])
        assert "Choose another --port" in run("demo", study, "--port", port).stderr
        with demo(study, port=None) as link:
            tour, _, key = link.partition("?key=")
            own = {"Origin": tour.removesuffix("/tour/")}
            for path in ("", "report", "admin", "admin/report", "admin/visits/1/transcript"):
                assert (refused := requests.get(tour + path)).status_code == 401 and key not in refused.text
            assert requests.post(tour + "start", headers=own).status_code == 401
            signed_in = (browser := requests.Session()).post(tour, {"key": key}, headers=own).text
            assert "Send in the workers" in signed_in and key not in signed_in
            assert browser.post(tour + "start", headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
            assert "already being served" in run("demo", study).stderr


def test_a_later_demo_shows_the_run_that_was_stored(study):
    webchat.rehearse(study / "simulated", workers=1, tasks=1)
    with demo(study) as link:
        assert "<iframe" in (browser := requests.Session()).get(link).text
        assert "simulated-1" in browser.get(link.partition("?")[0] + "admin/visits/1/transcript").text


def test_serve_has_no_tour(serve, restaurants):
    server = serve(restaurants + QUIET_STUDY)
    assert requests.get(server.admin.replace("/admin", "/tour/")).status_code == 404


def test_any_rehearsal_can_be_watched_and_its_monitor_changes_nothing(study):
    with webchat.watching(study) as monitor:
        browser, admin = requests.Session(), monitor.link.partition("?")[0]
        assert "have not begun" in browser.get(monitor.link).text
        webchat.rehearse(study, workers=1, tasks=1, live_copy=monitor.live_copy)
        transcript = browser.get(f"{admin}/visits/1/transcript").text
        assert MARK in transcript and "simulated-1" in transcript
        own = {"Origin": admin.removesuffix("/admin")}
        assert browser.post(f"{admin}/visits/1/exclude", {"reason": "no"}, headers=own).status_code == 404
    assert not monitor.live_copy.folder.exists()


def test_the_browser_is_signed_in_without_the_key_in_its_arguments(study, browser, monkeypatch):
    monkeypatch.setattr("webbrowser.open", (arguments := queue.Queue()).put)
    with webchat.watching(study) as monitor, opened_in_browser(monitor.link, study):
        (private,) = study.glob(".browser-*")
        argument = arguments.get(timeout=10)
        assert monitor.link.partition("key=")[2] not in argument and private.stat().st_mode & 0o077 == 0
        with browser.new_page() as page:
            page.goto(argument)
            expect(page.get_by_text("have not begun")).to_be_visible()
    assert not private.exists()
