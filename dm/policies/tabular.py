"""What learning automata and Q-learning share: a table of the states visited, and the walk down the sub-tasks."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from dm.belief import Belief
from dm.domain import Ontology
from dm.files import Arrays
from dm.policies.base import Decision, Step, answers
from dm.policies.hierarchy import Act, SubTask, View
from dm.policies.learner import Episode, Learner
from dm.validation import Settings

Key = tuple[int, ...]  # a sub-task's number, how many choices are allowed, which they are, and its state


class Cell(NamedTuple):
    """What is known of one sub-task in one state. Each list has a number for each allowed choice."""

    values: list[float]
    visits: list[float]
    chances: list[float]


class Move(NamedTuple):
    """One turn of an episode."""

    path: list[tuple[Key, int]]  # the choices made, from the root down
    reward: float


@dataclass(frozen=True, kw_only=True)
class Tabular(Learner):
    settings: Settings
    table: dict[Key, Cell] = field(default_factory=dict)

    @abstractmethod
    def root(self, ontology: Ontology) -> SubTask: ...

    @abstractmethod
    def blank(self, choices: int) -> Cell: ...

    @abstractmethod
    def choose(self, cell: Cell, rng: Generator, explore: bool) -> int: ...

    @abstractmethod
    def update(self, table: dict[Key, Cell], moves: list[Move]) -> None:
        """Learn from an episode. Every cell that it visited is the table's own to change."""

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        if not belief.before and (details := answers(belief, ontology)):
            return Decision(details)
        view, steps = View(belief, ontology), []
        choice: SubTask | Act = self.root(ontology)
        while isinstance(choice, SubTask):
            allowed = [at for at, child in enumerate(choice.children) if view.allows(child)]
            key = (choice.number, len(allowed), *allowed, *view.state(choice))
            chosen = self.choose(self.table.get(key) or self.blank(len(allowed)), rng, explore)
            steps.append(Step(list(key), chosen))
            choice = choice.children[allowed[chosen]]
        return Decision(view.expand(choice), steps)

    def after(self, episode: Episode) -> Self:
        moves, table = list(_moves(episode)), dict(self.table)
        for key in dict.fromkeys(key for move in moves for key, _ in move.path):
            table[key] = Cell(*map(list, table.get(key) or self.blank(key[1])))
        self.update(table, moves)
        return replace(self, table=table, episodes=self.episodes + 1)

    def to_arrays(self) -> Arrays:
        cells = [numbers for cell in self.table.values() for numbers in zip(*cell, strict=True)]
        return {
            "settings": np.array(self.settings.model_dump_json()),
            "states": np.frombuffer(json.dumps(list(self.table)).encode(), np.uint8),
            "cells": np.array(cells, float).reshape(-1, len(Cell._fields)),
        }

    @staticmethod
    def table_from(arrays: Arrays) -> dict[Key, Cell]:
        keys = list(map(tuple, json.loads(arrays["states"].tobytes())))
        blocks = np.split(arrays["cells"], np.cumsum([key[1] for key in keys], dtype=int))
        return {key: Cell(*block.T.tolist()) for key, block in zip(keys, blocks, strict=False)}


def best(values: list[float], rng: Generator) -> int:
    """The place of the highest value. Ties are broken by chance."""
    tied = [at for at, value in enumerate(values) if value == max(values)]
    return tied[int(rng.random() * len(tied))] if len(tied) > 1 else tied[0]


def _moves(episode: Episode) -> Iterator[Move]:
    """A turn's steps start at the root, and its reward is on the last of them."""
    path: list[tuple[Key, int]] = []
    for at, (features, action, reward) in enumerate(zip(*episode, strict=True), start=1):
        path.append((tuple(map(int, features)), action))
        if at == len(episode.features) or episode.features[at][0] <= 0:
            yield Move(path, reward)
            path = []
