"""The sub-tasks of the learning-automata paper (its Table 3), derived from any ontology.

The root chooses a part of the goal, such as the flight, or presents the results. Each part chooses between its
mandatory and its optional sub-task, and those choose the act. Each sub-task sees only its own variables.
"""

from functools import cache
from typing import NamedTuple

from dm.pipeline.acts import Item
from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import confirm, in_play, offer
from dm.slots import Ontology

UNKNOWN, KNOWN, CONFIRMED = range(3)
GROUNDED = 0.9  # a value is confirmed if it is still this likely once the user has seen it, or said it again
MOST_ASKED = 9  # Table 1 counts to ten
MAX_REPEATS = 3  # times asked, from which a sub-task sees a slot as making no progress
VERBS = ("request", "implconfirm", "confirm")

State = tuple[int, ...]


class Act(NamedTuple):
    """A primitive act: a verb, and the slots that it is about."""

    verb: str
    slots: tuple[str, ...] = ()


class SubTask(NamedTuple):
    """A node of the hierarchy, which chooses among its children."""

    number: int
    slots: tuple[str, ...]
    children: tuple["SubTask | Act", ...]


@cache
def hierarchy(ontology: Ontology) -> SubTask:
    """Build the hierarchy: a root, a part for each group of slots, and its mandatory and optional sub-tasks."""
    groups: dict[str, list[str]] = {}
    for slot in ontology.searchable:
        groups.setdefault(ontology.slots[slot].group, []).append(slot)
    parts = []
    for at, slots in enumerate(groups.values()):
        mandatory = tuple(slot for slot in slots if ontology.slots[slot].required)
        optional = tuple(slot for slot in slots if slot not in mandatory)
        leaves = (
            SubTask(3 * at + 2, mandatory, _acts(mandatory)),
            SubTask(3 * at + 3, optional, (*_acts(optional), Act("check", tuple(slots)))),
        )
        parts.append(SubTask(3 * at + 1, tuple(slots), leaves))
    return SubTask(0, ontology.searchable, (*parts, Act("offer")))


@cache
def flattened(ontology: Ontology) -> SubTask:
    """One task with every act, which sees every variable."""
    return SubTask(-1, ontology.searchable, tuple(_primitives(hierarchy(ontology))))


class SlotStatuses:
    """A belief as the paper's variables: each slot is unknown, known or confirmed, and has been asked some times."""

    def __init__(self, belief: Belief, ontology: Ontology) -> None:
        self.belief = belief
        self.ontology = ontology
        self.needed = in_play(belief, ontology)
        self.status = {slot: self._status(slot) for slot in ontology.searchable}

    def state(self, task: SubTask) -> State:
        """The variables that a sub-task sees."""
        if task.number < 0:
            return tuple(n for slot in task.slots for n in (self.status[slot], min(self._asked(slot), MOST_ASKED)))
        if isinstance(task.children[0], SubTask):
            return tuple(self._progress(child.slots) for child in task.children if isinstance(child, SubTask))
        stalled = any(self.status[slot] != CONFIRMED and self._asked(slot) >= MAX_REPEATS for slot in task.slots)
        return (*(self.status[slot] for slot in task.slots), int(stalled))

    def allows(self, choice: SubTask | Act) -> bool:
        """Whether an act can be formed at all, useful or not. A sub-task has ended once its slots are confirmed."""
        if isinstance(choice, SubTask):
            has_ended = bool(set(choice.slots) & set(self.needed)) and self._progress(choice.slots) == CONFIRMED
            return not has_ended and any(map(self.allows, choice.children))
        verb, slots = choice
        if verb == "offer":
            return all(self.status[slot] for slot in self.needed)
        if verb == "check":
            return len(self._known(slots)) > 1
        if verb == "confirm":
            return self.status[slots[0]] != UNKNOWN
        return slots[0] in self.needed and (verb == "request" or bool(self._known(self.needed, besides=slots[0])))

    def expand(self, act: Act) -> list[Item]:
        """Turn a primitive act into the system's items."""
        belief, (verb, slots) = self.belief, act
        if verb == "offer":
            return offer(belief, self.ontology)
        if verb == "confirm":
            return confirm(belief, slots[0])
        if verb == "check":
            *others, weakest = sorted(self._known(slots), key=lambda slot: -belief.best(slot)[1])
            return [*self._echo(others), *confirm(belief, weakest)]
        echoed = self._known(self.needed, besides=slots[0]) if verb == "implconfirm" else []
        return [*self._echo(echoed), Item("request", slots[0])]

    def _status(self, slot: str) -> int:
        value, p = self.belief.best(slot)
        is_grounded = p >= GROUNDED and (self.belief.shown.get(slot) == value or self._asked(slot) > 1)
        return CONFIRMED if is_grounded else KNOWN if value else UNKNOWN

    def _echo(self, slots: list[str]) -> list[Item]:
        return [Item("implconfirm", slot, self.belief.best(slot)[0]) for slot in slots]

    def _known(self, slots: tuple[str, ...] | list[str], besides: str = "") -> list[str]:
        return [slot for slot in slots if self.status[slot] == KNOWN and slot != besides]

    def _asked(self, slot: str) -> int:
        return sum(self.belief.repeats.get(slot, {}).values())

    def _progress(self, slots: tuple[str, ...]) -> int:
        """A sub-task is unfilled, filled or confirmed."""
        return min((self.status[slot] for slot in slots if slot in self.needed), default=CONFIRMED)


def _acts(slots: tuple[str, ...]) -> tuple[Act, ...]:
    return tuple(Act(verb, (slot,)) for slot in slots for verb in VERBS)


def _primitives(task: SubTask) -> list[Act]:
    return [act for child in task.children for act in (_primitives(child) if isinstance(child, SubTask) else [child])]
