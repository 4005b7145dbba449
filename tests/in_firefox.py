"""The worker's page in Firefox. Only `make test-firefox` collects this file, so that `make test` stays quick."""

import re
import shutil

import pytest
from conftest import QUIET_STUDY, eventually
from PIL import Image
from workers import ANSWERS, QUESTIONS

webdriver = pytest.importorskip("selenium.webdriver")

FIREFOX, GECKODRIVER = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
pytestmark = pytest.mark.skipif(not (FIREFOX and GECKODRIVER), reason="needs firefox and geckodriver on PATH")

COARSE_POINTER = 1
PHONE_SIZES = [(360, 330), (640, 360), (320, 568), (360, 640)]  # the first is with the keyboard up
NO_BACKGROUND_TRAFFIC = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.update.disabledForTesting": True,
    "toolkit.telemetry.server": "",
    **dict.fromkeys(
        [
            "app.normandy.enabled",
            "browser.region.update.enabled",
            "browser.safebrowsing.malware.enabled",
            "browser.safebrowsing.phishing.enabled",
            "datareporting.healthreport.uploadEnabled",
            "datareporting.policy.dataSubmissionEnabled",
            "dom.push.connection.enabled",
            "extensions.update.enabled",
            "media.gmp-manager.updateEnabled",
            "network.captive-portal-service.enabled",
            "network.connectivity-service.enabled",
            "toolkit.telemetry.enabled",
        ],
        False,
    ),
}
STUDY = f"""
seed = 2
consent = "consent.md"

[[questions]]
name = "helpful"
label = "Was this helpful?"
choices = ["Yes", "No"]
when = "turn"

[[questions]]
name = "recommend"
label = "Would you recommend it?"
choices = ["0 - never", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10 - surely"]
{QUIET_STUDY}"""
CONSENT = """![Our crest](crest.png)

| What we keep | For how long |
|---|--:|
| Messages, in `study.db` | 10 years |

---

> You may stop at any time.
"""


class Page:
    """What a person does in Firefox. Each look waits for its element to be shown."""

    def __init__(self, driver, pictures, sizes):
        self.driver, self.pictures, self.sizes = driver, pictures, sizes
        self.resize(*sizes[-1])

    def all(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].filter((one) => one.checkVisibility())", selector
        )

    def one(self, selector):
        return eventually(lambda: self.all(selector))[-1]

    def resize(self, width, height):
        size = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=size)

    def say(self, text):
        replies = len(self.all(".system"))
        self.one("#text").send_keys(text + webdriver.Keys.ENTER)
        eventually(lambda: len(self.all(".system")) > replies)
        return self.one(".system").get_attribute("innerText")

    def ask_for_the_card(self):
        assert "You arrive" in self.say(" ".join(self.one("#facts").text.split()))

    def assert_fits(self, name):
        """It also saves a picture, to be looked at."""
        self.driver.save_screenshot(self.pictures / f"{name}.png")
        assert self.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture(params=["desktop", "phone"])
def page(request, tmp_path):
    options, errors = webdriver.FirefoxOptions(), []
    options.binary_location, options.enable_bidi = FIREFOX, True
    options.add_argument("--headless")
    for name, value in NO_BACKGROUND_TRAFFIC.items():
        options.set_preference(name, value)
    if is_phone := request.param == "phone":
        options.set_preference("ui.primaryPointerCapabilities", COARSE_POINTER)
    with webdriver.Firefox(options, webdriver.FirefoxService(GECKODRIVER)) as driver:  # given both, it fetches neither
        driver.script.add_javascript_error_handler(errors.append)
        yield Page(driver, tmp_path, PHONE_SIZES if is_phone else [(1280, 800)])
    assert errors == []


def test_a_whole_task_with_a_reload(serve, page, tmp_path):
    (tmp_path / "consent.md").write_text(CONSENT)
    Image.new("RGB", (700, 90), "navy").save(tmp_path / "crest.png")
    server = serve(STUDY)
    page.driver.get(f"{server.url}/task/main?worker=ann")
    assert page.one(".prose img").get_property("naturalWidth") == 700
    page.one("#consent").click()
    page.driver.refresh()
    assert not page.one("#consent").is_selected()  # Firefox may restore a form, and so consent for the next person
    page.one("#consent").click()
    page.assert_fits("consent")
    page.one("#consent-form button").click()

    page.ask_for_the_card()
    for size in page.sizes:
        page.resize(*size)
        eventually(lambda size=size: size[1] / 2 < page.one("#transcript").rect["height"] < size[1])
        eventually(lambda: page.one(".system").rect["y"] >= page.one("#transcript").rect["y"])
        page.assert_fits(f"offer at {size}")
        assert [fact.rect["y"] + fact.rect["height"] < size[1] for fact in page.all("#facts dd")] == [True] * 4
    page.one(".rating button").click()
    page.one("#found").click()

    for field in eventually(lambda: page.all("#answers input")):
        slot = field.get_attribute("name")
        field.send_keys(re.search(ANSWERS[slot], page.say(QUESTIONS[slot]))[1])
    page.one("#text").send_keys("half a thought")
    page.driver.refresh()
    assert page.one("#text").get_property("value") == "half a thought"
    assert page.one(".rating [aria-pressed=true]").text == "No"
    page.assert_fits("details")
    page.one("#text").clear()
    page.one("#open-help").click()
    page.assert_fits("help")
    page.one("#help .dialog-head button").click()
    page.one("#found").click()

    page.ask_for_the_card()
    page.one("#found").click()
    page.one(".scale input").click()
    page.assert_fits("survey")
    page.one("#survey-done").click()
    page.one("#copy").click()
    eventually(lambda: page.one("#copy").text == "Copied")
    page.assert_fits("code")

    assert page.one("#code").text == server.json("batch", "workers", "main")[0]["code"]
    assert [stage["success"] for stage in server.rows("select success from stages")] == [1, 1, 1]
