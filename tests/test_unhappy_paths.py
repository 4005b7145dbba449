"""What goes wrong for workers, in Chromium. Each screen on the way is checked for accessibility."""

import re

from conftest import QUIET_STUDY, eventually
from pages import PHONE, agree, assert_accessible, consent, press, say
from playwright.sync_api import expect
from workers import Worker, join

STUDY = """
contact = "lab@example.org"
pay_per_task = 0.90
questions = [
    { name = "polite", label = "Was it polite?", choices = ["No", "Yes"] },
    { name = "change", label = "What would you change?" },
]
"""


def link(server, name, *options):
    return server.run("batch", "new", name, "--tasks", 1, *options).stdout.strip()


def ask_for_the_card(page):
    say(page, page.locator("#facts").inner_text().replace("\n", " "))


def test_a_reload_in_any_step_loses_nothing(server, open_page):
    page = open_page(link(server, "reload", "--return-url", "https://lab.example/{worker}") + "?worker=", **PHONE)
    page.reload()
    expect(page.get_by_text("about 4 minutes · $0.90")).to_be_visible()
    assert_accessible(page)
    assert server.json("batch", "workers", "reload") == []
    page.get_by_label("Your worker or participant ID").fill(" s123 ")
    consent(page)
    for stage in range(3):
        expect(page.locator("#steps li").nth(stage)).to_have_attribute("aria-current", "step")
        if stage == 1:
            say(page, "what is the phone number?")
            for field in page.locator("#answers input").all():
                field.fill("it didn't tell me")
            assert_accessible(page)
        else:
            ask_for_the_card(page)
        page.get_by_label("Your message").fill("half a thou")
        page.reload()
        expect(page.get_by_label("Your message")).to_have_value("half a thou")
        expect(page.locator(".user")).to_have_count(stage + 1)
        press(page, "I have it")

    page.get_by_label("Yes").check()
    page.get_by_label("What would you change?").fill("Nothing")
    page.reload()
    expect(page.get_by_label("Yes")).to_be_checked()
    assert_accessible(page)
    press(page, "Get my code")
    expect(page.locator("#code")).to_be_visible()
    page.reload()
    expect(page.get_by_role("link", name="go back")).to_have_attribute("href", "https://lab.example/s123")
    assert_accessible(page)
    assert '"change": "Nothing"' in server.rows("select survey from dialogues where worker = 's123'")[0]["survey"]
    press(page, "Let someone else use this computer")
    expect(page.get_by_label("Your worker or participant ID")).to_be_visible()


def test_a_lost_answer_is_asked_for_again_and_two_tabs_stay_in_step(server, open_page):
    first, losses = open_page(url := link(server, "tabs") + "?worker=ann"), ["the first"]

    def drop_once_the_server_has_the_turn(socket):
        def pass_on(frame):
            if "lost on the way" in frame and losses:
                losses.clear()
                socket.close()
            else:
                socket.send(frame)

        socket.connect_to_server().on_message(pass_on)

    first.route_web_socket(re.compile("socket.io"), drop_once_the_server_has_the_turn)
    first.reload()
    consent(first)
    say(first, "lost on the way")
    expect(first.get_by_role("button", name="I have it")).to_be_enabled()
    assert (losses, len(server.rows("select * from turns where text = 'lost on the way'"))) == ([], 1)

    second = first.context.new_page()
    second.goto(url)
    expect(second.locator(".user")).to_have_text(["lost on the way"])
    ask_for_the_card(second)
    press(second, "I have it")
    expect(first.locator("#answers input")).to_have_count(2)
    assert len(server.json("batch", "workers", "tabs")) == 1


def test_a_full_batch_says_so_at_once_and_a_busy_one_lets_you_in_later(server, open_page):
    url = link(server, "small", "--places", 2, "--at-once", 1)
    ahead = Worker(server, "ahead", batch="small")
    agree(page := open_page(f"{url}?worker=next"))
    expect(page.get_by_text("Please wait a moment")).to_be_visible()
    ahead.do_task()
    expect(page.locator("#facts")).to_be_visible()

    late = open_page(f"{url}?worker=late")
    expect(late.get_by_text("This study is full")).to_be_visible()
    expect(late.get_by_label("I agree")).to_be_hidden()
    assert_accessible(late)
    late.goto(f"{server.url}/task/mistyped")
    expect(late.get_by_text("Please check your link")).to_be_visible()
    assert_accessible(late)


def test_a_worker_can_report_a_problem_and_withdraw_and_a_paste_is_noticed(server, open_page):
    consent(page := open_page(link(server, "help") + "?worker=cy"))
    expect(page.locator("#withdraw-hint")).to_contain_text("there is no code or pay")
    for text in (page.locator("#facts dd").first.inner_text(), "Certainly! Here is a request"):
        page.evaluate("text => navigator.clipboard.writeText(text)", text)
        page.get_by_label("Your message").press("ControlOrMeta+v")
        say(page)
    turns = server.rows("select pasted from turns join dialogues on id = dialogue where worker = 'cy' order by number")
    assert [turn["pasted"] for turn in turns] == [None, "Certainly! Here is a request"]

    page.evaluate("""() => {
        const now = Date.now;
        for (const hidden of [true, false]) {
            Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
            Date.now = () => now() + 120_000;
        }
    }""")
    say(page, "back again")
    press(page, "Help")
    page.get_by_label("Report a problem").fill("It is slow")
    press(page, "Send report")
    expect(page.get_by_text("Your report was sent")).to_be_visible()
    assert_accessible(page)
    expect(page.get_by_text("You get a code, and keep the pay")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Withdraw")
    expect(page.get_by_text("You are owed $0.30")).to_be_visible()
    review = server.run("batch", "review", "help").stdout
    assert ("It is slow" in review, "minutes in other tabs" in review) == (True, True)

    press(page, "Help")
    expect(page.get_by_text("You can still have what you typed erased")).to_be_visible()
    page.get_by_label("Erase everything").check()
    press(page, "Withdraw")
    expect(page.get_by_text("You are owed $0.30 for the part that you did. What you typed has been")).to_be_visible()
    assert [row["tasks_finished"] for row in server.json("batch", "workers", "help")] == [0]


def test_expiry_comes_after_a_warning_and_never_for_our_downtime(serve, restaurants, open_page, clock):
    server = serve(restaurants + STUDY + QUIET_STUDY, places=2)
    typist, silent = (open_page(f"{server.url}/task/main?worker={name}") for name in ("typist", "silent"))
    consent(typist)
    consent(silent)
    say(typist, "hello")
    clock.skip_to(6)
    expect(silent.get_by_text("Are you still there?")).to_be_visible()
    assert_accessible(silent)
    clock.skip_to(9)
    expect(silent.get_by_text("Your place was released")).to_be_visible()
    assert join(server, "replacement").status_code == 200

    clock.skip_to(29)
    expect(typist.get_by_text("Are you still there?")).to_be_visible()
    seen = server.rows(last_seen := "select seen_at from visits where worker = 'typist'")
    press(typist, "I'm still here")
    eventually(lambda: server.rows(last_seen) != seen)
    clock.skip_to(500)  # as if the machine had slept
    expect(typist.locator("#facts")).to_be_visible()
    clock.skip_to(529)
    expect(typist.get_by_text("Are you still there?")).to_be_visible()
    clock.skip_to(532)
    expect(typist.get_by_text("Your session timed out. You are owed $0.30")).to_be_visible()
    expect(typist.locator("#code")).to_have_text(server.json("batch", "workers", "main")[0]["code"])
