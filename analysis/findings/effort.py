"""What dialogues took: turns, reward, time and money."""

import re
from collections import Counter

import pandas as pd

from analysis.findings.predictions import SimulatedRun
from analysis.findings.values import Finding, Mean, mean, ratio
from analysis.log import evidence
from analysis.results.measuring import with_reward
from analysis.results.model import Results, spread_over

DIALOGUES_FOR_ACTS = 1000  # an even sample gives the mix of acts to within a point

_ACT = re.compile(r"(?:^| & )(\w+)\(")


class UserBehaviour(Finding):
    """How users behaved. Workers and simulated users get the same measures."""

    turns: Mean
    reward: Mean
    error_rate: float | None
    gave_up: float | None
    left: float | None
    acts: dict[str, float]


class Behaviour(Finding):
    """How a condition's workers behaved, beside its simulated users."""

    observed: UserBehaviour
    simulator: UserBehaviour | None


class Costs(Finding):
    """Time and money for each success, which also bears what went on failed and excluded dialogues."""

    successes: int
    minutes: Mean
    reply_ms: Mean
    minutes_per_success: float | None
    currency: str | None
    cost: float | None
    cost_per_success: float | None


def behaviour(results: Results, dialogues: pd.DataFrame, simulated: SimulatedRun | None) -> Behaviour:
    """Measure how the workers behaved in these dialogues, and the simulated users in theirs."""
    parses = results.each(evidence.parses, spread_over(dialogues, DIALOGUES_FOR_ACTS))
    return Behaviour(
        observed=_of_users(dialogues, Counter(act for _, parse in parses for act in _ACT.findall(parse))),
        simulator=_of_users(with_reward(results, simulated.dialogues), simulated.acts) if simulated else None,
    )


def costs(results: Results, condition: str) -> Costs:
    """Work out what a condition cost, in all and for each success."""
    dialogues = results.by_condition[condition]
    spent = results.everyone[results.everyone["condition"] == condition]
    successes, currency = int(dialogues[results.success_column].sum()), results.currency
    return Costs(
        successes=successes,
        minutes=mean(dialogues, "minutes"),
        reply_ms=mean(dialogues, "reply_ms"),
        minutes_per_success=ratio(spent["minutes"].sum(), successes),
        currency=currency,
        cost=spent["cost"].sum() if currency else None,
        cost_per_success=ratio(spent["cost"].sum(), successes) if currency else None,
    )


def _of_users(dialogues: pd.DataFrame, acts: Counter[str]) -> UserBehaviour:
    return UserBehaviour(
        turns=mean(dialogues, "turns"),
        reward=mean(dialogues, "reward"),
        error_rate=ratio(dialogues["misheard"].sum(), dialogues["concepts"].sum()),
        gave_up=ratio(dialogues["gave_up"].sum(), len(dialogues)),
        left=ratio((dialogues["status"] != "finished").sum(), len(dialogues)),
        acts={act: count / acts.total() for act, count in acts.most_common()},
    )
