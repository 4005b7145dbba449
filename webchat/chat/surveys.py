"""Taking a worker's answers, at whichever moment they were asked, and moving the worker on."""

from analysis.log.answers import add_answers, dialogues_by_position, rate_reply
from analysis.log.batches import get_batch
from analysis.log.records import add_survey, current_dialogue
from analysis.log.visits import Visit
from webchat.chat import visits
from webchat.chat.dialogues import Dialogues
from webchat.chat.protocol import Rating, Refusal, Survey, released, stale
from webchat.chat.state import moment_of
from webchat.study.settings import settings_of
from webchat.study.survey import Question, asked_at, fits, screens_out
from webchat.translation.translator import N_


def take_survey(dialogues: Dialogues, visit: Visit, message: Survey) -> None:
    """Record the answers to the questions that a worker is at, and start their next task or end their visit.

    Any question may be left out unless it screens, since nobody is kept from their code by a survey.
    """
    if visit["status"] != "active":
        raise released() if visit["status"] == "released" else stale()
    log = dialogues.log
    batch, row = get_batch(log, visit["batch"]), current_dialogue(log, visit["id"])
    moment = moment_of(log, row)
    questions = settings_of(batch).questions
    tasks = batch["tasks"]
    if message.task != (row.position if row else 1) or message.when not in (None, moment):
        raise stale()
    if row and row.status == "active":
        raise Refusal("too_soon", N_("The survey comes after the last step of the task."))
    _require_fitting(asked := asked_at(moment, questions, tasks), message.answers)

    if row and moment == "task":
        add_survey(log, row.id, message.answers)
    else:
        add_answers(log, visit["id"], moment, message.answers)

    if screens_out(asked, message.answers):
        visits.screen_out(log, visit)
    elif not row:
        dialogues.start(visit, position=1)
    elif row.position < tasks:
        if not dialogues.try_to_start(visit, row.position + 1):
            visits.finish(log, visit)
    elif moment == "end" or not asked_at("end", questions, tasks):
        visits.finish(log, visit)


def take_rating(dialogues: Dialogues, visit: Visit, message: Rating) -> None:
    """Record a tap on a reply. It may arrive late, so any of the worker's own replies can be rated."""
    log = dialogues.log
    choices = [
        choice
        for question in settings_of(get_batch(log, visit["batch"])).questions
        if question.when == "turn"
        for choice in question.choices
    ]
    if not choices or message.choice not in (None, *choices):
        raise Refusal(
            "bad_answer",
            N_("Sorry, %(answer)s is not one of the choices for a reply."),
            answer=f"{message.choice!r:.60}",
        )
    dialogue = dialogues_by_position(log, visit["id"]).get(message.task)
    if not (dialogue and rate_reply(log, dialogue, message.turn, message.choice)):
        raise Refusal("bad_message", N_("Sorry, that task has no reply number %(number)s."), number=message.turn)


def _require_fitting(asked: list[Question], answers: dict[str, str]) -> None:
    for name, answer in answers.items():
        if not fits(asked, name, answer):
            raise Refusal(
                "bad_answer",
                N_("Sorry, %(answer)s is not one of the choices for %(question)s."),
                answer=f"{answer!r:.60}",
                question=repr(name),
            )
    if skipped := [question.label for question in asked if question.require and question.name not in answers]:
        raise Refusal("unanswered", N_("Please answer this first: %(question)s"), question=skipped[0])
