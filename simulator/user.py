"""The simulated user, at act level: the replies of the thesis's Table 4.5 and the patience of Table 4.4."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import ClassVar

from numpy.random import Generator

from dm.acts import Item
from dm.chance import weighted
from dm.domain import Query
from simulator import judge
from simulator.world import World

PATIENCE = {3: 0.3, 4: 0.5, 7: 0.2}
HANG_UP = 0.5  # the chance, each time that a reply goes past the user's patience

# How much is volunteered: the chance of each other slot being added, and how often the user answers so.
DIRECT, OVER, COMPLETE = 0.0, 0.5, 1.0
OPENING = {OVER: 0.8, COMPLETE: 0.2}
ANSWERING = {DIRECT: 0.7, OVER: 0.2, COMPLETE: 0.1}
NOT_UNDERSTOOD = {OVER: 0.4, COMPLETE: 0.6}
AFTER_SILENCE = {OVER: 0.9, COMPLETE: 0.1}

AFFIRM, NEGATE, NULL, BYE = Item("affirm"), Item("negate"), Item("null"), Item("bye")
TASK, ASK_DURATION = Item("inform", "task", "connection"), Item("request", "duration")
CONTENT = {(BYE,): 0.6, (ASK_DURATION,): 0.2, (Item("inform", "alternative", "next"),): 0.2}


class User:
    """A user with one goal, who knows only what the system has said."""

    def __init__(self, goal: Query, world: World, now: datetime, patience: int, rng: Generator) -> None:
        self.goal, self.world, self.now, self.patience, self.rng = goal, world, now, patience, rng
        self.told: set[str] = set()
        self.repeats: Counter[tuple[str, str]] = Counter()
        self.last_reply: list[Item] = []
        self.unmet = list(goal)  # by the last offer

    def open(self) -> list[Item]:
        """State a new goal in the middle of a conversation."""
        self.last_reply = self._inform(self.world.ontology.required, OPENING)
        return self.last_reply

    def reply(self, system: Sequence[Item]) -> list[Item] | None:
        """The answers to each kind of act in the system's turn, joined; None once the user has had enough."""
        by_act: dict[str, list[Item]] = {}
        for item in system:
            by_act.setdefault(item.act, []).append(item)
        reply: dict[Item, None] = {}
        annoyed = False
        for act, items in by_act.items():
            answer = self.REPLIES[act](self, items) if act in self.REPLIES else []
            for slot in {item.slot for item in answer if item.slot}:
                self.repeats[act, slot] += 1
                annoyed |= self.repeats[act, slot] > self.patience
            reply |= dict.fromkeys(answer)
        if BYE in reply or (annoyed and self._chance(HANG_UP)):
            return None
        self.last_reply = list(reply) or [TASK]
        return self.last_reply

    def _to_hello(self, _: list[Item]) -> list[Item]:
        if self._chance(0.3):
            return [Item("hello")]
        return [Item("hello")] * self._chance(0.5) + [TASK, *self._inform([], OPENING)]

    def _to_request(self, items: list[Item]) -> list[Item]:
        return [NULL] if self._chance(0.05) else self._inform([item.slot for item in items], ANSWERING)

    def _to_confirm(self, items: list[Item]) -> list[Item]:
        if not (wrong := self._wrong(items)):
            return [AFFIRM] + (self._inform([], OPENING, again=True) if self._chance(0.3) else [])
        if self._chance(0.2):
            return [item._replace(act="deny") for item in wrong]
        return self._correct(wrong, by_negating=0.5)

    def _to_implicit_confirm(self, items: list[Item]) -> list[Item]:
        wrong = self._wrong(items)
        return self._correct(wrong, by_negating=0.7) if wrong else [AFFIRM] * self._chance(0.5)

    def _to_select(self, items: list[Item]) -> list[Item]:
        return self._inform([items[0].slot])

    def _to_offer(self, items: list[Item]) -> list[Item]:
        self.unmet = judge.unmet(self.goal, {item.slot: item.value for item in items}, self.world, self.now)
        if wrong := [item for item in items if item.slot in self.unmet]:
            return self._correct(wrong, by_negating=0.7)
        return self._inform(self.unmet) or list(weighted(self.rng, CONTENT))

    def _to_not_understood(self, _: list[Item]) -> list[Item]:
        return self.last_reply + (self._inform([], NOT_UNDERSTOOD, again=True) if self._chance(0.6) else [])

    def _to_reqmore(self, _: list[Item]) -> list[Item]:
        if self.world.ontology.thesis_rules:
            return [NEGATE if self._chance(0.7) else ASK_DURATION]
        return self._inform(self.unmet)

    REPLIES: ClassVar[dict[str, Callable[["User", list[Item]], list[Item]]]] = {
        "hello": _to_hello,
        "request": _to_request,
        "confirm": _to_confirm,
        "implconfirm": _to_implicit_confirm,
        "select": _to_select,
        "offer": _to_offer,
        "not_understood": _to_not_understood,
        "reqmore": _to_reqmore,
        "what_to_change": _to_reqmore,
        "silence": lambda user, _: user._inform([], AFTER_SILENCE, again=True),
        "inform": lambda user, _: [BYE],
        "off_topic": lambda user, _: [BYE],
        "help": lambda user, _: [NEGATE],
        "ask_repeat": lambda user, _: [NULL],
    }

    def _inform(
        self, asked: Iterable[str], manner: dict[float, float] | None = None, again: bool = False
    ) -> list[Item]:
        """The slots asked for, and any volunteered: those not yet told or, with `again`, any."""
        slots = [self._stand_in(slot) for slot in asked]
        if eagerness := weighted(self.rng, manner) if manner else DIRECT:
            others = [slot for slot in self.goal if slot not in slots and (again or slot not in self.told)]
            slots += [slot for slot in others if self._chance(eagerness)]
        self.told.update(slots)
        return [Item("inform", slot, self._value(slot)) for slot in slots]

    def _stand_in(self, slot: str) -> str:
        """Asked for a slot that the goal lacks, the user gives an equivalent, or else one with a default."""
        slots = self.world.ontology.slots
        equivalents = [name for name in (slot, slots[slot].rival, f"{slot}_rel") if name in slots]
        in_goal = [name for name in equivalents if name in self.goal]
        return (in_goal or [name for name in equivalents if slots[name].default] or equivalents)[0]

    def _value(self, slot: str) -> str:
        return self.goal.get(slot) or self.world.ontology.slots[slot].default

    def _wrong(self, items: list[Item]) -> list[Item]:
        return [
            item
            for item in items
            if not judge.agrees(item.slot, self._value(item.slot), item.value, self.world, self.now)
        ]

    def _correct(self, wrong: list[Item], by_negating: float) -> list[Item]:
        refusal = [NEGATE] if self._chance(by_negating) else [item._replace(act="deny") for item in wrong]
        return refusal + self._inform(item.slot for item in wrong)

    def _chance(self, p: float) -> bool:
        return self.rng.random() < p
