"""Rebuild the prior mean that `gpsarsa` starts from: python -m benchmarks.prior

It is fitted policy iteration, starting from `tuned`, in transit's single and staged tasks at three error rates.
"""

from collections.abc import Iterator
from itertools import compress, product

import numpy as np
from numpy.random import Generator
from scipy.cluster.vq import kmeans2

from dm import Belief, Ontology
from dm.chance import pick, stream
from dm.pipeline.policies.base import Decision, Policy, Step
from dm.pipeline.policies.compact_summary import CompactSpace
from dm.pipeline.policies.gp import Floats
from dm.pipeline.policies.gp_learner import PRIOR
from dm.pipeline.policies.learner import Episode
from dm.pipeline.policies.prior import Prior
from dm.pipeline.policies.tuned import Tuned
from simulator import Scenario
from simulator.dialogue.rewards import episodes_of
from simulator.simulation import Player

SEED = 2000
ROUNDS = 3
DIALOGUES = {0.15: 2000, 0.3: 4000, 0.5: 12_000}  # in each round and task. Choices matter most in heavy noise
EXPLORE = 0.2
CENTRES = 200
WIDTHS = np.array([0.35, 0.5, 0.5, 0.6, 0.35, 0.5, 0.5, 0.7, 0.7])
TRACE = 0.4
RIDGE_SHARED, RIDGE_OWN = 0.03, 1.0
ACTS = len(CompactSpace.ACTS)


class Explorer(Policy):
    """It notes which acts were applicable, after each step's features."""

    def __init__(self, prior: Prior | None) -> None:
        self.prior = prior

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = CompactSpace(belief, ontology)
        if reflex := summary.reflex():
            return Decision(reflex)
        features, applicable = summary.features(), summary.applicable()
        if rng.random() < EXPLORE:
            action = pick(rng, list(compress(range(ACTS), applicable)))
        elif self.prior:
            action = int(np.argmax(np.where(applicable, self.prior.mean(features), -np.inf)))
        else:
            action = CompactSpace.ACTS.index(Tuned().choose(summary))
        return Decision(summary.expand(CompactSpace.ACTS[action], rng), [Step([*features, *applicable], action)])


def play(prior: Prior | None, round_: int) -> Iterator[Episode]:
    for number, (scenario, rate) in enumerate(product((Scenario(), Scenario(task="staged")), DIALOGUES)):
        simulation, rng = scenario.load(), stream(SEED, "tasks", round_, number)
        player, setup = Player(simulation, SEED, round_, number), simulation.setup(Explorer(prior), rate)
        for _ in range(DIALOGUES[rate]):
            dialogue = player.play(simulation.draw_task(rng), setup)
            yield from episodes_of(dialogue, simulation.domain, simulation.metadata)


def fit(episodes: list[Episode]) -> Prior:
    """Ridge regression of each step's return on a part that all acts share and a part of its act's own."""
    steps, actions, rewards = (np.concatenate(column) for column in zip(*episodes, strict=True))
    x, applicable = steps[:, : CompactSpace.FEATURES], steps[:, CompactSpace.FEATURES :] > 0
    goes_on = np.ones(len(x))
    goes_on[np.cumsum([len(episode.actions) for episode in episodes]) - 1] = 0
    distinct = np.unique((x[::5] / WIDTHS).round(1), axis=0)
    centres = kmeans2(distinct, CENTRES, minit="points", rng=stream(SEED, "centres"))[0] * WIDTHS
    prior = Prior(centres, WIDTHS, np.zeros((CENTRES, ACTS)))
    basis = np.concatenate([prior.basis(part) for part in np.array_split(x, 200)])

    grams = [basis[actions == act].T @ basis[actions == act] for act in range(ACTS)]
    covariance = np.kron(np.ones((ACTS, ACTS)) / RIDGE_SHARED + np.eye(ACTS) / RIDGE_OWN, np.eye(CENTRES))
    normal = np.linalg.inv(covariance) + sum(np.kron(np.diag(np.eye(ACTS)[act]), grams[act]) for act in range(ACTS))
    q = np.zeros((len(x), ACTS))
    for sweep in range(15):
        best, taken = np.where(applicable, q, -np.inf).max(axis=1), q[np.arange(len(x)), actions]
        returns = rewards.astype(float)
        for _ in range(15):  # each pass carries the returns one step further back
            ahead = best + (TRACE if sweep else 1) * (returns - taken)
            returns = rewards + goes_on * np.roll(ahead, -1)
        sums: Floats = np.concatenate([(returns * (actions == act)) @ basis for act in range(ACTS)])
        prior = prior._replace(weights=np.linalg.solve(normal, sums).astype(float).reshape(ACTS, CENTRES).T)
        q = basis @ prior.weights
    return prior


if __name__ == "__main__":
    prior = None
    episodes: list[Episode] = []
    for round_ in range(ROUNDS):
        episodes += play(prior, round_)
        prior = fit(episodes)
        np.savez(PRIOR, allow_pickle=False, **prior.to_arrays())
        print(f"{len(episodes):,} episodes", flush=True)
