"""A dialogue's record in the log: its row of `dialogues`, and its turns, stages and scores."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.metadata import version
from typing import Any, NamedTuple

from msgspec.json import Decoder, decode

from analysis.log.database import Log, Row, timestamp
from dm.domains.tools.verdicts import Review
from dm.pipeline.acts import Hypothesis, Item, read_items, written
from dm.pipeline.policies.base import Step
from dm.pipeline.policies.learner import Episode
from dm.saved_state import to_json
from dm.slots import Offer
from dm.turn import ToolCall, Turn
from simulator.dialogue.record import Dialogue, Ending, Outcome
from simulator.judges import JUDGE_VERSION
from simulator.tasks.task import Task, task_from_json

PRODUCT_VERSION = version("crowdstage")
DECIMALS = 3  # of a logged probability or Q-value. Nothing is learnt or judged from those columns

_ROW = """
    select id, worker, batch, position, task, condition, policy_version, explores, status,
        (select count(*) + 1 from stages where dialogue = id), (select count(*) from turns where dialogue = id)
    from dialogues"""
_PLAIN = (
    *("stage", "text", "reply", "fault", "misheard", "heard"),
    *("prompt_tokens", "completion_tokens", "model", "understand_ms", "respond_ms"),
)
_TURN = f"""{", ".join(_PLAIN)},
    parse, nbest, belief, q_values, steps, ends_episode, act, offer, other_offers, options, look_ups, flags"""
_read_task = lru_cache(maxsize=2**11)(task_from_json)  # each is read for every message of its dialogues
read_calls = Decoder(list[ToolCall]).decode
_read_review = Decoder(Review | None).decode
_read_q_values = Decoder(dict[str, tuple[Any, Any]]).decode
_read_offer = Decoder(Offer).decode
_read_offers = Decoder(list[Offer]).decode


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
    own = {name: getattr(dialogue, name) for name in ("seed", "greeting", "key")}
    versions = {"product_version": PRODUCT_VERSION, "judge_version": JUDGE_VERSION}
    log.insert("dialogues", place | own | versions | {"started_at": timestamp()})
    log.execute("update visits set dialogue = ? where worker = ? and batch = ?", [row.id, row.worker, row.batch])


def current_dialogue(log: Log, visit: int, only_if_working: bool = False) -> DialogueRow | None:
    """Find a visit's latest dialogue, unless it has been erased; with `only_if_working`, unless the visit is over."""
    theirs = "select dialogue from visits where visits.id = ? and (not ? or visits.status = 'active')"
    found = log.execute(f"{_ROW} where id = ({theirs})", [visit, only_if_working]).fetchone()
    return DialogueRow(*found) if found else None


def progress_of(log: Log, dialogue: int) -> DialogueRow:
    """Find where a dialogue stands."""
    return DialogueRow(*log.execute(f"{_ROW} where id = ?", [dialogue]).fetchone())


def versions_in_use(log: Log) -> set[tuple[str, int]]:
    """Find the condition and the policy's version of each working visit's dialogue."""
    return set(
        log.execute(
            "select condition, policy_version from batches"
            " cross join visits on visits.batch = name and visits.status = 'active'"
            " cross join dialogues on dialogues.id = dialogue"
        )
    )


def load_dialogue(log: Log, dialogue: int) -> Dialogue:
    """Read a dialogue's whole record, apart from its scores."""
    turns = log.execute(f"select {_TURN} from turns where dialogue = ? order by number", [dialogue])
    return _dialogue(log, dialogue, [_turn(row) for row in turns])


def load_words(log: Log, dialogue: int) -> Dialogue:
    """Read a dialogue with only the words, options and fault of each turn, which is over ten times as quick."""
    sql = "select stage, text, reply, fault, options from turns where dialogue = ? order by number"
    turns = [
        Turn(stage, text, reply, fault, options=decode(names) if names else ())
        for stage, text, reply, fault, names in log.execute(sql, [dialogue])
    ]
    return _dialogue(log, dialogue, turns)


def add_turn(log: Log, row: DialogueRow, dialogue: Dialogue, pasted: str | None) -> None:
    """Record the dialogue's latest turn, and the system's state after it."""
    place = {"dialogue": row.id, "number": len(dialogue.turns), "policy_version": row.policy_version}
    log.insert("turns", place | turn_columns(dialogue.turns[-1]) | {"pasted": pasted, "at": timestamp()})
    log.execute("replace into system_states values (?, ?)", [row.id, dialogue.state])
    sql = "update dialogues set reports_offers = ?1 where id = ?2 and reports_offers != ?1"
    log.execute(sql, [dialogue.reports_offers, row.id])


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
    kept = {"answer": answer, "review": to_json(outcome.review) if outcome.review else None}
    judged = {"taken": None if outcome.taken is None else to_json(outcome.taken), "judge_version": JUDGE_VERSION}
    place = {"dialogue": dialogue, "name": task.stages[outcome.stage - 1].name}
    log.insert("stages", place | kept | plain | judged | lesson)
    add_scores(log, dialogue, outcome)


def add_scores(log: Log, dialogue: int, outcome: Outcome) -> None:
    """Record the scores that today's judges gave a stage."""
    for score in outcome.scores:
        place = {"dialogue": dialogue, "stage": outcome.stage, "judge_version": JUDGE_VERSION}
        log.insert("scores", place | score._asdict())


def note_fault(log: Log, dialogue: int, stage: int, fault: str) -> None:
    """Mark every turn of a stage with a fault that came after them."""
    log.execute("update turns set fault = ? where dialogue = ? and stage = ?", [fault, dialogue, stage])


def close_dialogue(log: Log, dialogue: int, status: str) -> None:
    """End a dialogue. Its state goes, since it can have no further turn."""
    sql = "update dialogues set status = ?, closed_at = ?, key = '' where id = ?"
    log.execute(sql, [status, timestamp(), dialogue])
    log.execute("delete from system_states where dialogue = ?", [dialogue])


def add_survey(log: Log, dialogue: int, answers: dict[str, str]) -> None:
    """Record the answers to the survey that follows a dialogue."""
    log.execute("update dialogues set survey = ? where id = ?", [json.dumps(answers), dialogue])


def _dialogue(log: Log, dialogue: int, turns: list[Turn]) -> Dialogue:
    spec, seed, greeting, key, reports_offers, state = log.execute(
        "select spec, seed, greeting, key, reports_offers, state from dialogues join tasks on tasks.id = task"
        " left join system_states on dialogue = dialogues.id where dialogues.id = ?",
        [dialogue],
    ).fetchone()
    columns = "stage, ending, turns, success, answer, answer_right, review, taken"
    stages = f"select {columns} from stages where dialogue = ? order by stage"
    outcomes = [_outcome(*row) for row in log.execute(stages, [dialogue])]
    return Dialogue(_read_task(spec), seed, greeting, key, bool(reports_offers), turns, outcomes, state or "")


def turn_columns(turn: Turn) -> Row:
    """Give a turn as the columns of `turns`, apart from its place and time."""
    q_values = {act: [round(mean, DECIMALS), round(var, DECIMALS)] for act, (mean, var) in turn.q_values.items()}
    return (
        {name: getattr(turn, name) for name in _PLAIN}
        | {
            "parse": written(turn.parse),
            "concepts": len(turn.parse or (turn.heard or "").split()),  # with no SLU, the noise strikes words
            "nbest": to_json([[str(item), round(score, DECIMALS)] for item, score in turn.nbest]),
            "belief": to_json({slot: _rounded(values) for slot, values in turn.belief.items()}),
            "q_values": to_json(q_values) if q_values else None,
            "steps": _if_any(turn.steps),
            "ends_episode": turn.ends_episode,
            "act": written(turn.acts),
            "offer": to_json(turn.offers[0]) if turn.offers else None,
            "other_offers": _if_any(turn.offers[1:]),
            "options": _if_any(turn.options),
            "look_ups": to_json(turn.calls) if turn.is_free_text else None,
            "flags": to_json(turn.flags) if turn.is_free_text else None,
        }
    )


def _rounded(chances: Mapping[str, float]) -> dict[str, float]:
    """A slot's values, the likeliest first, without those whose probability rounds to nothing."""
    ranked = sorted(chances, key=chances.__getitem__, reverse=True)
    return {value: chance for value in ranked if (chance := round(chances[value], DECIMALS))}


def _turn(row: Sequence[Any]) -> Turn:
    *plain, parse, nbest, belief, q_values, steps, ends_episode, acts, offer, others, options, calls, flags = row
    return Turn(
        **dict(zip(_PLAIN, plain, strict=True)),
        parse=read_items(parse),
        nbest=[Hypothesis(Item.read(item), score) for item, score in decode(nbest)],
        belief=decode(belief),
        q_values=_read_q_values(q_values) if q_values else {},
        steps=[Step(*step) for step in decode(steps)] if steps else [],
        ends_episode=bool(ends_episode),
        acts=read_items(acts),
        offers=[_read_offer(offer), *_read_offers(others or "[]")] if offer else [],
        options=decode(options) if options else [],
        calls=read_calls(calls) if calls else [],
        flags=decode(flags) if flags else [],
    )


def _outcome(
    stage: int,
    ending: Ending,
    turns: int,
    success: int | None,
    answer: str | None,
    right: int | None,
    review: str | None,
    taken: str | None,
) -> Outcome:
    typed = decode(answer) if answer else None
    kept = _read_review(review or "null"), _read_offers(taken) if taken else None
    return Outcome(stage, ending, turns, _verdict(success), typed, _verdict(right), (), *kept)


def _verdict(stored: int | None) -> bool | None:
    return None if stored is None else bool(stored)


def _if_any(values: Sequence[object]) -> str | None:
    return to_json(values) if values else None
