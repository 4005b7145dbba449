"""A run's workers at work: a limited number at once, on a gevent loop of their own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

import gevent
from flask import Flask
from gevent.pool import Pool

from analysis.log.database import Log
from analysis.log.simulated_dialogues import count_surveyed, tokens_spent
from analysis.progress import tracked
from dm.chance import stream
from webchat.chat.contexts import ChatContext
from webchat.chat.dialogues import Dialogues
from webchat.loop.threads import Waiting, on_own_thread
from webchat.rehearsal.limits import RunLimits, RunStopped
from webchat.rehearsal.plan import Plan
from webchat.rehearsal.users import UserFactory
from webchat.rehearsal.worker import SimulatedWorker
from webchat.server.running import listening
from webchat.study.resources import StudyResources

MOVES_BETWEEN_ARRIVALS = 30  # at least, in a run that is watched, so that workers come one by one


class SimulatedCrowd:
    """Plays whatever is left of the run in a folder's log."""

    def __init__(self, resources: StudyResources, users: UserFactory, plan: Plan, log: Log) -> None:
        self.resources, self.users, self.plan = resources, users, plan
        self.limits = RunLimits(plan.max_tokens, sum(tokens_spent(log)))
        self._left = plan.dialogues - count_surveyed(log)
        self._news: SimpleQueue[bool | BaseException] = SimpleQueue()  # True for each dialogue, and False at the end

    def play(self, folder: Path, meanwhile: Callable[[], None]) -> RunStopped | None:
        """Wait until all are done, or until a limit stops them, and then give that. Ctrl-C ends it at once.

        `meanwhile` is called on this thread, several times a second.
        """
        with on_own_thread(self._working(folder)):
            for news in tracked(iter(partial(self._next_news, meanwhile), False), self._left, "Rehearsing"):
                if isinstance(news, BaseException):
                    raise news
        return self.limits.stopped

    def _next_news(self, meanwhile: Callable[[], None]) -> bool | BaseException:
        while True:
            meanwhile()
            with suppress(Empty):
                return self._news.get(timeout=0.2)

    @contextmanager
    def _working(self, folder: Path) -> Iterator[None]:
        with Log.for_writing(folder) as log:
            log.execute(f"pragma synchronous = {'normal' if self.users.can_resume else 'off'}")
            context = ChatContext("rehearsal", Dialogues(log, self.resources))
            pool = Pool(self.plan.at_once)
            with listening(self._tools_app(), "127.0.0.1", 0):
                recruiter = gevent.spawn(self._recruit, pool, context)
                try:
                    yield
                finally:
                    recruiter.kill()
                    pool.kill()

    def _tools_app(self) -> Flask:
        """For the bots that reach their tools over HTTP. Workers' messages go straight to their handler."""
        app, tools = Flask(__name__), self.resources.tools_api
        app.config.update(TOOLS_API=tools, MAX_CONTENT_LENGTH=2**16)
        app.register_blueprint(tools.blueprint)
        return app

    def _recruit(self, pool: Pool, context: ChatContext) -> None:
        wait = Waiting()
        for number in range(1, self.plan.workers + 1):
            pool.spawn(self._work, number, context, wait)
            if self.plan.pause:
                gevent.sleep(MOVES_BETWEEN_ARRIVALS * self.plan.pause / self.plan.at_once)
        pool.join()
        self._news.put(False)

    def _work(self, number: int, context: ChatContext, wait: Waiting) -> None:
        try:
            self.limits.require_room()
            rng = stream(self.plan.seed, "stand-in", number)
            worker = SimulatedWorker(f"simulated-{number}", context, self.limits, rng, self.plan.pause)
            user = self.users.make(worker, wait)
            while worker.state["status"] != "done":
                worker.do_task(user)
                self._news.put(True)
        except RunStopped as why:
            self.limits.stop(why)
        except Exception as error:
            self._news.put(error)
