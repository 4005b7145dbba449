"""GP-Sarsa as a dialogue policy. `gpsarsa` and `gpsarsa-thesis` are two sets of its settings."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from dm.acts import Item
from dm.belief import Belief
from dm.domain import Ontology
from dm.files import Arrays
from dm.policies.base import Decision, Step
from dm.policies.compact_summary import Compact
from dm.policies.gp import SETTINGS, Floats, GPSarsa
from dm.policies.learner import Episode, Learner
from dm.policies.prior import Prior
from dm.policies.summary import Summary
from dm.policies.thesis_summary import FiveActs, SeventeenActs
from dm.validation import Chance, Settings

PRIOR = Path(__file__).with_name("prior.npz")  # made by benchmarks/prior.py
REDRAWS = 10  # after this many artificial back-offs in one turn, the best applicable act is taken

Positive = Annotated[float, Field(gt=0, le=1e6)]


class GpSettings(Settings):
    """The defaults are the thesis's (Table 4.9)."""

    features: Literal["thesis", "compact"] = "thesis"
    acts: Literal[5, 17] = 5
    tracker: Literal["thesis", "bayes"] = "thesis"
    prior: Literal["none", "simulator"] = "none"
    kernel: Literal["product", "sum"] = "product"
    gamma: Chance = 0.9
    sigma: Positive = 5.916
    nu: Annotated[float, Field(ge=0)] = 0.015
    p: Positive = 4
    sigma_k: Positive = 5
    max_points: Annotated[int, Field(ge=17, le=10_000)] = 1000
    exploration: Literal["variance", "epsilon"] = "variance"
    variance_scale: Annotated[float, Field(ge=0)] = 1  # as in the thesis, it multiplies the standard deviation
    epsilon: Chance = 0.1
    backoff: Literal["artificial", "nbest", "repeat"] = "artificial"
    training: Literal["usable", "optimal"] = "usable"

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.features == "compact" and self.acts == 17:
            raise ValueError('acts = 17 needs features = "thesis".')
        if self.features == "thesis" and self.prior == "simulator":
            raise ValueError('The prior is for the compact features. Set prior = "none" as well.')
        return self

    @property
    def space(self) -> type[Summary]:
        return Compact if self.features == "compact" else FiveActs if self.acts == 5 else SeventeenActs


OURS: dict[str, Any] = {
    "features": "compact",
    "tracker": "bayes",
    "prior": "simulator",
    "backoff": "nbest",
    "gamma": 1.0,
    "sigma": 6.0,
    "p": 2.0,
    "sigma_k": 1.0,
    "nu": 0.04,
}


@dataclass(frozen=True, kw_only=True)
class GpLearner(Learner):
    FAMILY = "gp"

    settings: GpSettings
    q: GPSarsa
    prior: Prior | None = None  # if there is one, `q` holds only what episodes add to its mean

    @classmethod
    def new(cls, settings: GpSettings) -> Self:
        q = GPSarsa(len(settings.space.ACTS), **settings.model_dump(include=set(SETTINGS)))
        return cls(settings=settings, q=q, prior=_shipped_prior() if settings.prior == "simulator" else None)

    @property
    def tracker(self) -> str:
        return self.settings.tracker

    @property
    def stops_at_offer(self) -> bool:
        return self.settings.training == "optimal"

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = self.settings.space(belief, ontology)
        if reflex := summary.reflex():
            return Decision(reflex)
        features, applicable = summary.features(), summary.applicable()
        mean, variance = self.q.predict(features)
        if self.prior:
            mean += self.prior.mean(features)
        values = dict(zip(summary.ACTS, zip(mean.tolist(), variance.tolist(), strict=True), strict=True))

        steps: list[Step] = []
        backoff = self.settings.backoff
        while True:
            ranking = self._ranking(mean, variance, rng) if explore else mean.tolist()
            action = max(range(len(ranking)), key=ranking.__getitem__)
            if applicable[action]:
                break
            if backoff == "repeat":
                return Decision([Item("not_understood")], [Step(features, action)], values)
            if backoff == "nbest" or not explore or len(steps) == REDRAWS:
                action = max((at for at, allowed in enumerate(applicable) if allowed), key=ranking.__getitem__)
                break
            steps.append(Step(features, action, turns=1))
        return Decision(summary.expand(summary.ACTS[action], rng), [*steps, Step(features, action)], values)

    def after(self, episode: Episode) -> Self:
        steps = zip(episode.features, episode.actions, strict=True)
        expected = [self.prior.mean(x)[action] for x, action in steps] if self.prior else 0
        q = self.q.copy()
        q.learn(*episode, expected)
        return replace(self, q=q, episodes=self.episodes + 1)

    def to_arrays(self) -> Arrays:
        prior = self.prior.to_arrays() if self.prior else {}
        return {"settings": np.array(self.settings.model_dump_json()), **self.q.to_arrays("q."), **prior}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        settings = GpSettings.model_validate_json(str(arrays["settings"]))
        prior = Prior.from_arrays(arrays) if settings.prior == "simulator" else None
        return cls(settings=settings, q=GPSarsa.from_arrays(arrays, "q."), prior=prior)

    def _ranking(self, mean: Floats, variance: Floats, rng: Generator) -> list[float]:
        """Numbers by which an exploring learner orders its acts."""
        settings = self.settings
        if settings.exploration == "variance":
            draws = mean + settings.variance_scale * np.sqrt(variance) * rng.standard_normal(len(mean))
        else:
            draws = rng.random(len(mean)) if rng.random() < settings.epsilon or not self.episodes else mean
        return list(draws.tolist())


@cache
def _shipped_prior() -> Prior:
    with np.load(PRIOR) as arrays:
        return Prior.from_arrays(arrays)
