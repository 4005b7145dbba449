"""The audit: stages dealt out for the researcher to rule on, with the condition and every verdict hidden."""

from collections.abc import Sequence

from analysis.log import verdicts
from analysis.log.database import Log, Row
from analysis.log.records import load_dialogue
from dm.chance import stream
from dm.domains.tools.logged import LoggedToolDomain, calls_in
from dm.options import is_same
from dm.slot_domain import with_slots
from dm.slots import TASK, Offer
from dm.turn import Turn
from webchat.study.resources import StudyResources

RULINGS = {"success": True, "failure": False, "unsure": None}


def next_stage(log: Log, resources: StudyResources) -> Row:
    """Gather what the audit's page shows. A coin picks the unsure or the sample, so the order tells nothing."""
    progress = verdicts.audit_progress(log)
    is_unsure = bool(stream(int(log.pseudonym("coin")[2:], 16), "audit", progress.ruled).integers(2))
    if not (dealt := verdicts.next_to_audit(log, is_unsure) or verdicts.next_to_audit(log, not is_unsure)):
        return {"progress": progress}
    dialogue, number = load_dialogue(log, dealt[0]), dealt[1]
    task, turns = dialogue.task, [turn for turn in dialogue.turns if turn.stage <= number]
    first = number - 1 if task.stages[number - 1].ask else number  # details are about the goal before
    taken = dialogue.outcomes[first - 1].taken
    return {
        "progress": progress,
        "dialogue": dealt[0],
        "stage": number,
        "cards": [resources.tasks.card(task, stage) for stage in task.stages[first - 1 : number]],
        "greeting": dialogue.greeting,
        "turns": [{"stage": turn.stage, "text": turn.text, "reply": turn.reply} for turn in turns],
        "taken": None if taken is None else [resources.domain.option_name(offer) for offer in taken],
        "found": [_described(offer, resources) for offer in _looked_up(turns)],
        "tools": _tool_work(log, task.name, number, turns) if task.stages[number - 1].scenario else None,
    }


def _looked_up(turns: Sequence[Turn]) -> list[Offer]:
    """List all that was found, the latest first, alike for a system that calls tools and one that does not."""
    found: list[Offer] = []
    for turn in reversed(turns):
        for offer in (*(call.offer for call in turn.calls if call.offer), *turn.offers):
            if not any(is_same(offer, other) for other in found):
                found.append(offer)
    return found


def _described(offer: Offer, resources: StudyResources) -> Row:
    domain = with_slots(resources.domain, "An offer", "")
    searched = (
        {} if offer.found else {domain.label(slot): domain.show(slot, value) for slot, value in offer.query.items()}
    )
    result = domain.result(offer)
    return {
        "name": offer.query.get(TASK, "").capitalize() or domain.option_name(offer),
        "searched": searched,
        "facts": {slot.replace("_", " ").capitalize(): fact for slot, fact in result["details"].items()},
        "legs": result.get("legs", ()),
    }


def _tool_work(log: Log, task: str, number: int, turns: Sequence[Turn]) -> Row:
    domain = log.simulation().domain
    assert isinstance(domain, LoggedToolDomain)
    expected = domain.tasks[task][number - 1]
    made = calls_in(turn for turn in turns if turn.stage == number)
    return {"expected": expected.calls, "says": expected.says, "made": made}
