"""What learning automata and Q-learning share: a table of the states visited, and the walk down the sub-tasks."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.random import Generator
from rpds import HashTrieMap

from dm.files.archives import Arrays, floats
from dm.files.settings import Settings
from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import Decision, Step, answers
from dm.pipeline.policies.hierarchy import Act, SlotStatuses, SubTask
from dm.pipeline.policies.learner import Episode, Learner
from dm.slots import Ontology

Key = tuple[int, ...]  # a sub-task's number, how many choices are allowed, which they are, and its state


class PolicyCell(NamedTuple):
    """What is known of one sub-task in one state. Each list has a number for each allowed choice."""

    values: list[float]
    visits: list[float]
    chances: list[float]


Table: TypeAlias = "HashTrieMap[Key, PolicyCell]"  # versions share all but the cells that differ


class JointAct(NamedTuple):
    """One turn of an episode."""

    path: list[tuple[Key, int]]  # the choices made, from the root down
    reward: float


@dataclass(frozen=True, kw_only=True)
class Tabular(Learner):
    """A learner that keeps a table entry for each sub-task and state that it has visited."""

    settings: Settings
    table: Table = field(default_factory=HashTrieMap)

    @abstractmethod
    def root(self, ontology: Ontology) -> SubTask:
        """The task at the top of the learner's hierarchy."""

    @abstractmethod
    def blank(self, choices: int) -> PolicyCell:
        """Make the entry for a state that has not been visited."""

    @abstractmethod
    def choose(self, cell: PolicyCell, rng: Generator, explore: bool) -> int:
        """Pick one of an entry's choices, by its place."""

    @abstractmethod
    def update(self, cells: dict[Key, PolicyCell], moves: list[JointAct]) -> None:
        """Learn from an episode, by changing these copies of the cells that it visited."""

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        if not belief.before and (details := answers(belief, ontology)):
            return Decision(details)
        view, steps = SlotStatuses(belief, ontology), []
        choice: SubTask | Act = self.root(ontology)
        while isinstance(choice, SubTask):
            allowed = [at for at, child in enumerate(choice.children) if view.allows(child)]
            key = (choice.number, len(allowed), *allowed, *view.state(choice))
            chosen = self.choose(self.table.get(key) or self.blank(len(allowed)), rng, explore)
            steps.append(Step(list(key), chosen))
            choice = choice.children[allowed[chosen]]
        return Decision(view.expand(choice), steps)

    def after(self, episode: Episode) -> Self:
        moves = list(_moves(episode))
        visited = {key for move in moves for key, _ in move.path}
        cells = {key: PolicyCell(*map(list, self.table.get(key) or self.blank(key[1]))) for key in visited}
        self.update(cells, moves)
        return replace(self, table=self.table.update(cells), episodes=self.episodes + 1)

    def to_arrays(self) -> Arrays:
        keys = sorted(self.table)
        cells = [numbers for key in keys for numbers in zip(*self.table[key], strict=True)]
        return {
            "settings": np.array(self.settings.model_dump_json()),
            "states": np.frombuffer(json.dumps(keys).encode(), np.uint8),
            "cells": np.array(cells, float).reshape(-1, len(PolicyCell._fields)),
        }

    @staticmethod
    def table_from(arrays: Arrays) -> Table:
        """Rebuild the table from what `to_arrays` gave."""
        keys = list(map(tuple, json.loads(arrays["states"].tobytes())))
        if not all(len(key) > 1 and set(map(type, key)) == {int} and key[1] > 0 for key in keys):
            raise ValueError("states should be lists of whole numbers")
        sizes = [key[1] for key in keys]
        blocks = np.split(floats(arrays, "cells", sum(sizes), len(PolicyCell._fields)), np.cumsum(sizes, dtype=int))
        return HashTrieMap({key: PolicyCell(*block.T.tolist()) for key, block in zip(keys, blocks, strict=False)})


def best(values: list[float], rng: Generator) -> int:
    """The place of the highest value. Ties are broken by chance."""
    tied = [at for at, value in enumerate(values) if value == max(values)]
    return tied[int(rng.random() * len(tied))] if len(tied) > 1 else tied[0]


def _moves(episode: Episode) -> Iterator[JointAct]:
    """A turn's steps start at the root, and its reward is on the last of them."""
    path: list[tuple[Key, int]] = []
    for at, (features, action, reward) in enumerate(zip(*episode, strict=True), start=1):
        path.append((tuple(map(int, features)), action))
        if at == len(episode.features) or episode.features[at][0] <= 0:
            yield JointAct(path, reward)
            path = []
