"""What conditions, stages and workers are called."""

from analysis.findings.values import Json
from analysis.views.numbers import counted

SIMULATED = "Simulated results, from a rehearsal: no real worker took part."
VERDICTS = {"better": "better", "worse": "worse", "unclear": "not clear", "descriptive": "still learning"}


def who(report: Json) -> str:
    return "Simulated workers" if report["simulated"] else "People"


def workers(report: Json, count: int) -> str:
    return counted(count, "simulated worker" if report["simulated"] else "worker")


def outcomes(condition: Json) -> list[tuple[str, Json]]:
    """Each stage by its label, and then the whole task if that is something else."""
    stages = [(stage_label(stage), stage) for stage in condition["stages"]]
    return stages + [("whole task", condition["whole_task"])] * (len(stages) > 1)


def stage_label(stage: Json) -> str:
    name = stage["name"].replace("_", " ")
    return str(name if name == f"stage {stage['stage']}" else f"{stage['stage']} {name}")


def from_logs(report: Json) -> list[Json]:
    """The conditions that have dialogues, if the report has more than their outcomes."""
    return [condition for condition in report["conditions"] if condition["dialogues"] and report["simulator"]]


def compared_name(row: Json) -> str:
    return str(row["condition"] + " (frozen)" * row["frozen_only"])
