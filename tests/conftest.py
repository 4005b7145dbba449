import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import crowdstage
from dm import load_city

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"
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


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs the reference data {path}")
    return SHARED / path


@pytest.fixture(scope="session")
def city():
    return load_city()


class Server:
    """`crowdstage serve` in a process of its own, on a free loopback port."""

    def __init__(self, folder, prelude=""):
        self.folder, self.prelude, self.port = folder, prelude, 0
        self.start()

    def start(self):
        program = f"{self.prelude}\nimport crowdstage; crowdstage.main()"
        command = [sys.executable, "-c", program, "serve", self.folder, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ)
        self.printed = ""
        while "Researcher" not in self.printed:
            line = self.process.stdout.readline()
            assert line, "the server stopped before it was ready"
            self.printed += line
        self.admin = re.search(r"Researcher: (\S+)", self.printed)[1]
        self.url = self.admin.partition("/admin")[0]
        self.port = int(self.url.rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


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
