"""The judges of a stage that asks for details of the offer from the stage before."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dm import options
from dm.replies.cues import has
from dm.replies.marking import is_quoted, is_right
from dm.slot_domain import SlotDomain
from dm.slots import Offer, Query
from simulator.dialogue.record import Score
from simulator.judges.base import StageRecord
from simulator.judges.offer import UNSEEN, faults_of, offers_are_known, topic


class _Told(NamedTuple):
    """One statement of a detail."""

    slot: str
    value: str
    is_rough: bool
    offer: Offer | None  # what it was said of
    rivals: Sequence[Offer]  # all that stood then

    @property
    def is_true(self) -> bool:
        return self.offer is not None and self.offer.facts.get(self.slot) == self.value


def details_were_stated(record: StageRecord) -> Iterator[Score]:
    """Score `success`: the system stated each detail truly, of an option that met the goal."""
    if not (asked := record.stage.ask):
        return
    goal = record.task.stages[record.outcome.stage - 2].goal
    statements = _statements(record)
    true = [one for one in _last_words(statements) if one.offer and (one.is_true or one.is_rough)]
    good = [one for one in true if one.offer and not faults_of(record, goal, one.offer)]
    missing = [slot for slot in asked if not any(one.slot == slot for one in good)]
    if not offers_are_known(record, goal):
        yield UNSEEN
    elif missing and all(_may_have_been_missed(record, goal, slot, statements) for slot in missing):
        yield Score("success", None, f"We saw no statement of {', '.join(missing)}, but the user typed the true value.")
    elif missing:
        yield Score("success", False, f"Not stated truly of an option that met the goal: {', '.join(missing)}.")
    elif not record.outcome.turns:
        yield Score("success", False, "The stage had no turn.")
    elif rough := [slot for slot in asked if not any(one.slot == slot and one.is_true for one in good)]:
        yield Score("success", None, f"Stated only roughly: {', '.join(rough)}.")
    elif {one.slot for one in true if one not in good and len(one.rivals) > 1} == set(asked):
        yield Score("success", None, "The details fit a right option and a wrong one, and the user took neither.")
    else:
        yield Score("success", True, "Each detail was stated of an offer that met the goal.")


def answer_is_right(record: StageRecord) -> Iterator[Score]:
    """Score `answer_right`: each typed answer is what the system last said, even about the wrong offer."""
    domain, answer = record.domain, record.outcome.answer
    if answer is None or not isinstance(domain, SlotDomain):
        return
    statements = _statements(record)
    replies = [turn.reply for turn in record.turns if turn.stage == record.outcome.stage and turn.is_free_text]
    untold, wrong = [], []
    for slot, typed in answer.items():
        about_it = [one for one in statements if one.slot == slot]
        last = [one.value for one in _last_words(about_it) if one.offer in (None, *about_it[-1].rivals)]
        if any(is_right(typed, value, domain.details[slot], replies) for value in last):
            continue
        is_unread = not any(one.is_true for one in about_it[-1:])  # so the reply may have words that we missed
        if not (is_unread and any(is_quoted(typed, reply) for reply in replies)):
            wrong += [f"{slot} {last[-1]}"] if last else []
            untold += [] if last else [slot]
    if wrong:
        yield Score("answer_right", False, f"The system said: {', '.join(wrong)}.")
    elif untold:
        may_have_said = bool(replies) and any(
            is_right(answer[slot], "", domain.details[slot]) is False for slot in untold
        )
        yield Score("answer_right", None if may_have_said else False, f"We saw no statement of: {', '.join(untold)}.")
    else:
        yield Score("answer_right", True, "Each answer is what the system said.")


def _may_have_been_missed(record: StageRecord, goal: Query, slot: str, statements: Sequence[_Told]) -> bool:
    """Say whether the user knows a detail that we found in no reply, so that it may be there in words we lack."""
    domain, typed = record.domain, (record.outcome.answer or {}).get(slot)
    if not typed or not isinstance(domain, SlotDomain) or any(one.slot == slot for one in statements):
        return False
    replies = [turn.reply.lower() for turn in record.turns if turn.stage == record.outcome.stage and turn.is_free_text]
    good = [offer for offer in options.standing_options(record.turns) if not faults_of(record, goal, offer)]
    is_known = any(is_right(typed, offer.facts.get(slot, ""), domain.details[slot]) for offer in good)
    return is_known and any(not has("ignorance", reply) for reply in replies)


def _statements(record: StageRecord) -> list[_Told]:
    """List what was stated of the asked details since the goal was set, but not of options that were passed over."""
    goal_stage, found = record.outcome.stage - 1, []
    about = topic(record, record.task.stages[goal_stage - 1].goal)
    for count, turn in enumerate(record.turns, start=1):
        for index, (act, slot, value) in options.statements(turn) if turn.stage >= goal_stage else ():
            if slot in record.stage.ask:
                stood = options.standing_options(record.turns[:count], about)
                found.append(_Told(slot, value, act == options.ROUGHLY, stood[index] if stood else None, stood))
    if all(len(one.rivals) < 2 for one in found):
        return found
    final = options.standing_options(record.turns, about)
    taken = record.earlier[-1].taken or ()
    at = options.last_presentation(record.turns, about)
    best = None if at is None else options.recommended(record.turns[at])
    kept = [one for one in final if any(options.is_same(one, other) for other in taken)]
    kept = kept or (final if best is None else [final[best]])
    return [
        one._replace(rivals=[one.offer, *kept[1:]]) if len(kept) == 1 and one.offer else one
        for one in found
        if len(one.rivals) < 2 or (one.offer and any(options.is_same(one.offer, other) for other in kept))
    ]


def _last_words(statements: Sequence[_Told]) -> list[_Told]:
    """Keep the last statement of each detail of each option. A rough figure does not undo the exact one."""
    last: list[_Told] = []
    for new in statements:
        same = [old for old in last if old.slot == new.slot and _is_same(old.offer, new.offer)]
        if not (new.is_rough and any(old.is_true for old in same)):
            last = [*(old for old in last if old not in same), new]
    return last


def _is_same(one: Offer | None, other: Offer | None) -> bool:
    """At act level, trips differ only by their queries."""
    return one == other or bool(one and other and one.record and options.is_same(one, other))
