"""Times the demo's tour in a new folder: `python -m benchmarks.tour`. Run it on a quiet machine."""

import subprocess
import sys
import tempfile
from time import monotonic, sleep
from urllib.parse import urljoin

import requests


def time_the_tour(link: str, started: float) -> None:
    """Open the page, press its button, and wait for the monitor and the answer."""
    browser, page = requests.Session(), urljoin(link, ".")
    browser.get(link).raise_for_status()
    print(f"Command to page:   {monotonic() - started:.1f} s")
    sleep(5)  # a quick reader
    pressed = monotonic()
    browser.post(f"{page}start", headers={"Origin": urljoin(link, "/").rstrip("/")}).raise_for_status()
    for name, sign, path in (("monitor:", "<iframe", "admin"), ("report: ", "<blockquote", "report")):
        while sign not in (html := browser.get(page).text):
            assert "They had to stop" not in html
            sleep(0.3)
        browser.get(page + path).raise_for_status()
        print(f"Button to {name} {monotonic() - pressed:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        command, started = [sys.executable, "-m", "crowdstage", "demo", folder, "--port", "0"], monotonic()
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as demo:
            try:
                assert demo.stdout
                time_the_tour(demo.stdout.readline().split()[-1], started)
            finally:
                demo.terminate()
