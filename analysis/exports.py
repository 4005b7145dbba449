"""A log as CSV or JSON Lines."""

import csv
import json
from typing import TextIO

from analysis.log import COUNTED, Log
from analysis.results import CSV_COLUMNS, FORMULA_STARTS

_MORE_COLUMNS = ("batch", "status", "policy_version", "ending", "turns", "answer_right", "opinion", "answer")


def write_csv(log: Log, out: TextIO) -> None:
    """A row for each stage of each counted dialogue. The control comes first, as `report` expects."""
    columns = (*CSV_COLUMNS, *_MORE_COLUMNS)
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(columns)
    for row in log.execute(
        f"select {', '.join(columns)} from dialogues join stages on stages.dialogue = id"
        f" join conditions on conditions.name = condition where {COUNTED} order by conditions.position, id, stage"
    ):
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell for cell in row
        )


def write_jsonl(log: Log, out: TextIO) -> None:
    """A line for each dialogue, unfinished ones too."""
    for dialogue in log.query("select * from dialogues order by id"):
        stages = [
            stage
            | {key: None if stage[key] is None else bool(stage[key]) for key in ("success", "answer_right", "opinion")}
            | {"answer": json.loads(stage["answer"] or "null")}
            for stage in log.rows(
                "select stage, success, ending, answer, answer_right, opinion from stages"
                " where dialogue = ? order by stage",
                dialogue["id"],
            )
        ]
        line = {key: dialogue[key] for key in ("id", "worker", "batch", "condition", "status", "policy_version")}
        line |= {
            "turns": log.transcript(dialogue),
            "stages": stages,
            "survey": json.loads(dialogue["survey"] or "null"),
        }
        print(json.dumps(line), file=out)
