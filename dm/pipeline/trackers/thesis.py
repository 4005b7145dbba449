"""The thesis's tracker: an inform with score p moves p of a slot's mass to its value."""

from collections.abc import Sequence
from operator import itemgetter

from dm.pipeline.acts import Hypothesis, Item
from dm.pipeline.belief import Belief
from dm.pipeline.thesis_ontology import thesis_settings
from dm.slots import Ontology

Evidence = dict[str, list[tuple[float, str, str]]]  # by slot: the score and value of each inform and deny

_SCORE = itemgetter(0)


def track(belief: Belief, nbest: Sequence[Hypothesis], system: Sequence[Item], ontology: Ontology) -> None:
    """Apply one turn's hypotheses, lowest score first."""
    evidence = _evidence(nbest, system, ontology)
    belief.begin_turn(evidence)
    if not thesis_settings(ontology).single_goal:
        _allow_a_new_goal(belief, evidence, ontology)
    for slot, heard in evidence.items():
        values = belief.slots.setdefault(slot, {})
        heard.sort(key=_SCORE)
        for p, act, value in heard:
            if act == "inform":
                kept = 1 - p
                for other in values:
                    values[other] *= kept
                values[value] = values.get(value, 0.0) + p
            else:
                _deny(values, value, p)
        belief.rank(slot)


def _evidence(nbest: Sequence[Hypothesis], system: Sequence[Item], ontology: Ontology) -> Evidence:
    """A yes or a no counts only after an explicit confirmation."""
    evidence: Evidence = {}
    for (act, slot, value), score in nbest:
        if act == "inform" or act == "deny":
            if value and slot in ontology.slots:
                evidence.setdefault(slot, []).append((score, act, value))
        elif act == "affirm" or act == "negate":
            for item in system:
                if item.act == "confirm":
                    evidence.setdefault(item.slot, []).append(
                        (score, "inform" if act == "affirm" else "deny", item.value)
                    )
    return evidence


def _allow_a_new_goal(belief: Belief, evidence: Evidence, ontology: Ontology) -> None:
    """Another value for a slot that was acted on is a correction or a change of mind, so it starts the slot afresh."""
    informs = {slot: [guess for guess in heard if guess[1] == "inform"] for slot, heard in evidence.items()}
    informed = {slot: sorted(heard, key=_SCORE)[-1][2] for slot, heard in informs.items() if heard}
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
