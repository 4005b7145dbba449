import json
import multiprocessing
import os
import re
import shutil
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

import crowdstage
from analysis import Log
from dm import load_city, write_whole
from tests.preloaded import run_command

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

expect.set_options(timeout=30_000)

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.preloaded"])
QUIET_STUDY = """
[[conditions]]
name = "baseline"
policy = "handcrafted"

[[conditions]]
name = "learner"
policy = "gpsarsa"
learn = true
"""


def run(*arguments, input=None):
    return CliRunner().invoke(crowdstage.main, list(map(str, arguments)), input=input, catch_exceptions=False)


def run_json(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def eventually(check):
    """What `check` gives once that is true."""
    for _ in range(1200):
        if found := check():
            return found
        time.sleep(0.05)
    raise AssertionError("it never happened")


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs the reference data {path}")
    return SHARED / path


@pytest.fixture(scope="session")
def city():
    return load_city()


@pytest.fixture(scope="session")
def restaurants(tmp_path_factory):
    """The first line of a study on a domain that loads quickly."""
    folder = tmp_path_factory.mktemp("domains") / "restaurants"
    assert run("domain", "new", ROOT / "examples" / "restaurants.csv", folder).exit_code == 0
    return f"domain = {json.dumps(str(folder))}\n"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(chromium).exists():
            pytest.skip("needs a browser: put chromium on PATH, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Opens a link in a fresh profile. The test fails on any script error or request to another host."""
    contexts, problems = [], []

    def open_(url, **options):
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on("request", lambda request: "://127.0.0.1:" in request.url or problems.append(request.url))
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert problems == []


class Clock:
    """Puts a server's clock ahead, through a file. Give the server its `prelude`."""

    def __init__(self, folder):
        self.minutes, self.noticed = folder / "minutes", folder / "noticed"
        self.minutes.write_text("0")
        self.noticed.touch()
        self.prelude = f"""
from datetime import datetime, timedelta
from pathlib import Path
import analysis.log.database, webchat.chat.idleness as idleness
ahead = Path({str(self.minutes)!r}).read_text
class Ahead(datetime):
    now = staticmethod(lambda zone: datetime.now(zone) + timedelta(minutes=int(ahead())))
def round_and_tell(self, round=idleness.Idleness.round):
    minutes, left = ahead(), round(self)
    Path({str(self.noticed)!r}).write_text(minutes)
    return left
analysis.log.database.datetime = idleness.datetime = Ahead
idleness.Idleness.round, idleness.DOWNTIME = round_and_tell, timedelta(hours=1)
"""

    def skip_to(self, minutes):
        """Returns once the server has looked for idle workers. A skip of over an hour counts as downtime."""
        write_whole(self.minutes, str(minutes).encode())
        eventually(lambda: self.noticed.read_text() == str(minutes))


class Server:
    """`crowdstage serve` in a process of its own, on a free loopback port."""

    def __init__(self, folder, prelude=""):
        self.folder, self.prelude, self.options, self.port = folder, prelude, (), 0
        self.start()

    def start(self):
        self.output, theirs = FORKS.Pipe(duplex=False)
        arguments = ["serve", self.folder, "--port", self.port, *self.options]
        self.process = FORKS.Process(target=run_command, args=(arguments, self.prelude, dict(os.environ), theirs))
        self.process.start()
        theirs.close()
        self.printed = ""
        while not re.search("Researcher.*\n", self.printed):
            line = os.read(self.output.fileno(), 2**16).decode()
            assert line, "the server stopped before it was ready"
            self.printed += line
        self.admin = re.search(r"Researcher: (\S+)", self.printed)[1]
        self.url = re.search(r"http://127.0.0.1:\d+", self.printed)[0]
        self.port = int(self.url.rpartition(":")[2])

    def run(self, *arguments, input=None):
        """A command on this study."""
        return run(*arguments, "--study", self.folder, input=input)

    def json(self, *arguments):
        return run_json(*arguments, "--study", self.folder)

    def rows(self, sql, *parameters):
        with Log.for_reading(self.folder) as log:
            return log.rows(sql, *parameters)

    def restart(self, *options):
        self.kill()
        self.options = options
        self.start()

    def kill(self):
        self.process.kill()
        self.process.join()
        self.output.close()


@pytest.fixture(scope="module")
def server(request, restaurants, tmp_path_factory):
    """Serves the module's `STUDY`, on the restaurants, to all of its tests."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "study.toml").write_text(restaurants + request.module.STUDY + QUIET_STUDY)
    yield (server := Server(folder))
    server.kill()


@pytest.fixture
def serve(tmp_path):
    """Serves a new study with one batch, called `main`."""
    servers = []

    def start(study=QUIET_STUDY, places=10, tasks=1, prelude=""):
        (tmp_path / "study.toml").write_text(study)
        assert run("batch", "new", "main", "--study", tmp_path, "--places", places, "--tasks", tasks).exit_code == 0
        servers.append(Server(tmp_path, prelude))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
