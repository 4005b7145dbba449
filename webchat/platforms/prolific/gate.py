"""What the server asks Prolific, if it has the token: whether a newcomer is real, and who has returned their place.

Prolific offers a returned place again at once, so the seat has to be free here by the time that person arrives.
If Prolific cannot be reached, people are let in as far as there is room.
"""

import logging
from collections.abc import Callable
from time import monotonic
from typing import TypeVar

import gevent
from gevent.lock import Semaphore

from analysis.log.batches import prolific_id
from analysis.log.visits import person_of
from dm.errors import InputError
from webchat.chat.protocol import Refusal
from webchat.chat.sockets import Sockets
from webchat.loop.threads import off_the_loop
from webchat.platforms.prolific import submissions
from webchat.platforms.prolific.client import Prolific, ProlificError, has_token
from webchat.translation.translator import N_

T = TypeVar("T")

PATIENCE = 5  # seconds that a worker is kept waiting for Prolific
SECONDS_BETWEEN_LOOKS = 1

logger = logging.getLogger(__name__)


class Gate:
    """Checks newcomers with Prolific, for the server."""

    def __init__(self, sockets: Sockets) -> None:
        self.sockets, self.live = sockets, sockets.contexts.live
        self._looking = Semaphore()
        self._looked_at: dict[str, float] = {}

    def check_link(self, batch: str, worker: str, submission: str) -> None:
        """Refuse an ID that Prolific did not send, which would take the place of someone whom it is about to."""
        if not (study := self._study(batch)):
            return
        try:
            found = self._ask(lambda client: client.submission(submission))
        except InputError as error:
            if not (isinstance(error, ProlificError) and error.status in (400, 404)):
                logger.warning("A link could not be checked: %s", error)
                return
            found = {}
        # Prolific splits a quota or representative study into child studies, and submissions belong to those.
        is_ours = study in (found.get("study_id"), found.get("parent_study_id"))
        if not is_ours or person_of(found.get("participant") or "") != person_of(worker):
            raise Refusal(
                "unknown_link", N_("Prolific does not know this link. Please open the study from Prolific."), 403
            )

    def free_returned_seats(self, batch: str) -> None:
        """Free the seats of those who returned the study. All who are waiting share the next request."""
        if not (study := self._study(batch)):
            return
        asked_at = monotonic()
        with self._looking:
            if (last := self._looked_at.get(batch, asked_at - SECONDS_BETWEEN_LOOKS)) > asked_at:
                return
            gevent.sleep(max(0, last + SECONDS_BETWEEN_LOOKS - monotonic()))
            self._looked_at[batch] = monotonic()
            try:
                latest = self._ask(lambda client: client.submissions(study))
            except InputError as error:
                logger.warning("Returned places could not be looked up: %s", error)
                return
            submissions.record(self.live.log, batch, latest)
            for visit in submissions.free_returned_seats(self.live.dialogues, batch):
                self.sockets.push_state(self.live, visit)

    def _study(self, batch: str) -> str | None:
        return prolific_id(self.live.log, batch) if has_token() else None

    def _ask(self, question: Callable[[Prolific], T]) -> T:
        with gevent.Timeout(2 * PATIENCE, ProlificError("Prolific is slow to answer.")):
            return off_the_loop(lambda: question(Prolific(attempts=2, timeout=PATIENCE)))
