"""The judges. Each is a function of a stage's record, and gives named scores with their evidence."""

from dm.slots import ActLevelDomain
from simulator.dialogue.record import Dialogue, Outcome
from simulator.judges import database, details, offer
from simulator.judges.base import Judge, StageRecord

JUDGE_VERSION = 3  # raise it with any change that could alter a verdict

# A line here registers a judge.
JUDGES: list[Judge] = [
    offer.offer_meets_goal,
    details.details_were_stated,
    details.answer_is_right,
    database.database_is_right,
]


def judge(dialogue: Dialogue, outcome: Outcome, domain: ActLevelDomain) -> Outcome:
    """Put a stage before every judge, and give its outcome with their scores."""
    turns = [turn for turn in dialogue.turns if turn.stage <= outcome.stage]
    record = StageRecord(
        domain, dialogue.task, outcome, turns, dialogue.reports_offers, dialogue.outcomes[: outcome.stage - 1]
    )
    scores = [score for one in JUDGES for score in one(record)]
    verdicts = {name: None if value is None else bool(value) for name, value, _ in scores}
    return outcome._replace(success=verdicts.get("success"), answer_right=verdicts.get("answer_right"), scores=scores)
