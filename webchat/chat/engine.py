"""The heavy work of live dialogues: answering a turn, learning, and drawing a task.

None of it writes to the log. So it can wait with no transaction open, and be done again.
"""

from collections.abc import Callable
from contextlib import suppress

from tenacity import Retrying, stop_after_attempt

from analysis.log.database import Log, Row
from dm.chance import stream
from dm.pipeline.policies.own import Own
from simulator.conditions import Condition
from simulator.dialogue.bot_turns import bot_turn
from simulator.dialogue.loop import Setup
from simulator.dialogue.storage import dialogue_from_json, to_json
from simulator.dialogue.typed import typed_turn
from simulator.tasks.task import card
from webchat.chat.learners import LiveHistory
from webchat.chat.turns import Answered, answered
from webchat.loop.threads import Waiting
from webchat.study.resources import StudyResources

DRAWS = 3


class Engine:
    def __init__(self, log: Log, resources: StudyResources) -> None:
        self.log, self.resources, self.history = log, resources, LiveHistory(log, resources.folder)
        self._conditions: dict[str, Condition] = {}
        self._waiting = Waiting()

    def condition_of(self, row: Row) -> Condition:
        """Once a condition has a dialogue, only a bot's address and settings can still change."""
        if (name := row["condition"]) not in self._conditions or self._conditions[name].is_bot:
            self._conditions[name] = self.log.conditions()[name]
        return self._conditions[name]

    def answer(self, row: Row, text: str) -> Answered:
        """The next turn of the dialogue in `row`."""
        domain, noise = self.resources.domain, self.resources.metadata.noise
        dialogue, condition = dialogue_from_json(row["state"]), self.condition_of(row)
        if dialogue.bot:
            exchange = bot_turn(dialogue, text, self.resources.bots.setup(condition), row["seed"], row["next_turn"])
        else:
            policy, explores = self.history.policy(condition, row["policy_version"]), bool(row["explores"])
            if isinstance(policy, Own):
                policy.wait = self._waiting
            setup = Setup(domain, policy, condition.error_rate, explores, condition.confusions, noise)
            exchange = typed_turn(dialogue, text, domain, setup, row["seed"], row["next_turn"])
        return answered(dialogue, exchange)

    def learn(self, condition: str, version: int) -> None:
        """Bring a learner up to date ahead of time. If that fails, the turn that needs it meets the error."""
        with suppress(Exception, SystemExit):
            self.history.learner(condition, version)

    def draw_task(
        self, position: int, block: int, batch: int, seed: int, pause: Callable[[], object] = lambda: None
    ) -> str:
        """A failure is followed by another draw. Otherwise everyone who was given that seat would meet it."""
        resources, rng = self.resources, stream(seed, "task", batch, block, position)
        for attempt in Retrying(stop=stop_after_attempt(DRAWS), sleep=lambda _: None, reraise=True):
            with attempt:
                task = resources.goals.staged_task(rng, pause=pause)
                for stage in task.stages:
                    card(task, stage, resources.domain, resources.metadata)
        return to_json(task)
