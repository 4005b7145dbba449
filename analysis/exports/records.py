"""The dialogues to export, and their plain forms: CSV and JSON Lines."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.files.spreadsheets import as_csv
from analysis.log.database import Row
from analysis.log.transcripts import dialogue_row, evidence_of, stages_of, turns_of
from analysis.progress import tracked
from analysis.results.csv_columns import EXPORTED_COLUMNS, ROLES
from analysis.results.from_csv import UNKNOWN
from analysis.results.model import Results
from simulator.tasks.task import task_from_json

_CSV_COLUMNS = [*ROLES, *EXPORTED_COLUMNS, "policy_version", "turns", "answer"]
_VERDICTS = ("success", "answer_right", "opinion")
_JSONL_KEYS = (
    *("id", "worker", "batch", "condition", "status", "simulated", "pilot", "excluded"),
    *("task", "position", "started_at", "policy_version"),
)


class Records:
    """Reads one log's dialogues for an export."""

    def __init__(self, results: Results, real_ids: bool) -> None:
        self.results, self.real_ids = results, real_ids
        (self.log,) = results.logs

    def each(self, dialogues: pd.DataFrame) -> Iterator[Row]:
        """The log's row for each, with its `stages`, and with `worker` as it may be shown."""
        known = dialogues[["phase", "pilot", "excluded"]].itertuples()
        for key, phase, pilot, excluded in tracked(known, len(dialogues), "Exporting"):
            row, stages = dialogue_row(self.log, key), stages_of(self.log, key)
            row |= {"phase": phase, "pilot": pilot, "excluded": excluded, "simulated": self.results.simulated}
            row["stages"] = [stage | {"answer": json.loads(stage["answer"] or "null")} for stage in stages]
            yield row if self.real_ids else row | {"worker": self.log.pseudonym(row["worker"])}

    def as_csv(self) -> Iterator[str]:
        """A row for each stage of each dialogue that the report counts. The control comes first, for `report`."""
        yield as_csv([_CSV_COLUMNS])
        shared = {"primary": self.results.primary, "simulated": int(self.results.simulated)}
        shared["study"] = self.log.pseudonym("the study").replace("w-", "s-")
        for dialogues in self.results.by_condition.values():
            for row in self.each(dialogues):
                row |= shared | {"dialogue": row["id"], "task": dialogues["task_id"][row["id"]]}
                stages = (
                    row
                    | stage
                    | {"answer": stage["answer"] and json.dumps(stage["answer"], ensure_ascii=False)}
                    | {"success": UNKNOWN if stage["success"] is None else stage["success"]}
                    for stage in row["stages"]
                )
                yield as_csv([stage[column] for column in _CSV_COLUMNS] for stage in stages)

    def as_jsonl(self) -> Iterator[str]:
        """A line for each dialogue, unfinished ones too. Those of a worker who was forgotten have nothing left."""
        everyone = self.results.everyone
        for row in self.each(everyone[everyone["status"] != "withdrawn"]):
            line: dict[str, Any] = {key: row[key] for key in _JSONL_KEYS}
            line["turns"] = self.log.transcript(row)
            line["stages"] = [
                stage | {key: None if stage[key] is None else bool(stage[key]) for key in _VERDICTS}
                for stage in row["stages"]
            ]
            if (task := task_from_json(row["spec"])).name:
                line |= {"task_name": task.name, "calls": self._calls(row["id"])}
                evidence = evidence_of(self.log, row["id"])
                for stage, plan in zip(line["stages"], task.stages, strict=False):
                    stage |= {"scenario": plan.scenario, "evidence": evidence.get(stage["stage"])}
            yield json.dumps(line | {"survey": json.loads(row["survey"] or "null")}) + "\n"

    def _calls(self, dialogue: int) -> list[Row]:
        """Each call of a tool domain's tools, with its result and changes. Those of a turn that failed were undone."""
        return [
            {"turn": turn["number"], "stage": turn["stage"], "undone": bool(turn["fault"]), "changes": []} | call
            for turn in turns_of(self.log, dialogue)
            for call in json.loads(turn["look_ups"] or "[]")
        ]
