"""What every policy that learns is."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from dm.files.archives import Arrays, pack
from dm.pipeline.policies.base import Policy

FORMAT_VERSION = 2  # in 2, `gpsarsa` may hold a population of users in place of one fixed prior


class Episode(NamedTuple):
    """A learner's decisions in one stage with a goal: each step's features, action and reward."""

    features: list[list[float]]
    actions: list[int]
    rewards: list[float]


@dataclass(frozen=True, kw_only=True)
class Learner(Policy):
    """One version of a policy that learns. Learning gives a new version, so a dialogue keeps the one it began with.

    Attributes:
        episodes: How many it has learnt from.
        domain: The name of the ontology that it has learnt on, or "" if it suits any.

    Example:
        trained, _ = simulator.train(make_policy("gpsarsa"), simulator.Scenario(), dialogues=30)
        write_whole(Path("trained.npz"), trained.to_bytes())
    """

    FAMILY: ClassVar[str]

    episodes: int = 0
    domain: str = ""

    @property
    def has_fitted_prior(self) -> bool:
        """Whether it began from a prior that was fitted in the simulator, which `episodes` does not count."""
        return False

    @abstractmethod
    def after(self, episode: Episode) -> Self:
        """Learn from a finished episode, and return the next version."""

    @abstractmethod
    def to_arrays(self) -> Arrays:
        """Give its settings and what it has learnt, as named arrays."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Rebuild a learner from what `to_arrays` gave."""

    def to_bytes(self) -> bytes:
        """Give the contents of a policy file. The same learner always gives the same bytes."""
        about = {"family": self.FAMILY, "episodes": self.episodes, "domain": self.domain}
        return pack(
            "policy", FORMAT_VERSION, {key: np.array(value) for key, value in about.items()} | {**self.to_arrays()}
        )
