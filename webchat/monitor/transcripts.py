"""One visit, turn by turn: what was typed, heard and believed, and why the policy did what it did."""

import json
from operator import itemgetter

from analysis.log.answers import answers_of
from analysis.log.database import Log, Row
from analysis.log.exclusions import exclusion_reasons
from analysis.log.learners import LearnerHistory
from analysis.log.problems import problems_of
from analysis.log.records import read_calls
from analysis.log.transcripts import dialogues_of, evidence_of, stages_of, turns_of
from analysis.log.visits import Visit
from webchat.review.signals import flags_of

GUESSES_SHOWN = 2  # for each slot


def transcripts_of(log: Log, visit: Visit) -> Row:
    """Gather what the monitor's page of one visit shows."""
    dialogues = dialogues_of(log, visit["worker"], visit["batch"])
    return {
        "visit": visit,
        "dialogues": [_dialogue(log, dialogue) for dialogue in dialogues],
        "answers": answers_of(log, visit["worker"], visit["batch"]),
        "flags": flags_of(log, visit),
        "excluded": exclusion_reasons(log, visit["batch"]).get(visit["worker"]),
        "problems": problems_of(log, visit["id"]),
    }


def _dialogue(log: Log, dialogue: Row) -> Row:
    turns = [_turn(turn) for turn in turns_of(log, dialogue["id"])]
    outcomes = {row["stage"]: row for row in stages_of(log, dialogue["id"])}
    task, evidence = json.loads(dialogue["spec"]), evidence_of(log, dialogue["id"])
    stages = [
        stage
        | {
            "turns": [turn for turn in turns if turn["stage"] == number],
            "outcome": outcomes.get(number),
            "evidence": evidence.get(number),
            "answer": json.loads(outcomes.get(number, {}).get("answer") or "{}"),
        }
        for number, stage in enumerate(task["stages"], start=1)
    ]
    is_learner = LearnerHistory(log).has_learner(dialogue["condition"])
    return dialogue | {
        "stages": stages,
        "task_name": task.get("name"),
        "is_learner": is_learner,
        "survey": json.loads(dialogue["survey"] or "{}"),
    }


def _turn(turn: Row) -> Row:
    belief = [
        (f"{slot}={value}", chance)
        for slot, values in json.loads(turn["belief"]).items()
        for value, chance in sorted(values.items(), key=itemgetter(1), reverse=True)[:GUESSES_SHOWN]
    ]
    q_values = sorted(json.loads(turn["q_values"] or "{}").items(), key=itemgetter(1), reverse=True)
    calls = read_calls(turn["look_ups"] or "[]")
    of_a_bot = {"look_ups": calls, "flags": json.loads(turn["flags"] or "[]")}
    return turn | of_a_bot | {"nbest": json.loads(turn["nbest"]), "belief": belief, "q_values": q_values}
