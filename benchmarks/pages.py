"""Time the server's start and its pages: python -m benchmarks.pages [DIALOGUES ...] [--keep FOLDER]

The studies are those of `benchmarks.commands`. A page's first request may have to start a pool's process.
"""

import tempfile
from pathlib import Path
from time import perf_counter

import requests

from benchmarks.commands import parser_of_sizes, study_of
from benchmarks.load import serving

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


def time_pages(folder: Path) -> None:
    started, browser = perf_counter(), requests.Session()
    browser.trust_env = False
    with serving(folder) as server:
        seconds, megabytes = perf_counter() - started, server.process.memory_info().rss / 2**20
        print(f"{seconds:6.2f} s until it is ready, with {megabytes:.0f} MB")
        browser.get(server.admin, allow_redirects=False, timeout=600)
        for page in PAGES:
            first, again = (browser.get(f"http://127.0.0.1:{server.port}{page}", timeout=600) for _ in range(2))
            again.raise_for_status()
            times = f"{first.elapsed.total_seconds():6.2f} s, then {again.elapsed.total_seconds():6.3f} s"
            print(f"{times}   {len(again.content) / 1000:5,.0f} kB   {page}")


if __name__ == "__main__":
    options = parser_of_sizes(__doc__).parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            time_pages(study_of(size, Path(scratch), options.keep))
