"""A token bucket for each worker. Many workers can share an address, so addresses play no part."""

from collections import OrderedDict
from time import monotonic

from webchat.chat.protocol import Refusal
from webchat.translation.translator import N_

BURST = 100
MESSAGES_A_SECOND = 5


class RateLimit:
    """Lets each worker send a burst of messages, and then a few a second."""

    def __init__(self) -> None:
        self._full_at: OrderedDict[str, float] = OrderedDict()  # the latest to spend is last

    def spend(self, worker: str) -> None:
        """Count one message, or refuse it."""
        now, buckets = monotonic(), self._full_at
        full_at = max(now, buckets.get(worker, now)) + 1 / MESSAGES_A_SECOND
        if full_at - now > BURST / MESSAGES_A_SECOND:
            raise Refusal("too_fast", N_("That is a lot of messages. Please wait a moment, then try again."), 429)
        buckets[worker] = full_at
        buckets.move_to_end(worker)
        while next(iter(buckets.values())) < now:
            buckets.popitem(last=False)
