"""All that a worker's page shows. It never holds the condition, a verdict or, until the end, the code."""

from functools import lru_cache

from analysis.log.answers import dialogues_by_position, has_survey, ratings_of
from analysis.log.batches import Batch, get_batch, prolific_study, tasks_and_settings
from analysis.log.database import Log
from analysis.log.records import DialogueRow, current_dialogue, load_words
from analysis.log.visits import Visit
from webchat.chat.dialogues import Dialogues
from webchat.chat.protocol import Json, released
from webchat.chat.visits import visit_by_id
from webchat.pay.money import shown
from webchat.platforms.links import way_back
from webchat.review.forgetting import erasure_notice
from webchat.study.settings import settings_of
from webchat.study.survey import Moment, asked_at

_NOTICES = {
    "turn_limit": "That step reached its limit of messages, so we have moved you on.",
    "skipped": "The assistant could not help with a step, so it was skipped. This does not affect your pay.",
    "system_error": "The assistant stopped working, so that task has ended. This does not affect your pay.",
    "expired": "Your session timed out.",
    "withdrawn": "You have stopped taking part.",
    "returned": "You gave up your place on the site that sent you here.",
    "screened": "This study needs people with other answers, so it ends here for you. You did nothing wrong.",
}
ENDING_KEYS = ("status", "code", "return_url", "notice")  # what the end of a visit changes in the state
_NO_TASK: Json = {"task": 1, "stage": 1, "stages": 1, "card": {"now": "", "facts": [], "ask": []}, "transcript": []}


def state_of(dialogues: Dialogues, visit_id: int) -> Json:
    """Make the state that a worker's page shows."""
    log = dialogues.log
    if row := current_dialogue(log, visit_id, only_if_working=True):
        state = task_state(dialogues, row.batch, row)
        return state | _last_questions(dialogues, visit_id, row.batch) if moment_of(log, row) == "end" else state
    if (visit := visit_by_id(log, visit_id))["status"] == "released":
        raise released()
    state = task_state(dialogues, visit["batch"], current_dialogue(log, visit_id))
    if visit["status"] == "active":
        return state | _survey(log, visit["batch"], "before")
    return state | _ending(log, get_batch(log, visit["batch"]), visit)


def moment_of(log: Log, row: DialogueRow | None) -> Moment:
    """Say which survey comes next for an active worker whose latest dialogue is `row`."""
    if not row:
        return "before"
    return "end" if row.status != "active" and has_survey(log, row.id) else "task"


def task_state(dialogues: Dialogues, batch: str, row: DialogueRow | None) -> Json:
    """Make an active worker's state, as it was when their dialogue stood at `row`."""
    tasks, settings = tasks_and_settings(dialogues.log, batch)
    state = _task(dialogues, row) if row else _NO_TASK  # it has not begun, or has been erased
    if row and (on_each_reply := _questions("turn", tasks, settings)):
        state |= {"turn_question": on_each_reply[0], "ratings": ratings_of(dialogues.log, row.id)[: row.turns]}
    return state | {"tasks": tasks, "questions": _questions("task", tasks, settings), "code": None}


@lru_cache(maxsize=256)
def _questions(moment: Moment, tasks: int, settings: str) -> list[Json]:
    """What a question requires, and its right answer, stay on the server."""
    asked = asked_at(moment, settings_of({"settings": settings}).questions, tasks)
    return [question.model_dump(include={"name", "label", "choices", "type"}, exclude_none=True) for question in asked]


def _survey(log: Log, batch: str, moment: Moment) -> Json:
    questions = _questions(moment, *tasks_and_settings(log, batch))
    return {"status": "survey", "when": moment, "questions": questions, "notice": None}


def _last_questions(dialogues: Dialogues, visit_id: int, batch: str) -> Json:
    """A preference comes with the worker's chats, so that the last is not the only one that they remember."""
    log = dialogues.log
    survey = _survey(log, batch, "end")
    if any("type" in question for question in survey["questions"]):
        survey["chats"] = [load_words(log, one).transcript() for one in dialogues_by_position(log, visit_id).values()]
    return survey


def _task(dialogues: Dialogues, row: DialogueRow) -> Json:
    dialogue = load_words(dialogues.log, row.id)
    del dialogue.turns[row.turns :], dialogue.outcomes[row.stage - 1 :]
    stages, turns, stage_of_turn = (
        len(dialogue.task.stages),
        dialogue.turns_taken,
        [one.stage for one in dialogue.turns],
    )
    return {
        "status": "survey" if dialogue.is_over else "chatting",
        "task": row.position,
        "stage": min(row.stage, stages),
        "stages": stages,
        "card": dialogues.card(dialogue),
        "transcript": dialogue.transcript(),
        "stage_starts": [2 * stage_of_turn.index(stage) + 1 for stage in dict.fromkeys(stage_of_turn)],
        "turns": turns,
        "can_finish": dialogue.can_finish,
        "can_give_up": dialogue.can_give_up,
        "options": list(dialogue.option_names),
        "broken_down": dialogue.has_broken_down,
        "notice": _NOTICES.get(dialogue.outcomes[-1].ending) if dialogue.outcomes and not turns else None,
    }


def _ending(log: Log, batch: Batch, visit: Visit) -> Json:
    code, return_url = way_back(log, batch, visit)
    return {"status": "done", "code": code, "return_url": return_url, "notice": _farewell(log, batch, visit)}


def _farewell(log: Log, batch: Batch, visit: Visit) -> str | None:
    sentences = [erasure_notice(log)] if visit["forgotten_at"] else []
    if visit["status"] != "done":
        share = shown(visit["earned"], batch["currency"]) if visit["earned"] else None
        owed = f"You are owed {share} for the part that you did." if share else "The part that you did is recorded."
        sentences = [_NOTICES[visit["status"]], owed, *sentences]
    if visit["status"] == "screened" and visit["earned"] and prolific_study(log, batch["name"]):
        sentences.append("Prolific will ask you to return the study, and we then send that sum as a bonus.")
    return " ".join(sentences) or None
