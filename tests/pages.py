"""What a person does in the browser, and the accessibility check."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


def agree(page):
    page.get_by_label("I agree").focus()
    for key in ("Space", "Tab", "Enter"):
        page.keyboard.press(key)


def consent(page):
    agree(page)
    expect(page.locator("#facts")).to_be_visible()


def say(page, text=None):
    """With no text, it sends what is in the box."""
    replies = page.locator(".system").count()
    if text:
        page.get_by_label("Your message").fill(text)
    page.get_by_label("Your message").press("Enter")
    expect(page.locator(".system")).to_have_count(replies + 1)
    return page.locator(".system").last.inner_text()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    assert [(found["id"], [node["html"] for node in found["nodes"]]) for found in violations] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
