"""GP-Sarsa as a dialogue policy. `gpsarsa` and `gpsarsa-thesis` are two sets of its settings."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from dm.files.archives import Arrays, floats
from dm.files.settings import Chance, Settings
from dm.pipeline.acts import Item
from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import Decision, Step
from dm.pipeline.policies.compact_summary import CompactSpace
from dm.pipeline.policies.gp import Floats, GPSarsa
from dm.pipeline.policies.learner import Episode, Learner
from dm.pipeline.policies.population import Population
from dm.pipeline.policies.prior import Prior
from dm.pipeline.policies.returns import returns
from dm.pipeline.policies.summary import SummarySpace
from dm.pipeline.policies.thesis_summary import FiveActs, SeventeenActs
from dm.pipeline.policies.tuned import Tuned, TunedSettings
from dm.pipeline.trackers import TrackerName
from dm.slots import Ontology

PRIOR = Path(__file__).with_name("prior.npz")  # made by benchmarks/prior.py
# A file of version 1 has one fixed prior. With it, an act must seem to beat that of these rules by this margin.
FIXED_PRIOR_RULES = {
    "offer_from": 0.15,
    "insist_from": 0.6,
    "patience": 3,
    "questions": ("review", "request", "select", "confirm"),
}
MARGIN = 0.25
REDRAWS = 10  # after this many artificial back-offs in one turn, the best applicable act is taken

Positive = Annotated[float, Field(ge=1e-6, le=1e6)]


class GpSettings(Settings):
    """The settings of a GP-Sarsa policy. The defaults are the thesis's (Table 4.9)."""

    features: Literal["thesis", "compact"] = "thesis"
    acts: Literal[5, 17] = 5
    tracker: TrackerName = "thesis"
    prior: Literal["none", "simulator"] = "none"
    infer_kind: bool = True  # whether the prior follows what each turn shows of the users, or stays their average
    kernel: Literal["product", "sum"] = "product"
    gamma: Chance = 0.9
    sigma: Positive = 5.916
    nu: Annotated[float, Field(ge=0)] = 0.015
    p: Positive = 4
    sigma_k: Positive = 5
    max_points: Annotated[int, Field(ge=17, le=5000)] = 2000
    shared_p: Annotated[float, Field(ge=0, le=1e6)] = 0  # the scale of a part of Q that all acts have in common
    trace: Chance = 1  # how far a step's return follows what came next, in place of the next step's estimate
    exploration: Literal["variance", "epsilon"] = "variance"
    variance_scale: Annotated[float, Field(ge=0, le=1e6)] = 1  # as in the thesis, it multiplies the standard deviation
    epsilon: Chance = 0.1
    backoff: Literal["artificial", "nbest", "repeat"] = "artificial"
    training: Literal["usable", "optimal"] = "usable"

    @model_validator(mode="before")
    @classmethod
    def _explore_less_with_a_prior(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The prior already knows most of what exploring would find, and every try costs a worker a turn."""
        return (
            {"variance_scale": 0.15} | given if isinstance(given, dict) and given.get("prior") == "simulator" else given
        )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.features == "compact" and self.acts == 17:
            raise ValueError('acts = 17 needs features = "thesis".')
        if self.features == "thesis" and self.prior == "simulator":
            raise ValueError('The prior is for the compact features. Set prior = "none" as well.')
        return self

    @property
    def space(self) -> type[SummarySpace]:
        """The summary space that these settings name."""
        return CompactSpace if self.features == "compact" else FiveActs if self.acts == 5 else SeventeenActs


GPSARSA_DEFAULTS: dict[str, Any] = {
    "features": "compact",
    "tracker": "wary",
    "prior": "simulator",
    "backoff": "nbest",
    "gamma": 1.0,
    "sigma": 5.0,
    "p": 1.0,
    "sigma_k": 1.3,
    "nu": 0.1,
    "shared_p": 4.0,
    "trace": 0.5,
}


@dataclass(frozen=True, kw_only=True)
class GpLearner(Learner):
    """A policy that learns Q over a summary space by GP-Sarsa."""

    FAMILY = "gp"

    settings: GpSettings
    q: GPSarsa
    # Q is the sum of `q` and of these, where it has them.
    prior: Prior | None = None
    shared: GPSarsa | None = None  # so that bad luck with one act does not flatter those that were not tried
    # `prior` is the population's mean, under these log weights for its kinds of user.
    population: Population | None = None
    log_weights: Floats | None = None
    rules: Tuned | None = None  # that a fixed prior leans towards

    @property
    def has_fitted_prior(self) -> bool:
        return self.prior is not None

    @classmethod
    def new(cls, settings: GpSettings) -> Self:
        """Make an untrained learner."""
        kernel = settings.model_dump(include={"gamma", "sigma", "nu", "p", "sigma_k", "kernel", "max_points"})
        wider: dict[str, Any] = {"p": settings.shared_p, "nu": settings.nu * (settings.shared_p / settings.p) ** 2}
        shared = GPSarsa(1, **kernel | wider) if settings.shared_p else None
        learner = cls(settings=settings, q=GPSarsa(len(settings.space.ACTS), **kernel), shared=shared)
        return learner._expecting(*_shipped_population()) if settings.prior == "simulator" else learner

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
        features = summary.features()
        applicable = summary.applicable()
        backoff = self.settings.backoff
        x = np.array(features)
        # Going down the N-best list is the same as never ranking what is not applicable.
        acts = [act for act, allowed in enumerate(applicable) if allowed or backoff != "nbest"]
        mean, variance = self.q.predict(x, acts)
        if self.prior:
            mean += self.prior.mean(x).take(acts)
        if self.shared:
            mean += self.shared.predict(x)[0]
        values = {summary.ACTS[act]: (q, v) for act, q, v in zip(acts, mean.tolist(), variance.tolist(), strict=True)}

        if self.rules and isinstance(summary, CompactSpace):
            mean[acts.index(summary.ACTS.index(self.rules.choose(summary)))] += MARGIN

        steps: list[Step] = []
        is_blank = not (self.episodes or self.prior)  # then every act ties
        while True:
            ranking = dict(
                zip(acts, self._ranking(mean, variance, rng) if explore or is_blank else mean.tolist(), strict=True)
            )
            if applicable[action := max(acts, key=ranking.__getitem__)]:
                break
            if backoff == "repeat":
                return Decision([Item("not_understood")], [Step(features, action)], values)
            if not explore or len(steps) == REDRAWS:
                action = max((act for act in acts if applicable[act]), key=ranking.__getitem__)
                break
            steps.append(Step(features, action, turns=1))
        return Decision(summary.expand(summary.ACTS[action], rng), [*steps, Step(features, action)], values)

    def after(self, episode: Episode) -> Self:
        if self.population and self.log_weights is not None and self.settings.infer_kind:
            log_weights = self.log_weights + self.population.log_likelihood(episode)
            return self._expecting(self.population, log_weights)._sarsa(episode)
        return self._sarsa(episode)

    def _expecting(self, population: Population, log_weights: Floats) -> Self:
        return replace(self, population=population, log_weights=log_weights, prior=population.prior(log_weights))

    def _sarsa(self, episode: Episode) -> Self:
        x = np.array(episode.features)
        q = self.q.copy()
        shared = self.shared and self.shared.copy()
        priors = self.prior.mean(x) if self.prior else np.zeros((len(x), q.actions))

        def teach(t: int, earned: float) -> float:
            """Each part of Q learns what the parts before it leave unexplained."""
            estimate = float(priors[t, episode.actions[t]])
            if shared:
                estimate += shared.observe(x[t], 0, earned - estimate)
            return estimate + q.observe(x[t], episode.actions[t], earned - estimate)

        returns(episode.rewards, self.settings.gamma, self.settings.trace, teach)
        return replace(self, q=q, shared=shared, episodes=self.episodes + 1)

    def to_arrays(self) -> Arrays:
        prior = self.prior.to_arrays() if self.prior else {}
        if self.population and self.log_weights is not None:
            prior = {"log_weights": self.log_weights, **self.population.to_arrays()}
        return {
            "settings": np.array(self.settings.model_dump_json()),
            **self.q.to_arrays("q."),
            **(self.shared.to_arrays("shared.") if self.shared else {}),
            **prior,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        settings = GpSettings.model_validate_json(str(arrays["settings"]))
        blank = cls.new(settings.model_copy(update={"prior": "none"}))
        features, acts = settings.space.FEATURES, blank.q.actions
        learner = replace(
            blank,
            settings=settings,
            q=blank.q.with_arrays(arrays, "q.", features),
            shared=blank.shared and blank.shared.with_arrays(arrays, "shared.", features),
        )
        if settings.prior == "none":
            return learner
        if "prior.weights" in arrays:
            rules = Tuned(TunedSettings.model_validate(FIXED_PRIOR_RULES))
            return replace(learner, prior=Prior.from_arrays(arrays, features, acts), rules=rules)
        return learner._expecting(*_read_population(arrays))

    def _ranking(self, mean: Floats, variance: Floats, rng: Generator) -> list[float]:
        """Numbers by which an exploring learner orders its acts."""
        settings = self.settings
        if settings.exploration == "variance":
            draws = mean + settings.variance_scale * np.sqrt(variance) * rng.standard_normal(len(mean))
        else:
            draws = rng.random(len(mean)) if rng.random() < settings.epsilon or not self.episodes else mean
        return list(draws.tolist())


def _read_population(arrays: Arrays) -> tuple[Population, Floats]:
    population = Population.from_arrays(arrays)
    return population, floats(arrays, "log_weights", *population.loadings.shape[:2])


@cache
def _shipped_population() -> tuple[Population, Floats]:
    with np.load(PRIOR) as arrays:
        return _read_population(arrays)
