"""Where chats take place: in the study's log, or for a preview, in a log that lives only in memory."""

import secrets
from collections.abc import Mapping

from analysis.log import credentials
from analysis.log.batches import add_batch
from analysis.log.conditions import add_condition
from analysis.log.database import Log
from analysis.log.learners import LearnerHistory
from analysis.log.visits import find_visit
from webchat.chat.admission import Admission
from webchat.chat.dialogues import Dialogues
from webchat.chat.messages import MessageHandler
from webchat.chat.protocol import Refusal
from webchat.study.resources import StudyResources
from webchat.study.settings import newest_translator, settings_of
from webchat.translation.translator import N_, Translator

PREVIEW = "preview~"  # no batch's name can begin so
PREVIEW_PLACES = 100


class ChatContext:
    """One log, with what admits workers to it and handles their messages."""

    def __init__(self, name: str, dialogues: Dialogues) -> None:
        self.name, self.log, self.dialogues = name, dialogues.log, dialogues
        self.admission, self.handler = Admission(self.dialogues), MessageHandler(self.dialogues)

    def translator(self, visit: int) -> Translator:
        """Give the translator for a visit's batch."""
        row = find_visit(self.log, visit)
        return self.dialogues.translator(row["batch"]) if row else newest_translator(self.log)


class ChatContexts:
    """The context of the study's own chats, and that of the researcher's previews."""

    def __init__(self, log: Log, resources: StudyResources) -> None:
        self.live = ChatContext("live", Dialogues(log, resources))
        self.previews = ChatContext("preview", Dialogues(log.empty_copy(), resources))
        self.default_translator = newest_translator(log)  # for a request that names no batch

    def of_batch(self, name: str) -> ChatContext:
        """Find the context that a batch belongs to."""
        return self.previews if name.startswith(PREVIEW) else self.live

    def identify(self, token: object) -> tuple[ChatContext, int]:
        """Find the context and the visit that a token opens, or refuse it."""
        for context in (self.live, self.previews):
            if isinstance(token, str) and (visits := credentials.holders(context.log, "token", token)):
                return context, visits[0]
        raise Refusal("bad_token", N_("We could not recognise this browser. Please reload the page."))

    def preview(self, batch: Mapping[str, object], condition_name: str) -> str:
        """Copy `batch` so that every task meets this condition as it stands now, and return the copy's name."""
        name = PREVIEW + secrets.token_urlsafe(12)
        log = self.previews.log
        history = self.live.dialogues.history
        original = self.live.log.conditions()[condition_name]
        condition = original.model_copy(update={"name": name, "learn": False})
        study = settings_of(batch).model_copy(update={"conditions": [condition], "batches_per_worker": PREVIEW_PLACES})
        policy = history.current_policy(original)
        with log.transaction():
            add_condition(log, condition)
            LearnerHistory(log).begin(name, policy)
            own = {"name": name, "number": secrets.randbits(48), "task_seed": secrets.randbits(48), "status": "open"}
            limits = {
                "places": PREVIEW_PLACES,
                "at_once": None,
                "budget": None,
                "id_parameter": None,
                "return_url": None,
            }
            add_batch(log, dict(batch) | own | limits | {"settings": study.model_dump_json()})
        return name
