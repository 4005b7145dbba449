import json
import queue

import pytest
import requests
import socketio
from pages import PHONE, assert_accessible, consent, press, say
from playwright.sync_api import expect
from workers import Worker, join

STUDY = """
pay_per_task = 1.25

[[conditions]]
name = "frozen"
policy = "gpsarsa"
"""


def test_the_monitor_follows_a_batch_and_shows_each_decision(server, open_page):
    page = open_page(f"{server.url}/admin")
    assert_accessible(page)
    page.get_by_label("Key").fill(server.admin.partition("key=")[2])
    press(page, "Sign in")
    expect(page.locator("#live")).to_have_text("Live")

    server.run("batch", "new", "main", "--tasks", 3)
    worker = Worker(server, "<i>ann</i>")
    worker.tell("problem", text="<b>It is slow</b>")
    expect(page.locator("#active")).to_contain_text("<i>ann</i>")
    expect(page.locator("#problems")).to_contain_text("<b>It is slow</b>")
    for _ in range(3):
        worker.do_task()
    join(server, "bob")
    expect(page.locator(".funnel dd")).to_have_text(["2", "1", "1", "1", "1"])
    expect(page.locator("#totals")).to_contain_text("$0.00 paid, $3.75 owed")
    expect(page.locator("#success tbody th")).to_have_text(["frozen", "baseline", "learner"])
    expect(page.locator("#success")).to_contain_text("learner against frozen")
    expect(page.locator("#curve polyline")).to_have_count(3)
    assert_accessible(page)
    page.on("dialog", lambda dialog: dialog.accept())
    for verb, following, status in [("Pause", "Open", 409), ("Open", "Pause", 200), ("Close", "Open", 409)]:
        press(page, f"{verb} main")
        expect(page.get_by_role("button", name=f"{following} main")).to_be_visible()
        assert join(server, f"after {verb}").status_code == status

    page.set_viewport_size(PHONE["viewport"])
    page.get_by_role("link", name="Workers and transcripts").click()
    expect(page.get_by_text(worker.state["code"])).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="<i>ann</i>").click()
    for condition, phase in {"learner": "learning", "frozen": "frozen", "baseline": "fixed"}.items():
        expect(page.get_by_text(f"Condition {condition} · policy version 0, {phase}")).to_be_visible()
    turn = server.rows("select * from turns where q_values is not null order by dialogue, number")[0]
    shown = page.locator(".turn", has_text="Q values").first
    for text in (turn["text"], json.loads(turn["nbest"])[0][0], "Believed"):
        expect(shown).to_contain_text(text)
    for act, (mean, variance) in json.loads(turn["q_values"]).items():
        expect(shown.get_by_role("row", name=f"{act} {mean:.2f} {variance:.2f}", exact=True)).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="view without conditions").click()
    page.get_by_label("Reason to exclude").fill("a script")
    assert not any(word in page.content() for word in ("learner", "baseline", "frozen", "judge", "success"))
    assert_accessible(page)
    press(page, "Exclude")
    expect(page.get_by_role("button", name="Include again")).to_be_visible()
    page.get_by_role("link", name="Review of main").click()
    expect(page.get_by_role("row", name="ann")).to_contain_text("excluded")
    assert_accessible(page)


def test_a_preview_shows_a_condition_and_leaves_no_trace(server, open_page):
    before = server.rows(everything := "select (select count(*) from visits), (select count(*) from turns)")
    page = open_page(server.admin)
    page.goto(f"{server.url}/admin/preview?condition=learner")
    expect(page.get_by_text("Preview of learner: nothing is saved")).to_be_visible()
    consent(colleague := open_page(page.url))
    assert "went wrong" not in say(colleague, "Thai food please")
    assert server.rows(everything) == before


def test_an_update_keeps_a_click_under_way_the_focus_and_the_scrolling(serve, restaurants, open_page):
    name = "a condition whose name goes on and on, as real ones can do"
    server = serve(restaurants + f'[[conditions]]\nname = "{name}"', places=30)
    (worker := Worker(server, "ann")).do_task()
    for other in (worker, Worker(server, "bob")):
        for number in range(15):
            other.tell("problem", text=f"Problem {number}")
    page = open_page(server.admin)
    expect(page.locator("#live")).to_have_text("Live")
    expect(page.locator("#problems")).to_contain_text("the latest 25 of 30")
    assert page.locator("#success .scroll").evaluate("table => table.scrollWidth <= table.clientWidth")
    (problems := page.locator("#problems ul")).evaluate("list => list.scrollTop = 100")
    (pause := page.get_by_role("button", name="Pause main")).hover()
    page.mouse.down()

    worker.tell("problem", text="One more")
    server.run("batch", "new", "newer")
    expect(page.get_by_role("button", name="Pause newer")).to_be_visible()
    expect(page.locator("#problems")).to_contain_text("of 31")
    expect(pause).to_be_focused()
    assert problems.evaluate("list => list.scrollTop") >= 100
    pause.hover()
    page.mouse.up()
    expect(page.get_by_role("button", name="Open main")).to_be_visible()
    expect(page.locator(".batch:target h3")).to_have_text("main")  # the page is not back at its top


def test_an_action_that_signing_out_has_lost_is_mentioned(server, open_page):
    server.run("batch", "new", "lost")
    page = open_page(server.admin)
    expect(page.locator("#live")).to_have_text("Live")
    (other_tab := page.context.new_page()).goto(server.admin)
    press(other_tab, "Sign out")
    expect(other_tab.get_by_label("Key")).to_be_visible()
    expect(page.locator("#live")).to_contain_text("Signed out")
    press(page, "Pause lost")
    expect(page.get_by_text("Your last action was not carried out")).to_be_visible()
    page.get_by_label("Key").fill(server.admin.partition("key=")[2])
    press(page, "Sign in")
    expect(page.get_by_role("button", name="Pause lost")).to_be_visible()
    expect(page.get_by_text("Your last action was not carried out")).to_be_visible()


def test_the_forms_and_the_socket_need_the_sign_in_and_refuse_other_origins(server):
    server.run("batch", "new", "guarded")
    own, other, pause = {"Origin": server.url}, {"Origin": "http://127.0.0.1:1"}, "/admin/batches/guarded/paused"
    for page in ("", "/preview?condition=learner", "/batches/guarded", "/batches/guarded/review", "/visits/1/review"):
        assert requests.get(f"{server.url}/admin{page}").status_code == 401
    assert requests.post(server.url + pause, headers=own).status_code == 401
    browser = requests.Session()
    browser.get(server.admin)
    assert [browser.post(server.url + pause, headers=headers).status_code for headers in (other, {})] == [403, 403]
    assert server.json("batch", "list")[-1]["status"] == "open"

    def watch(session, headers):
        socket, panels = socketio.Client(http_session=session, reconnection=False, handle_sigint=False), queue.Queue()
        socket.on("panels", panels.put, "/admin")
        socket.connect(server.url, headers, namespaces="/admin", transports="polling", wait_timeout=60)
        return panels.get(timeout=60)

    for session, headers in ((requests.Session(), own), (browser, other)):
        with pytest.raises(socketio.exceptions.ConnectionError):
            watch(session, headers)
    assert "guarded" in watch(browser, own)
