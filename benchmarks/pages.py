"""Time the demo's tour, and a server's start and pages: python -m benchmarks.pages [DIALOGUES ...] [--keep FOLDER]

The studies are those of `benchmarks.commands`. A page's first request may have to start a pool's process.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter, sleep

import requests

from benchmarks.commands import parser_of_sizes, study_of
from benchmarks.load import serving

PATIENCE = 600  # seconds
PAGES = [
    "/task/rehearsal?worker=new",
    "/admin",
    "/admin/batches/rehearsal",
    "/admin/batches/rehearsal/review",
    "/admin/visits/1/transcript",
    "/admin/preview?condition=learner",
    "/admin/audit",
    "/admin/report",
]


@contextmanager
def signed_in(folder: Path, command: str) -> Iterator[tuple[requests.Session, str]]:
    """Time a server's start, and give the researcher's browser and the server's address."""
    started, browser = perf_counter(), requests.Session()
    browser.trust_env = False
    with serving(folder, command) as server:
        seconds, megabytes = perf_counter() - started, server.process.memory_info().rss / 2**20
        print(f"{seconds:6.2f} s until `{command}` is ready, with {megabytes:.0f} MB")
        browser.get(server.admin, allow_redirects=False, timeout=PATIENCE)
        yield browser, f"http://127.0.0.1:{server.port}"


def time_page(browser: requests.Session, site: str, page: str) -> None:
    first, again = (browser.get(site + page, timeout=PATIENCE) for _ in range(2))
    again.raise_for_status()
    seconds = f"{first.elapsed.total_seconds():6.2f} s, then {again.elapsed.total_seconds():6.3f} s"
    print(f"{seconds}   {len(again.content) / 1000:5,.0f} kB   {page}")


def time_tour(folder: Path) -> None:
    with signed_in(folder, "demo") as (browser, site):
        time_page(browser, site, "/tour/")
        started = perf_counter()
        browser.post(f"{site}/tour/start", headers={"Origin": site}, timeout=PATIENCE).raise_for_status()
        while browser.get(f"{site}/tour/report", allow_redirects=False, timeout=PATIENCE).is_redirect:
            assert perf_counter() - started < PATIENCE, "The tour's report never came."
            sleep(0.1)
        print(f"{perf_counter() - started:6.2f} s from the tour's button to its report")


if __name__ == "__main__":
    options = parser_of_sizes(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        time_tour(Path(scratch, "demo-study"))
        for size in options.sizes:
            with signed_in(study_of(size, Path(scratch), options.keep), "serve") as (browser, site):
                for page in PAGES:
                    time_page(browser, site, page)
