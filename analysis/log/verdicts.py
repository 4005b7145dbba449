"""Queries for verdicts once they are given: replacing them, dealing them out for an audit, and the rulings on them."""

from typing import NamedTuple

from analysis.log.counting import ANALYSED
from analysis.log.database import Log, timestamp
from analysis.log.records import add_scores
from simulator.dialogue.record import Outcome
from simulator.judges import JUDGE_VERSION

_PRIME = 2**31 - 1
# The stages that an audit can deal: those with a chat to read, in dialogues that a report would analyse.
_TO_AUDIT = f"""
    from stages join dialogues on id = dialogue left join rulings using (dialogue, stage)
    where turns > 0 and {ANALYSED}"""


class JudgedDialogue(NamedTuple):
    """A dialogue with at least one stage that has ended."""

    id: int
    condition: str
    learnt_stages: set[int]  # those whose episodes were rewarded by the judge's verdict


class AuditProgress(NamedTuple):
    """How many stages have a ruling, and how many have none yet."""

    ruled: int
    left: int


def judged_dialogues(log: Log) -> list[JudgedDialogue]:
    """List the dialogues that have verdicts."""
    sql = """
        select id, condition, group_concat(stage) filter (where episode not null and reward = 'judge')
        from dialogues join stages on dialogue = id join conditions on conditions.name = condition
        group by id order by id"""
    return [
        JudgedDialogue(dialogue, condition, set(map(int, learnt.split(","))) if learnt else set())
        for dialogue, condition, learnt in log.execute(sql)
    ]


def replace_verdict(log: Log, dialogue: int, outcome: Outcome) -> None:
    """Record today's verdict on a stage, and keep the earlier one if it or its judge was another."""
    place = {"dialogue": dialogue, "stage": outcome.stage, "version": JUDGE_VERSION, "now": timestamp()}
    values = place | {"success": outcome.success, "right": outcome.answer_right}
    this = "dialogue = :dialogue and stage = :stage"
    is_new = log.execute(
        "insert into earlier_verdicts select dialogue, stage, judge_version, success, answer_right, :now from stages"
        f" where {this} and (judge_version, success, answer_right) is not (:version, :success, :right)",
        values,
    ).rowcount
    if is_new:
        sql = f"update stages set success = :success, answer_right = :right, judge_version = :version where {this}"
        log.execute(sql, values)
        log.execute(f"delete from scores where {this} and judge_version = :version", values)
        add_scores(log, dialogue, outcome)
    # One that is under way goes on from its replies as they were first read.
    log.execute("update dialogues set judge_version = :version where id = :dialogue and status != 'active'", values)


def replace_run(log: Log, name: str, run: Log) -> None:
    """Store a simulated user's run again, once its verdicts have been replaced."""
    log.execute("update runs set log = ? where name = ?", [run.conn.serialize(), name])


def audit_progress(log: Log) -> AuditProgress:
    """Count the stages that an audit has ruled on, and those that it could still deal."""
    return AuditProgress(*log.execute(f"select count(ruled_at), count(*) - count(ruled_at) {_TO_AUDIT}").fetchone())


def next_to_audit(log: Log, unsure: bool) -> tuple[int, int] | None:
    """Find the dialogue and stage to rule on next, among the unsure or the others, in the study's own random order."""
    salt = int(log.pseudonym("audit").removeprefix("w-"), 16) % _PRIME
    mixed = f"((dialogue * 101 + stage) * 48271 + {salt}) % {_PRIME}"
    found: tuple[int, int] | None = log.execute(
        f"select dialogue, stage from (select dialogue, stage, {mixed} as x {_TO_AUDIT}"
        f" and ruled_at is null and (stages.success is null) = ?)"
        f" order by (x * x % {_PRIME} * x + {salt}) % {_PRIME} limit 1",
        [unsure],
    ).fetchone()
    return found


def add_ruling(log: Log, dialogue: int, stage: int, success: bool | None) -> bool:
    """Record the researcher's ruling on a stage, unless it has one. Say whether there is such a stage."""
    log.execute(
        "insert or ignore into rulings select dialogue, stage, ?, success is not null, ? from stages"
        " where dialogue = ? and stage = ?",
        [success, timestamp(), dialogue, stage],
    )
    return bool(log.value("select 1 from rulings where dialogue = ? and stage = ?", dialogue, stage))
