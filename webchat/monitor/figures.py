"""What the monitor's front page shows."""

from collections import Counter
from datetime import UTC, datetime
from statistics import fmean

import analysis
from analysis.log.batches import all_batches
from analysis.log.database import ANALYSED, COUNTED, EXCLUDED, PASSED, Log, Row
from analysis.log.exclusions import exclusion_reasons
from analysis.log.visits import (
    HAS_TYPED,
    all_visits,
    erased_summary,
    visits_in,
)
from webchat.review.signals import Flag, flags_of
from webchat.study.batches import Batches
from webchat.study.settings import settings_of

ROWS_SHOWN = 25
CURVE_WINDOW = 20  # dialogues
CURVE_POINTS = 80


class Figures:
    def __init__(self) -> None:
        self._flags: dict[tuple[object, ...], list[Flag]] = {}  # they change only when their visit does

    def of(self, batches: Batches) -> Row:
        log = batches.log
        rows = [_batch(batches, summary) for summary in reversed(batches.summary())]
        spend: dict[str, Counter[str]] = {}
        for batch in rows:
            spend.setdefault(batch["currency"], Counter()).update(batch["spend"])
        flagged = self._flagged(log)
        return {
            "batches": rows,
            "conditions": list(log.conditions()),
            "spend": spend,
            "active": _active(log),
            "bots": _bots(log),
            "flagged": flagged[:ROWS_SHOWN],
            "flag_count": len(flagged),
            "problems": log.rows(
                "select visits.id, worker, text, at from problems join visits using (worker, batch)"
                " order by problems.id desc limit ?",
                ROWS_SHOWN,
            ),
            "problem_count": log.value("select count(*) from problems"),
        } | _results(log)

    def _flagged(self, log: Log) -> list[Row]:
        latest_first = sorted(all_visits(log), key=lambda visit: visit["seen_at"], reverse=True)
        visits = {tuple(visit.values()): visit for visit in latest_first}
        known = self._flags
        self._flags = flags = {key: known[key] if key in known else flags_of(log, visits[key]) for key in visits}
        excluded = {batch["name"]: exclusion_reasons(log, batch["name"]) for batch in all_batches(log)}
        return [
            {**visit, "flags": flags[key]}
            for key, visit in visits.items()
            if flags[key] and visit["worker"] not in excluded[visit["batch"]]
        ]


def _batch(batches: Batches, summary: Row) -> Row:
    log, batch = batches.log, batches.get(name := summary["name"])
    visits = log.rows(f"select count(*) as joined, sum({HAS_TYPED}) as typed from visits where batch = ?", name)[0]
    finished = "select position, count(*) from dialogues where batch = ? and status = 'finished' group by position"
    by_task = dict(log.execute(finished, [name]))
    erased = list(filter(None, map(erased_summary, visits_in(log, name))))
    funnel = {"Consented": visits["joined"], "Typed": (visits["typed"] or 0) + sum(e["messages"] > 0 for e in erased)}
    for position in sorted({1, batch["tasks"]}):
        since_erased = sum(kept["tasks_finished"] >= position for kept in erased)
        funnel[f"Finished task {position}"] = by_task.get(position, 0) + since_erased
    due = log.value("select coalesce(sum(due), 0) from accounts where batch = ?", name)
    paid = log.value("select coalesce(sum(amount), 0) from payments where batch = ? and state = 'paid'", name)
    return {**batch, **summary} | {
        "funnel": funnel | {"Completed": summary["done"]},
        "spend": {"due": max(due, paid), "paid": paid, "fees": round(max(due, paid) * batch["fee_rate"])},
        "conditions": [condition.name for condition in settings_of(batch).conditions],
    }


def _active(log: Log) -> list[Row]:
    rows = log.rows(
        "select visits.id, visits.worker, visits.batch, seen_at, position, dialogues.status,"
        " (select count(*) + 1 from stages where stages.dialogue = dialogues.id) as stage,"
        " (select count(*) from turns where turns.dialogue = dialogues.id) as turns"
        " from visits join dialogues on dialogues.id = dialogue where visits.status = 'active'"
        " order by visits.id limit ?",
        ROWS_SHOWN,
    )
    now = datetime.now(UTC)
    return [row | {"quiet": int((now - datetime.fromisoformat(row["seen_at"])).total_seconds() // 60)} for row in rows]


def _bots(log: Log) -> list[Row]:
    """Unlike the server's errors, these outlast a restart."""
    turns = "from turns join dialogues on dialogues.id = turns.dialogue where condition = ?1"
    health = f"""
        select ?1 as name, count(*) as turns, count(fault) as failed, avg(respond_ms) / 1000 as seconds,
            (select fault {turns} order by at desc) as failing,
            (select count(distinct dialogue) from stages join dialogues on id = dialogue
             where condition = ?1 and ending = 'system_error') as ended
        {turns}"""
    return [row for name, one in log.conditions().items() if not one.is_built_in for row in log.rows(health, name)]


def _results(log: Log) -> Row:
    """Pilots are shown only until there is anything else."""
    has_main = log.value(f"select 1 from dialogues where {ANALYSED}")
    shown = ANALYSED if has_main else f"{COUNTED} and not {EXCLUDED}"
    chosen = f"from dialogues join stages on stages.dialogue = id where {shown}"
    stages: dict[str, list[Row]] = {name: [] for name in log.conditions()}
    columns = f"condition, name, count(*) n, avg({PASSED}) rate, sum(success is null) unknown"
    for row in log.rows(f"select {columns} {chosen} group by condition, stage"):
        stages[row["condition"]].append(row)
    successes: dict[str, list[float]] = {name: [] for name in stages}
    for condition, rate in log.execute(f"select condition, avg({PASSED}) {chosen} group by id order by closed_at"):
        successes[condition].append(rate)
    return {
        "standings": analysis.standings(log) if sum(map(bool, successes.values())) > 1 else None,
        "is_pilot": not has_main,
        "stages": {condition: rows for condition, rows in stages.items() if rows},
        "curves": {condition: _curve(rates) for condition, rates in successes.items() if rates},
        "longest": max(map(len, successes.values()), default=0),
        "window": CURVE_WINDOW,
    }


def _curve(rates: list[float]) -> list[tuple[int, float]]:
    ends = reversed(range(len(rates), 0, -(len(rates) // CURVE_POINTS + 1)))
    return [(end, fmean(rates[max(0, end - CURVE_WINDOW) : end])) for end in ends]
