"""Pay for people whom a study's first questions screen out."""

from math import ceil

from analysis.log.batches import Batch
from webchat.pay.money import cents
from webchat.study.settings import settings_of


def screening_pay(batch: Batch) -> int:
    """Give the cents that one who is screened out earns: the study's sum, or else one minute of the reward.

    It is never above the reward, which is all that the budget reserves for a worker.
    """
    stated, reward = settings_of(batch).screening_pay, batch["reward"]
    return min(ceil(reward / max(batch["minutes"], 1)) if stated is None else cents(stated), reward)
