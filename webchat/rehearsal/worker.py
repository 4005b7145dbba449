"""A simulated worker, who sends the messages of the worker's protocol."""

from functools import partial
from secrets import token_hex
from typing import Any

from numpy.random import Generator

from analysis.log.records import DialogueRow, current_dialogue, load_dialogue, load_words
from analysis.log.simulated_dialogues import spoil, tokens_of_last_turn
from analysis.log.visits import visits_of
from dm.chance import pick
from simulator.users.base import EndStage, FormField, Respondent, Spoiled, User, View
from webchat.chat.contexts import ChatContext
from webchat.chat.protocol import MAX_TEXT, Join, Json
from webchat.rehearsal.limits import RunLimits

BATCH = "rehearsal"


class SimulatedWorker:
    """Takes a simulated user through a batch, as the worker's page does for a person. It runs on the server's loop."""

    def __init__(self, name: str, context: ChatContext, limits: RunLimits, rng: Generator) -> None:
        """Join the batch, unless this worker did so before the run was interrupted."""
        self.log, self.handler, self.limits, self.rng = context.log, context.handler, limits, rng
        if not visits_of(self.log, name):
            context.admission.join(BATCH, Join(worker=name, secret=name, consent=True))
        self.visit = visits_of(self.log, name)[0]["id"]
        self.state = self.handler.state(self.visit)
        self.reads_the_record = True  # if not, its user is given only the words of the turns, which is quicker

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
        answers = {} if self.dialogue.status == "spoiled" else self._survey_answers(user)
        self.state = self.handler.survey(self.visit, self._message(answers=answers))

    def _move(self, user: User) -> None:
        self.limits.require_room()
        move = EndStage(found=False) if self.state["broken_down"] else user.move(self._view())
        if isinstance(move, str):
            self.handler.say(self.visit, self._message(text=move))
            self.limits.spend(tokens_of_last_turn(self.log, self.dialogue.id))
            self.state = self.handler.state(self.visit)
        else:
            ending = self._message(found=move.found, answer=dict(move.answer), option=move.option)
            self.state = self.handler.next(self.visit, ending)

    def _survey_answers(self, user: User) -> dict[str, str]:
        fields = [FormField(one["name"], one["label"], one["choices"]) for one in self.state["questions"]]
        if not isinstance(user, Respondent):
            return {field.name: pick(self.rng, field.choices) for field in fields if field.choices}
        return user.fill_in(self._view(), fields)

    def _view(self) -> View:
        shown = {key: self.state[key] for key in View._fields if key in self.state}
        record = (load_dialogue if self.reads_the_record else load_words)(self.log, self.dialogue.id)
        return View(**shown, record=record, longest_message=MAX_TEXT)

    def _message(self, **fields: Any) -> Json:
        return {"id": token_hex(8), "task": self.state["task"], "stage": self.state["stage"], **fields}
