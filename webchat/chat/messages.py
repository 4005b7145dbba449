"""The worker's protocol, apart from its transport: the messages that a worker sends, and what each changes."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from analysis.log.problems import add_problem, problems_of
from analysis.log.records import DialogueRow, current_dialogue, load_dialogue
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
    Rating,
    Refusal,
    Say,
    Survey,
    Withdraw,
    read,
    released,
    stale,
)
from webchat.chat.state import state_of
from webchat.chat.surveys import take_rating, take_survey
from webchat.loop.commits import GroupCommit
from webchat.loop.queues import Queues
from webchat.review.forgetting import clear_old_copies, erase
from webchat.translation.translator import N_

M = TypeVar("M", bound=Message)

MAX_PROBLEMS = 20


class MessageHandler:
    """Handles each kind of message that a worker sends. docs/architecture.md gives their fields."""

    def __init__(self, dialogues: Dialogues) -> None:
        self.log, self.dialogues = dialogues.log, dialogues
        self.commits, self.first_answers = GroupCommit(self.log), FirstAnswers(dialogues)
        self.queues = Queues()  # by visit: a message waits for the same worker's earlier ones, from any tab

    def state(self, visit: int) -> Json:
        """Give all that the worker's page shows."""
        return state_of(self.dialogues, visit)

    def say(self, visit: int, data: Any) -> Json:
        """Take a turn, and give the system's reply."""
        message = read(Say, data)
        with self.queues.turn_in(visit):
            answered = None if self.first_answers.find(visit, message) else self._take_turn(visit, message)
            return self._commit_once(visit, message, partial(self._record_turn, answered))

    def next(self, visit: int, data: Any) -> Json:
        """End the stage, and give the new state."""
        message = read(Next, data)
        with self.queues.turn_in(visit):
            reviewed = None if self.first_answers.find(visit, message) else self._review(visit, message)
            return self._commit_once(visit, message, partial(self._end_stage, reviewed))

    def survey(self, visit: int, data: Any) -> Json:
        """Take the answers to a survey, and give the new state."""
        with self.queues.turn_in(visit):
            return self._commit_once(visit, read(Survey, data), self._survey)

    def rate(self, visit: int, data: Any) -> Json:
        """Take a tap on a reply. It joins no queue, so it neither waits for a turn nor holds one up."""
        return self._commit_once(visit, read(Rating, data), self._rate)

    def problem(self, visit: int, data: Any) -> Json:
        """Take a report of a problem."""
        return self._commit_once(visit, read(Problem, data), self._problem)

    def withdraw(self, visit: int, data: Any) -> Json:
        """End the visit early, and give the last state."""
        with self.queues.turn_in(visit):
            answer = self._commit_once(visit, message := read(Withdraw, data), self._withdraw)
            if not message.erase:
                return answer
            clear_old_copies(self.log)
            return answer and self.state(visit)  # whose notice says how far the erasure has got

    def here(self, visit: int, data: Any) -> Json:
        """Note a sign of life."""
        self.commits.run(partial(note_activity, self.log, visit, read(Here, data or {}).away))
        return {}

    def _commit_once(self, visit: int, message: M, handle: Callable[[int, M], Json]) -> Json:
        """Handle a message and commit it with its answer, so that sending it again changes nothing."""

        def write() -> Json:
            if (first_answer := self.first_answers.find(visit, message)) is not None:
                return first_answer
            note_activity(self.log, visit, message.away)
            answer = handle(visit, message)
            self.first_answers.keep(visit, message, answer)
            return answer

        return self.commits.run(write)

    def _take_turn(self, visit: int, message: Say) -> tuple[DialogueRow, Dialogue]:
        """Take the turn. That may be slow, so it comes before the transaction that records it."""
        if not message.text.strip():
            raise Refusal("empty", N_("Please type a message first."))
        if len(message.text) > MAX_TEXT:
            raise Refusal(
                "too_long",
                N_("Sorry, that is too long. Please keep a message under %(most)s characters."),
                most=MAX_TEXT,
            )
        row = self._at_stage(visit, message)
        return row, self.dialogues.take_turn(row, message.text)

    def _record_turn(self, answered: tuple[DialogueRow, Dialogue] | None, visit: int, message: Say) -> Json:
        """Write the turn, unless the dialogue has changed since it was taken."""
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
            raise Refusal("too_soon", N_("Please send the assistant a message first."))
        if not message.found and not dialogue.can_give_up:
            raise Refusal(
                "too_soon", N_("Please try %(fewest)s messages before you give up."), fewest=TURNS_BEFORE_GIVING_UP
            )
        self.dialogues.review(dialogue)
        return row, dialogue

    def _end_stage(self, reviewed: tuple[DialogueRow, Dialogue] | None, visit: int, message: Next) -> Json:
        row = self._at_stage(visit, message)
        if reviewed is None or reviewed[0] != row:
            raise stale()
        dialogue = reviewed[1]
        ending: Ending = "found" if message.found else "system_error" if dialogue.has_broken_down else "gave_up"
        if message.option and message.option > len(dialogue.option_names):
            raise Refusal("bad_option", N_("Sorry, that is not one of the options now. Please choose again."))
        self.dialogues.end_stage(row, dialogue, ending, message.answer, message.option)
        return self.state(visit)

    def _survey(self, visit: int, message: Survey) -> Json:
        take_survey(self.dialogues, visits.visit_by_id(self.log, visit), message)
        return self.state(visit)

    def _rate(self, visit: int, message: Rating) -> Json:
        take_rating(self.dialogues, visits.visit_by_id(self.log, visit), message)
        return {}

    def _problem(self, visit: int, message: Problem) -> Json:
        if len(problems_of(self.log, visit)) >= MAX_PROBLEMS:
            raise Refusal("too_many", N_("We have your earlier reports, and cannot take any more. Thank you."))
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

    def _at_stage(self, visit: int, message: InStage) -> DialogueRow:
        """Find the dialogue under way, if it is at the message's task and stage."""
        row = current_dialogue(self.log, visit, only_if_working=True)
        if not row or (row.status, row.position, row.stage) != ("active", message.task, message.stage):
            raise released() if visits.visit_by_id(self.log, visit)["status"] == "released" else stale()
        return row
