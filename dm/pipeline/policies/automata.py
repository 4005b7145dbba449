"""Hierarchical learning automata: the paper's Algorithm 1, with an automaton for each state of each sub-task."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from numpy.random import Generator
from pydantic import Field

from dm.chance import choose
from dm.files.archives import Arrays
from dm.files.settings import Chance, Settings
from dm.pipeline.policies.hierarchy import SubTask, hierarchy
from dm.pipeline.policies.returns import returns
from dm.pipeline.policies.tabular import JointAct, Key, PolicyCell, Tabular, best
from dm.slots import Ontology


class AutomataSettings(Settings):
    """The settings of `hla`."""

    scheme: Literal["linear", "pursuit"] = "pursuit"
    alpha: Chance = 0.1  # the step on reward
    beta: Chance = 0  # the step on penalty: 0 makes the linear scheme reward-inaction
    rho: Chance = 0.05  # the least step of an act's estimate
    gamma: Chance = 0.9
    trace: Chance = 0  # how far a return follows what really came next, in place of the next estimate
    lowest: float = 0  # the returns that are normalised to 0,
    span: Annotated[float, Field(gt=0)] = 20  # and how much higher those are that are normalised to 1


def linear_update(p: list[float], chosen: int, r: float, alpha: float, beta: float) -> list[float]:
    """Update an automaton's chances by equations 1 and 2, for a reward r from 0 to 1."""
    n = len(p)
    return [
        p_j + alpha * r * (1 - p_j) - beta * (1 - r) * p_j * (n > 1)
        if j == chosen
        else p_j - alpha * r * p_j + beta * (1 - r) * (1 / (n - 1) - p_j)
        for j, p_j in enumerate(p)
    ]


@dataclass(frozen=True, kw_only=True)
class Automata(Tabular):
    """Hierarchical learning automata: one automaton for each sub-task in each state."""

    FAMILY = "automata"

    settings: AutomataSettings

    def root(self, ontology: Ontology) -> SubTask:
        return hierarchy(ontology)

    def blank(self, choices: int) -> PolicyCell:
        return PolicyCell([0.0] * choices, [0.0] * choices, [1 / choices] * choices)

    def choose(self, cell: PolicyCell, rng: Generator, explore: bool) -> int:
        """Pick a choice. A linear automaton draws from its chances even when frozen; pursuit only explores so."""
        if self.settings.scheme == "pursuit" and not (explore and all(cell.visits)):  # it first tries every act
            return best([-visits for visits in cell.visits] if explore else cell.chances, rng)
        return choose(list(enumerate(cell.chances)), rng.random())

    def update(self, cells: dict[Key, PolicyCell], moves: list[JointAct]) -> None:
        settings = self.settings

        def teach(t: int, earned: float) -> float:
            """All levels of the joint act share R_t = r_t + gamma L."""
            for key, chosen in moves[t].path:
                estimates, visits, p = cells[key]
                visits[chosen] += 1
                estimates[chosen] += max(settings.rho, 1 / visits[chosen]) * (earned - estimates[chosen])
                leader = max((at for at, count in enumerate(visits) if count), key=estimates.__getitem__)
                if settings.scheme == "pursuit":
                    p[:] = linear_update(p, leader, 1, settings.alpha, 0)
                else:
                    r = min(max((estimates[chosen] - settings.lowest) / settings.span, 0), 1)
                    p[:] = linear_update(p, chosen, r, settings.alpha, settings.beta)
            return estimates[leader]

        returns([move.reward for move in moves], settings.gamma, settings.trace, teach)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(settings=AutomataSettings.model_validate_json(str(arrays["settings"])), table=cls.table_from(arrays))
