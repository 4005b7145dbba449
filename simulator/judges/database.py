"""The judge of a tool domain's stages."""

from collections.abc import Iterator

from dm.domains.tools.database import changed
from dm.domains.tools.logged import LoggedToolDomain, calls_in, changes_of
from dm.domains.tools.verdicts import database_failure, telling_failure
from simulator.dialogue.record import Score
from simulator.judges.base import CAUSE, StageRecord


def database_is_right(record: StageRecord) -> Iterator[Score]:
    """Score `success`: the database is as the stage's calls leave it, and the replies said each of its facts."""
    domain, number, review = record.domain, record.outcome.stage, record.outcome.review
    if not isinstance(domain, LoggedToolDomain):
        return
    stage = domain.tasks[record.task.name][number - 1]
    turns = [turn for turn in record.turns if turn.stage == number and not turn.fault]
    if not turns:
        yield from _failed(record, "system_error", "The system answered nothing in this stage.")
    elif domain.has_own_judge:
        scores = review.scores if review else [("success", False, "The domain's own judge was not asked.")]
        for name, value, evidence in scores:
            yield from _failed(record, "own_judge", evidence) if value is False else [Score(name, value, evidence)]
            if value is None:
                yield Score(CAUSE, None, "own_judge")
    else:
        start = domain.database_after(turn for turn in record.turns if turn.stage < number)
        calls = calls_in(turns)
        if review and review.expected is not None:
            expected = changed(start, review.expected)
        else:  # the worker left, so the researcher's code was not run
            expected = domain.ideal_database(record.task.name, number) if changes_of(stage.calls) else start
        wrong = database_failure(stage, calls, start, changed(start, changes_of(calls)), expected)
        unsaid = telling_failure(stage, [turn.reply for turn in turns])
        yield Score("database", not wrong, wrong.evidence if wrong else "The database is as expected.")
        if stage.says:
            yield Score("told", not unsaid, unsaid.evidence if unsaid else "Each fact was said.")
        if failures := [failure for failure in (wrong, unsaid) if failure]:
            yield from _failed(record, failures[0].cause, " ".join(failure.evidence for failure in failures))
        else:
            yield Score("success", True, "The database is as expected, and each fact was said.")


def _failed(record: StageRecord, cause: str, evidence: str) -> Iterator[Score]:
    if (ending := record.outcome.ending) in ("left", "system_error"):
        cause, evidence = ending, f"{'The worker left' if ending == 'left' else 'The system broke down'}. {evidence}"
    yield Score("success", False, evidence)
    yield Score(CAUSE, None, cause)
