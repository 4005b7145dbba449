"""Retake the manual's pictures from the product itself: python -m benchmarks.pictures [NAME ...]

Every study is seeded, and whoever chats is a script or a simulated user. It needs Chromium, and
the pages look best with the font Inter installed.
"""

import io
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from datetime import datetime
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, expect, sync_playwright

import crowdstage
import webchat
from analysis import Log
from benchmarks.simulated_users import adopt_run, recruit_scripted_people
from webchat.loop.threads import on_own_thread
from webchat.server.running import links, serving

DOCS = Path(__file__).resolve().parents[1] / "docs"
WIDTH, HEIGHT = 1100, 760
WORDS = {"From": "from", "To": "to", "Leave at": "leaving at", "Arrive by": "arriving by", "Travel by": "by"}
MOST_WORKERS = 60  # who are tried, in search of a chat that fits the picture
PEOPLE = '''
import desk_guest


def reply(turn):
    """The example's guest, but one who more often leaves a stage without having asked."""
    if turn.questions:
        return {}
    if not turn.turns and turn.rng.random() < 0.08:
        return "Hello?"
    return desk_guest.DONE if turn.turns and turn.transcript[-2]["text"] == "Hello?" else desk_guest.reply(turn)
'''


def run(command: str) -> None:
    """Run one of crowdstage's commands."""
    crowdstage.main(command.split(), standalone_mode=False)


def follow(page: str, *commands: str) -> None:
    """Run the first line of a page of the manual that gives each of these commands."""
    for command in commands:
        run(re.findall(f"(?m)^crowdstage ({command} .*)", (DOCS / page).read_text(encoding="utf-8"))[0])


@contextmanager
def served(study: str) -> Iterator[dict[str, str]]:
    """Serve a study on loopback, and give its links by their labels."""

    @contextmanager
    def announced() -> Iterator[str]:
        with serving(Path(study).resolve(), "127.0.0.1", 0) as server:
            yield links(server)

    with on_own_thread(announced()) as printed:
        yield dict(re.findall(r"(\w+): +(http\S+)", printed))


def join(page: Page, link: str, worker: str) -> None:
    """Open the workers' link, and consent."""
    page.goto(f"{link}?worker={worker}")
    page.locator("#consent").check()
    page.locator("#consent-form button").click()
    expect(page.locator("#text")).to_be_visible()


def say(page: Page, text: str) -> str:
    """Send a message, and give the reply."""
    replies = page.locator(".system")
    count = replies.count()
    page.locator("#text").fill(text)
    page.locator("#text").press("Enter")
    expect(replies).to_have_count(count + 1)
    return replies.last.inner_text()


def ask_and_correct(page: Page) -> bool:
    """Ask for the card's trip. Say whether it was found within three turns, of which one corrected a mishearing."""
    labels, values = (page.locator(f"#facts {part}").all_inner_texts() for part in ("dt", "dd"))
    wishes = {value: f"{WORDS[label]} {value}" for label, value in zip(labels, values, strict=True)}
    message, has_corrected = f"I need to get {' '.join(wishes.values())}", False
    for _ in range(3):
        reply = say(page, message).splitlines()[0]
        missed = [wish for value, wish in wishes.items() if value not in reply]
        is_offer, is_check = "I found" in reply, bool(re.search("is that right|to check", reply))
        if is_offer and not missed:
            return has_corrected
        if is_check and len(missed) < len(wishes):
            message = "Yes"
        elif is_offer or is_check:
            message, has_corrected = f"No, {' '.join(missed)}", True
        else:
            message = " ".join(missed or wishes.values())
    return False


def require_a_right_offer(page: Page, study: str) -> None:
    """Stop unless every trip on the page leaves after the card's clock, and the judge passes the last."""
    times = re.findall(r"\d+:\d\d [ap]m", page.inner_text("#now") + page.inner_text("#transcript"))
    now, *shown = (datetime.strptime(time, "%I:%M %p") for time in times)
    if not shown or min(shown) < now:
        sys.exit(f"The chat has no trip, or one before the card's time: {times}")
    page.locator("#found").click()
    expect(page.locator("#answers input").first).to_be_visible()
    with Log.for_reading(Path(study)) as log:
        if not log.value("select success from stages order by dialogue desc"):
            sys.exit("The judge failed the trip in the picture.")


def report_part(page: Page, file: str, heading: str) -> Locator:
    """Open a report, and give the plot under a heading."""
    page.goto(Path(file).resolve().as_uri())
    page.locator("details.part").evaluate_all("parts => parts.forEach(part => part.open = true)")
    return page.get_by_role("img", name=heading).first


def down_to(page: Page, last: Locator, margin: int = 34) -> bytes:
    """Take a page from its top to just below one of its parts."""
    box = last.bounding_box()
    assert box
    height = box["y"] + box["height"] + margin
    return page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": height}, full_page=True)


def first_screen(page: Page, file: str) -> bytes:
    """Take a report down to the end of its answer."""
    page.goto(Path(file).resolve().as_uri())
    return down_to(page, page.locator(".answer"), margin=12)


def worker(page: Page) -> bytes:
    """A short chat about a trip, with a correction in it."""
    follow("first-study.md", "init")
    run(f"batch new first --study my-study --places {MOST_WORKERS} --tasks 2")
    with served("my-study") as link:
        for number in range(MOST_WORKERS):
            join(page, link["Workers"], f"script-{number}")
            if ask_and_correct(page) and page.locator("#transcript").evaluate("e => e.scrollHeight <= e.clientHeight"):
                picture = page.screenshot(animations="disabled")
                require_a_right_offer(page, "my-study")
                return picture
    sys.exit("No chat fitted the picture. Raise MOST_WORKERS.")


def report(page: Page) -> bytes:
    """The first study's report."""
    follow("first-study.md", "init", "rehearse", "report")
    return first_screen(page, "rehearsal.html")


def monitor(page: Page) -> bytes:
    """The monitor, after a rehearsal of the first study."""
    follow("first-study.md", "init")
    study = Path("my-study/study.toml")
    study.write_text(study.read_text("utf-8").replace('York"', 'York (simulated workers)"', 1), "utf-8")
    follow("first-study.md", "rehearse")
    adopt_run(Path("my-study"), "rules")
    with served("my-study") as link:
        page.goto(link["Researcher"])
        expect(page.get_by_text("Live", exact=True)).to_be_visible()
        return down_to(page, page.get_by_text("These intervals hold"))


def learning(page: Page) -> bytes:
    """The learning curves of the thesis's study."""
    follow("thesis.md", "init", "rehearse", "report")
    return report_part(page, "thesis.html", "Learning").screenshot()


def hotel(page: Page) -> bytes:
    """A chat with the hotel's careful clerk."""
    follow("own-agent.md", "init", "batch")
    page.set_viewport_size({"width": WIDTH, "height": 610})
    with served("hotel") as link:
        for name in ("script-1", "script-2"):  # one task goes to both clerks
            join(page, link["Workers"], name)
            if "2 nights" in say(page, "Hi, this is Ada Moreno. Could I come on 17 May instead?"):
                say(page, "No, make it three nights from 17 May")
                if "$285" in say(page, "Yes please"):
                    return page.screenshot(animations="disabled")
    sys.exit("The careful clerk did not move the stay.")


def gap(page: Page) -> bytes:
    """The hotel's simulated guest, beside scripted people."""
    follow("own-agent.md", "init")
    Path("hotel/people.py").write_text(PEOPLE, encoding="utf-8")
    with Path("hotel/study.toml").open("a", encoding="utf-8") as study:
        study.write('[[simulated_users]]\nname = "people"\nfunction = "people:reply"\n')
    recruit_scripted_people(Path("hotel"), "people", workers=60)
    webchat.rehearse(Path("hotel"), workers=60, seed=2, user="guest")
    run("report hotel --out hotel.html")
    plot = report_part(page, "hotel.html", "Simulated users")
    plot.evaluate("(plot, words) => plot.append(words)", "“People” are scripted here: no real worker took part.")
    return plot.screenshot()


def ratings(page: Page) -> bytes:
    """The report on a small CSV."""
    (table,) = re.findall(r"(?s)```csv\n(.*?)```", (DOCS / "own-results.md").read_text(encoding="utf-8"))
    Path("ratings.csv").write_text(table, encoding="utf-8")
    follow("own-results.md", "report")
    return first_screen(page, "ratings.html")


PICTURES: dict[str, Callable[[Page], bytes]] = {
    take.__name__: take for take in (worker, report, monitor, learning, hotel, gap, ratings)
}


def save(picture: bytes, path: Path) -> None:
    """Write a picture with a palette, which takes a third of the bytes."""
    image = Image.open(io.BytesIO(picture)).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=100, dither=Image.Dither.NONE).save(path, optimize=True)
    print(f"{path.name}: {image.width} by {image.height}, {path.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PICTURES.keys():
        sys.exit(f"There is no picture {min(unknown)!r}. Choose from: {', '.join(PICTURES)}.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in sys.argv[1:] or PICTURES:
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, locale="en-US")
                save(PICTURES[name](page), DOCS / "pictures" / f"{name}.png")
                page.close()
