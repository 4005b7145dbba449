"""The thesis's belief tracker: for each slot, a distribution over values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from dm.acts import Hypothesis, Item
from dm.domain import Ontology

Guess = tuple[str, float]  # a value and its probability

NO_GUESS: Guess = ("", 0.0)
_SCORE = itemgetter(1)


@dataclass
class Belief:
    slots: dict[str, dict[str, float]] = field(default_factory=dict)  # what is left of 1 is on "none"
    top: dict[str, tuple[Guess, Guess]] = field(default_factory=dict)  # each slot's two likeliest values
    before: dict[str, Guess] = field(default_factory=dict)  # of the slots this turn touched, the old best
    # Values that the system has acted on. Another value for one of these slots is a change of mind or a
    # correction, never more evidence of the same kind, so it starts the slot afresh.
    settled: dict[str, str] = field(default_factory=dict)

    def best(self, slot: str) -> Guess:
        return self.top[slot][0] if slot in self.top else NO_GUESS

    def second(self, slot: str) -> Guess:
        return self.top[slot][1] if slot in self.top else NO_GUESS

    def update(self, nbest: Sequence[Hypothesis], system: Sequence[Item], ontology: Ontology) -> None:
        """Apply one turn's hypotheses, lowest score first, given the system's last turn."""
        evidence = sorted(_evidence(nbest, system, ontology), key=_SCORE)
        self.before = {item.slot: self.best(item.slot) for item, _ in evidence}
        if not ontology.thesis_rules:
            self._forget_replaced({item.slot: item.value for item, _ in evidence if item.act == "inform"}, ontology)
        for (act, slot, value), score in evidence:
            values = self.slots.setdefault(slot, {})
            if act == "inform":
                _inform(values, value, score)
            else:
                _deny(values, value, score)
        for slot in self.before:
            ranked = sorted(self.slots.get(slot, {}).items(), key=_SCORE, reverse=True)
            first, second, *_ = *(guess for guess in ranked[:2] if guess[1] > 0), NO_GUESS, NO_GUESS
            self.top[slot] = first, second

    def _forget_replaced(self, informed: dict[str, str], ontology: Ontology) -> None:
        for slot, value in informed.items():
            rival = ontology.slots[slot].rival
            if rival and rival not in informed:
                self._forget(rival)
            if self.settled.get(slot, value) != value:
                self._forget(slot)

    def _forget(self, slot: str) -> None:
        for table in (self.slots, self.top, self.settled):
            table.pop(slot, None)


def _evidence(nbest: Sequence[Hypothesis], system: Sequence[Item], ontology: Ontology) -> list[Hypothesis]:
    """The informs and denies in a turn. A yes or a no counts only after an explicit confirmation."""
    evidence = []
    for hypothesis in nbest:
        act, slot, value = hypothesis.item
        if act in ("inform", "deny") and value and slot in ontology.slots:
            evidence.append(hypothesis)
        elif act in ("affirm", "negate"):
            meaning = "inform" if act == "affirm" else "deny"
            asked = (item for item in system if item.act == "confirm")
            evidence += [Hypothesis(Item(meaning, item.slot, item.value), hypothesis.score) for item in asked]
    return evidence


def _inform(values: dict[str, float], value: str, p: float) -> None:
    for other in values:
        values[other] *= 1 - p
    values[value] = values.get(value, 0.0) + p


def _deny(values: dict[str, float], value: str, p: float) -> None:
    """Move p of the value's mass to the others, "none" included: in proportion, or equally if they have none."""
    if not (mass := values.get(value, 0.0)):
        return
    moved, rest = p * mass, 1 - mass
    for other in values:
        values[other] += moved * (values[other] / rest if rest > 1e-12 else 1 / len(values))
    values[value] = mass - moved
