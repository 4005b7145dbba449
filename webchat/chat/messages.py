"""The worker's protocol, apart from its transport: the messages that a worker sends, and what each changes."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from analysis.log.batches import get_batch
from analysis.log.problems import add_problem, problems_of
from analysis.log.records import DialogueRow, add_survey, current_dialogue, load_dialogue
from analysis.log.visits import note_activity
from simulator.dialogue.record import Dialogue, Ending
from simulator.tasks.task import TURNS_BEFORE_GIVING_UP
from webchat.chat import visits
from webchat.chat.dialogues import Dialogues
from webchat.chat.first_answers import FirstAnswers
from webchat.chat.protocol import (
    MAX_TEXT,
    Here,
    InStage,
    Json,
    Message,
    Next,
    Problem,
    Refusal,
    Say,
    Survey,
    Withdraw,
    read,
    released,
    stale,
)
from webchat.chat.state import state_of
from webchat.loop.commits import GroupCommit
from webchat.loop.queues import Queues
from webchat.review.forgetting import clear_old_copies, erase
from webchat.study import survey
from webchat.study.settings import settings_of

M = TypeVar("M", bound=Message)

MAX_PROBLEMS = 20


class MessageHandler:
    """Handles each kind of message that a worker sends. docs/architecture.md gives their fields."""

    def __init__(self, dialogues: Dialogues) -> None:
        self.log, self.dialogues = dialogues.log, dialogues
        self.commits, self.answers = GroupCommit(self.log), FirstAnswers(dialogues)
        self.queues = Queues()  # by visit: a message waits for the same worker's earlier ones, from any tab

    def state(self, visit: int) -> Json:
        """Give all that the worker's page shows."""
        return state_of(self.dialogues, visit)

    def say(self, visit: int, data: Any) -> Json:
        """Take a turn, and give the system's reply."""
        message = read(Say, data)
        with self.queues.turn_in(visit):
            answered = None if self.answers.find(visit, message) else self._answer(visit, message)
            return self._once(visit, message, partial(self._record, answered))

    def next(self, visit: int, data: Any) -> Json:
        """End the stage, and give the new state."""
        message = read(Next, data)
        with self.queues.turn_in(visit):
            reviewed = None if self.answers.find(visit, message) else self._review(visit, message)
            return self._once(visit, message, partial(self._next, reviewed))

    def survey(self, visit: int, data: Any) -> Json:
        """Take a task's survey, and give the new state."""
        with self.queues.turn_in(visit):
            return self._once(visit, read(Survey, data), self._survey)

    def problem(self, visit: int, data: Any) -> Json:
        """Take a report of a problem."""
        return self._once(visit, read(Problem, data), self._problem)

    def withdraw(self, visit: int, data: Any) -> Json:
        """End the visit early, and give the last state."""
        with self.queues.turn_in(visit):
            answer = self._once(visit, message := read(Withdraw, data), self._withdraw)
            if not message.erase:
                return answer
            clear_old_copies(self.log)
            return answer and self.state(visit)  # whose notice says how far the erasure has got

    def here(self, visit: int, data: Any) -> Json:
        """Note a sign of life."""
        self.commits.run(partial(note_activity, self.log, visit, read(Here, data or {}).away))
        return {}

    def _once(self, visit: int, message: M, handle: Callable[[int, M], Json]) -> Json:
        """Handle a message and commit it with its answer, so that sending it again changes nothing."""

        def write() -> Json:
            if (first_answer := self.answers.find(visit, message)) is not None:
                return first_answer
            note_activity(self.log, visit, message.away)
            answer = handle(visit, message)
            self.answers.keep(visit, message, answer)
            return answer

        return self.commits.run(write)

    def _answer(self, visit: int, message: Say) -> tuple[DialogueRow, Dialogue]:
        """Take the turn. That may be slow, so it comes before the transaction that records it."""
        if not message.text.strip():
            raise Refusal("empty", "Please type a message first.")
        if len(message.text) > MAX_TEXT:
            raise Refusal("too_long", f"Sorry, that is too long. Please keep a message under {MAX_TEXT} characters.")
        row = self._at_stage(visit, message)
        return row, self.dialogues.take_turn(row, message.text)

    def _record(self, answered: tuple[DialogueRow, Dialogue] | None, visit: int, message: Say) -> Json:
        row = self._at_stage(visit, message)
        if answered is None or answered[0] != row:
            raise stale()
        self.dialogues.record_turn(row, dialogue := answered[1], message)
        return {"text": dialogue.turns[-1].reply}

    def _review(self, visit: int, message: Next) -> tuple[DialogueRow, Dialogue]:
        """Make the stage ready for its judges. That too may be slow."""
        row = self._at_stage(visit, message)
        dialogue = load_dialogue(self.log, row.id)
        if message.found and not dialogue.can_finish:
            raise Refusal("too_soon", "Please send the assistant a message first.")
        if not message.found and not dialogue.can_give_up:
            raise Refusal("too_soon", f"Please try {TURNS_BEFORE_GIVING_UP} messages before you give up.")
        self.dialogues.review(dialogue)
        return row, dialogue

    def _next(self, reviewed: tuple[DialogueRow, Dialogue] | None, visit: int, message: Next) -> Json:
        row = self._at_stage(visit, message)
        if reviewed is None or reviewed[0] != row:
            raise stale()
        dialogue = reviewed[1]
        ending: Ending = "found" if message.found else "system_error" if dialogue.has_broken_down else "gave_up"
        if message.option and message.option > len(dialogue.option_names):
            raise Refusal("bad_option", "Sorry, that is not one of the options now. Please choose again.")
        self.dialogues.end_stage(row, dialogue, ending, message.answer, message.option)
        return self.state(visit)

    def _survey(self, visit: int, message: Survey) -> Json:
        """Any question may be left out, since nobody is kept from their code by a survey."""
        row = self._at_task(visit, message.task)
        if row.status == "active":
            raise Refusal("too_soon", "The survey comes after the last step of the task.")
        batch = get_batch(self.log, row.batch)
        questions = settings_of(batch).questions
        for name, answer in message.answers.items():
            if not survey.fits(questions, name, answer):
                raise Refusal("bad_answer", f"Sorry, {answer!r:.60} is not one of the choices for {name!r}.")
        add_survey(self.log, row.id, message.answers)
        theirs = visits.visit_by_id(self.log, visit)
        if row.position == batch["tasks"] or not self.dialogues.try_to_start(theirs, row.position + 1):
            visits.finish(self.log, theirs)
        return self.state(visit)

    def _problem(self, visit: int, message: Problem) -> Json:
        if len(problems_of(self.log, visit)) >= MAX_PROBLEMS:
            raise Refusal("too_many", "We have your earlier reports, and cannot take any more. Thank you.")
        add_problem(self.log, visits.visit_by_id(self.log, visit), message.text)
        return {}

    def _withdraw(self, visit: int, message: Withdraw) -> Json:
        self.dialogues.leave(theirs := visits.visit_by_id(self.log, visit), "withdrawn")
        if message.erase:
            erase(self.log, theirs["worker"])
        try:
            return self.state(visit)
        except Refusal:  # they had typed nothing, so there is no code to show
            return {}

    def _at_task(self, visit: int, task: int) -> DialogueRow:
        """Find the dialogue under way, if it is that task."""
        row = current_dialogue(self.log, visit, only_if_working=True)
        if not row or row.position != task:
            raise released() if visits.visit_by_id(self.log, visit)["status"] == "released" else stale()
        return row

    def _at_stage(self, visit: int, message: InStage) -> DialogueRow:
        row = self._at_task(visit, message.task)
        if row.status != "active" or row.stage != message.stage:
            raise stale()
        return row
