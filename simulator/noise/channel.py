"""The thesis's noise (sections 2.3 and 4.2): each item becomes a scored list that may or may not hold the truth."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from itertools import chain, pairwise, repeat
from typing import Any, Literal, NamedTuple, get_args

import scipy
from numpy.random import Generator
from numpy.typing import NDArray

from dm.chance import choose
from dm.errors import InputError, require_choice
from dm.pipeline.acts import Hypothesis, Item
from dm.slots import ActLevelDomain
from simulator.metadata.schema import Mix, Noise
from simulator.noise.sounds import sound_alikes

Confusions = Literal["sound", "uniform"]
Scored = list[tuple[str, float]]

SILENCE = Item("silence")
FIRST_BATCH, BATCH = 16, 512  # a live turn needs only a few

# Simulation spends much of its time making these, and a named tuple's own constructor takes twice as long.
_item: Callable[[tuple[str, str, str]], Item] = partial(tuple.__new__, Item)
_hypothesis: Callable[[tuple[Item, float]], Hypothesis] = partial(tuple.__new__, Hypothesis)


class Heard(NamedTuple):
    """What the noise made of a turn's items."""

    nbest: list[Hypothesis]
    misheard: int  # how many of the items said were not at the top of their lists


class _Draws:
    """A generator's numbers, one at a time. They are drawn in batches, since each call to numpy is slow."""

    def __init__(self, rng: Generator, model: Noise) -> None:
        self.rng = rng
        self.uniform = _one_by_one(rng.random)
        self.act_score = _one_by_one(lambda size: rng.beta(*model.correct_act, size))
        splits = {kind: getattr(model, kind) for kind in ("correct", "onlist", "offlist", "correct_act")}
        self.split = {kind: _one_by_one(partial(rng.dirichlet, split)) for kind, split in splits.items()}


class Channel:
    """Injects errors into dialogue acts, at one error rate. The names of slots are never confused."""

    def __init__(
        self, domain: ActLevelDomain, error_rate: float, model: Noise, confusions: Confusions = "uniform"
    ) -> None:
        if not 0 <= error_rate <= 1:
            raise InputError(f"The error rate is {error_rate}; it must be from 0 to 1. Write 15% as 0.15.")
        require_choice("confusions", confusions, get_args(Confusions))
        self.domain = domain
        self.error_rate = error_rate
        self.model = model
        self.by_sound = confusions == "sound"
        self._slots = domain.ontology.every_slot
        self._confused_acts = model.confused_acts
        self._longest = model.longest_list
        self._value_kinds = _kinds(model.values, error_rate)
        self._act_kinds = _kinds(model.acts, error_rate)
        self._shares = _rank_shares(model.longest_list, *model.beta) if error_rate else {}
        self._may_lose_acts = model.acts.silence > 0
        self._draws: _Draws | None = None

    def hear(self, items: Iterable[Item], rng: Generator) -> Heard:
        """Turn items into an N-best list. A confidence is the act's score times the value's."""
        if self.error_rate == 0:
            return Heard([Hypothesis(item, 1.0) for item in items], 0)
        if not (self._draws and self._draws.rng is rng):
            self._draws = _Draws(rng, self.model)
        draws, misheard = self._draws, 0
        scores: dict[Item, float] = {}
        for item in items:
            act, slot, value = item
            acts = self._acts(act, draws)
            values = self._values(slot, value, draws) if value and slot in self._slots else [(value, 1.0)]
            if not (acts and values):
                scores[SILENCE] = 1.0
            misheard += not (acts and values and acts[0][0] == act and values[0][0] == value)
            for heard_act, act_score in acts:
                keeps_slot = heard_act in (act, "inform", "deny")
                for heard_value, value_score in values:
                    heard = _item((heard_act, slot, heard_value) if keeps_slot else (heard_act, "", ""))
                    if (score := act_score * value_score) > scores.get(heard, 0.0):
                        scores[heard] = score
        return Heard(list(map(_hypothesis, scores.items())), misheard)

    def _acts(self, act: str, draws: _Draws) -> Scored:
        others = self._confused_acts.get(act)
        kind = choose(self._act_kinds, draws.uniform()) if others or self._may_lose_acts else "correct"
        if kind == "silence":
            return []
        if not others:
            return [(act, draws.act_score())]
        return self._listed(act, others, len(others) + 1, "correct_act" if kind == "correct" else kind, draws)

    def _values(self, slot: str, value: str, draws: _Draws) -> Scored:
        values = self._slots[slot].values
        if (kind := choose(self._value_kinds, draws.uniform())) == "silence":
            return []
        if len(values) == 1:
            kind = "correct"
        elif self.by_sound:
            near = sound_alikes(self.domain, slot, value)
            return self._listed(value, near, len(near) + 1, kind, draws, nearest_first=True)
        return self._listed(value, values, len(values), kind, draws)

    def _listed(
        self, truth: str, others: Sequence[str], size: int, kind: str, draws: _Draws, nearest_first: bool = False
    ) -> Scored:
        """A list with the truth on top, lower down (on top, if there is no lower place), or missing.

        `size` counts all that could be listed, the truth included.
        """
        uniform, choices = draws.uniform, len(others)
        length = 1 + int(uniform() * (self._longest if self._longest < size else size))
        wrong = length - (kind != "offlist" or length == size)
        listed: list[str] = []
        while len(listed) < wrong:
            other = others[int((uniform() ** 2 if nearest_first else uniform()) * choices)]
            if other != truth and other not in listed:
                listed.append(other)
        if kind != "offlist":
            listed.insert(choose(self._shares[length], uniform()) if kind == "onlist" and wrong else 0, truth)
        split = draws.split[kind]()
        scored = [(listed[0], split[0])]
        for rank, share in self._shares[len(listed)]:
            scored.append((listed[rank], share * split[1]))
        return scored


def _one_by_one(draw: Callable[[int], NDArray[Any]]) -> Callable[[], Any]:
    return chain.from_iterable(draw(size).tolist() for size in chain([FIRST_BATCH], repeat(BATCH))).__next__


@lru_cache(maxsize=256)
def _kinds(mix: Mix, error_rate: float) -> list[tuple[str, float]]:
    """Equations 4.1 to 4.3: each kind of confusion takes its share of what the ones before it have left."""
    chances, left = {}, 1.0
    for kind in ("offlist", "onlist", "silence"):
        chances[kind] = min(getattr(mix, kind) * error_rate, left)
        left -= chances[kind]
    return [("correct", left), *chances.items()]


@cache
def _rank_shares(longest: int, a: float, b: float) -> dict[int, list[tuple[int, float]]]:
    """By list length: each lower rank's share of the middle score, which is also its chance of holding the truth."""
    betainc = scipy.special.betainc
    return {
        length: [
            (rank, float(betainc(a, b, high / (length - 1)) - betainc(a, b, low / (length - 1))))
            for rank, (low, high) in enumerate(pairwise(range(length)), start=1)
        ]
        for length in range(1, longest + 1)
    }
