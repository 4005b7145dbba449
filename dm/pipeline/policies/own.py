"""The user's own policy: any class with `decide(belief, ontology, rng, explore)` that returns a list of items."""

from functools import partial
from pathlib import Path
from typing import Any

from numpy.random import Generator

from dm.errors import InputError, suggest
from dm.files import plugins
from dm.pipeline.acts import Item
from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import Decision, Policy
from dm.pipeline.trackers import TRACKERS
from dm.slots import Ontology
from dm.waiting import Deadline, Wait

SECONDS_TO_DECIDE = 20
_VALUES_NEEDED = {"request": 0, "confirm": 1, "implconfirm": 1, "offer": 1, "select": 2}


class CustomPolicy(Policy):
    """Runs a researcher's own policy class, and checks the acts that it returns."""

    wait: Wait | None = None  # a server sets it, so that a slow decision holds up no other chat

    def __init__(self, reference: str, folder: Path, settings: dict[str, Any]) -> None:
        self.reference, self.folder, self.settings = reference, folder, settings
        make = plugins.load(reference, folder)
        try:
            self.policy = make(**settings)
        except TypeError as error:
            raise InputError(f"{reference} could not be made from its settings ({error}).") from error
        if not callable(getattr(self.policy, "decide", None)):
            raise InputError(f"{reference} has no method decide(self, belief, ontology, rng, explore). Add one.")
        if self.tracker not in TRACKERS:
            raise InputError(f"{reference} asks for the tracker {self.tracker!r}. {suggest(self.tracker, TRACKERS)}")

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the user's file for itself."""
        return CustomPolicy, (self.reference, self.folder, self.settings)

    @property
    def tracker(self) -> str:
        return str(getattr(self.policy, "tracker", "bayes"))

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        decide = partial(self.policy.decide, belief, ontology, rng, explore)
        decided = Deadline(SECONDS_TO_DECIDE, self.wait, fix="Speed it up.").run(decide) if self.wait else decide()
        if isinstance(decided, Decision):  # it builds on one of ours
            return decided
        if not (isinstance(decided, list) and decided and all(isinstance(item, Item) for item in decided)):
            raise InputError(f"{self.reference} returned {decided!r:.80}. Return a list of one or more dm.Item.")
        if problem := _problem(decided, ontology):
            raise InputError(f"{self.reference} returned {' & '.join(map(str, decided))}. {problem}")
        return Decision(decided)


def _problem(acts: list[Item], ontology: Ontology) -> str:
    for act, slot, _ in acts:
        if act not in _VALUES_NEEDED:
            return f"{act} is not an act. {suggest(act, _VALUES_NEEDED)}"
        if slot not in ontology.slots:
            return f"{slot!r} is not a slot. {suggest(slot, ontology.searchable)}"
        if sum(item[:2] == (act, slot) and bool(item.value) for item in acts) != _VALUES_NEEDED[act]:
            return f"{act} takes {_VALUES_NEEDED[act]} items with a value for its slot."
    offered = {item.slot for item in acts if item.act == "offer"}
    return f"An offer needs {' and '.join(ontology.required)}." if offered and set(ontology.required) - offered else ""
