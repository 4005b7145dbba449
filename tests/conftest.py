import json
import shutil
import sqlite3
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import pytest
import time_machine
from commands import run
from commands import run_json as run_json
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright
from servers import Server, ServerProcess

from analysis import Log
from analysis.findings import predictions
from analysis.log import migrations, records
from dm import load_city
from dm.pipeline.state import State
from dm.saved_state import load_state, to_json
from webchat.chat.idleness import Idleness

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

expect.set_options(timeout=30_000)

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
QUIET_STUDY = """
[[conditions]]
name = "baseline"
policy = "handcrafted"

[[conditions]]
name = "learner"
policy = "gpsarsa"
learn = true
"""
SLOWEST = ("faults", "server", "monitor", "returning", "adaptation", "verdicts", "trust", "unhappy_paths", "tour")
SLOWEST += ("walk_throughs", "tool_studies", "translation", "release", "questions", "proxy")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no process is left to finish one alone."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in SLOWEST)


def state_of(chat):
    """The pipeline's state after a chat's last turn."""
    return load_state(chat.dialogue.state, State) if chat.dialogue.state else State(chat.now)


def empty_log():
    """A log that has no file."""
    migrations.apply(connection := sqlite3.connect(":memory:", isolation_level=None))
    return Log(connection)


def through_the_log(dialogue):
    """The dialogue as a log gives it back."""
    with empty_log() as log:
        task = log.insert("tasks", {"batch": "main", "block": 0, "position": 1, "spec": to_json(dialogue.task)})
        records.add_dialogue(log, row := records.DialogueRow(1, "ada", "main", 1, task, "baseline", 0, False), dialogue)
        for count in range(1, len(dialogue.turns) + 1):
            records.add_turn(log, row, replace(dialogue, turns=dialogue.turns[:count]), pasted=None)
        for outcome in dialogue.outcomes:
            records.add_stage(log, row.id, dialogue.task, outcome)
        return records.load_dialogue(log, row.id)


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


@pytest.fixture(scope="session", autouse=True)
def usual_simulations():
    """The most dialogues that a report usually simulates for a rate. Tests get 20, unless they ask for a number."""
    usual = predictions.MOST
    with patch.object(predictions, "MOST", 20):
        yield usual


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
    """Chromium. Its headless shell, which builds no toolbar for each profile, takes half the time."""
    on_path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with sync_playwright() as playwright:
        chromium = on_path or playwright.chromium.executable_path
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
    """The time of day for this process, and so for a server from `serve`."""

    def __init__(self, traveller):
        self.traveller, self.minutes, self.noticed = traveller, 0, None

    def skip_to(self, minutes):
        """Returns once the server has looked for idle workers. A skip of over an hour counts as downtime."""
        self.traveller.shift(timedelta(minutes=minutes - self.minutes))
        self.minutes = minutes
        eventually(lambda: self.noticed == minutes)


@pytest.fixture
def clock(monkeypatch, tmp_path):
    def round_and_tell(idleness, real=Idleness.round):
        minutes, left = clock.minutes, real(idleness)
        if idleness.dialogues.resources.folder.is_relative_to(tmp_path):  # and not the module's own server
            clock.noticed = minutes
        return left

    monkeypatch.setattr(Idleness, "round", round_and_tell)
    monkeypatch.setattr("webchat.chat.idleness.DOWNTIME", timedelta(hours=1))
    monkeypatch.setattr("webchat.server.background_jobs.SECONDS_BETWEEN_ROUNDS", 0.1)
    with time_machine.travel(datetime.now(UTC)) as traveller:
        yield (clock := Clock(traveller))


@pytest.fixture(scope="module")
def server(request, restaurants, tmp_path_factory):
    """Serves the module's `STUDY`, on the restaurants, to all of its tests."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "study.toml").write_text(restaurants + request.module.STUDY + QUIET_STUDY)
    yield (server := Server(folder))
    server.kill()


@pytest.fixture
def serve(tmp_path):
    """Serves a new study with one batch, called `main`: in this process, or with `process`, in its own."""
    servers = []

    def start(study=QUIET_STUDY, places=10, tasks=1, process=False, constants=None):
        (tmp_path / "study.toml").write_text(study)
        assert run("batch", "new", "main", "--study", tmp_path, "--places", places, "--tasks", tasks).exit_code == 0
        servers.append(ServerProcess(tmp_path, constants) if process else Server(tmp_path))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
