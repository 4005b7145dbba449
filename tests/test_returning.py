"""Who the worker's page takes a browser for, and what it tells those who come back."""

import pytest
from conftest import QUIET_STUDY
from pages import PHONE, agree, assert_accessible, consent, press, say
from playwright.sync_api import expect
from workers import Worker

NO_STORAGE = "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('', 'SecurityError') } })"


@pytest.fixture
def study(restaurants):
    return restaurants + 'stages = ["find"]\nquestions = []\n' + QUIET_STUDY


def ask(page):
    say(page, page.locator("#facts").inner_text().replace("\n", " "))


def finish(page):
    ask(page)
    press(page, "I have it")
    press(page, "Get my code")
    expect(page.locator("#code")).not_to_be_empty()
    return page.locator("#code").inner_text()


@pytest.mark.parametrize("query", ["", "?worker=ann"])
def test_consent_to_one_study_is_not_consent_to_the_next(serve, study, open_page, query):
    server = serve(study)
    consent(page := open_page(link := f"{server.url}/task/main{query}"))
    say(page, "hello")
    resume_link = page.locator("#resume-link").input_value()
    page.goto("about:blank")
    server.kill()
    for path in server.folder.glob("study.db*"):
        path.unlink()
    assert server.run("batch", "new", "main").exit_code == 0
    server.start()
    for address in (resume_link, link):
        page.goto(address)
        expect(page.get_by_label("I agree")).to_be_visible()
    assert server.rows("select * from visits") == []
    consent(page)
    expect(page.locator(".user")).to_have_count(0)


def test_a_shared_computer_forgets_the_last_person_who_keeps_a_way_to_their_code(serve, study, open_page):
    server = serve(study, places=2)
    page, codes = open_page(link := f"{server.url}/task/main?worker=", **PHONE), {}
    for name in ("ann", "bob"):
        page.get_by_label("Your worker or participant ID").fill(name)
        consent(page)
        codes[finish(page)] = page.get_by_label("To see your code again").input_value()
        assert_accessible(page)
        (other_tab := page.context.new_page()).goto(link)
        expect(other_tab.locator("#code")).to_be_visible()
        press(page, "Let someone else use this computer")
        expect(other_tab.locator("#code")).to_be_hidden()
        other_tab.close()
        if name == "ann":
            page.get_by_label("Your worker or participant ID").fill(name)
            agree(page)
            expect(page.get_by_text("already taken part in another browser")).to_be_visible()
            press(page, "That is not my ID")

    expect(page.get_by_text("If you have, your work is safe")).to_be_visible()
    for name, answer in (("cy", "has done no work"), ("bob", "You began somewhere else")):
        page.get_by_label("Already begun or finished?").fill(name)
        press(page, "Find my work")
        expect(page.get_by_text(answer)).to_be_visible()
    expect(page.get_by_text("To see your code, go back")).to_be_visible()
    expect(page.get_by_role("button", name="Try again")).to_be_hidden()
    assert_accessible(page)
    for code, private_link in codes.items():
        expect(open_page(private_link).locator("#code")).to_have_text(code)


def test_someone_who_began_elsewhere_is_told_so_with_no_button_that_cannot_help(serve, study, open_page):
    server = serve(study)
    Worker(server, "ann").say("hello")
    assert server.run("batch", "new", "second").exit_code == 0
    page = open_page(f"{server.url}/task/second?worker=ann")
    expect(page.get_by_text("You have begun another part")).to_be_visible()
    expect(page.get_by_role("button", name="Try again")).to_be_hidden()
    page.goto(f"{server.url}/task/main?worker=ann")
    agree(page)
    expect(page.get_by_text("To carry on, go back there")).to_be_visible()
    expect(page.get_by_role("button", name="Try again")).to_be_hidden()


@pytest.mark.parametrize("query", ["", "?worker=ann"])
def test_a_reload_keeps_the_place_with_storage_blocked(serve, study, open_page, query):
    server = serve(study)
    page = open_page(f"{server.url}/")
    page.add_init_script(NO_STORAGE)
    page.goto(f"{server.url}/task/main{query}")
    consent(page)
    say(page, "hello")
    for _ in range(2):
        page.reload()
        expect(page.locator(".user")).to_have_text(["hello"])
    assert len(server.rows("select * from visits")) == 1


def test_the_chat_explains_itself(serve, restaurants, open_page):
    server = serve(restaurants + 'stages = ["find", "details"]\nquestions = []\n' + QUIET_STUDY, tasks=2)
    consent(page := open_page(f"{server.url}/task/main"))
    ask(page)
    press(page, "I have it")
    expect(page.get_by_text("even if it has told you already")).to_be_visible()

    server.kill()
    for text in ("phone and address", "not sent"):
        page.get_by_label("Your message").fill(text)
        press(page, "Send")
    expect(page.get_by_text("Please wait for the reply")).to_be_visible()
    server.start()
    expect(page.get_by_text("Please wait for the reply")).to_be_hidden()
    expect(page.get_by_label("Your message")).to_have_value("not sent")

    for field in page.locator("#answers input").all():
        field.fill("it didn't tell me")
    press(page, "I have it")
    press(page, "Go to the next task")
    expect(page.get_by_text("Task 2 of 2")).to_be_visible()
    expect(page.get_by_label("Your message")).to_have_value("")


def test_a_worker_can_act_on_what_the_page_shows_without_waiting_for_acknowledgements(serve, study, open_page):
    def drop_acknowledgements(socket):
        socket.connect_to_server().on_message(lambda packet: packet.startswith("43") or socket.send(packet))

    server = serve(study, tasks=2)
    page = open_page("about:blank")
    page.route_web_socket("**/socket.io/**", drop_acknowledgements)
    page.goto(f"{server.url}/task/main")
    consent(page)
    for onwards in ("Go to the next task", "Get my code"):
        expect(page.locator(".system")).to_have_count(1)
        for text in ("hello", "something cheap"):
            say(page, text)
        press(page, "I have it")
        press(page, onwards)
    expect(page.locator("#code")).not_to_be_empty()
    assert len(server.rows("select * from turns")) == 4


def test_messages_that_an_earlier_release_left_unsent_arrive_after_a_reload(serve, study, open_page):
    def reload_with_unsent(event, **fields):
        unsent = {"event": event, "data": {"id": event, "task": 1, "stage": 1, **fields}, "after": 3}
        page.evaluate("unsent => localStorage['crowdstage:/task/main:ann:unsent'] = JSON.stringify(unsent)", unsent)
        page.reload()

    consent(page := open_page(f"{serve(study, tasks=1).url}/task/main?worker=ann"))
    say(page, "hello")
    reload_with_unsent("next", found=True, answer={})
    expect(page.get_by_role("button", name="Get my code")).to_be_visible()
    reload_with_unsent("survey", when="task", answers={})
    expect(page.locator("#code")).not_to_be_empty()


def test_help_hides_no_warning_and_asks_for_a_blank_report_in_words(clock, serve, study, open_page):
    consent(page := open_page(f"{serve(study).url}/task/main", **PHONE))
    say(page, "hello")
    press(page, "Help")
    page.get_by_label("Report a problem").fill("  ")
    press(page, "Send report")
    expect(page.get_by_text("Please describe the problem first.")).to_be_visible()
    clock.skip_to(29)
    expect(page.locator("#warning")).to_be_in_viewport(ratio=1)
    press(page, "I'm still here")
    expect(page.locator("#warning")).to_be_hidden()
    press(page, "Close")
    expect(page.locator("aside #warning")).to_be_attached()


def test_a_browser_whose_drop_outs_have_earned_a_reward_takes_no_more_places(serve, study, open_page):
    server = serve("pay_per_task = 2.40\n" + study)
    consent(page := open_page(f"{server.url}/task/main?worker=ann"))
    say(page, ".")
    ann = Worker(server, "ann", secret=page.locator("#resume-link").input_value().rpartition("=")[2])
    assert "$2.40" in ann.tell("withdraw", erase=True)["notice"]
    ann.socket.disconnect()
    page.goto(f"{server.url}/task/main?worker=bob")
    agree(page)
    expect(page.get_by_text("left unfinished in this browser")).to_be_visible()
    page.goto(f"{server.url}/task/main?worker=ann")
    expect(page.locator("#code")).not_to_be_empty()
    consent(open_page(f"{server.url}/task/main?worker=bob"))


@pytest.mark.parametrize("is_page_quicker", [False, True])
def test_a_double_click_is_one_press(serve, study, open_page, is_page_quicker):
    def double_click(name, result):
        page.get_by_role("button", name=name, exact=True).click()
        if is_page_quicker:
            expect(result).to_be_visible()
            page.locator("#page form:visible .button:enabled").last.hover()  # as if the next one took its place
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        expect(result).to_be_visible()
        expect(page.locator(".error:visible")).to_have_count(0)

    server = serve(study, tasks=2)
    consent(page := open_page(f"{server.url}/task/main"))
    page.get_by_label("Your message").fill("hello")
    double_click("Send", page.locator(".system").nth(1))
    double_click("I have it", page.get_by_label("Anything to add?"))
    page.get_by_label("Anything to add?").fill("Quick.")
    double_click("Go to the next task", page.get_by_text("Task 2 of 2"))
    assert sum("Quick." in (row["survey"] or "") for row in server.rows("select survey from dialogues")) == 1


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_a_lost_connection_moves_no_button_and_leaves_help_in_reach(serve, study, open_page, device):
    server = serve(study)
    consent(page := open_page(f"{server.url}/task/main", **device))
    say(page, "hello")
    place = page.locator("#found").bounding_box()
    server.kill()
    expect(page.get_by_text("Reconnecting")).to_be_in_viewport(ratio=1)
    assert page.locator("#found").bounding_box() == place
    press(page, "Help")
    expect(page.get_by_label("Report a problem")).to_be_visible()
