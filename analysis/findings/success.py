"""How often each stage succeeded: by the judge, by the typed answers and in the workers' opinion."""

import pandas as pd

from analysis.findings.values import Json, rate
from analysis.results.model import FROZEN, LEARNING, WHOLE_TASK, Results, stage_column

UNPLAYED = ("not_reached", "skipped")


def success(results: Results, dialogues: pd.DataFrame) -> Json:
    ended, passed_so_far, before = results.stages_of(dialogues), dialogues, dialogues.iloc[:0]
    stages = []
    for stage, name in results.stage_names.items():
        column, verdicts = stage_column(stage), ended[ended["stage"] == stage]
        passed_so_far = passed_so_far[passed_so_far[column]]
        stages.append(
            {
                "stage": stage,
                "name": name,
                **rate(dialogues, column),
                "reached": int((~verdicts["ending"].isin(UNPLAYED)).sum()),
                "unknown": int(verdicts["unknown"].sum()),
                "passed_so_far": len(passed_so_far),
                "given_previous": rate(before, column),
                "answer_right": rate(verdicts, "answer_right"),
                "opinion": rate(verdicts, "opinion"),
                "disagreements": {kind: int(found.sum()) for kind, found in disagreements(verdicts).items()},
            }
        )
        before = dialogues[dialogues[column]]
    return {
        "dialogues": len(dialogues),
        "workers": dialogues["worker"].nunique(),
        "whole_task": rate(dialogues, WHOLE_TASK),
        "primary": rate(dialogues, results.primary),
        "stages": stages,
    }


def phases(results: Results, dialogues: pd.DataFrame) -> Json:
    """A learner's dialogues before and after it froze."""
    parts = {phase: dialogues[dialogues["phase"] == phase] for phase in (LEARNING, FROZEN)}
    return {phase: success(results, part) for phase, part in parts.items() if len(part)}


def disagreements(stages: pd.DataFrame) -> "dict[str, pd.Series[bool]]":
    """For each way in which the judge and another verdict can differ, the stages in which they do."""
    passed = stages["success"] == 1
    return {
        "failed_but_said_found": ~passed & (stages["opinion"] == 1),
        "passed_but_gave_up": passed & (stages["opinion"] == 0),
        "failed_but_answer_right": ~passed & (stages["answer_right"] == 1),
        "passed_but_answer_wrong": passed & (stages["answer_right"] == 0),
    }
