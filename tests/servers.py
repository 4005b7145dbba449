"""A study's server for a test, on a free loopback port: in this process, or in one of its own."""

import multiprocessing
import os
import re
from contextlib import ExitStack, contextmanager

from commands import run, run_json

from analysis import Log
from tests.preloaded import run_command
from webchat.loop.threads import on_own_thread
from webchat.server.running import links, serving

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.preloaded"])


class Server:
    """`create_app` with its background jobs, on a thread of this process, so that `monkeypatch` reaches it."""

    def __init__(self, folder):
        self.folder, self.public_url, self.port = folder, "", 0
        self.start()

    def start(self):
        self.printed = self._launch()
        self.admin = re.search(r"Researcher: (\S+)", self.printed)[1]
        self.url = re.search(r"http://127.0.0.1:\d+", self.printed)[0]
        self.port = int(self.url.rpartition(":")[2])

    def kill(self):
        self._running.close()

    def restart(self, public_url=""):
        self.kill()
        self.public_url = public_url
        self.start()

    def run(self, *arguments, input=None):
        """A command on this study."""
        return run(*arguments, "--study", self.folder, input=input)

    def json(self, *arguments):
        return run_json(*arguments, "--study", self.folder)

    def rows(self, sql, *parameters):
        with Log.for_reading(self.folder) as log:
            return log.rows(sql, *parameters)

    def _launch(self):
        @contextmanager
        def announced():
            with serving(self.folder, "127.0.0.1", self.port, self.public_url) as server:
                yield links(server)

        self._running = ExitStack()
        return self._running.enter_context(on_own_thread(announced()))


class ServerProcess(Server):
    """`crowdstage serve` in a process of its own, for crashes, signals and the system's limits.

    `constants` gives new values to the product's constants, by their dotted names.
    """

    def __init__(self, folder, constants=None):
        self.constants = constants or {}
        super().__init__(folder)

    def kill(self):
        self.process.kill()
        self.process.join()
        self.output.close()

    def _launch(self):
        self.output, theirs = FORKS.Pipe(duplex=False)
        arguments = ["serve", self.folder, "--port", self.port, "--public-url", self.public_url]
        options = {"constants": self.constants, "errors": self.folder / "stderr.txt"}
        self.process = FORKS.Process(target=run_command, args=(arguments, dict(os.environ), theirs), kwargs=options)
        self.process.start()
        theirs.close()
        printed = ""
        while not re.search("Researcher.*\n", printed):
            line = os.read(self.output.fileno(), 2**16).decode()
            assert line, options["errors"].read_text()
            printed += line
        return printed
