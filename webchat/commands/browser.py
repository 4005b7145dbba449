"""Opening a link that holds the monitor's key in the researcher's browser."""

import html
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import click

REDIRECT = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={link}">
<title>crowdstage</title>
<a href="{link}">Go on to crowdstage</a>
"""

browser_option = click.option("--browser/--no-browser", default=True, help="Open the link, if run from a terminal.")


def is_at_a_screen() -> bool:
    """Say whether this is a terminal with a screen. Without one, a text browser would take the terminal over."""
    has_screen = sys.platform in ("darwin", "win32") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_screen) and sys.stdout.isatty()


@contextmanager
def opened_in_browser(link: str, study: Path) -> Iterator[None]:
    """Open a link by way of a private page that redirects to it, and that is deleted when the block ends.

    Every user of a machine can read a browser's arguments, so the link is never one. The page is in the study's
    folder because a sandboxed browser, such as Ubuntu's, cannot read /tmp.
    """
    import webbrowser  # unlike click.launch, it starts a browser that Ctrl-C here will not close

    with TemporaryDirectory(prefix=".browser-", dir=study.resolve()) as private:
        page = Path(private, "open.html")
        page.write_text(REDIRECT.format(link=html.escape(link)), encoding="utf-8")
        Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()  # it waits for some browsers to end
        yield
