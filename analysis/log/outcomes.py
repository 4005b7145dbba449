"""Queries for how dialogues turned out: their verdicts, turns, costs and survey answers."""

import json
from collections.abc import Container, Iterator

import pandas as pd

from analysis.log.chosen import CHOSEN, Ids, about, as_frame
from analysis.log.counting import COUNTED, EXCLUDED, PASSED, PILOT
from analysis.log.database import Log
from analysis.log.outages import downtime_by_dialogue
from analysis.log.payments import erased_costs


def dialogues(log: Log) -> pd.DataFrame:
    """List every dialogue, with its place in the design and whether it counts.

    A task that was dealt several times, as those of a task list are, has the ID of the first each time.
    """
    sql = f"""
        with dealt as (select id as task, min(id) over (partition by spec) as first,
            json_array_length(spec, '$.stages') as length from tasks)
        select id as dialogue, worker as worker_id, batch, condition, status, started_at, first as task, position,
            length, policy_version, explores, {COUNTED} as counted, {EXCLUDED} as excluded, {PILOT} as pilot
        from dialogues join dealt using (task) order by id"""
    flags = dict.fromkeys(["explores", "counted", "excluded", "pilot"], bool)
    return as_frame(log.execute(sql)).astype({"dialogue": int, "task": int, **flags})


def stages(log: Log) -> pd.DataFrame:
    """List every stage that has ended, with its verdicts."""
    sql = f"""
        select dialogue, stage, {PASSED} as success, success is null as unknown, ending, answer_right, opinion
        from stages"""
    return as_frame(log.execute(sql)).astype({"dialogue": int, "answer_right": float, "opinion": float})


def batches(log: Log) -> pd.DataFrame:
    """List the batches in the order in which they opened, with their terms and settings."""
    sql = """
        select name as batch, name, tasks, primary_outcome, pilot, reward, currency, fee_rate, settings,
            stop_early, decided_at, name in (select batch from prolific_studies) as on_prolific,
            (select count(*) from visits where batch = name and visits.status = 'screened') as screened_out
        from batches order by number"""
    return as_frame(log.execute(sql))


def fingerprint(log: Log) -> str | None:
    """Identify a log by its first visit, which its copies and releases share and no other log has."""
    first = log.value("select code || joined_at from visits order by id")
    return log.setting("fingerprint") or (log.pseudonym(first).removeprefix("w-") if first else None)


def effort(log: Log, ids: Ids) -> pd.DataFrame:
    """Total each dialogue's turns, concepts, misheard concepts, faults and minutes, and average its reply times."""
    # An expired dialogue is closed long after its worker left, so it ends with their last turn.
    # Our own downtime is left out.
    sql = f"""
        select id as dialogue, count(*) as turns, sum(concepts) as concepts, sum(misheard) as misheard,
            count(fault) as faults, avg(understand_ms + respond_ms) as reply_ms,
            1440 * (julianday(iif(status = 'finished', closed_at, max(at))) - julianday(started_at)) as minutes
        from dialogues join turns on dialogue = id where id in {CHOSEN} group by id"""
    found, downtime = as_frame(about(log, sql, ids)), downtime_by_dialogue(log)
    return found.assign(
        minutes=found["minutes"].astype(float) - [downtime.get(dialogue, 0) / 60 for dialogue in found["dialogue"]]
    )


def costs(log: Log, ids: Ids) -> Iterator[tuple[int, float]]:
    """Share each visit's pay, fees included, evenly among its dialogues. Erased workers' pay is counted too."""
    # `cross` and `+` fix the order of the joins, since SQLite would otherwise search every account for each dialogue.
    sql = f"""
        select id, due * (1 + fee_rate) / 100.0
            / (select count(*) from dialogues own where own.worker = dialogues.worker and own.batch = dialogues.batch)
        from accounts cross join dialogues using (worker, batch) cross join batches on name = batch
        where +id in {CHOSEN}"""
    yield from about(log, sql, ids)
    erased = erased_costs(log)
    yield from ((dialogue, erased[dialogue] / 100) for dialogue in erased.keys() & set(ids))


def survey_choices(log: Log, ids: Ids, offered: Container[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Give each dialogue's answers, by question, if they are among the choices `offered`. Those need no mask.

    What its worker answered before the work and at the end is among them.
    """
    sql = f"""
        with theirs as (select worker, batch, json_group_object(key, value) as answers
            from main.answers join visits on visits.id = visit, json_each(answers) group by visit)
        select id, json_patch(coalesce(answers, '{{}}'), coalesce(survey, '{{}}'))
        from main.dialogues left join theirs using (worker, batch) where id in {CHOSEN}"""
    for dialogue, answers in about(log, sql, ids):
        yield dialogue, {name: answer for name, answer in json.loads(answers).items() if answer in offered}


def reply_ratings(log: Log, ids: Ids) -> Iterator[tuple[int, list[str]]]:
    """Give the choices that were tapped on each dialogue's replies, if any were."""
    sql = f"""
        select dialogue, json_group_array(rating) from main.turns
        where rating not null and dialogue in {CHOSEN} group by dialogue"""
    return ((dialogue, json.loads(ratings)) for dialogue, ratings in about(log, sql, ids))


def episodes(log: Log, ids: Ids) -> pd.DataFrame:
    """Count the episodes of each dialogue that were `learnt` from, and those that were `skipped`."""
    sql = f"""
        select id as dialogue, coalesce((select episodes from lessons where dialogue = id), 0) as learnt,
            (select count(skip_reason) from stages where dialogue = id) as skipped
        from dialogues where id in {CHOSEN}"""
    return as_frame(about(log, sql, ids))


def judged_goals(log: Log, ids: Ids) -> pd.DataFrame:
    """List the `ending` and `success` of each stage that had a turn and a verdict, unless it only asks for details."""
    sql = f"""
        select dialogue, ending, success
        from stages join dialogues on dialogues.id = dialogue join tasks on tasks.id = task
        where dialogue in {CHOSEN} and turns and success not null
            and not coalesce(json_array_length(spec, '$.stages[' || (stage - 1) || '].ask'), 0)"""
    return as_frame(about(log, sql, ids))


def saved_versions(log: Log, condition: str) -> list[int]:
    """List the versions of a condition's learner that can be loaded without a replay."""
    return [version for (version,) in log.execute("select version from policies where condition = ?", [condition])]


def judge_versions(log: Log, ids: Ids) -> pd.DataFrame:
    """Give the version of the judge behind each verdict. A dialogue that spans an upgrade has the earlier one."""
    sql = f"""
        select dialogue, stage, min(stages.judge_version, dialogues.judge_version) as version
        from stages join dialogues on id = dialogue where turns > 0 and dialogue in {CHOSEN}"""
    return as_frame(about(log, sql, ids))


def rulings(log: Log, ids: Ids) -> pd.DataFrame:
    """List each ruling beside the judge's verdict as it now stands, and the worker's opinion."""
    sql = f"""
        select dialogue, rulings.success as ruling, stages.success as verdict, is_sampled,
            coalesce(opinion, 0) as opinion
        from rulings join stages using (dialogue, stage) where dialogue in {CHOSEN}"""
    return as_frame(about(log, sql, ids)).astype({"ruling": float, "verdict": float})
