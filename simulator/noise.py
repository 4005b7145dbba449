"""The thesis's noise (sections 2.3 and 4.2): each item becomes a scored list that may or may not hold the truth."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

from numpy.random import Generator
from scipy.special import betainc

from dm.acts import Hypothesis, Item
from dm.chance import weighted
from dm.domain import Domain
from simulator.metadata import Mix, Noise
from simulator.sounds import sound_alikes

Confusions = Literal["sound", "uniform"]
Scored = list[tuple[str, float]]

SILENCE = Item("silence")


class Heard(NamedTuple):
    nbest: list[Hypothesis]
    misheard: int  # how many of the items said were not at the top of their lists


class Channel:
    def __init__(self, domain: Domain, error_rate: float, model: Noise, confusions: Confusions = "uniform") -> None:
        self.domain, self.error_rate, self.model, self.confusions = domain, error_rate, model, confusions
        self._slots = domain.ontology.every_slot
        self._value_kinds, self._act_kinds = _kinds(model.values, error_rate), _kinds(model.acts, error_rate)
        self._splits = {"correct": model.correct, "onlist": model.onlist, "offlist": model.offlist}
        self._shares = _rank_shares(model.longest_list, *model.beta)

    def hear(self, items: Iterable[Item], rng: Generator) -> Heard:
        """Slot names are never confused."""
        if self.error_rate == 0:
            return Heard([Hypothesis(item, 1.0) for item in items], 0)
        scores: dict[Item, float] = {}
        misheard = 0
        for item in items:
            listed = self._hypotheses(item, rng) or [(SILENCE, 1.0)]
            misheard += listed[0][0] != item
            for heard, score in listed:
                if score > scores.get(heard, 0.0):
                    scores[heard] = score
        return Heard(list(map(Hypothesis._make, scores.items())), misheard)

    def _hypotheses(self, item: Item, rng: Generator) -> list[tuple[Item, float]]:
        """An item's confidence is its act's score times its value's."""
        act, slot, value = item
        acts = self._acts(act, rng)
        values = self._values(slot, value, rng) if value and slot in self._slots else [(value, 1.0)]
        return [
            (Item(heard, slot, other) if heard == act or heard in ("inform", "deny") else Item(heard), score * share)
            for heard, score in acts
            for other, share in values
        ]

    def _acts(self, act: str, rng: Generator) -> Scored:
        others = self.model.confused_acts.get(act)
        kind = weighted(rng, self._act_kinds) if others or self._act_kinds["silence"] else "correct"
        if kind == "silence":
            return []
        if not others:
            return [(act, rng.beta(*self.model.correct_act))]
        split = (*self.model.correct_act, 0) if kind == "correct" else self._splits[kind]
        return self._listed(act, others, len(others) + 1, kind, split, rng)

    def _values(self, slot: str, value: str, rng: Generator) -> Scored:
        values, kind = self._slots[slot].values, weighted(rng, self._value_kinds)
        if kind == "silence":
            return []
        if len(values) == 1:
            kind = "correct"
        elif self.confusions == "sound":
            near = sound_alikes(self.domain, slot, value)
            return self._listed(value, near, len(near) + 1, kind, self._splits[kind], rng, nearest_first=True)
        return self._listed(value, values, len(values), kind, self._splits[kind], rng)

    def _listed(
        self,
        truth: str,
        others: Sequence[str],
        size: int,
        kind: str,
        split: tuple[float, float, float],
        rng: Generator,
        nearest_first: bool = False,
    ) -> Scored:
        """A list with the truth on top, lower down (on top, if there is no lower place), or missing.

        `size` counts all that could be listed, the truth included.
        """
        random, gamma = rng.random, rng.standard_gamma
        length = 1 + int(random() * min(self.model.longest_list, size))
        wrong = min(length, size - 1) if kind == "offlist" else length - 1
        listed: list[str] = []
        while len(listed) < wrong:
            other = others[int((random() ** 2 if nearest_first else random()) * len(others))]
            if other != truth and other not in listed:
                listed.append(other)
        if kind != "offlist":
            listed.insert(weighted(rng, self._shares[length]) if kind == "onlist" and wrong else 0, truth)
        top, rest = gamma(split[0]), gamma(split[1])  # the same draw as rng.dirichlet, and quicker
        total = top + rest + gamma(split[2])
        return [(listed[0], top / total)] + [
            (listed[rank], share * rest / total) for rank, share in self._shares[len(listed)].items()
        ]


def _kinds(mix: Mix, error_rate: float) -> dict[str, float]:
    """Equations 4.1 to 4.3: each kind of confusion takes its share of what the ones before it have left."""
    chances, left = {}, 1.0
    for kind in ("offlist", "onlist", "silence"):
        chances[kind] = min(getattr(mix, kind) * error_rate, left)
        left -= chances[kind]
    return {"correct": left} | chances


@cache
def _rank_shares(longest: int, a: float, b: float) -> dict[int, dict[int, float]]:
    """By list length: each lower rank's share of the middle score, which is also its chance of holding the truth."""
    return {
        length: {
            rank: float(betainc(a, b, high / (length - 1)) - betainc(a, b, low / (length - 1)))
            for rank, (low, high) in enumerate(pairwise(range(length)), start=1)
        }
        for length in range(1, longest + 1)
    }
