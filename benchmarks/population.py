"""The kinds of user that `gpsarsa`'s prior is fitted to, and the simulated dialogues that it is fitted on.

A kind is a *channel* (a task, a way of answering and an error rate) and a way of *quitting* (taking a wrong offer, or
giving up). Quitting only cuts a dialogue short. So each channel is played once, by users who never quit, and every way
of quitting is worked out exactly on those same dialogues.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress, product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from analysis.experiments.adaptation import USERS
from dm import Belief, Item, Ontology
from dm.chance import pick, stream
from dm.pipeline.policies.base import Decision, Policy, Step
from dm.pipeline.policies.compact_summary import CompactSpace
from dm.pipeline.policies.gp import Floats
from dm.pipeline.policies.tuned import Tuned, TunedSettings
from dm.pipeline.state import State
from dm.pipeline.system import respond_to_acts
from dm.turn import Turn
from simulator import Scenario
from simulator.dialogue.loop import end_stage
from simulator.dialogue.record import Dialogue, Ending
from simulator.simulation import Setup, Simulation
from simulator.tasks.task import TURNS_BEFORE_GIVING_UP
from simulator.users.agenda import make_user
from simulator.users.rule_based import NEW_GOAL

EXPLORE = 0.3
TURN_LIMIT = 20
ACTS, FEATURES = CompactSpace.ACTS, CompactSpace.FEATURES


@dataclass(frozen=True)
class Channel:
    scenario: Scenario
    error_rate: float
    share: float = 1  # relative to the others, before any evidence
    lapses: Mapping[str, float] = field(default_factory=dict)  # keys of the `user` table

    def load(self) -> Simulation:
        simulation = self.scenario.load()
        user = simulation.metadata.user.model_copy(update=self.lapses)
        return replace(simulation, metadata=simulation.metadata.model_copy(update={"user": user}))


class Quitting(NamedTuple):
    """These keys of the `user` table."""

    accept_wrong: float
    patience: Mapping[int, float]
    hang_up: float
    leave_early: float


STAGED, RATES = Scenario(task="staged"), (0.15, 0.3, 0.5)
CHANNELS = [
    *(Channel(STAGED, rate, 3) for rate in RATES),
    *(Channel(replace(STAGED, users=USERS / "terse.toml"), rate, 2) for rate in RATES),
    *(Channel(STAGED, rate, 2, {"let_pass": 0.5}) for rate in RATES),
    *(Channel(STAGED, rate, 0.5, {"answer_other": 0.25}) for rate in RATES),
    *(Channel(Scenario(), rate) for rate in RATES),
    *(Channel(Scenario("travel", "staged"), rate) for rate in (0.15, 0.4)),
]
_USUAL = {3: 0.3, 4: 0.5, 7: 0.2}
# Each with its share, before any evidence. More for those who accept makes the untrained policy safer, and slower.
_ACCEPTING = [(0.0, 0.62), (0.15, 0.12), (0.35, 0.07), (0.6, 0.07), (0.95, 0.12)]
_LEAVING = [
    ((_USUAL, 0.5, 0.0), 0.7),
    (({1: 0.15, 2: 0.35, 4: 0.5}, 0.6, 0.0), 0.08),
    (({1: 0.5, 2: 0.5}, 0.8, 0.0), 0.08),
    ((_USUAL, 0.5, 0.07), 0.07),
    ((_USUAL, 0.5, 0.2), 0.07),
]
QUITTING = [Quitting(accept, *leaving) for (accept, _), (leaving, _) in product(_ACCEPTING, _LEAVING)]
QUITTING_SHARES = [one * other for (_, one), (_, other) in product(_ACCEPTING, _LEAVING)]

# One decision, and what its user then made of it.
STEP = np.dtype(
    [
        ("features", "f4", FEATURES),
        ("applicable", "?", len(ACTS)),
        ("action", "i1"),
        ("number", "i1"),  # in its episode, from 0
        ("turns", "i1"),  # that it is charged
        ("wrong_offer", "?"),
        ("chances_to_leave", "i1"),  # turns after which the user could have given up
        ("repeats", "i1"),  # the most that it repeated itself in those
        ("is_last", "?"),
        ("succeeded", "?"),
    ]
)
Steps = NDArray[np.void]


@dataclass(frozen=True)
class Explorer(Policy):
    """Rules that often act at random. After each step's features, it notes which acts were applicable."""

    rules: Tuned

    @classmethod
    def draw(cls, rng: Generator) -> "Explorer":
        offer_from = pick(rng, [0, 0.2, 0.4, 0.6, 0.8, 0.9])
        settings = TunedSettings(
            offer_from=offer_from,
            insist_from=max(offer_from, pick(rng, [0.6, 0.9, 1])),
            patience=pick(rng, [1, 2, 3]),
            questions=("review", *rng.permutation(["request", "select", "confirm"]).tolist()),
        )
        return cls(Tuned(settings))

    @property
    def tracker(self) -> str:
        return self.rules.tracker

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = CompactSpace(belief, ontology)
        if reflex := summary.reflex():
            return Decision(reflex)
        applicable = summary.applicable()
        act = pick(rng, list(compress(ACTS, applicable))) if rng.random() < EXPLORE else self.rules.choose(summary)
        return Decision(summary.expand(act, rng), [Step([*summary.features(), *applicable], ACTS.index(act))])


def play(channel: Channel, steps: int, seed: int) -> Steps:
    """Play whole episodes with users who never quit, until there are this many steps."""
    simulation, rng, noise = channel.load(), stream(seed, "population"), stream(seed, "noise")
    setup, played = simulation.setup(Explorer.draw(rng), channel.error_rate), list[Steps]()
    while steps > 0:
        setup.use(Explorer.draw(rng))
        task = simulation.draw_task(rng)
        dialogue, state = Dialogue(task), State(task.now)
        while not dialogue.is_over:
            played.append(episode := _play_stage(dialogue, state, simulation, setup, rng, noise))
            steps -= len(episode)
    return np.concatenate(played)


def _play_stage(
    dialogue: Dialogue, state: State, simulation: Simulation, setup: Setup, rng: Generator, noise: Generator
) -> Steps:
    user = make_user(dialogue.stage, simulation.domain, simulation.metadata, state.now, TURN_LIMIT, rng)
    episode, number = np.zeros(TURN_LIMIT, STEP), -1
    said: list[Item] | Ending = user.move([NEW_GOAL] if dialogue.outcomes else state.said)
    while not isinstance(said, str):
        dialogue.turns.append(turn := Turn(dialogue.stage_number, parse=said))
        respond_to_acts(turn, state, setup.manager, setup.channel, noise, rng)
        said = user.move(turn.acts) if dialogue.turns_taken < TURN_LIMIT else "turn_limit"
        for noted, action, _ in turn.steps:
            number += 1
            episode[number] = (noted[:FEATURES], noted[FEATURES:], action, number, 0, 0, 0, 0, 0, 0)
        step = episode[number]  # before any decision, a spare row that is cut off
        step["turns"] += 1
        if user.unmet and not isinstance(said, str):
            step["wrong_offer"] |= any(act == "offer" and slot in user.unmet for act, slot, _ in turn.acts)
            if dialogue.turns_taken >= TURNS_BEFORE_GIVING_UP:
                step["chances_to_leave"] += 1
                step["repeats"] = max(step["repeats"], user.max_repeats)
    episode[number]["is_last"] = True
    episode[number]["succeeded"] = end_stage(dialogue, simulation.domain, said).success
    return episode[: number + 1]


def chances_of_quitting(steps: Steps, ways: list[Quitting]) -> tuple[Floats, Floats]:
    """For each step and way of quitting: the chance that a user gets that far, and that one who has then quits."""
    reached, survived = np.array([np.sum(list(_survival(steps, way)), axis=0) for way in ways]).transpose(1, 2, 0)
    return reached, 1 - survived / reached


def _survival(steps: Steps, way: Quitting) -> Iterator[Floats]:
    """For each level of patience, (2, N): the chance of having it and reaching each step; and of lasting past it."""
    for level, share in way.patience.items():
        stays = (1 - way.accept_wrong * steps["wrong_offer"]) * (1 - way.hang_up * (steps["repeats"] > level))
        log_stays = np.log(stays * (1 - way.leave_early) ** steps["chances_to_leave"])
        before = np.cumsum(log_stays) - log_stays
        before -= before[np.arange(len(steps)) - steps["number"]]
        yield share * np.exp([before, before + log_stays])
