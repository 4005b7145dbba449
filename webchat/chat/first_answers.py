"""The answer that each message first got, which it gets again if it is sent again."""

from analysis.log.messages import Acknowledged, add_message, find_message
from analysis.log.records import current_dialogue, load_words, progress_of
from webchat.chat.dialogues import Dialogues
from webchat.chat.protocol import InTask, Json, Message, Refusal, Say
from webchat.chat.state import ENDING_KEYS, task_state
from webchat.translation.translator import N_


class FirstAnswers:
    """Keeps answers in the log. One that repeats a dialogue's record is kept as a point in that record."""

    def __init__(self, dialogues: Dialogues) -> None:
        self.log, self.dialogues = dialogues.log, dialogues

    def keep(self, visit: int, message: Message, answer: Json) -> None:
        """Record the answer to a message that has just been handled."""
        if isinstance(message, InTask) and "when" not in answer and (row := current_dialogue(self.log, visit)):
            ending = {key: answer[key] for key in ENDING_KEYS} if answer.get("status") == "done" else {}
            ratings = {"ratings": answer["ratings"]} if "ratings" in answer else {}  # which a later tap may change
            kept = Acknowledged(message.event, ending | ratings, row.id, row.turns, row.stage)
        else:
            kept = Acknowledged(message.event, answer)
        add_message(self.log, visit, message.id, kept)

    def find(self, visit: int, message: Message) -> Json | None:
        """Give the answer that a message got before, if it has been handled."""
        if not (earlier := find_message(self.log, visit, message.id)):
            return None
        event, answer, dialogue, turns, stage = earlier
        if event != message.event:
            raise Refusal("bad_message", N_("Sorry, that message's id has been used for another kind of message."))
        if dialogue is None:
            return answer
        if isinstance(message, Say):
            return {"text": load_words(self.log, dialogue).turns[turns - 1].reply}
        row = progress_of(self.log, dialogue)._replace(turns=turns, stage=stage)
        return task_state(self.dialogues, row.batch, row) | answer
