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

import gevent

from analysis.log.batches import get_batch
from analysis.log.database import Log, Row, timestamp
from analysis.log.visits import (
    Visit,
)
from dm.chance import stream
from dm.pipeline.policies.learner import Episode
from simulator.dialogue.loop import Dialogue, Progress, end_stage, lose_turn
from simulator.dialogue.outcomes import Ending, Outcome
from simulator.dialogue.storage import dialogue_from_json, task_from_json, to_json
from simulator.dialogue.typed import Exchange, greeting
from simulator.tasks.judge import JUDGE_VERSION
from simulator.tasks.task import card
from webchat.chat import visits
from webchat.chat.engine import Engine
from webchat.chat.pasting import pasted_from_elsewhere
from webchat.chat.protocol import Json, Say, released
from webchat.chat.task_supply import TaskSupply
from webchat.chat.turns import Answered, answered
from webchat.study.assignment import assign
from webchat.study.resources import StudyResources
from webchat.study.settings import settings_of

APOLOGY = "Sorry, something went wrong on our side. Try again, or give up on this step. Your pay is not affected."
PRODUCT_VERSION = version("crowdstage")
_CURRENT = """
    select visits.status as visit_status, visits.batch, dialogues.id, dialogues.status, position, condition, seed,
        policy_version, explores, greeting, state,
        (select count(*) + 1 from stages where stages.dialogue = dialogues.id) as stage,
        (select count(*) + 1 from turns where turns.dialogue = dialogues.id) as next_turn
    from visits left join dialogues on dialogues.id = dialogue where visits.id = ?"""

logger = logging.getLogger(__name__)


class Dialogues:
    def __init__(self, log: Log, resources: StudyResources) -> None:
        self.log, self.domain, self.metadata, self.bots = log, resources.domain, resources.metadata, resources.bots
        self.engine = Engine(log, resources)
        self.history, self.tasks = self.engine.history, TaskSupply(log, self.engine)

    def current(self, visit: int) -> Row:
        if row := self.log.row(_CURRENT, visit):
            return row
        raise released()

    def card(self, dialogue: Dialogue, stage: int) -> Json:
        return card(dialogue.task, dialogue.task.stages[stage - 1], self.domain, self.metadata)

    def try_to_start(self, visit: Visit, position: int) -> bool:
        with _contained(f"Task {position} of visit {visit['id']} could not be started", sqlite3.Error):
            self.start(visit, position)
            return True
        return False

    def start(self, visit: Visit, position: int) -> None:
        log, batch = self.log, get_batch(self.log, visit["batch"])
        study = settings_of(batch)
        block, assigned = assign(study, batch["number"], visit["seat"], position)
        task, condition = self.tasks.task(batch, block, position), log.conditions()[assigned.name]
        bot = self.bots.of(condition) if condition.is_bot else None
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
                "greeting": greeting(dialogue, self.domain, seed),
                "started_at": timestamp(),
                "state": to_json(dialogue),
            },
        )
        log.execute("update visits set dialogue = ? where id = ?", [number, visit["id"]])
        if policy_version:  # while they read the card; versions then come in order, so each lesson is worked out once
            gevent.spawn(self.engine.learn, condition.name, policy_version)

    def answer(self, row: Row, text: str) -> Answered:
        """It writes nothing, and may wait."""
        condition = self.engine.condition_of(row)
        failed = f"Turn {row['next_turn']} of dialogue {row['id']} failed"
        with _contained(failed) as faults:
            turn = self.engine.answer(row, text)
            if turn.columns["fault"]:
                logger.warning("%s in the bot of %r. %s", failed, condition.name, turn.columns["fault"])
            return turn
        return _apology(row, faults[0])

    def record(self, row: Row, message: Say, turn: Answered) -> None:
        place = {"dialogue": row["id"], "number": row["next_turn"], "stage": row["stage"]}
        typed = {"text": message.text, "pasted": self._pasted(row, message)}
        self.log.insert("turns", place | typed | turn.columns | {"policy_version": row["policy_version"]})
        if turn.ends_the_stage:
            self.end_stage(row, dialogue_from_json(turn.state), "turn_limit", message.answer)
        else:
            self._save(row, turn.state)

    def tidy(self) -> None:
        for unsaved in self.history.tidy():
            self.history.keep(unsaved)

    def end_stage(self, row: Row, dialogue: Dialogue, ending: Ending, answer: Mapping[str, str] | None = None) -> None:
        condition, stage, number = self.engine.condition_of(row), dialogue.stage, dialogue.stage_index + 1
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

    def leave(self, visit: Visit, how: visits.Leaving) -> None:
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
            outcomes = end_stage(dialogue, self.domain, ending, typed)
            reward = self.engine.condition_of(row).reward
            return [(outcome, outcome.episode(self.metadata, reward)) for outcome in outcomes]
        self.log.execute("update turns set fault = ? where dialogue = ? and stage = ?", [*faults, row["id"], stage])
        dialogue.stage_index, dialogue.progress = stages, Progress()
        unplayed: Ending = "not_reached" if ending == "left" else "skipped"
        later = [Outcome(number, unplayed, 0, False) for number in range(stage + 1, stages + 1)]
        return [(outcome, None) for outcome in (Outcome(stage, ending, turns, False, skip_reason="fault"), *later)]

    def _save(self, row: Row, state: str) -> None:
        self.log.execute("update dialogues set state = ? where id = ?", [state, row["id"]])

    def _pasted(self, row: Row, message: Say) -> str | None:
        if not message.pasted:
            return None
        shown = self.card(dialogue_from_json(row["state"]), row["stage"])
        return pasted_from_elsewhere(message, shown, self.log.transcript(row))


def _apology(row: Row, fault: str) -> Answered:
    """In place of a turn that failed."""
    lose_turn(dialogue := dialogue_from_json(row["state"]))
    return answered(dialogue, Exchange([], [], [], APOLOGY, fault=fault))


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
