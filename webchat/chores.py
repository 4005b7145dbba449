"""What the server does by the clock."""

import logging

import gevent

from webchat.chat.idleness import Idleness
from webchat.chat.sockets import Sockets
from webchat.review.forgetting import UNSCRUBBED, scrub

SECONDS_BETWEEN_ROUNDS = 1

logger = logging.getLogger(__name__)


def do_chores(sockets: Sockets) -> None:
    idleness = Idleness(sockets.venues.live.dialogues)
    while True:
        gevent.sleep(SECONDS_BETWEEN_ROUNDS)
        try:
            _round(sockets, idleness)
        except Exception:
            logger.exception("Housekeeping failed, and will be tried again")
            idleness.start_again()  # workers' messages will have failed too


def _round(sockets: Sockets, idleness: Idleness) -> None:
    live = sockets.venues.live
    for visit, seconds_left in idleness.round().items():
        if seconds_left:
            sockets.warn(visit, seconds_left)
        else:
            sockets.push_state(live, visit)
    live.dialogues.history.save_long_replays()
    if live.log.setting(UNSCRUBBED) and not live.log.value("select 1 from visits where status = 'active'"):
        scrub(live.log)  # it holds up every chat, so it waits until there are none
    live.log.execute("pragma wal_checkpoint(passive)")  # so that study.db by itself is never far behind
