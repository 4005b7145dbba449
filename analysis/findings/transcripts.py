"""Dialogues to read, each with its cards, its verdicts and the likely causes of its failures."""

import json
from itertools import groupby
from operator import itemgetter

import pandas as pd

from analysis.findings.success import disagreements
from analysis.log.chosen import CHOSEN
from analysis.log.database import Row
from analysis.results.model import KEYS_FOR_A_LOG, WHOLE_TASK, Results
from analysis.results.privacy import without_id
from dm.slots import TASK
from simulator.dialogue.storage import task_from_json

MOST = 150

_DIALOGUES = f"""
    select dialogues.id, greeting, survey, spec from dialogues join tasks on tasks.id = task
    where dialogues.id in {CHOSEN} order by 1"""
_TURNS = f"""
    select dialogue, stage, number, text, parse, misheard, reply, heard, flags from turns
    where dialogue in {CHOSEN} order by 1, 3"""
_STAGES = f"""
    select dialogue, stage, name, success, ending, answer_right from stages where dialogue in {CHOSEN} order by 1, 2"""


def transcripts(results: Results, failed: pd.DataFrame, most: int = MOST) -> list[Row]:
    """Of a large study, an even share from each condition, cause and disagreement, so that rare ones are there."""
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
    turns = {key: list(own) for key, own in groupby(results.rows(_TURNS, chosen), itemgetter(0, 1))}
    verdicts = {key: list(own) for key, own in groupby(results.rows(_STAGES, chosen), itemgetter(0))}
    about, shown = chosen.to_dict("index"), []
    for key, greeting, survey, spec in results.rows(_DIALOGUES, chosen):
        row, task, domain = about[key], task_from_json(spec), results.simulations[key // KEYS_FOR_A_LOG].domain
        played = [
            {
                "stage": stage,
                "name": name,
                "card": {slot: domain.show(slot, value) for slot, value in plan.goal.items() if slot != TASK},
                "ask": plan.ask,
                "success": None if success is None else bool(success),
                "ending": ending,
                "answer_right": answer_right,
                **dict(zip(("cause", "evidence"), findings.get((key, stage), (None, None)), strict=True)),
                "turns": [
                    {
                        "number": number,
                        "text": without_id(text, row["worker_id"]),
                        "parse": parse,
                        "misheard": misheard,
                        "reply": without_id(reply, row["worker_id"]),
                        "heard": heard and without_id(heard, row["worker_id"]),
                        "flags": json.loads(flags or "[]"),
                    }
                    for _, _, number, text, parse, misheard, reply, heard, flags in turns.get((key, stage), [])
                ],
            }
            for (_, stage, name, success, ending, answer_right), plan in zip(verdicts[key], task.stages, strict=False)
        ]
        shown.append(
            {
                "id": key % KEYS_FOR_A_LOG,
                "worker": results.log_of(key).pseudonym(row["worker_id"]),
                **{column: row[column] for column in ("batch", "condition", "status", "disputed", WHOLE_TASK)},
                "greeting": greeting,
                "stages": played,
                "survey": {
                    name: without_id(text, row["worker_id"]) for name, text in json.loads(survey or "{}").items()
                },
            }
        )
    return shown
