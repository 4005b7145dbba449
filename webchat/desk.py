"""The worker's protocol, apart from its transport: `say`, `next`, `survey`, and the state that they change."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from analysis.log import Row, timestamp
from simulator.dialogue import Dialogue
from simulator.storage import dialogue_from_json
from simulator.tasks import TURNS_BEFORE_FOUND, TURNS_BEFORE_GIVING_UP, card
from webchat import survey
from webchat.dialogues import Dialogues
from webchat.protocol import MAX_TEXT, Message, Next, Refusal, Say, Survey, read

Json = dict[str, Any]
M = TypeVar("M", bound=Message)

STALE = "stale", "That step has already ended, perhaps in another tab. Here is where you are now."
RELEASED = "released", "You were away for a while before starting, so your place was offered to others."
NOTICES = {
    "turn_limit": "That step reached its limit of messages, so we have moved you on.",
    "skipped": "The assistant found nothing to ask about, so that step was skipped.",
    "expired": "Your session timed out. The work that you did is saved, and this code covers it.",
}


class Desk:
    def __init__(self, dialogues: Dialogues) -> None:
        self.log, self.dialogues = dialogues.log, dialogues

    def state(self, worker: str) -> Json:
        """All that the page shows. It never holds the condition, a verdict or, until the end, the code."""
        person = self.log.rows(
            "select workers.status, code, tasks from workers join batches on name = batch where id = ?",
            worker,
        )[0]
        if person["status"] == "released":
            raise Refusal(*RELEASED)
        row = self.dialogues.current(worker)
        dialogue = dialogue_from_json(row["state"])
        task, turns = dialogue.task, dialogue.progress.turns
        stage = min(dialogue.stage_index + 1, len(task.stages))
        done = person["status"] != "active"
        last_ending = self.log.value("select ending from stages where dialogue = ? order by stage desc", row["id"])
        return {
            "status": "done" if done else "survey" if dialogue.is_over else "chatting",
            "task": row["position"],
            "tasks": person["tasks"],
            "stage": stage,
            "stages": len(task.stages),
            "card": card(task, task.stages[stage - 1], self.dialogues.service, self.dialogues.metadata),
            "transcript": self.log.transcript(row),
            "stage_starts": [
                2 * number - 1
                for (number,) in self.log.execute(
                    "select min(number) from turns where dialogue = ? group by stage", [row["id"]]
                )
            ],
            "turns": turns,
            "can_finish": turns >= TURNS_BEFORE_FOUND,
            "can_give_up": turns >= TURNS_BEFORE_GIVING_UP,
            "notice": NOTICES.get(person["status"] if done else "" if turns else last_ending),
            "questions": survey.QUESTIONS,
            "code": person["code"] if done else None,
        }

    def say(self, worker: str, data: Any) -> Json:
        return self._once(worker, read(Say, data), self._say)

    def next(self, worker: str, data: Any) -> Json:
        return self._once(worker, read(Next, data), self._next)

    def survey(self, worker: str, data: Any) -> Json:
        return self._once(worker, read(Survey, data), self._survey)

    def _once(self, worker: str, message: M, handle: Callable[[Row, M], Json]) -> Json:
        """A message is committed with its answer, so sending it again changes nothing."""
        log, event = self.log, type(message).__name__.lower()
        with log.transaction():
            if earlier := log.row("select event, answer from messages where worker = ? and id = ?", worker, message.id):
                if earlier["event"] != event:
                    raise Refusal("bad_message", "Sorry, that message's id has been used for another kind of message.")
                first_answer: Json = json.loads(earlier["answer"])
                return first_answer
            status, row = (
                log.value("select status from workers where id = ?", worker),
                self.dialogues.current(worker),
            )
            if status != "active" or message.task != row["position"]:
                raise Refusal(*RELEASED) if status == "released" else Refusal(*STALE)
            answer = handle(row, message)
            log.execute("insert into messages values (?, ?, ?, ?)", [worker, message.id, event, json.dumps(answer)])
            log.execute("update workers set seen_at = ? where id = ?", [timestamp(), worker])
        return answer

    def _say(self, row: Row, message: Say) -> Json:
        dialogue = _at_stage(row, message.stage)
        if not message.text.strip():
            raise Refusal("empty", "Please type a message first.")
        if len(message.text) > MAX_TEXT:
            raise Refusal("too_long", f"Sorry, that is too long. Please keep a message under {MAX_TEXT} characters.")
        return {"text": self.dialogues.reply(row, dialogue, message.text, message.answer)}

    def _next(self, row: Row, message: Next) -> Json:
        dialogue = _at_stage(row, message.stage)
        if message.found and dialogue.progress.turns < TURNS_BEFORE_FOUND:
            raise Refusal("too_soon", "Please send the assistant a message first.")
        if not message.found and dialogue.progress.turns < TURNS_BEFORE_GIVING_UP:
            raise Refusal("too_soon", f"Please try {TURNS_BEFORE_GIVING_UP} messages before you give up.")
        self.dialogues.end_stage(row, dialogue, "found" if message.found else "gave_up", message.answer)
        return self.state(row["worker"])

    def _survey(self, row: Row, message: Survey) -> Json:
        if row["status"] == "active":
            raise Refusal("too_soon", "The survey comes after the last step of the task.")
        survey.check(message.answers)
        self.log.execute("update dialogues set survey = ? where id = ?", [json.dumps(message.answers), row["id"]])
        if row["position"] < self.log.value("select tasks from batches where name = ?", row["batch"]):
            self.dialogues.start(row["worker"], row["position"] + 1)
        else:
            self.log.execute(
                "update workers set status = 'done', finished_at = ? where id = ?",
                [timestamp(), row["worker"]],
            )
        return self.state(row["worker"])


def _at_stage(row: Row, stage: int) -> Dialogue:
    dialogue = dialogue_from_json(row["state"])
    if dialogue.is_over or stage != dialogue.stage_index + 1:
        raise Refusal(*STALE)
    return dialogue
