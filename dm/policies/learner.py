"""GP-Sarsa as a dialogue policy: a summary space, a posterior over Q, and perhaps a prior mean."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from dm.domain import Ontology
from dm.files import pack, unpack
from dm.policies.base import Decision, Step
from dm.policies.gp import GPSarsa
from dm.policies.summary import CompactSummary, Summarise, ThesisSummary
from dm.tracker import Belief

FORMAT_VERSION = 1
PRIOR = Path(__file__).parent / "prior.npz"  # made by benchmarks/prior.py
SPACES: dict[str, Summarise] = {"compact": CompactSummary, "thesis": ThesisSummary}


class Episode(NamedTuple):
    features: list[list[float]]
    actions: list[int]
    rewards: list[float]


@dataclass(frozen=True)
class Learner:
    """One version of a learning policy. Learning gives a new one, so a dialogue can keep the one it began with."""

    space: str
    q: GPSarsa
    prior: GPSarsa | None = None  # if there is one, `q` holds only what live episodes add to its mean
    episodes: int = 0

    @classmethod
    def new(cls, name: str, prior: bool = True) -> "Learner":
        if name == "gpsarsa-thesis":
            return cls("thesis", GPSarsa(len(ThesisSummary.ACTS)))  # the defaults are Table 4.9
        start = cls.from_bytes(PRIOR.read_bytes(), PRIOR).q if prior else None
        p = 2 if prior else 8
        return cls("compact", GPSarsa(len(CompactSummary.ACTS), 1.0, 6, 0.01 * p**2, p, sigma_k=0.6), start)

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = SPACES[self.space](belief, ontology)
        features = summary.features()
        choices = [summary.ACTS.index(act) for act in summary.applicable()]
        action = choices[0]
        if len(choices) > 1:
            value, variance = self.q.predict(features)
            if self.prior:
                value += self.prior.predict(features)[0]
            if explore:
                value += np.sqrt(variance) * rng.standard_normal(len(value))
            action = max(choices, key=lambda choice: float(value[choice]))
        return summary.expand(summary.ACTS[action], rng), Step(features, action)

    def after(self, episode: Episode) -> "Learner":
        steps = zip(episode.features, episode.actions, strict=True)
        expected = [self.prior.predict(x)[0][action] if self.prior else 0 for x, action in steps]
        q = self.q.copy()
        q.learn(*episode, expected)
        return replace(self, q=q, episodes=self.episodes + 1)

    def to_bytes(self) -> bytes:
        arrays = {
            "space": np.array(self.space),
            "episodes": np.array(self.episodes),
            **self.q.to_arrays("q."),
        }
        return pack("policy", FORMAT_VERSION, arrays | (self.prior.to_arrays("prior.") if self.prior else {}))

    @classmethod
    def from_bytes(cls, data: bytes, source: object) -> "Learner":
        arrays = unpack("policy", FORMAT_VERSION, data, source, "Make one with `crowdstage train`.")
        prior = GPSarsa.from_arrays(arrays, "prior.") if "prior.actions" in arrays else None
        return cls(str(arrays["space"]), GPSarsa.from_arrays(arrays, "q."), prior, int(arrays["episodes"]))
