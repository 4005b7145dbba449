"""Erasing a person's data. What stays is what paying them needs: their ID, code, status, times, sums and flags."""

from analysis.log.database import Log
from analysis.log.erasure import UNSCRUBBED as UNSCRUBBED
from analysis.log.erasure import delete_words, empty_the_wal, scrub, size_of
from analysis.log.visits import is_anyone_working, spellings_of, visits_of
from dm.errors import InputError
from webchat.chat import visits
from webchat.review.signals import keep_flags_and_counts
from webchat.translation.translator import N_

REWRITTEN_IN_A_MOMENT = 10**7  # bytes


def forget(log: Log, worker: str, is_in_use: bool = False) -> int:
    """Erase a worker from every batch, from every learner and from the file itself, and count their dialogues.

    If the log `is_in_use` by workers and rewriting it would hold them up, UNSCRUBBED stays set for the server::

        with open_batches(Path("my-study")) as batches:
            forget(batches.log, "ann", batches.are_in_use())
    """
    with log.transaction():
        if not visits_of(log, worker):
            raise InputError(f"This study has no worker {worker!r}. See `crowdstage batch workers`.")
        dialogues = erase(log, worker)
    if not _clear_files(log, is_in_use, attempts=20) and not is_in_use:
        raise InputError(
            f"{worker!r} is erased from the tables, but another program is reading the log, so old copies of their "
            "text remain in its files. Close that program, and run this again."
        )
    return dialogues


def erase(log: Log, worker: str) -> int:
    """Erase a worker from the tables, and count their dialogues. Call it in a transaction.

    A visit that is under way ends first, with its pay.
    """
    for visit in visits_of(log, worker):
        if visit["status"] == "active":
            visits.leave(log, visit, "withdrawn")
    keep_flags_and_counts(log, worker)
    return sum(delete_words(log, spelling) for spelling in spellings_of(log, worker))


def clear_old_copies(log: Log) -> None:
    """Clear erased text from a served log's files, as far as that holds up no chat. Call it between transactions."""
    if log.setting(UNSCRUBBED):
        _clear_files(log, is_anyone_working(log))


def erasure_notice(log: Log) -> str:
    """What to tell a worker who has asked for erasure. It never claims more than has been done."""
    if log.setting(UNSCRUBBED):
        return N_(
            "What you typed has been taken out of the study. The last copies on our disk will be overwritten soon."
        )
    return N_("What you typed has been erased.")


def _clear_files(log: Log, is_in_use: bool, attempts: int = 1) -> bool:
    if is_in_use and size_of(log) > REWRITTEN_IN_A_MOMENT:
        empty_the_wal(log)  # the rows themselves were overwritten; only a rewrite is sure to reach every stray copy
        return False
    return scrub(log, attempts)
