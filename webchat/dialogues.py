"""Live dialogues in the log: starting one, recording its turns and stages, and closing it.

Nothing is kept in memory between messages. Each call works inside its caller's transaction, so the belief,
the noise and the learner advance with the commit or not at all.
"""

import json
import logging
import sqlite3
from collections.abc import Mapping
from importlib.metadata import version

from analysis.history import History
from analysis.log import Log, Row, timestamp
from dm.acts import written
from dm.chance import stream
from simulator.conditions import Condition
from simulator.dialogue import Dialogue, Setup, end_stage, lose_turn
from simulator.judge import JUDGE_VERSION
from simulator.outcomes import Ending
from simulator.storage import dialogue_from_json, task_from_json, to_json
from simulator.typed import Exchange, greeting, typed_turn
from webchat.assignment import assign
from webchat.materials import Materials
from webchat.settings import settings_of
from webchat.study import Study

APOLOGY = "Sorry, something went wrong on our side. Please try that again. It does not affect your pay."
PRODUCT_VERSION = version("crowdstage")

logger = logging.getLogger(__name__)


class Dialogues:
    def __init__(self, log: Log, materials: Materials) -> None:
        self.log, self.service, self.metadata, self.goals = log, materials.service, materials.metadata, materials.goals
        self.history = History(log, materials.folder)

    def current(self, worker: str) -> Row:
        return self.log.rows(
            "select dialogues.* from workers join dialogues on dialogues.id = dialogue where workers.id = ?",
            worker,
        )[0]

    def start(self, worker: str, position: int) -> None:
        log = self.log
        seat = log.rows("select seat, batches.* from workers join batches on name = batch where id = ?", worker)[0]
        study = settings_of(seat)
        block, condition = assign(study, seat["number"], seat["seat"], position)
        task = self._task(study, seat, block, position)
        dialogue = Dialogue.start(task_from_json(task["spec"]))
        number = log.value("select coalesce(max(id), 0) + 1 from dialogues")
        seed = int(stream(study.seed, "dialogue", number).integers(2**53))
        policy_version = self.history.latest_version(condition.name)
        log.table("dialogues").insert(
            {
                "id": number,
                "worker": worker,
                "batch": seat["name"],
                "position": position,
                "task": task["id"],
                "condition": condition.name,
                "status": "active",
                "seed": seed,
                "policy_version": policy_version,
                "explores": condition.learns_after(policy_version),
                "product_version": PRODUCT_VERSION,
                "judge_version": JUDGE_VERSION,
                "greeting": greeting(dialogue, self.service, seed),
                "started_at": timestamp(),
                "state": to_json(dialogue),
            }
        )
        log.execute("update workers set dialogue = ? where id = ?", [number, worker])

    def reply(self, row: Row, dialogue: Dialogue, text: str, answer: Mapping[str, str] | None) -> str:
        number = self.log.value("select count(*) + 1 from turns where dialogue = ?", row["id"])
        condition, fault = self._condition(row), None
        try:
            policy = self.history.policy(condition, row["policy_version"])
            setup = Setup(
                self.service,
                policy,
                condition.error_rate,
                bool(row["explores"]),
                condition.confusions,
                self.metadata.noise,
            )
            exchange = typed_turn(dialogue, text, self.service, setup, row["seed"], number)
        except sqlite3.Error:
            raise
        except Exception as error:  # whatever broke, it costs the worker this turn and no more
            logger.exception("Turn %s of dialogue %s failed", number, row["id"])
            dialogue, exchange, fault = (
                dialogue_from_json(row["state"]),
                Exchange([], [], [], APOLOGY),
                repr(error),
            )
            lose_turn(dialogue)
        system = dialogue.system
        offered = system.offer_in_hand if any(item.act == "offer" for item in exchange.acts) else None
        self.log.table("turns").insert(
            {
                "dialogue": row["id"],
                "number": number,
                "stage": dialogue.stage_index + 1,
                "text": text,
                "parse": written(exchange.parse),
                "nbest": json.dumps([[str(item), score] for item, score in exchange.nbest]),
                "concepts": len(exchange.parse),
                "misheard": exchange.misheard,
                "belief": json.dumps(system.belief.slots),
                "q_values": json.dumps(exchange.values) if exchange.values else None,
                "act": written(exchange.acts),
                "reply": exchange.reply,
                "offer": json.dumps(vars(offered)) if offered else None,
                "policy_version": row["policy_version"],
                "fault": fault,
                "understand_ms": exchange.understand_ms,
                "respond_ms": exchange.respond_ms,
                "at": timestamp(),
            }
        )
        if dialogue.is_out_of_turns:
            self.end_stage(row, dialogue, "turn_limit", answer)
        else:
            self._save(row, dialogue)
        return exchange.reply

    def end_stage(self, row: Row, dialogue: Dialogue, ending: Ending, answer: Mapping[str, str] | None = None) -> None:
        condition, stage = self._condition(row), dialogue.stage
        typed = {slot: answer.get(slot, "") for slot in stage.ask} if stage.ask and answer is not None else None
        for outcome in end_stage(dialogue, self.service, ending, typed):
            episode = outcome.episode(self.metadata, condition.reward)
            self.log.table("stages").insert(
                {
                    "dialogue": row["id"],
                    "stage": outcome.stage,
                    "name": dialogue.task.stages[outcome.stage - 1].name,
                    "ending": outcome.ending,
                    "turns": outcome.turns,
                    "success": outcome.success,
                    "answer": None if outcome.answer_right is None else json.dumps(typed),
                    "answer_right": outcome.answer_right,
                    "opinion": outcome.opinion,
                    "episode": json.dumps(episode._asdict()) if episode else None,
                    "skip_reason": outcome.skip_reason if row["explores"] else None,
                }
            )
        self._save(row, dialogue)
        if dialogue.is_over:
            status = "expired" if ending == "left" else "finished"
            self.log.execute(
                "update dialogues set status = ?, closed_at = ? where id = ?",
                [status, timestamp(), row["id"]],
            )
            self.history.teach(condition, row["id"])

    def _save(self, row: Row, dialogue: Dialogue) -> None:
        self.log.execute("update dialogues set state = ? where id = ?", [to_json(dialogue), row["id"]])

    def _condition(self, row: Row) -> Condition:
        return self.log.conditions()[row["condition"]]

    def _task(self, study: Study, batch: Row, block: int, position: int) -> Row:
        """A block's task is drawn when the first of its workers needs it."""
        key = {"batch": batch["name"], "block": block, "position": position}
        task = self.log.row("select * from tasks where batch = ? and block = ? and position = ?", *key.values())
        if task is None:
            spec = to_json(self.goals.staged_task(stream(study.seed, "task", batch["number"], block, position)))
            task = {"id": self.log.table("tasks").insert(key | {"spec": spec}).last_pk, "spec": spec}
        return task
