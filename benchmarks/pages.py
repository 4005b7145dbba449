"""Time the server's start and its pages: python -m benchmarks.pages [DIALOGUES ...]

The studies are those of `benchmarks.commands`. A page's first request may have to start a pool's process.
"""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

import requests

from benchmarks.commands import make_study
from benchmarks.load import serving

PAGES = [
    "/task/rehearsal?worker=new",
    "/admin",
    "/admin/batches/rehearsal",
    "/admin/batches/rehearsal/review",
    "/admin/visits/1/transcript",
    "/admin/report",
]


def time_pages(folder: Path) -> None:
    started, browser = perf_counter(), requests.Session()
    browser.trust_env = False
    with serving(folder) as server:
        print(f"{perf_counter() - started:6.2f} s until it is ready")
        browser.get(server.admin, allow_redirects=False, timeout=600)
        for page in PAGES:
            first, again = (browser.get(f"http://127.0.0.1:{server.port}{page}", timeout=600) for _ in range(2))
            again.raise_for_status()
            seconds = f"{first.elapsed.total_seconds():6.2f} s, then {again.elapsed.total_seconds():6.3f} s"
            print(f"{seconds}   {len(again.content) / 1000:5,.0f} kB   {page}")


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or ["20", "20000"]):
        with tempfile.TemporaryDirectory() as scratch:
            make_study(folder := Path(scratch) / "study", size)
            print(f"\n{size:,} dialogues")
            time_pages(folder)
