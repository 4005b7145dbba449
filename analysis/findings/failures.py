"""Why stages failed, and which turns were not understood."""

from collections import Counter
from itertools import groupby
from operator import itemgetter

import pandas as pd

from analysis.findings.diagnosis import CAUSES, Diagnosis, FailedStage, TurnEvidence
from analysis.findings.values import Finding
from analysis.log import evidence
from analysis.progress import tracked
from analysis.results.model import KEYS_FOR_A_LOG, WHOLE_TASK, Results

COMMONEST = 15


class FailureExample(Finding):
    """A failed stage, with its likely cause and the evidence."""

    dialogue: int
    stage: int
    cause: str
    evidence: str
    condition: str


class NotUnderstood(Finding):
    """A text that the SLU did not understand, and how often it was typed."""

    text: str
    turns: int
    workers: int


def failures(results: Results) -> pd.DataFrame:
    """Diagnose each failed stage that a log has the turns of, as a row with the fields of `FailureExample`."""
    if not results.simulations:
        return pd.DataFrame(columns=list(FailureExample.model_fields))
    failed = results.dialogues[~results.dialogues[WHOLE_TASK]]
    stages = results.stages_of(failed).query("success == 0")
    endings: dict[int, dict[int, str]] = {}
    for key, stage, ending in zip(
        *(stages[column].tolist() for column in ("dialogue", "stage", "ending")), strict=True
    ):
        endings.setdefault(key, {})[stage] = ending
    unknown = set(stages[stages["unknown"] == 1].set_index(["dialogue", "stage"]).index)
    tasks = dict(results.each(evidence.tasks, failed))
    judged = results.each(evidence.named_causes, failed)
    named = {(key, stage): Diagnosis(cause, words) for key, (stage, cause, words) in judged if cause in CAUSES}
    rows, by_dialogue = [], groupby(results.each(evidence.traces, failed), itemgetter(0))
    for key, logged in tracked(by_dialogue, len(failed), "Finding causes"):
        turns, task = [TurnEvidence._make(trace) for _, trace in logged], tasks[key]
        domain = results.simulations[key // KEYS_FOR_A_LOG].domain
        found: dict[int, Diagnosis] = {}
        for stage, ending in sorted(endings.get(key, {}).items()):
            history = [turn for turn in turns if turn.stage <= stage]
            failure = FailedStage(domain, task, stage, ending, history, is_judged=(key, stage) not in unknown)
            found[stage] = named.get((key, stage)) or failure.diagnose(found.get(stage - 1))
            rows.append((key, stage, found[stage].cause, found[stage].evidence))
    table = pd.DataFrame(rows, columns=["dialogue", "stage", "cause", "evidence"]).astype({"dialogue": int})
    return table.join(failed["condition"], on="dialogue")


def causes(failed: pd.DataFrame, dialogues: pd.DataFrame, stage: int) -> dict[str, int]:
    """Count the failures of these dialogues at this stage, by cause."""
    counts = failed["cause"][failed["dialogue"].isin(dialogues.index) & (failed["stage"] == stage)].value_counts()
    return {cause: int(counts.get(cause, 0)) for cause in CAUSES}


def examples(failed: pd.DataFrame) -> list[FailureExample]:
    """Take the first failure of each cause."""
    firsts = failed.drop_duplicates("cause").assign(dialogue=lambda rows: rows["dialogue"] % KEYS_FOR_A_LOG)
    return list(map(FailureExample.model_validate, firsts.to_dict("records")))


def not_understood(results: Results) -> list[NotUnderstood]:
    """Find the commonest turns in which the SLU found nothing, or a name that it does not know."""
    ids = dict(results.dialogues.get("worker_id", {}).items())
    turns: Counter[str] = Counter()
    workers: dict[str, set[str]] = {}
    for key, typed in results.each(evidence.not_understood, results.dialogues):
        text = " ".join(typed.lower().split())
        turns[text] += 1
        workers.setdefault(text, set()).add(ids[key])
    commonest = sorted(turns, key=lambda text: (-len(workers[text]), -turns[text]))[:COMMONEST]
    return [NotUnderstood(text=text, turns=turns[text], workers=len(workers[text])) for text in commonest]
