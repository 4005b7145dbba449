"""Ending visits from a command, whether or not a server is running."""

from collections.abc import Collection

from webchat.chat.dialogues import Dialogues
from webchat.chat.visits import Leaving, visit_by_id
from webchat.study.batches import Batches
from webchat.study.resources import StudyResources
from webchat.study.study_file import load_study


def end_visits(batches: Batches, visits: Collection[int], how: Leaving = "expired") -> None:
    """End visits that are under way, as the server would: their dialogues are judged, and their pay falls due.

    Args:
        batches: The study's batches.
        visits: The visits' IDs. Any that has already ended is left as it is.
        how: The status of those who had begun but not finished.

    Example:
        end_visits(batches, [work.visit for work in work_under_way(batches.log, batches.get("main"))])
    """
    if visits:  # judging needs the domain, which loads slowly
        resources = StudyResources.for_log(batches.folder, load_study(batches.folder), batches.log)
        dialogues = Dialogues(batches.log, resources)
        for visit in visits:
            with batches.log.transaction():
                dialogues.leave(visit_by_id(batches.log, visit), how)
