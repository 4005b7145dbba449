"""The thesis's noise (section 4.2): each item becomes a scored list that may or may not hold the truth."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from numpy.random import Generator
from scipy.special import betainc

from dm.acts import Hypothesis, Item
from dm.chance import pick, weighted
from dm.domain import Ontology

LONGEST_LIST = 5
# Table 4.6: how a score is split between the top of the list, the rest of it, and what is not listed.
DIRICHLET = {"correct": (6, 1, 3), "onlist": (2.5, 1, 2.5), "offlist": (3, 1, 6)}
CORRECT_ACT = (6, 1, 0)
OPPOSITE = {"affirm": "negate", "negate": "affirm"}

# By list length: each lower rank's share of the middle score, and its chance of holding the truth.
_RANK_SHARES = {
    length: {
        rank: float(betainc(0.75, 1.5, high / (length - 1)) - betainc(0.75, 1.5, low / (length - 1)))
        for rank, (low, high) in enumerate(pairwise(range(length)), start=1)
    }
    for length in range(1, LONGEST_LIST + 1)
}


def mishear(items: Iterable[Item], ontology: Ontology, error_rate: float, rng: Generator) -> list[Hypothesis]:
    """The N-best hypotheses for a turn. Slot names are never confused."""
    if error_rate == 0:
        return [Hypothesis(item, 1.0) for item in items]
    scores: dict[Item, float] = {}
    for item in items:
        for heard, score in _confusions(item, ontology, error_rate, rng):
            scores[heard] = max(score, scores.get(heard, 0.0))
    return [Hypothesis(item, score) for item, score in scores.items()]


def _confusions(item: Item, ontology: Ontology, e: float, rng: Generator) -> list[tuple[Item, float]]:
    act, slot, value = item
    if act in OPPOSITE:
        kind = "onlist" if rng.random() < e else "correct"
        acts = _listed(act, [OPPOSITE[act]], kind, pick(rng, (1, 2)), rng)
        split = DIRICHLET[kind] if kind == "onlist" else CORRECT_ACT
        return list(zip(map(Item, acts), _scores(split, len(acts), rng), strict=True))
    act_score = rng.beta(*CORRECT_ACT[:2])
    if not value or slot not in ontology.slots:
        return [(item, act_score)]
    values = ontology.slots[slot].values
    # Equations 4.1 to 4.3.
    kind = weighted(rng, {"offlist": e, "onlist": min(e / 2, 1 - e), "correct": max(1 - 1.5 * e, 0)})
    if len(values) == 1:
        kind = "correct"
    length = 1 + int(rng.random() * min(LONGEST_LIST, len(values)))
    heard = _listed(value, values, kind, length, rng)
    scores = _scores(DIRICHLET[kind], len(heard), rng)
    return [(Item(act, slot, other), act_score * score) for other, score in zip(heard, scores, strict=True)]


def _listed(truth: str, values: Sequence[str], kind: str, length: int, rng: Generator) -> list[str]:
    """A list with the truth on top, lower down (on top, if there is no lower place), or missing."""
    wrong = min(length, len(values) - 1) if kind == "offlist" else length - 1
    listed: list[str] = []
    while len(listed) < wrong:
        if (other := pick(rng, values)) != truth and other not in listed:
            listed.append(other)
    if kind != "offlist":
        listed.insert(weighted(rng, _RANK_SHARES[length]) if kind == "onlist" and wrong else 0, truth)
    return listed


def _scores(dirichlet: tuple[float, float, float], length: int, rng: Generator) -> list[float]:
    top, rest, unlisted = map(rng.standard_gamma, dirichlet)  # the same draw as rng.dirichlet, and quicker
    total = top + rest + unlisted
    return [top / total, *(share * rest / total for share in _RANK_SHARES[length].values())]
