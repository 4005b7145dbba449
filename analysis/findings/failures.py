"""Why stages failed, and which turns were not understood."""

from collections import Counter
from itertools import groupby
from operator import itemgetter

import pandas as pd

from analysis.findings.diagnosis import CAUSES, Failure, Finding, Turn
from analysis.findings.values import Json
from analysis.progress import tracked
from analysis.results.model import CHOSEN, KEYS_FOR_A_LOG, WHOLE_TASK, Results
from analysis.results.privacy import without_id
from simulator.dialogue.storage import task_from_json

COMMONEST = 15

_TURNS = f"select dialogue, {', '.join(Turn._fields)} from turns where dialogue in {CHOSEN} order by dialogue, number"
_TASKS = f"select dialogues.id, spec from dialogues join tasks on tasks.id = task where dialogues.id in {CHOSEN}"
_NOT_UNDERSTOOD = f"""
    select dialogue, text from turns
    where dialogue in {CHOSEN} and heard is null and (parse = 'null()' or act glob '*unknown(*')"""


def failures(results: Results) -> pd.DataFrame:
    """A row for each failed stage: dialogue, stage, cause, evidence and condition."""
    failed = results.dialogues[~results.dialogues[WHOLE_TASK]]
    stages = results.stages_of(failed).query("success == 0")
    endings: dict[int, dict[int, str]] = {}
    for key, stage, ending in zip(
        *(stages[column].tolist() for column in ("dialogue", "stage", "ending")), strict=True
    ):
        endings.setdefault(key, {})[stage] = ending
    unknown = set(stages[stages["unknown"] == 1].set_index(["dialogue", "stage"]).index)
    specs, ids = dict(results.rows(_TASKS, failed)), failed["worker_id"].to_dict()
    rows = []
    for key, logged in tracked(groupby(results.rows(_TURNS, failed), itemgetter(0)), len(failed), "Finding causes"):
        turns, task = [Turn._make(row[1:]) for row in logged], task_from_json(specs[key])
        domain = results.simulations[key // KEYS_FOR_A_LOG].domain
        found: dict[int, Finding] = {}
        for stage, ending in sorted(endings.get(key, {}).items()):
            history = [turn for turn in turns if turn.stage <= stage]
            failure = Failure(domain, task, stage, ending, history, is_judged=(key, stage) not in unknown)
            found[stage] = failure.diagnose(found.get(stage - 1))
            rows.append((key, stage, found[stage].cause, without_id(found[stage].evidence, ids[key])))
    table = pd.DataFrame(rows, columns=["dialogue", "stage", "cause", "evidence"]).astype({"dialogue": int})
    return table.join(failed["condition"], on="dialogue")


def causes(failed: pd.DataFrame, condition: str, stage: int) -> Json:
    counts = failed["cause"][(failed["condition"] == condition) & (failed["stage"] == stage)].value_counts()
    return {cause: int(counts.get(cause, 0)) for cause in CAUSES}


def examples(failed: pd.DataFrame) -> list[Json]:
    """The first failure of each cause."""
    firsts = failed.drop_duplicates("cause").assign(dialogue=lambda rows: rows["dialogue"] % KEYS_FOR_A_LOG)
    return [{str(key): value for key, value in row.items()} for row in firsts.to_dict("records")]


def not_understood(results: Results) -> list[Json]:
    """The commonest turns in which the SLU found nothing, or a name that it does not know."""
    ids = results.dialogues["worker_id"].to_dict()
    turns: Counter[str] = Counter()
    workers: dict[str, set[str]] = {}
    for key, typed in results.rows(_NOT_UNDERSTOOD, results.dialogues):
        text = " ".join(without_id(typed, ids[key]).lower().split())
        turns[text] += 1
        workers.setdefault(text, set()).add(ids[key])
    commonest = sorted(turns, key=lambda text: (-len(workers[text]), -turns[text]))[:COMMONEST]
    return [{"text": text, "turns": turns[text], "workers": len(workers[text])} for text in commonest]
