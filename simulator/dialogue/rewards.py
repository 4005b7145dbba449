"""Rewards: what a stage earns, and the episode that a learner takes from it."""

from collections.abc import Sequence

from dm.options import standing_offer
from dm.pipeline.policies.learner import Episode
from dm.slots import TASK, ActLevelDomain
from dm.turn import Turn
from simulator.dialogue.record import Dialogue, Outcome
from simulator.metadata.schema import Metadata
from simulator.tasks import matching


def bonus(outcome: Outcome, metadata: Metadata) -> float:
    """Work out what a stage with a goal earns, besides the cost of its turns."""
    reward = metadata.reward
    return float(reward.load(reward.function)(outcome)) if reward.function else reward.success * bool(outcome.success)


def is_episode(dialogue: Dialogue, outcome: Outcome, domain: ActLevelDomain) -> bool:
    """Say whether a policy had a part in the stage: it was played, and has a goal in the main task."""
    goal = dialogue.task.stages[outcome.stage - 1].goal
    return outcome.was_played and bool(goal) and goal.get(TASK) not in domain.ontology.asides


def skip_reason(dialogue: Dialogue, outcome: Outcome, domain: ActLevelDomain) -> str | None:
    """Say why a stage that would be an episode must not be learnt from, if there is a reason."""
    if not is_episode(dialogue, outcome, domain):
        return None
    turns = dialogue.turns_of(outcome.stage)
    goal = dialogue.task.stages[outcome.stage - 1].goal
    now = dialogue.task.now
    if any(turn.fault for turn in turns):
        return "fault"
    if not any(  # in any role: a worker who swaps two places is still working on the card
        item.value == wanted or (item.slot == slot and matching.agrees(slot, wanted, item.value, domain, now))
        for turn in turns
        for item in turn.parse
        for slot, wanted in goal.items()
    ):
        return "off_task"
    return None if any(turn.steps for turn in turns) else "no_decision"


def episode_of(
    dialogue: Dialogue, outcome: Outcome, domain: ActLevelDomain, metadata: Metadata, verdict: str = "judge"
) -> Episode | None:
    """Make the episode of a stage: the policy's choices, and their rewards by the judge's or the user's `verdict`."""
    if not is_episode(dialogue, outcome, domain) or skip_reason(dialogue, outcome, domain):
        return None
    turns = dialogue.turns_of(outcome.stage)
    success = outcome.ending != "left" and bool(outcome.opinion if verdict == "opinion" else outcome.success)
    if length := early_end(turns):
        turns, goal = turns[:length], dialogue.task.stages[outcome.stage - 1].goal
        success = matching.meets(goal, standing_offer(turns), domain, dialogue.task.now)
    features, actions, charged = [], [], []
    for turn in turns:
        for step in turn.steps:
            features.append(step.features)
            actions.append(step.action)
            charged.append(step.turns)
        if charged:
            charged[-1] += 1  # a turn that rules answered is charged to the decision before it
    *before, last = (metadata.reward.turn * count for count in charged)
    last = 0 if metadata.reward.last_turn_free else last
    return Episode(features, actions, [*before, last + bonus(outcome._replace(success=success), metadata)])


def episodes_of(dialogue: Dialogue, domain: ActLevelDomain, metadata: Metadata) -> list[Episode]:
    """List the episodes of a whole dialogue, rewarded by the judge."""
    return [episode for one in dialogue.outcomes if (episode := episode_of(dialogue, one, domain, metadata))]


def early_end(turns: Sequence[Turn]) -> int | None:
    """Count a stage's turns up to the one that ends its episode, if the policy stops at its first offer."""
    has_decided = False
    for count, turn in enumerate(turns, start=1):
        has_decided = has_decided or bool(turn.steps)
        if has_decided and turn.ends_episode:
            return count
    return None
