"""Q-learning: flat over the whole state, or with an independent learner for each sub-task."""

from dataclasses import dataclass
from typing import Annotated, Self

from numpy.random import Generator
from pydantic import Field

from dm.chance import pick
from dm.files.archives import Arrays
from dm.files.settings import Chance, Settings
from dm.pipeline.policies.hierarchy import SubTask, flattened, hierarchy
from dm.pipeline.policies.tabular import JointAct, Key, PolicyCell, Tabular, best
from dm.slots import Ontology


class QSettings(Settings):
    """The settings of `q` and `hq`. These defaults and `HIERARCHICAL` are the best that benchmarks/tune.py finds."""

    hierarchical: bool = False
    alpha: Chance = 0.05  # the least step of a value
    gamma: Chance = 0.95
    epsilon: Chance = 0.1
    half_life: Annotated[float, Field(gt=0)] = 500  # the episodes after which epsilon is half what it was at first
    initial: float = 10  # the value of what has not been tried


HIERARCHICAL = {"hierarchical": True, "gamma": 1, "epsilon": 0.3, "half_life": 30, "initial": 14}


@dataclass(frozen=True, kw_only=True)
class QLearning(Tabular):
    """Tabular Q-learning, flat or with one learner for each sub-task."""

    FAMILY = "q"

    settings: QSettings

    def root(self, ontology: Ontology) -> SubTask:
        return hierarchy(ontology) if self.settings.hierarchical else flattened(ontology)

    def blank(self, choices: int) -> PolicyCell:
        return PolicyCell([self.settings.initial] * choices, [0.0] * choices, [0.0] * choices)

    def choose(self, cell: PolicyCell, rng: Generator, explore: bool) -> int:
        epsilon = self.settings.epsilon / (1 + self.episodes / self.settings.half_life)
        return pick(rng, range(len(cell.values))) if explore and rng.random() < epsilon else best(cell.values, rng)

    def update(self, cells: dict[Key, PolicyCell], moves: list[JointAct]) -> None:
        """Update each sub-task towards its own next choice, last turn first, so that one pass carries a reward back."""
        gamma = self.settings.gamma
        ahead: dict[int, float] = {}  # by sub-task: the rewards until it next chooses, and its best value then
        to_the_end = 0.0
        for path, reward in reversed(moves):
            to_the_end = reward + gamma * to_the_end
            ahead = {task: reward + gamma * value for task, value in ahead.items()}
            for key, chosen in path:
                values, visits, _ = cells[key]
                visits[chosen] += 1
                step = max(self.settings.alpha, 1 / visits[chosen])
                values[chosen] += step * (ahead.get(key[0], to_the_end) - values[chosen])
                ahead[key[0]] = max(values)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(settings=QSettings.model_validate_json(str(arrays["settings"])), table=cls.table_from(arrays))
