"""What the monitor's front page shows."""

from collections import Counter
from datetime import UTC, datetime

import analysis
from analysis.log.database import Log, Row
from analysis.log.exclusions import exclusion_reasons
from analysis.log.monitoring import batch_funnel, bot_health, workers_at_work
from analysis.log.payments import balances
from analysis.log.problems import count_problems, latest_problems
from analysis.log.visits import all_visits, erased_summary, visits_in
from webchat.review.signals import Flag, flags_of
from webchat.study.batches import Batches
from webchat.study.settings import settings_of

ROWS_SHOWN = 25


class Figures:
    """Works out the front page's figures, and remembers each visit's flags until the visit changes."""

    def __init__(self) -> None:
        self._flags: dict[tuple[object, ...], list[Flag]] = {}

    def of(self, batches: Batches) -> Row:
        """Give the values that the template of the panels shows."""
        log = batches.log
        rows = [_batch(batches, summary) for summary in reversed(batches.summary())]
        spend: dict[str, Counter[str]] = {}
        for batch in rows:
            spend.setdefault(batch["currency"], Counter()).update(batch["spend"])
        excluded = {(worker, name) for name in batches.names() for worker in exclusion_reasons(log, name)}
        flagged = [visit for visit in self._flagged(log) if (visit["worker"], visit["batch"]) not in excluded]
        return {
            "batches": rows,
            "conditions": list(log.conditions()),
            "spend": spend,
            "active": [
                {**row._asdict(), "quiet": _minutes_since(row.seen_at)} for row in workers_at_work(log, ROWS_SHOWN)
            ],
            "bots": bot_health(log),
            "flagged": flagged[:ROWS_SHOWN],
            "flag_count": len(flagged),
            "problems": latest_problems(log, ROWS_SHOWN),
            "problem_count": count_problems(log),
            "standings": analysis.standings(log),
        }

    def _flagged(self, log: Log) -> list[Row]:
        latest_first = sorted(all_visits(log), key=lambda visit: visit["seen_at"], reverse=True)
        visits = {tuple(visit.values()): visit for visit in latest_first}
        known = self._flags
        self._flags = flags = {key: known[key] if key in known else flags_of(log, visits[key]) for key in visits}
        return [{**visit, "flags": flags[key]} for key, visit in visits.items() if flags[key]]


def _batch(batches: Batches, summary: Row) -> Row:
    log, batch = batches.log, batches.get(name := summary["name"])
    counts = batch_funnel(log, name)
    erased = list(filter(None, map(erased_summary, visits_in(log, name))))
    funnel = {"Consented": counts.joined, "Typed": counts.typed + sum(work["messages"] > 0 for work in erased)}
    for position in sorted({1, batch["tasks"]}):
        finished = counts.finished_by_position.get(position, 0)
        funnel[f"Finished task {position}"] = finished + sum(work["tasks_finished"] >= position for work in erased)
    accounts = balances(log, name).values()
    paid = sum(account.paid for account in accounts)
    due = sum(max(account.due, account.paid) for account in accounts)
    return {**batch, **summary} | {
        "funnel": funnel | {"Completed": summary["done"]},
        "spend": {"due": due, "paid": paid, "fees": round(due * batch["fee_rate"])},
        "conditions": [condition.name for condition in settings_of(batch).conditions],
    }


def _minutes_since(time: str) -> int:
    return int((datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds() // 60)
