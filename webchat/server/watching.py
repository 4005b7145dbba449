"""`crowdstage rehearse --watch`: a monitor for a rehearsal, with no workers' pages beside it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from webchat.loop.threads import on_own_thread
from webchat.rehearsal.live_copy import LiveCopy
from webchat.server.app import create_rehearsal_app
from webchat.server.running import listening
from webchat.study.study_file import load_study


class RehearsalMonitor(NamedTuple):
    """A monitor that is being served for a rehearsal."""

    link: str  # with its key
    live_copy: LiveCopy  # for `rehearse` to keep up to date


@contextmanager
def watching(folder: Path) -> Iterator[RehearsalMonitor]:
    """Serve a monitor for a study's rehearsal, on a free port of this machine alone, until the block ends.

    Args:
        folder: The study's folder.

    Yields:
        The monitor's link, and the `live_copy` to give to `rehearse`.

    Example:
        with watching(Path("my-study")) as monitor:
            print(monitor.link)
            rehearse(Path("my-study"), workers=20, live_copy=monitor.live_copy)
    """
    title = load_study(folder).title
    with TemporaryDirectory() as scratch, on_own_thread(_serving(LiveCopy(Path(scratch)), title)) as monitor:
        yield monitor


@contextmanager
def _serving(live_copy: LiveCopy, title: str) -> Iterator[RehearsalMonitor]:
    app = create_rehearsal_app(live_copy, title, key := secrets.token_urlsafe(18))
    with app.config["MONITOR"].running(), listening(app, "127.0.0.1", 0) as server:
        yield RehearsalMonitor(f"{server.url}/admin?key={key}", live_copy)
