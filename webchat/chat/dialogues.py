"""Live dialogues in the log: starting one, recording its turns and stages, and closing it.

Nothing is kept in memory between messages. Each call that writes works inside its caller's transaction, so the
belief, the noise and the learner advance with the commit or not at all.
"""

import json
import logging
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version

from analysis.log import Log, Row, timestamp
from dm.chance import stream
from dm.policies.learner import Episode
from simulator.conditions import Condition
from simulator.dialogue import Dialogue, Progress, Setup, end_stage, lose_turn
from simulator.dialogue.bot_turns import bot_turn
from simulator.dialogue.outcomes import Ending, Outcome
from simulator.dialogue.storage import dialogue_from_json, task_from_json, to_json
from simulator.dialogue.typed import Exchange, greeting, typed_turn
from simulator.tasks import card
from simulator.tasks.judge import JUDGE_VERSION
from webchat.assignment import assign
from webchat.chat import visits
from webchat.chat.learners import LiveHistory
from webchat.chat.pasting import pasted_from_elsewhere
from webchat.chat.protocol import Json, Say
from webchat.chat.turns import Answered, as_row
from webchat.materials import Materials
from webchat.settings import files_of, settings_of
from webchat.study import Study

APOLOGY = "Sorry, something went wrong on our side. Try again, or give up on this step. Your pay is not affected."
PRODUCT_VERSION = version("crowdstage")
_CURRENT = """
    select visits.status as visit_status, visits.batch, dialogues.id, dialogues.status, position, condition, seed,
        policy_version, explores, greeting, state
    from visits left join dialogues on dialogues.id = dialogue where visits.id = ?"""

logger = logging.getLogger(__name__)


class Dialogues:
    def __init__(self, log: Log, materials: Materials) -> None:
        self.log, self.service, self.metadata, self.goals = log, materials.service, materials.metadata, materials.goals
        self.history, self.bots = LiveHistory(log, materials.folder), materials.bots

    def current(self, visit: int) -> Row:
        return self.log.rows(_CURRENT, visit)[0]

    def card(self, dialogue: Dialogue, stage: int) -> Json:
        return card(dialogue.task, dialogue.task.stages[stage - 1], self.service, self.metadata)

    def try_to_start(self, visit: Row, position: int) -> bool:
        with _contained(f"Task {position} of visit {visit['id']} could not be started", sqlite3.Error):
            self.start(visit, position)
            return True
        return False

    def start(self, visit: Row, position: int) -> None:
        log, batch = self.log, self.log.rows("select * from batches where name = ?", visit["batch"])[0]
        study = settings_of(batch)
        block, condition = assign(study, batch["number"], visit["seat"], position)
        task = self._task(study, batch, block, position)
        bot = self.bots.of(log.conditions()[condition.name]) if condition.is_bot else None
        dialogue = Dialogue.start(task_from_json(task["spec"]), bot)
        number = log.value("select coalesce(max(id), 0) + 1 from dialogues")
        seed = int(stream(study.seed, "dialogue", number).integers(2**53))
        policy_version = self.history.latest_version(condition.name)
        log.insert(
            "dialogues",
            {
                "id": number,
                "worker": visit["worker"],
                "batch": batch["name"],
                "position": position,
                "task": task["id"],
                "condition": condition.name,
                "status": "active",
                "seed": seed,
                "policy_version": policy_version,
                "explores": condition.learns_after(policy_version) and not batch["pilot"],
                "product_version": PRODUCT_VERSION,
                "judge_version": JUDGE_VERSION,
                "greeting": greeting(dialogue, self.service, seed),
                "started_at": timestamp(),
                "state": to_json(dialogue),
            },
        )
        log.execute("update visits set dialogue = ? where id = ?", [number, visit["id"]])
        self.history.prepare(condition.name, policy_version)

    def answer(self, row: Row, dialogue: Dialogue, message: Say) -> Answered:
        """It writes nothing, so it can wait for a bot, the weather or a learner with no transaction open."""
        number = self.log.value("select count(*) + 1 from turns where dialogue = ?", row["id"])
        failed, pasted = f"Turn {number} of dialogue {row['id']} failed", self._pasted(row, dialogue, message)
        turn = {"dialogue": row["id"], "number": number, "stage": message.stage, "text": message.text}
        turn |= {"pasted": pasted, "policy_version": row["policy_version"]}
        with _contained(failed) as faults:
            exchange = self._exchange(row, dialogue, message.text, number)
            if exchange.fault:
                logger.warning("%s in the bot of %r. %s", failed, row["condition"], exchange.fault)
            return Answered(row, dialogue, to_json(dialogue), turn | as_row(exchange, dialogue.system))
        lose_turn(dialogue := dialogue_from_json(row["state"]))
        apology = Exchange([], [], [], APOLOGY, fault=faults[0])
        return Answered(row, dialogue, to_json(dialogue), turn | as_row(apology, dialogue.system))

    def record(self, answered: Answered, answer_so_far: Mapping[str, str] | None) -> None:
        self.log.insert("turns", answered.turn)
        if answered.dialogue.is_out_of_turns:
            self.end_stage(answered.follows, answered.dialogue, "turn_limit", answer_so_far)
        else:
            self._save(answered.follows, answered.state)

    def end_stage(self, row: Row, dialogue: Dialogue, ending: Ending, answer: Mapping[str, str] | None = None) -> None:
        condition, stage, number = self._condition(row), dialogue.stage, dialogue.stage_index + 1
        typed = {slot: answer.get(slot, "") for slot in stage.ask} if stage.ask and answer is not None else None
        for outcome, episode in self._judge(row, dialogue, ending, typed):
            self.log.insert(
                "stages",
                {
                    "dialogue": row["id"],
                    "stage": outcome.stage,
                    "name": dialogue.task.stages[outcome.stage - 1].name,
                    "ending": outcome.ending,
                    "turns": outcome.turns,
                    "success": outcome.success if outcome.is_judged else None,
                    "answer": json.dumps(typed) if typed is not None and outcome.stage == number else None,
                    "answer_right": outcome.answer_right,
                    "opinion": outcome.opinion,
                    "episode": json.dumps(episode._asdict()) if episode else None,
                    "skip_reason": outcome.skip_reason if row["explores"] else None,
                },
            )
        self._save(row, to_json(dialogue))
        if dialogue.is_over:
            self.log.execute(
                "update dialogues set status = 'finished', closed_at = ? where id = ?", [timestamp(), row["id"]]
            )
            if row["explores"]:
                self.history.teach(condition, row["id"])

    def leave(self, visit: Row, how: visits.Leaving) -> None:
        """End a visit before its time. The dialogue stays in the log, with its remaining stages as failures."""
        if visit["status"] != "active":
            return
        visits.leave(self.log, visit, how)
        if (row := self.current(visit["id"]))["status"] == "active":
            self.end_stage(row, dialogue_from_json(row["state"]), "left")
            status = "expired" if how == "expired" else "abandoned"
            self.log.execute("update dialogues set status = ? where id = ?", [status, row["id"]])

    def _judge(
        self, row: Row, dialogue: Dialogue, ending: Ending, typed: Mapping[str, str] | None
    ) -> list[tuple[Outcome, Episode | None]]:
        """If judging fails, the task ends there, so that the worker is not held in it."""
        stage, stages, turns = dialogue.stage_index + 1, len(dialogue.task.stages), dialogue.progress.turns
        with _contained(f"Stage {stage} of dialogue {row['id']} could not be judged") as faults:
            outcomes = end_stage(dialogue, self.service, ending, typed)
            return [(outcome, outcome.episode(self.metadata, self._condition(row).reward)) for outcome in outcomes]
        self.log.execute("update turns set fault = ? where dialogue = ? and stage = ?", [*faults, row["id"], stage])
        dialogue.stage_index, dialogue.progress = stages, Progress()
        unplayed: Ending = "not_reached" if ending == "left" else "skipped"
        later = [Outcome(number, unplayed, 0, False) for number in range(stage + 1, stages + 1)]
        return [(outcome, None) for outcome in (Outcome(stage, ending, turns, False, skip_reason="fault"), *later)]

    def _save(self, row: Row, state: str) -> None:
        self.log.execute("update dialogues set state = ? where id = ?", [state, row["id"]])

    def _exchange(self, row: Row, dialogue: Dialogue, text: str, number: int) -> Exchange:
        condition = self._condition(row)
        if dialogue.bot:
            return bot_turn(dialogue, text, self.bots.setup(condition), row["seed"], number)
        policy, explores = self.history.policy(condition, row["policy_version"]), bool(row["explores"])
        setup = Setup(self.service, policy, condition.error_rate, explores, condition.confusions, self.metadata.noise)
        return typed_turn(dialogue, text, self.service, setup, row["seed"], number)

    def _pasted(self, row: Row, dialogue: Dialogue, message: Say) -> str | None:
        if not message.pasted:
            return None
        return pasted_from_elsewhere(message, self.card(dialogue, dialogue.stage_index + 1), self.log.transcript(row))

    def _condition(self, row: Row) -> Condition:
        return self.log.conditions()[row["condition"]]

    def _task(self, study: Study, batch: Row, block: int, position: int) -> Row:
        """A block's task is drawn when the first of its workers needs it."""
        key = {"batch": batch["name"], "block": block, "position": position}
        task = self.log.row("select * from tasks where batch = ? and block = ? and position = ?", *key.values())
        if task is None:
            if listed := files_of(batch).tasks:
                spec = listed[(block * batch["tasks"] + position - 1) % len(listed)]
            else:
                spec = to_json(self.goals.staged_task(stream(study.seed, "task", batch["number"], block, position)))
            task = {"id": self.log.insert("tasks", key | {"spec": spec}), "spec": spec}
        return task


@contextmanager
def _contained(what_failed: str, *except_for: type[Exception]) -> Iterator[list[str]]:
    """Whatever breaks in the system under test is noted in the list, and stops there."""
    faults: list[str] = []
    try:
        yield faults
    except except_for:
        raise
    except (Exception, SystemExit) as error:
        logger.exception(what_failed)
        faults.append(repr(error))
