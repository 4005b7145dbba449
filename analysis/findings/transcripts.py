"""Dialogues to read, each with its cards, its verdicts and the likely causes of its failures."""

import json

import pandas as pd

from analysis.findings.success import disagreements
from analysis.log.answers import answers_of
from analysis.log.database import Row
from analysis.log.records import read_calls
from analysis.log.transcripts import dialogue_row, stages_of, turns_of
from analysis.results.model import KEYS_FOR_A_LOG, WHOLE_TASK, Results
from dm.slots import TASK
from simulator.tasks.task import task_from_json

MOST = 150
_TURN_KEYS = ("number", "text", "parse", "misheard", "reply", "heard", "fault", "rating")


def transcripts(results: Results, failed: pd.DataFrame, most: int = MOST) -> list[Row]:
    """Choose dialogues to show, and read them.

    A large study gives an even share from each condition, cause and disagreement, so that rare ones are there.
    """
    stages = results.stages
    disputed = stages["dialogue"][pd.DataFrame(disagreements(stages)).any(axis=1)]
    dialogues = results.dialogues.assign(
        cause=failed.groupby("dialogue")["cause"].first(), disputed=results.dialogues.index.isin(disputed)
    )
    place = dialogues.groupby(["condition", "cause", "disputed"], dropna=False).cumcount()
    chosen = dialogues.loc[place.nsmallest(most).index]

    findings = {
        (key, stage): found for key, stage, *found, _ in failed[failed["dialogue"].isin(chosen.index)].to_numpy()
    }
    shown = []
    for key, about in sorted(zip(chosen.index.tolist(), chosen.to_dict("records"), strict=True)):
        log, dialogue_id = results.log_of(key), key % KEYS_FOR_A_LOG
        dialogue, turns = dialogue_row(log, dialogue_id), turns_of(log, dialogue_id)
        task = task_from_json(dialogue["spec"])
        show = results.simulations[key // KEYS_FOR_A_LOG].domain.show if results.simulations else lambda _, value: value
        played = [
            {
                **{column: stage[column] for column in ("stage", "name", "ending", "answer_right")},
                "card": {slot: show(slot, value) for slot, value in plan.goal.items() if slot != TASK},
                "ask": plan.ask,
                "scenario": plan.scenario,
                "success": None if stage["success"] is None else bool(stage["success"]),
                **dict(zip(("cause", "evidence"), findings.get((key, stage["stage"]), (None, None)), strict=True)),
                "turns": [_turn(turn) for turn in turns if turn["stage"] == stage["stage"]],
            }
            for stage, plan in zip(stages_of(log, dialogue_id), task.stages, strict=False)
        ]
        shown.append(
            {
                "id": dialogue_id,
                "worker": log.pseudonym(dialogue["worker"]) if results.has_workers else None,
                **{column: about[column] for column in ("batch", "condition", "status", "disputed", WHOLE_TASK)},
                "greeting": dialogue["greeting"],
                "stages": played,
                "survey": json.loads(dialogue["survey"] or "{}")
                | answers_of(log, dialogue["worker"], dialogue["batch"]).get("end", {}),
            }
        )
    return shown


def _turn(turn: Row) -> Row:
    lists = {"flags": json.loads(turn["flags"] or "[]"), "calls": read_calls(turn["look_ups"] or "[]")}
    return {column: turn[column] for column in _TURN_KEYS} | lists
