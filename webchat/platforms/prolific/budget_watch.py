"""Pausing a study on Prolific once its batch's budget has run out, so that nobody is sent to be turned away."""

import logging
from time import monotonic

from analysis.log.batches import all_batches, prolific_id
from dm.errors import InputError
from webchat.loop.threads import off_the_loop
from webchat.pay.budget import budget_of
from webchat.platforms.prolific.client import has_token
from webchat.platforms.status import change_status
from webchat.study.batches import Batches

SECONDS_BETWEEN_TRIES = 30  # after Prolific has failed

logger = logging.getLogger(__name__)


class BudgetWatch:
    """Pauses each open batch on Prolific that has a free place and cannot pay for it."""

    def __init__(self, batches: Batches) -> None:
        self.batches, self._next_try = batches, monotonic()

    def look(self) -> None:
        """Look once. Those at work carry on through a pause, both here and there."""
        if not has_token() or monotonic() < self._next_try:
            return
        log = self.batches.log
        for batch in all_batches(log):
            is_recruiting = batch["status"] == "open" and prolific_id(log, batch["name"])
            if is_recruiting and budget_of(log, batch).has_stopped_recruiting:
                self._pause(batch["name"])

    def _pause(self, name: str) -> None:
        try:
            change_status(self.batches, name, "paused", off_the_loop)
        except InputError as error:
            self._next_try = monotonic() + SECONDS_BETWEEN_TRIES
            logger.warning("The budget has run out, and pausing will be tried again. %s", error)
        else:
            logger.warning("Batch %s is paused, on Prolific too, since its budget has run out.", name)
