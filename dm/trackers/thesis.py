"""The thesis's tracker: an inform with score p moves p of a slot's mass to its value."""

from collections.abc import Sequence
from operator import itemgetter

from dm.acts import Hypothesis, Item
from dm.belief import Belief
from dm.domain import Ontology

_SCORE = itemgetter(1)


def track(belief: Belief, nbest: Sequence[Hypothesis], system: Sequence[Item], ontology: Ontology) -> None:
    """Apply one turn's hypotheses, lowest score first."""
    evidence = sorted(_evidence(nbest, system, ontology), key=_SCORE)
    belief.before = {item[1]: belief.best(item[1]) for item, _ in evidence}
    if not ontology.thesis_rules:
        _allow_a_new_goal(belief, {item.slot: item.value for item, _ in evidence if item.act == "inform"}, ontology)
    for (act, slot, value), p in evidence:
        values = belief.slots.setdefault(slot, {})
        if act == "inform":
            for other in values:
                values[other] *= 1 - p
            values[value] = values.get(value, 0.0) + p
        else:
            _deny(values, value, p)
    for slot in belief.before:
        belief.rank(slot)


def _evidence(nbest: Sequence[Hypothesis], system: Sequence[Item], ontology: Ontology) -> list[Hypothesis]:
    """The informs and denies in a turn. A yes or a no counts only after an explicit confirmation."""
    evidence = []
    for hypothesis in nbest:
        act, slot, value = hypothesis[0]
        if act in ("inform", "deny") and value and slot in ontology.slots:
            evidence.append(hypothesis)
        elif act in ("affirm", "negate"):
            meaning = "inform" if act == "affirm" else "deny"
            asked = (item for item in system if item.act == "confirm")
            evidence += [Hypothesis(Item(meaning, item.slot, item.value), hypothesis.score) for item in asked]
    return evidence


def _allow_a_new_goal(belief: Belief, informed: dict[str, str], ontology: Ontology) -> None:
    """Another value for a slot that was acted on is a correction or a change of mind, so it starts the slot afresh."""
    belief.forget_rivals(informed, ontology)
    for slot, value in informed.items():
        if belief.settled.get(slot, value) != value:
            belief.forget(slot)


def _deny(values: dict[str, float], value: str, p: float) -> None:
    """Move p of the value's mass to the others, "none" included: in proportion, or equally if they have none."""
    if not (mass := values.get(value, 0.0)):
        return
    moved, rest = p * mass, 1 - mass
    for other in values:
        values[other] += moved * (values[other] / rest if rest > 1e-12 else 1 / len(values))
    values[value] = mass - moved
