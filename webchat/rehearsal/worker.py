"""A simulated worker, who sends the messages of the worker's protocol."""

from functools import partial
from secrets import token_hex
from typing import Any

import gevent
from numpy.random import Generator

from analysis.log.batches import get_batch
from analysis.log.records import DialogueRow, current_dialogue, load_dialogue, load_words
from analysis.log.simulated_dialogues import spoil, tokens_of_last_turn
from analysis.log.visits import visits_of
from simulator.users.base import EndStage, Respondent, Spoiled, User, View
from webchat.chat.contexts import ChatContext
from webchat.chat.protocol import MAX_TEXT, Join, Json
from webchat.rehearsal.answering import random_answers, reply_fields, survey_fields
from webchat.rehearsal.limits import RunLimits
from webchat.study.settings import settings_of

BATCH = "rehearsal"


class SimulatedWorker:
    """Takes a simulated user through a batch, as the worker's page does for a person. It runs on the server's loop."""

    def __init__(self, name: str, context: ChatContext, limits: RunLimits, rng: Generator, pause: float) -> None:
        """Join the batch, unless this worker did so before the run was interrupted."""
        self.log = context.log
        self.handler = context.handler
        self.limits = limits
        self.rng = rng
        self.pause = pause  # seconds, before each move
        if not visits_of(self.log, name):
            context.admission.join(BATCH, Join(worker=name, secret=name, consent=True))
        self.visit = visits_of(self.log, name)[0]["id"]
        self.state = self.handler.state(self.visit)
        self.reads_the_record = True  # if not, its user is given only the words of the turns, which is quicker
        if self.state.get("when") == "before":
            self._answer_survey(None)

    @property
    def dialogue(self) -> DialogueRow:
        """The worker's latest dialogue."""
        row = current_dialogue(self.log, self.visit)
        assert row
        return row

    def do_task(self, user: User) -> None:
        """Do what is left of the current task, and its survey. If the user spoils it, go on to the next."""
        try:
            while self.dialogue.status == "active":
                self._move(user)
        except Spoiled as lapse:
            self.handler.commits.run(partial(spoil, self.log, self.dialogue.id, lapse.kind, str(lapse)))
            self.limits.note_ending(lapse)
        else:
            self.limits.note_ending(None)
        if self.dialogue.status == "spoiled":
            self.state = self.handler.survey(self.visit, self._message(answers={}))
        else:
            self._answer_survey(user)
        if self.state.get("when") == "end":
            self._answer_survey(user)

    def _move(self, user: User) -> None:
        if self.pause:
            gevent.sleep(self.pause)
        self.limits.require_room()
        move = EndStage(found=False) if self.state["broken_down"] else user.move(self._view())
        if isinstance(move, str):
            self.handler.say(self.visit, self._message(text=move))
            self.limits.spend(tokens_of_last_turn(self.log, self.dialogue.id))
            self.state = self.handler.state(self.visit)
        else:
            ending = self._message(found=move.found, answer=dict(move.answer), option=move.option)
            self.state = self.handler.next(self.visit, ending)

    def _answer_survey(self, user: User | None) -> None:
        """Answer the questions that the worker is at, and rate the task's replies. With no user, it is at random."""
        replies = reply_fields(self.state)
        fields = [*survey_fields(self.state), *replies.values()]
        if isinstance(user, Respondent):
            try:
                answers = user.fill_in(self._view(), fields)
            except Spoiled as lapse:  # the dialogue is over by now, and still counts
                answers = {}
                self.limits.failed_surveys.append(str(lapse))
        else:
            answers = random_answers(self.rng, fields, settings_of(get_batch(self.log, BATCH)).questions)
        for turn, field in replies.items():
            self.handler.rate(self.visit, self._message(turn=turn, choice=answers.pop(field.name, None)))
        self.state = self.handler.survey(self.visit, self._message(answers=answers))

    def _view(self) -> View:
        shown = {key: self.state[key] for key in View._fields if key in self.state}
        record = (load_dialogue if self.reads_the_record else load_words)(self.log, self.dialogue.id)
        return View(**shown, record=record, longest_message=MAX_TEXT)

    def _message(self, **fields: Any) -> Json:
        return {"id": token_hex(8), "task": self.state["task"], "stage": self.state["stage"], **fields}
