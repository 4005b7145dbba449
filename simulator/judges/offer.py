"""The judge of a stage with a goal."""

from collections.abc import Iterator

from dm.slots import TASK, Query
from dm.turn import MAIN, UNKNOWN_OFFER, standing_offer, topic_of
from simulator.dialogue.record import Score
from simulator.judges.base import StageRecord
from simulator.tasks.matching import unmet

UNKNOWN = Score("success", None, "The system may have made an offer that it neither looked up nor attached.")


def offer_meets_goal(record: StageRecord) -> Iterator[Score]:
    """Score `success`: the offer that stands at the end meets all of the goal."""
    if not (goal := record.stage.goal):
        return
    if not offers_are_known(record, goal):
        yield UNKNOWN
    elif not (offer := standing_offer(record.turns, topic(record, goal))):
        yield Score("success", False, "No offer stood at the end.")
    elif wrong := unmet(goal, given := offer.query | offer.found, record.domain, record.task.now):
        faults = (f"{slot} is {given.get(slot) or 'open'}, not {goal.get(slot) or 'open'}" for slot in wrong)
        yield Score("success", False, f"In the offer that stood, {'; '.join(faults)}.")
    else:
        yield Score("success", True, "The offer that stood met the goal.")


def topic(record: StageRecord, goal: Query) -> str:
    """Find the topic of a goal: the main task, or a side task such as the weather."""
    return goal[TASK] if goal.get(TASK) in record.domain.ontology.asides else MAIN


def offers_are_known(record: StageRecord, goal: Query) -> bool:
    """Say whether the turns show all that was offered for a goal. One look-up on its topic is taken as a promise."""
    if record.reports_offers or not record.outcome.turns:
        return True
    answered, wanted = [turn for turn in record.turns if not turn.fault], topic(record, goal)
    for turn in reversed(answered):
        if UNKNOWN_OFFER in turn.acts:
            return False
        looked_up = [call.query.get(TASK, MAIN) for call in turn.calls if call.query is not None]
        if wanted in (*looked_up, topic_of(turn.acts, "offer"), topic_of(turn.acts, "no_match")):
            return True
    return not answered
