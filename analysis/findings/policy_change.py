"""What a learner changed: how its first and its latest version would each answer the turns that workers took."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, get_args

from numpy.random import Generator

from analysis.findings.values import Finding
from analysis.log.learners import LearnerHistory
from analysis.log.records import load_dialogue
from analysis.results.model import KEYS_FOR_A_LOG, Results, spread_over
from dm.chance import stream
from dm.pipeline.acts import Item
from dm.pipeline.belief import Belief
from dm.pipeline.manager import make_manager
from dm.pipeline.policies.base import Decision, Policy
from dm.pipeline.state import State
from dm.slots import Ontology

MOST_DIALOGUES = 100

Choice = Literal["confirm", "offer", "request"]


class ChoiceShare(Finding):
    """The share of decisions in which each version makes one kind of choice."""

    choice: Choice
    before: float
    after: float


class PolicyChange(Finding):
    """A learner before and after it `learnt_from` so many dialogues, on the same `decisions`."""

    learnt_from: int
    decisions: int
    shares: list[ChoiceShare]


class _Shadow(Policy):
    """Does what the log says was done, and counts what each of several versions would have done instead."""

    def __init__(self, versions: Sequence[Policy]) -> None:
        self.versions, self.counts = versions, [Counter[Choice]() for _ in versions]
        self.logged: list[Item] = []

    @property
    def tracker(self) -> str:
        return self.versions[0].tracker

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        for version, counts in zip(self.versions, self.counts, strict=True):
            counts[_choice(version.decide(belief, ontology, rng, False).acts)] += 1
        return Decision(self.logged)


def policy_change(results: Results, name: str) -> PolicyChange | None:
    """Compare a condition's learner with its first version, in the last log in which it learnt anything."""
    own = results.by_condition[name]
    for number, (log, simulation) in reversed(list(enumerate(zip(results.logs, results.simulations, strict=False)))):
        history = LearnerHistory(log)
        if not (history.has_learner(name) and (latest := history.latest_version(name))):
            continue
        shadow = _Shadow([history.learner(name, 0), history.learner(name, latest)])
        rng = stream(0, "ties")
        manager = make_manager(simulation.domain, shadow)
        for key in spread_over(own[own.index // KEYS_FOR_A_LOG == number], MOST_DIALOGUES).index:
            dialogue = load_dialogue(log, key % KEYS_FOR_A_LOG)
            state = State(dialogue.task.now)
            for turn in dialogue.turns:
                if turn.acts and not turn.fault:
                    shadow.logged = list(turn.acts)
                    manager.respond(state, turn.nbest, rng)
                    state.said = shadow.logged
        before, after = shadow.counts
        if total := before.total():
            shares = [ChoiceShare(choice=c, before=before[c] / total, after=after[c] / total) for c in get_args(Choice)]
            return PolicyChange(learnt_from=latest, decisions=total, shares=shares)
    return None


def _choice(items: Sequence[Item]) -> Choice:
    acts = {item.act for item in items}
    return "offer" if "offer" in acts else "confirm" if acts & {"confirm", "implconfirm", "select"} else "request"
