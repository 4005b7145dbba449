"""What every policy that learns is."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from dm.files.archives import Arrays, pack
from dm.pipeline.policies.base import Policy

FORMAT_VERSION = 1


class Episode(NamedTuple):
    features: list[list[float]]
    actions: list[int]
    rewards: list[float]


@dataclass(frozen=True, kw_only=True)
class Learner(Policy):
    """One version of a learning policy. Learning gives a new one, so a dialogue can keep the one it began with."""

    FAMILY: ClassVar[str]

    episodes: int = 0
    domain: str = ""  # the name of the ontology that it has learnt on

    @abstractmethod
    def after(self, episode: Episode) -> Self: ...

    @abstractmethod
    def to_arrays(self) -> Arrays: ...

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...

    def to_bytes(self) -> bytes:
        about = {"family": self.FAMILY, "episodes": self.episodes, "domain": self.domain}
        return pack(
            "policy", FORMAT_VERSION, {key: np.array(value) for key, value in about.items()} | {**self.to_arrays()}
        )
