"""The judge of a stage with a goal."""

from collections.abc import Iterator, Sequence

from dm import options
from dm.slots import TASK, Offer, Query
from dm.turn import MAIN, topic_of
from simulator.dialogue.record import Score
from simulator.judges.base import StageRecord
from simulator.tasks.matching import agrees, unmet

UNSEEN = Score("success", None, "The system may have made an offer that it neither looked up nor attached.")
LEFT_OPEN = Score("success", None, "Several options stood, not all of them right, and the user did not say which.")


def offer_meets_goal(record: StageRecord) -> Iterator[Score]:
    """Score `success`: the option that stands at the end, as the user was told it, meets all of the goal."""
    if record.stage.goal:
        yield _verdict(record, record.stage.goal)


def _verdict(record: StageRecord, goal: Query) -> Score:
    if not offers_are_known(record, goal):
        return UNSEEN
    about, taken = topic(record, goal), record.outcome.taken
    if (at := options.last_presentation(record.turns, about)) is None:
        return Score("success", False, "No reply presented anything that was looked up.")
    turn, standing = record.turns[at], options.standing_options(record.turns, about)
    has_unbacked = options.has_unbacked(turn, about)
    if taken is not None:
        # The user chose from the replies as they were read then. Today's reading may not find the option in them.
        offered = [*standing, *options.open_options(record.turns)]
        standing, has_unbacked = [one for one in taken if any(options.is_same(one, other) for other in offered)], False
        if taken and not standing:
            return Score("success", False, "The user took an option that was not on offer at the end.")
    elif about == MAIN and (best := options.recommended(turn)) is not None:
        standing = [standing[best]]
    if not standing:
        unbacked = "The system presented something that no look-up returned."
        why = "The user took none of the options." if taken is not None else unbacked if has_unbacked else None
        return Score("success", False, why or "No offer stood at the end.")
    faults = [faults_of(record, goal, offer) or _as_misdescribed(record, goal, offer, at) for offer in standing]
    if all(faults):
        return Score("success", False, f"In the offer that stood, {'; '.join(faults[0])}.")
    if about == MAIN and (any(faults) or has_unbacked):  # a side task's answers do not compete
        return LEFT_OPEN
    return Score("success", True, "The offer that stood met the goal.")


def faults_of(record: StageRecord, goal: Query, offer: Offer) -> Sequence[str]:
    """Say how an offer misses the goal. If several queries found it, it is enough that one asked for the goal."""
    domain = record.domain
    now = record.task.now
    given = offer.query | offer.found
    if not (wrong := unmet(goal, given, domain, now)):
        return ()
    found = (call.offer for turn in record.turns for call in turn.calls if call.offer)
    if any(options.is_same(one, offer) and not unmet(goal, one.query | one.found, domain, now) for one in found):
        return ()
    return [f"{slot} is {given.get(slot) or 'open'}, not {goal.get(slot) or 'open'}" for slot in wrong]


def _as_misdescribed(record: StageRecord, goal: Query, offer: Offer, at: int) -> Sequence[str]:
    """Say how the reply that presented a row described it as missing the goal, when it does not."""
    turn = record.turns[at]
    return [
        f"{slot} was given as {value}, not {goal[slot]}"
        for index, (act, slot, value) in options.statements(turn)
        if act == "inform" and slot in goal and slot in offer.found and options.is_same(turn.offers[index], offer)
        if value != offer.found[slot] and not agrees(slot, goal[slot], value, record.domain, record.task.now)
    ]


def topic(record: StageRecord, goal: Query) -> str:
    """Find the topic of a goal: the main task, or a side task such as the weather."""
    return goal[TASK] if goal.get(TASK) in record.domain.ontology.asides else MAIN


def offers_are_known(record: StageRecord, goal: Query) -> bool:
    """Say whether the turns show all that was offered for a goal. One look-up on its topic is taken as a promise."""
    if record.reports_offers or not record.outcome.turns:
        return True
    answered, wanted = [turn for turn in record.turns if not turn.fault], topic(record, goal)
    for turn in reversed(answered):
        if options.UNKNOWN_OFFER in turn.acts:
            return False
        looked_up = [call.query.get(TASK, MAIN) for call in turn.calls if call.query is not None]
        if wanted in (*looked_up, topic_of(turn.acts, "offer"), topic_of(turn.acts, "no_match")):
            return True
    return not answered
