"""A dialogue's record in the log: its row of `dialogues`, and its turns, stages and scores."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import NamedTuple

import msgspec

from analysis.log.database import Log, Row, timestamp
from dm.pipeline.acts import Hypothesis, Item, read_items, written
from dm.pipeline.policies.base import Step
from dm.pipeline.policies.learner import Episode
from dm.saved_state import to_json
from dm.slots import Offer
from dm.turn import ToolCall, Turn
from simulator.dialogue.record import Dialogue, Outcome
from simulator.judges import JUDGE_VERSION
from simulator.tasks.task import Task, task_from_json

PRODUCT_VERSION = version("crowdstage")

_PLAIN = (
    *("stage", "text", "reply", "fault", "misheard", "heard"),
    *("prompt_tokens", "completion_tokens", "understand_ms", "respond_ms"),
)
_read_calls = msgspec.json.Decoder(list[ToolCall]).decode
_read_offer = msgspec.json.Decoder(Offer).decode
_read_offers = msgspec.json.Decoder(list[Offer]).decode


class DialogueRow(NamedTuple):
    """Where a dialogue stands in its study."""

    id: int
    worker: str
    batch: str
    position: int  # among the worker's tasks, from 1
    task: int
    condition: str
    policy_version: int
    explores: bool
    status: str = "active"
    stage: int = 1  # the one under way
    turns: int = 0  # in all stages


def next_id(log: Log) -> int:
    """Give the ID that the next dialogue will have."""
    return int(log.value("select coalesce(max(id), 0) + 1 from dialogues"))


def add_dialogue(log: Log, row: DialogueRow, dialogue: Dialogue) -> None:
    """Record a dialogue that has just begun, and make it its worker's current one."""
    place = {name: value for name, value in row._asdict().items() if name not in ("stage", "turns")}
    own = {name: getattr(dialogue, name) for name in ("seed", "greeting", "key", "state")}
    versions = {"product_version": PRODUCT_VERSION, "judge_version": JUDGE_VERSION}
    log.insert("dialogues", place | own | versions | {"started_at": timestamp()})
    log.execute("update visits set dialogue = ? where worker = ? and batch = ?", [row.id, row.worker, row.batch])


def current_dialogue(log: Log, visit: int) -> DialogueRow | None:
    """Find a visit's latest dialogue, unless it has been erased."""
    found = log.execute(
        "select id, worker, batch, position, task, condition, policy_version, explores, status,"
        " (select count(*) + 1 from stages where dialogue = id), (select count(*) from turns where dialogue = id)"
        " from dialogues where id = (select dialogue from visits where visits.id = ?)",
        [visit],
    ).fetchone()
    return DialogueRow(*found) if found else None


def load_dialogue(log: Log, dialogue: int) -> Dialogue:
    """Read a dialogue's whole record, apart from its scores."""
    spec, seed, greeting, key, reports_offers, state = log.execute(
        "select spec, seed, greeting, key, reports_offers, state from dialogues join tasks on tasks.id = task"
        " where dialogues.id = ?",
        [dialogue],
    ).fetchone()
    turns = [_turn(row) for row in log.rows("select * from turns where dialogue = ? order by number", dialogue)]
    outcomes = [_outcome(row) for row in log.rows("select * from stages where dialogue = ? order by stage", dialogue)]
    return Dialogue(task_from_json(spec), seed, greeting, key, bool(reports_offers), turns, outcomes, state)


def add_turn(log: Log, row: DialogueRow, dialogue: Dialogue, pasted: str | None) -> None:
    """Record the dialogue's latest turn, and the system's state after it."""
    place = {"dialogue": row.id, "number": len(dialogue.turns), "policy_version": row.policy_version}
    log.insert("turns", place | _columns(dialogue.turns[-1]) | {"pasted": pasted, "at": timestamp()})
    sql = "update dialogues set state = ?, reports_offers = ? where id = ?"
    log.execute(sql, [dialogue.state, dialogue.reports_offers, row.id])


def add_stage(
    log: Log,
    dialogue: int,
    task: Task,
    outcome: Outcome,
    episode: Episode | None = None,
    skip_reason: str | None = None,
) -> None:
    """Record a stage that has ended, with its scores and what a learner takes from it."""
    plain = {key: getattr(outcome, key) for key in ("stage", "ending", "turns", "success", "answer_right", "opinion")}
    answer = None if outcome.answer is None else to_json(outcome.answer)
    lesson = {"episode": to_json(episode._asdict()) if episode else None, "skip_reason": skip_reason}
    log.insert(
        "stages", {"dialogue": dialogue, "name": task.stages[outcome.stage - 1].name, "answer": answer} | plain | lesson
    )
    for score in outcome.scores:
        place = {"dialogue": dialogue, "stage": outcome.stage, "judge_version": JUDGE_VERSION}
        log.insert("scores", place | score._asdict())


def note_fault(log: Log, dialogue: int, stage: int, fault: str) -> None:
    """Mark every turn of a stage with a fault that came after them."""
    log.execute("update turns set fault = ? where dialogue = ? and stage = ?", [fault, dialogue, stage])


def close_dialogue(log: Log, dialogue: int, status: str) -> None:
    """End a dialogue. Its state goes, since it can have no further turn."""
    sql = "update dialogues set status = ?, closed_at = ?, key = '', state = '' where id = ?"
    log.execute(sql, [status, timestamp(), dialogue])


def add_survey(log: Log, dialogue: int, answers: dict[str, str]) -> None:
    """Record the answers to the survey that follows a dialogue."""
    log.execute("update dialogues set survey = ? where id = ?", [json.dumps(answers), dialogue])


def _columns(turn: Turn) -> Row:
    return {name: getattr(turn, name) for name in _PLAIN} | {
        "parse": written(turn.parse),
        "concepts": len(turn.parse),
        "nbest": to_json([[str(item), score] for item, score in turn.nbest]),
        "belief": to_json(turn.belief),
        "q_values": to_json(turn.q_values) if turn.q_values else None,
        "steps": _if_any(turn.steps),
        "ends_episode": turn.ends_episode,
        "act": written(turn.acts),
        "offer": to_json(turn.offers[0]) if turn.offers else None,
        "other_offers": _if_any(turn.offers[1:]),
        "look_ups": to_json(turn.calls) if turn.is_free_text else None,
        "flags": to_json(turn.flags) if turn.is_free_text else None,
    }


def _turn(row: Row) -> Turn:
    return Turn(
        **{name: row[name] for name in _PLAIN},
        parse=read_items(row["parse"]),
        nbest=[Hypothesis(Item.read(item), score) for item, score in json.loads(row["nbest"])],
        belief=json.loads(row["belief"]),
        q_values={act: (q, variance) for act, (q, variance) in json.loads(row["q_values"] or "{}").items()},
        steps=[Step(*step) for step in json.loads(row["steps"] or "[]")],
        ends_episode=bool(row["ends_episode"]),
        acts=read_items(row["act"]),
        offers=[_read_offer(row["offer"]), *_read_offers(row["other_offers"] or "[]")] if row["offer"] else [],
        calls=_read_calls(row["look_ups"] or "[]"),
        flags=json.loads(row["flags"] or "[]"),
    )


def _outcome(row: Row) -> Outcome:
    success, answer_right = (None if row[key] is None else bool(row[key]) for key in ("success", "answer_right"))
    return Outcome(
        row["stage"], row["ending"], row["turns"], success, json.loads(row["answer"] or "null"), answer_right
    )


def _if_any(values: Sequence[object]) -> str | None:
    return to_json(values) if values else None
