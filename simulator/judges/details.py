"""The judges of a stage that asks for details of the offer from the stage before."""

from collections.abc import Iterator

from dm.slot_domain import SlotDomain
from dm.turn import standing_offer
from simulator.dialogue.record import Score
from simulator.judges.base import StageRecord
from simulator.judges.offer import UNKNOWN, offers_are_known, topic
from simulator.tasks.matching import meets


def details_were_stated(record: StageRecord) -> Iterator[Score]:
    """Score `success`: the system stated each detail truly, of an offer that met the goal."""
    if not record.stage.ask:
        return
    goal, missing = record.task.stages[record.outcome.stage - 2].goal, dict.fromkeys(record.stage.ask)
    for count, slot, value in _statements(record):
        offer = standing_offer(record.turns[:count], topic(record, goal)) if slot in missing else None
        if offer and offer.facts.get(slot) == value and meets(goal, offer, record.domain, record.task.now):
            del missing[slot]
    if not offers_are_known(record, goal):
        yield UNKNOWN
    elif missing:
        yield Score("success", False, f"Not stated of an offer that met the goal: {', '.join(missing)}.")
    elif not record.outcome.turns:
        yield Score("success", False, "The stage had no turn.")
    else:
        yield Score("success", True, "Each detail was stated of an offer that met the goal.")


def answer_is_right(record: StageRecord) -> Iterator[Score]:
    """Score `answer_right`: each typed answer is what the system last said, even about the wrong offer."""
    domain, answer = record.domain, record.outcome.answer
    if answer is None or not isinstance(domain, SlotDomain):
        return
    told = {slot: value for _, slot, value in _statements(record)}
    if untold := ", ".join(slot for slot in answer if slot not in told):
        may_have_said = any(turn.is_free_text for turn in record.turns)
        yield Score("answer_right", None if may_have_said else False, f"We saw no statement of: {untold}.")
    elif wrong := [slot for slot, typed in answer.items() if not domain.is_right(slot, typed, told[slot])]:
        yield Score("answer_right", False, f"The system said: {', '.join(f'{slot} {told[slot]}' for slot in wrong)}.")
    else:
        yield Score("answer_right", True, "Each answer is what the system said.")


def _statements(record: StageRecord) -> Iterator[tuple[int, str, str]]:
    """Give each detail stated since the goal was set: the number of its turn, its slot and its value."""
    for count, turn in enumerate(record.turns, start=1):
        if turn.stage >= record.outcome.stage - 1:
            for act, slot, value in turn.acts:
                if act == "inform":
                    yield count, slot, value
