"""All that a worker's page shows. It never holds the condition, a verdict or, until the end, the code."""

from functools import lru_cache

from analysis.log.batches import Batch, get_batch
from analysis.log.database import Log, Row
from analysis.log.visits import (
    Visit,
)
from simulator.dialogue.loop import Dialogue
from simulator.dialogue.storage import dialogue_from_json
from simulator.tasks.task import TURNS_BEFORE_FOUND, TURNS_BEFORE_GIVING_UP
from webchat.chat.dialogues import Dialogues
from webchat.chat.protocol import Json, released
from webchat.chat.visits import visit_by_id
from webchat.pay.money import shown
from webchat.platforms.links import way_back
from webchat.review.forgetting import erasure_notice
from webchat.study.settings import settings_of

_NOTICES = {
    "turn_limit": "That step reached its limit of messages, so we have moved you on.",
    "skipped": "The assistant could not help with a step, so it was skipped. This does not affect your pay.",
    "system_error": "The assistant stopped working, so that task has ended. This does not affect your pay.",
    "expired": "Your session timed out.",
    "withdrawn": "You have stopped taking part.",
    "returned": "You gave up your place on the site that sent you here.",
}
_LAST_ENDING = "select ending from stages where dialogue = ? order by stage desc"
_NO_TASK: Json = {"task": 1, "stage": 1, "stages": 1, "card": {"now": "", "facts": [], "ask": []}, "transcript": []}


def can_finish(dialogue: Dialogue) -> bool:
    return dialogue.progress.turns >= TURNS_BEFORE_FOUND


def can_give_up(dialogue: Dialogue) -> bool:
    return dialogue.progress.turns >= TURNS_BEFORE_GIVING_UP or dialogue.progress.faulted or dialogue.has_broken_down


def state_of(dialogues: Dialogues, visit: int) -> Json:
    log, row = dialogues.log, dialogues.current(visit)
    if row["visit_status"] == "released":
        raise released()
    batch = log.rows("select tasks, settings from batches where name = ?", row["batch"])[0]
    state = _task(dialogues, row) if row["id"] else _NO_TASK  # it has been erased
    state = state | {"tasks": batch["tasks"], "questions": _questions(batch["settings"]), "code": None}
    return state if row["visit_status"] == "active" else state | _ending(log, visit_by_id(log, visit))


@lru_cache(maxsize=64)
def _questions(settings: str) -> list[Json]:
    return [question.model_dump() for question in settings_of({"settings": settings}).questions]


def _task(dialogues: Dialogues, row: Row) -> Json:
    log, dialogue = dialogues.log, dialogue_from_json(row["state"])
    stages, turns = dialogue.task.stages, dialogue.progress.turns
    stage = min(dialogue.stage_index + 1, len(stages))
    last_ending = None if turns else log.value(_LAST_ENDING, row["id"])
    first_turns = log.execute("select min(number) from turns where dialogue = ? group by stage", [row["id"]])
    return {
        "status": "survey" if dialogue.is_over else "chatting",
        "task": row["position"],
        "stage": stage,
        "stages": len(stages),
        "card": dialogues.card(dialogue, stage),
        "transcript": log.transcript(row),
        "stage_starts": [2 * number - 1 for (number,) in first_turns],
        "turns": turns,
        "can_finish": can_finish(dialogue),
        "can_give_up": can_give_up(dialogue),
        "broken_down": dialogue.has_broken_down,
        "notice": _NOTICES.get(last_ending or ""),
    }


def _ending(log: Log, visit: Visit) -> Json:
    batch = get_batch(log, visit["batch"])
    code, return_url = way_back(log, batch, visit)
    return {"status": "done", "code": code, "return_url": return_url, "notice": _farewell(log, batch, visit)}


def _farewell(log: Log, batch: Batch, visit: Visit) -> str | None:
    sentences = [erasure_notice(log)] if visit["forgotten_at"] else []
    if visit["status"] != "done":
        share = shown(visit["earned"], batch["currency"]) if visit["earned"] else None
        owed = f"You are owed {share} for the part that you did." if share else "The part that you did is recorded."
        sentences = [_NOTICES[visit["status"]], owed, *sentences]
    return " ".join(sentences) or None
