"""The likely cause of one failed stage, found by following each value on the card as far as it got.

    card -> typed text -> parse -> N-best -> belief -> query -> offer
       worker         SLU     noise    policy    policy   look-up

These are rules of thumb over the log. They cannot know what a worker meant, so each gives its evidence.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from rapidfuzz.fuzz import ratio

from analysis.log.evidence import TurnTrace
from dm.pipeline.acts import Item, read_items
from dm.pipeline.state import QUESTIONS
from dm.slots import TASK, ActLevelDomain, Query
from simulator.tasks import matching
from simulator.tasks.task import TURNS_BEFORE_GIVING_UP, Task

# When several values went astray, the cause that comes first here is the stage's.
CAUSES = {
    "left": "The worker left",
    "system_error": "A system error",
    "look_up": "The look-up",
    "slu": "The SLU missed it",
    "noise": "The injected noise",
    "off_task": "The worker went off task",
    "policy": "The policy",
    "bot": "The outside bot",
    # A tool domain's judge names these itself.
    "nothing_done": "Nothing was done",
    "wrong_call": "The wrong call",
    "missing_call": "A call was missing",
    "extra_call": "An extra call",
    "not_told": "The worker was not told",
    "own_judge": "The domain's own judge",
}
ALIKE = 75  # out of 100: a word and its typo

_WORD = re.compile(r"\d+|[^\W\d]+")
_QUESTION = re.compile(r"\?|\b(how|what|when|which|where|tell)\b", re.IGNORECASE)
_DENIAL = re.compile(r"\bnot\b|n't\b", re.IGNORECASE)
_read = lru_cache(maxsize=2**14)(read_items)


class Diagnosis(NamedTuple):
    """A key of CAUSES, and a sentence that says what points to it."""

    cause: str
    evidence: str


class TurnEvidence(TurnTrace):
    """A logged turn, with the questions that a diagnosis asks of it."""

    def said(self, slot: str, act: str = "inform") -> list[str]:
        """List the values that the parse gives this slot."""
        if f"{act}({slot}" not in self.parse:
            return []
        return [item.value for item in _read(self.parse) if item[:2] == (act, slot)]

    def top(self, slot: str) -> str:
        """Find the slot's value at the top of the N-best list."""
        start = f"inform({slot}="
        scores = {item[len(start) : -1]: score for item, score in json.loads(self.nbest) if item.startswith(start)}
        return _likeliest(scores)

    def seems_to_give(self, value: str) -> bool:
        """Say whether the text names this value, and does not deny it."""
        missed_denial = "deny(" not in self.parse and _DENIAL.search(self.text)
        return _mentions(self.text, value) and not missed_denial

    @property
    def query(self) -> Query:
        """What the system looked up in this turn."""
        return {item.slot: item.value for item in _read(self.act) if item.act in ("offer", "no_match") and item.slot}

    @property
    def quoted(self) -> str:
        """The turn's number and text, for a sentence."""
        return f"turn {self.number} (“{self.text}”)"


@dataclass
class FailedStage:
    """A stage that failed, with the turns that led up to its end."""

    domain: ActLevelDomain
    task: Task
    stage: int
    ending: str
    history: Sequence[TurnEvidence]  # of the dialogue, up to the end of the stage
    is_judged: bool = True

    def diagnose(self, before: Diagnosis | None) -> Diagnosis:
        """Find the likely cause. `before` is the diagnosis of the stage before, if that failed too."""
        has_left, last = self.ending in ("left", "not_reached"), self.history[-1]
        if self.ending == "system_error" or (has_left and last.fault and last.heard is not None):
            return Diagnosis("system_error", f"The bot failed at turn {last.number}, and the task ended there.")
        if has_left:
            return Diagnosis("left", f"The worker left after turn {last.number}.")
        if before and self.task.stages[self.stage - 1].ask:
            return Diagnosis(before.cause, f"It follows from stage {self.stage - 1}. {before.evidence}")
        if faulty := [turn for turn in self.turns if turn.fault]:
            return Diagnosis("system_error", f"Turn {faulty[0].number} failed on our side.")
        if not self.turns:
            return Diagnosis("policy", "No offer stood when this stage began, so it was skipped.")
        if last.heard is not None:
            return self._of_bot()
        diagnoses = [found for slot in self.task.stages[self.stage - 1].ask if (found := self._of_detail(slot))]
        return min(diagnoses or self._of_goal(), key=lambda diagnosis: list(CAUSES).index(diagnosis.cause))

    @cached_property
    def turns(self) -> list[TurnEvidence]:
        """The turns of this stage."""
        return [turn for turn in self.history if turn.stage == self.stage]

    @cached_property
    def goal(self) -> Query:
        """In a stage that asks for details, the goal that they are about."""
        return next(stage.goal for stage in reversed(self.task.stages[: self.stage]) if stage.goal)

    def _of_bot(self) -> Diagnosis:
        """Nothing inside a bot can be seen: only what it was told, and what it looked up."""
        if not self.is_judged:
            return Diagnosis("bot", "The judge was unsure of the bot's offer, and the worker did not get one.")
        if details := self.task.stages[self.stage - 1].ask:
            if not any(
                turn.said(slot, "request") or _QUESTION.search(turn.text) for turn in self.turns for slot in details
            ):
                return Diagnosis("off_task", "The worker never asked for the details.")
            return Diagnosis("bot", f"The bot did not state {' and '.join(details)} as its look-up had them.")
        if not (last := self._last_look_up):
            return Diagnosis("bot", "The bot presented nothing that it had looked up in this stage.")
        unmet = matching.unmet(self.goal, last.query, self.domain, self.task.now)
        diagnoses = [self._lost_to_bot(slot, last) for slot in unmet] or [_fruitless(last)]
        return min(diagnoses, key=lambda diagnosis: list(CAUSES).index(diagnosis.cause))

    def _lost_to_bot(self, slot: str, look_up: TurnEvidence) -> Diagnosis:
        shown = self.domain.show(slot, self._wanted(slot))
        giving = [
            turn
            for turn in self.turns
            if _mentions(turn.text, shown) or any(self._agrees(slot, value) for value in turn.said(slot))
        ]
        if not giving and slot in self.goal:
            return Diagnosis("off_task", f"The worker never gave {slot} = {shown}.")
        if giving and (last := giving[-1]).top(slot) and not self._agrees(slot, last.top(slot)):
            return Diagnosis("noise", f"{slot} = {shown} in turn {last.number} reached the bot as {last.top(slot)}.")
        return Diagnosis("bot", f"The card has {slot} = {shown}, and the look-up in turn {look_up.number} did not.")

    def _of_detail(self, slot: str) -> Diagnosis | None:
        if any(f"inform({slot}" in turn.act for turn in self.turns):
            return None
        if asking := [turn for turn in self.turns if turn.said(slot, "request")]:
            if not any(f"request({slot})" in turn.nbest for turn in asking):
                return Diagnosis("noise", f"The noise lost the question about {slot} in {asking[-1].quoted}.")
            return Diagnosis(
                "policy", f"The system heard the question about {slot} in {asking[-1].quoted}, but never answered."
            )
        for turn in self.turns:
            if "request(" not in turn.parse and (_QUESTION.search(turn.text) or _mentions(turn.text, slot)):
                return Diagnosis("slu", f"No question about {slot} was found in {turn.quoted}.")
        return Diagnosis("off_task", f"The worker never asked about {slot}.")

    def _of_goal(self) -> list[Diagnosis]:
        if last := self._last_look_up:
            if not (unmet := matching.unmet(self.goal, last.query, self.domain, self.task.now)):
                return [_fruitless(last)]
            return [self._trace(slot) or self._unused(slot) for slot in unmet]
        # With no offer, only a value that the worker tried to give, or was asked for, can have stood in the way.
        slots = [slot for slot in self.goal if slot != TASK]
        traced = {slot: found for slot in slots if (found := self._trace(slot))}
        in_the_way = [found for slot, found in traced.items() if found.cause != "off_task" or self._was_asked(slot)]
        gave_nothing = list(traced.values()) if len(traced) == len(slots) else []
        return in_the_way or gave_nothing or [self._unused(None, unheard=list(traced))]

    def _trace(self, slot: str) -> Diagnosis | None:
        """Where the card's value was lost on its way to the final belief; None if it got there."""
        wanted, believed = self._wanted(slot), self._belief.get(slot, "")
        if self._agrees(slot, believed):
            return None
        fact = f"{slot} = {self.domain.show(slot, wanted)}" if wanted else f"no {slot}"
        right = [turn for turn in self.turns if any(self._agrees(slot, value) for value in turn.said(slot))]
        since = [turn for turn in self.turns if not right or turn.number >= right[-1].number]
        for turn in reversed(since if believed else ()):
            if believed in turn.said(slot) and not turn.seems_to_give(self.domain.show(slot, believed)):
                return Diagnosis("slu", f"The card has {fact}, and {turn.quoted} was read as {believed}.")
        if not right and wanted:
            for turn in reversed(self.turns):
                if _mentions(turn.text, self.domain.show(slot, wanted)):
                    return Diagnosis("slu", f"{fact} is in {turn.quoted}, which was read as {turn.parse}.")
        for turn in reversed(since if believed else ()):
            if believed in turn.said(slot):
                return Diagnosis("off_task", f"The card has {fact}, but the worker gave {believed} in {turn.quoted}.")
        if not right:
            return Diagnosis("off_task", f"The worker never gave {fact}.") if slot in self.goal else self._kept(fact)
        for turn in reversed(right):
            if not self._agrees(slot, heard := turn.top(slot)):
                shown = self.domain.show(slot, heard) if heard else "nothing"
                return Diagnosis("noise", f"{fact} in turn {turn.number} was heard as {shown}.")
        return self._kept(fact)

    def _kept(self, fact: str) -> Diagnosis:
        return Diagnosis(
            "policy", f"The card has {fact}, which the noise did not touch, but the system kept another value."
        )

    def _unused(self, slot: str | None, unheard: Sequence[str] = ()) -> Diagnosis:
        """The system knew enough and did not act on it, or never asked for the `unheard` slots."""
        last = self.turns[-1]
        if len(self.turns) < TURNS_BEFORE_GIVING_UP and any(item.act in QUESTIONS for item in _read(last.act)):
            return Diagnosis("off_task", f"The worker stopped at turn {last.number}, with a question unanswered.")
        if slot:
            return Diagnosis(
                "policy", f"The system had {slot} right by turn {last.number}, but its last offer did not."
            )
        lacking = f" It never had the card's {' or '.join(unheard)}, and did not ask." if unheard else ""
        return Diagnosis("policy", f"The system made no offer in {len(self.turns)} turns.{lacking}")

    @cached_property
    def _last_look_up(self) -> TurnEvidence | None:
        return next((turn for turn in reversed(self.turns) if turn.offer or "no_match(" in turn.act), None)

    @cached_property
    def _belief(self) -> Query:
        return {slot: _likeliest(values) for slot, values in json.loads(self.turns[-1].belief).items()}

    def _wanted(self, slot: str) -> str:
        slots = self.domain.ontology.every_slot
        return self.goal.get(slot) or (slots[slot].default if slot in slots else "")

    def _agrees(self, slot: str, value: str) -> bool:
        return matching.agrees(slot, self._wanted(slot), value, self.domain, self.task.now)

    def _was_asked(self, slot: str) -> bool:
        return any(Item("request", slot) in _read(turn.act) for turn in self.turns[:-1])


def _fruitless(look_up: TurnEvidence) -> Diagnosis:
    result = "something else" if look_up.offer else "nothing"
    return Diagnosis("look_up", f"The query in turn {look_up.number} met the card, and found {result}.")


def _likeliest(scores: dict[str, float]) -> str:
    return max(scores, key=scores.__getitem__, default="")


def _mentions(text: str, value: str) -> bool:
    """Whether most of the value's words are in the text, give or take a typo. Its numbers must be exact."""
    typed = _WORD.findall(text.lower())
    words = [word for word in _WORD.findall(value.lower()) if word != "00"]
    found = [
        word in typed or (word.isalpha() and any(ratio(word, other) >= ALIKE for other in typed)) for word in words
    ]
    numbers = [is_there for word, is_there in zip(words, found, strict=True) if word.isdigit()]
    return all(numbers) and 2 * sum(found) >= max(len(words), 1) + (len(words) > 1 and not numbers)
