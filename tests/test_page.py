import re

from conftest import run, run_json
from pages import PHONE, assert_accessible, consent, say
from playwright.sync_api import expect
from workers import ANSWERS, QUESTIONS, join

from analysis import Log

ONE_LEARNER = '[[conditions]]\nname = "learner"\npolicy = "gpsarsa"\nlearn = true\n'


def do_trip(page):
    assert "You arrive" in say(page, page.locator("#facts").inner_text().replace("\n", " "))
    page.get_by_role("button", name="I have it").press("Enter")


def test_a_whole_task_reaches_the_log_and_the_report(serve, open_page, city):
    server = serve(ONE_LEARNER)
    page = open_page(f"{server.url}/task/main")
    expect(page.get_by_text("noisy on purpose")).to_be_visible()
    consent(page)
    expect(page.get_by_label("Your message")).to_be_focused()
    expect(page.get_by_role("button", name="I have it")).to_be_disabled()
    do_trip(page)

    expect(page.locator("#answers input")).to_have_count(2)
    for slot in [field.get_attribute("name") for field in page.locator("#answers input").all()]:
        page.get_by_label(city.label(slot)).fill(re.search(ANSWERS[slot], say(page, QUESTIONS[slot]))[1])
    page.reload()  # keeps the typed answers
    page.get_by_role("button", name="I have it").click()
    expect(page.get_by_text("Your plans have changed")).to_be_visible()
    do_trip(page)

    expect(page.locator("#survey fieldset")).to_have_count(3)
    for choice in page.get_by_label("Agree", exact=True).all():
        choice.check()
    page.get_by_label("Anything to add").fill("Nice.")
    page.get_by_role("button", name="Get my code").click()
    page.get_by_role("button", name="Copy code").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    (paid,) = run_json("batch", "workers", "main", "--study", server.folder)
    assert page.evaluate("navigator.clipboard.readText()") == paid["code"]
    page.reload()
    expect(page.locator("#code")).to_have_text(paid["code"])

    with Log.for_reading(server.folder) as log:
        turns = log.rows("select * from turns order by number")
        assert '"comment": "Nice."' in log.value("select survey from dialogues")
    assert [turn["stage"] for turn in turns] == [1, 2, 2, 3]
    assert all(
        turns[0][column] for column in ("text", "parse", "nbest", "belief", "act", "reply", "offer", "respond_ms")
    )
    (condition,) = run_json("report", server.folder)["conditions"]
    assert [stage["success"] for stage in condition["stages"]] == [1, 1, 1]
    assert (condition["episodes_learnt"], condition["stages"][1]["answer_right"]["success"]) == (2, 1)
    assert "100% (0-100)" in run("report", server.folder).stdout


def test_on_a_phone_markup_stays_text_and_a_restart_loses_nothing(serve, open_page):
    server = serve()
    page = open_page(
        f"{server.url}/task/main?worker=%22%3E%3Cb%3E", viewport={"width": 360, "height": 640}, is_mobile=True
    )
    consent(page)
    markup = "<img src=x onerror=alert(1)>" + "w" * 200 + "\U0001f600"
    say(page, markup)
    expect(page.locator(".user")).to_have_text(markup)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for part in ("#facts", "#text", "#found"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)

    server.kill()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    page.get_by_label("Your message").fill("from SoHo to Harlem")
    page.keyboard.press("Enter")
    server.start()
    expect(page.locator(".system")).to_have_count(3)
    expect(page.locator(".user")).to_have_count(2)


def test_on_a_phone_the_chat_gets_most_of_the_height_and_every_fact_stays_in_view(serve, open_page):
    page = open_page(f"{serve('seed = 2').url}/task/main?worker=ann", **PHONE)
    consent(page)
    expect(page.locator("#facts dd")).to_have_count(4)
    assert "You arrive" in say(page, page.locator("#facts").inner_text().replace("\n", " "))
    assert_accessible(page)

    def assert_fits(top, height):
        page.wait_for_function(f"Math.round(document.body.getBoundingClientRect().height) == {height}")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        chat, offer = page.locator("#transcript").bounding_box(), page.locator(".system").last.bounding_box()
        assert chat["height"] > height / 2 and chat["y"] <= offer["y"] < chat["y"] + chat["height"] - 60
        for part in [*page.locator("#facts dd").all(), page.locator("#text")]:
            expect(part).to_be_in_viewport(ratio=0.99)
            assert top <= (box := part.bounding_box())["y"] <= top + height - box["height"]
        assert all(one.bounding_box()["height"] >= 44 for one in page.locator("button:visible, input:visible").all())

    for width, height, is_typing in [(320, 568, False), (640, 360, False), (640, 170, True), (360, 330, True)]:
        page.set_viewport_size({"width": width, "height": height})
        page.locator("#text" if is_typing else "#transcript").focus()
        assert_fits(0, height)
        assert is_typing or (page.is_visible("#found") and page.is_visible("#open-help"))

    # iOS leaves the page's size alone, and shows only a part of it.
    page.set_viewport_size(PHONE["viewport"])
    page.evaluate("Object.defineProperties(visualViewport, {height: {value: 330}, offsetTop: {value: 310}}) && 0")
    page.evaluate("visualViewport.dispatchEvent(new Event('resize'))")
    assert_fits(310, 330)
    page.locator("#transcript").tap()
    expect(page.locator("#found")).to_be_visible()


def test_another_device_needs_the_resume_link_and_a_latecomer_is_told_at_once(serve, open_page):
    server = serve(places=2)
    link = f"{server.url}/task/main?worker=ann"
    consent(first := open_page(link))
    say(first, "hello")

    stranger = open_page(link)
    stranger.get_by_label("I agree").check()
    stranger.get_by_role("button", name="Start").click()
    expect(stranger.get_by_text("already started in another browser")).to_be_visible()
    stranger.goto(first.locator("#resume-link").input_value())
    expect(stranger.locator(".user")).to_have_text(["hello"])
    say(stranger, "help")
    expect(first.locator(".user")).to_have_text(["hello", "help"])

    first.goto(f"{link}#resume=damaged")
    first.get_by_role("button", name="Try again").click()
    expect(first.locator(".user")).to_have_count(2)

    join(server, "bob")
    expect(open_page(link).get_by_label("I agree")).to_be_visible()  # full, but not to those in it
    expect(open_page(f"{server.url}/task/main?worker=cy").get_by_text("have been taken")).to_be_visible()
