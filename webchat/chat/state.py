"""All that a worker's page shows. It never holds the condition, a verdict or, until the end, the code."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from analysis.log.answers import dialogues_by_position, has_survey, ratings_of
from analysis.log.batches import Batch, get_batch, prolific_study, tasks_and_settings
from analysis.log.database import Log
from analysis.log.records import DialogueRow, current_dialogue, load_words
from analysis.log.visits import Visit
from webchat.chat.dialogues import Dialogues
from webchat.chat.protocol import Json, released
from webchat.chat.visits import visit_by_id
from webchat.platforms.links import way_back
from webchat.review.forgetting import erasure_notice
from webchat.study.settings import settings_of
from webchat.study.survey import Moment, asked_at
from webchat.translation.translator import N_, Translator

_NOTICES = {
    "turn_limit": N_("That step reached its limit of messages, so we have moved you on."),
    "skipped": N_("The assistant could not help with a step, so it was skipped. This does not affect your pay."),
    "system_error": N_("The assistant stopped working, so that task has ended. This does not affect your pay."),
    "expired": N_("Your session timed out."),
    "withdrawn": N_("You have stopped taking part."),
    "returned": N_("You gave up your place on the site that sent you here."),
    "screened": N_("This study needs people with other answers, so it ends here for you. You did nothing wrong."),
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
        return state | _survey(dialogues, visit["batch"], "before")
    return state | _ending(log, get_batch(log, visit["batch"]), visit, dialogues.translator(visit["batch"]))


def moment_of(log: Log, row: DialogueRow | None) -> Moment:
    """Say which survey comes next for an active worker whose latest dialogue is `row`."""
    if not row:
        return "before"
    return "end" if row.status != "active" and has_survey(log, row.id) else "task"


def task_state(dialogues: Dialogues, batch: str, row: DialogueRow | None) -> Json:
    """Make an active worker's state, as it was when their dialogue stood at `row`."""
    tasks, settings = tasks_and_settings(dialogues.log, batch)
    translator = dialogues.translator(batch)
    state = _task(dialogues, row, translator) if row else _NO_TASK  # it has not begun, or has been erased
    if row and (on_each_reply := _questions("turn", tasks, settings, translator)):
        state |= {"turn_question": on_each_reply[0], "ratings": ratings_of(dialogues.log, row.id)[: row.turns]}
    return state | {"tasks": tasks, "questions": _questions("task", tasks, settings, translator), "code": None}


@lru_cache(maxsize=256)
def _questions(moment: Moment, tasks: int, settings: str, translator: Translator) -> list[Json]:
    asked = asked_at(moment, settings_of({"settings": settings}).questions, tasks)
    return [question.as_shown(translator) for question in asked]


def _survey(dialogues: Dialogues, batch: str, moment: Moment) -> Json:
    questions = _questions(moment, *tasks_and_settings(dialogues.log, batch), dialogues.translator(batch))
    return {"status": "survey", "when": moment, "questions": questions, "notice": None}


def _last_questions(dialogues: Dialogues, visit_id: int, batch: str) -> Json:
    """A preference comes with the worker's chats, so that the last is not the only one that they remember."""
    log = dialogues.log
    survey = _survey(dialogues, batch, "end")
    if any("type" in question for question in survey["questions"]):
        survey["chats"] = [load_words(log, one).transcript() for one in dialogues_by_position(log, visit_id).values()]
    return survey


def _task(dialogues: Dialogues, row: DialogueRow, translator: Translator) -> Json:
    dialogue = load_words(dialogues.log, row.id)
    del dialogue.turns[row.turns :], dialogue.outcomes[row.stage - 1 :]
    stages = len(dialogue.task.stages)
    turns = dialogue.turns_taken
    stage_of_turn = [one.stage for one in dialogue.turns]
    notice = _NOTICES.get(dialogue.outcomes[-1].ending) if dialogue.outcomes and not turns else None
    return {
        "status": "survey" if dialogue.is_over else "chatting",
        "task": row.position,
        "stage": min(row.stage, stages),
        "stages": stages,
        "card": _translated(dialogues.card(dialogue), dialogue.task.now, translator),
        "transcript": dialogue.transcript(),
        "stage_starts": [2 * stage_of_turn.index(stage) + 1 for stage in dict.fromkeys(stage_of_turn)],
        "turns": turns,
        "can_finish": dialogue.can_finish,
        "can_give_up": dialogue.can_give_up,
        "options": list(dialogue.option_names),
        "broken_down": dialogue.has_broken_down,
        "notice": notice and translator.gettext(notice),
    }


def _translated(card: Json, now: datetime, translator: Translator) -> Json:
    """The clock and a scenario's title are ours. The rest of a card is the domain's, in its own language."""
    if is_prose := "scenario" in card:
        card = card | {"title": translator.gettext("Your situation")}
    return card | {"now": translator.moment(now, is_prose)} if card["now"] and not translator.is_english else card


def _ending(log: Log, batch: Batch, visit: Visit, translator: Translator) -> Json:
    code, return_url = way_back(log, batch, visit)
    share = translator.money(visit["earned"] or 0, batch["currency"])
    notice = " ".join(translator.gettext(sentence, sum=share) for sentence in _farewell(log, batch, visit))
    return {"status": "done", "code": code, "return_url": return_url, "notice": notice or None}


def _farewell(log: Log, batch: Batch, visit: Visit) -> Iterator[str]:
    if visit["status"] != "done":
        yield _NOTICES[visit["status"]]
        if visit["earned"]:
            yield N_("You are owed %(sum)s for the part that you did.")
        else:
            yield N_("The part that you did is recorded.")
    if visit["forgotten_at"]:
        yield erasure_notice(log)
    if visit["status"] == "screened" and visit["earned"] and prolific_study(log, batch["name"]):
        yield N_("Prolific will ask you to return the study, and we then send that sum as a bonus.")
