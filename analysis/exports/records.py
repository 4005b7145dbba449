"""The dialogues to export, and their plain forms: CSV and JSON Lines."""

import json
from collections.abc import Iterator

import pandas as pd

from analysis.files.spreadsheets import as_csv
from analysis.log.answers import answers_of, ratings_of
from analysis.log.database import Row
from analysis.log.records import load_words
from analysis.log.transcripts import calls_of, dialogue_row, evidence_of, stages_of
from analysis.progress import tracked
from analysis.results.csv_columns import EXPORTED_COLUMNS, ROLES
from analysis.results.from_csv import UNKNOWN
from analysis.results.model import Results

_CSV_COLUMNS = [*ROLES, *EXPORTED_COLUMNS, "policy_version", "turns", "answer"]
_VERDICTS = ("success", "answer_right", "opinion")
_LOGGED_KEYS = ("worker", "batch", "condition", "status", "position", "started_at", "policy_version")


class Records:
    """Reads one log's dialogues for an export."""

    def __init__(self, results: Results, real_ids: bool) -> None:
        self.results, self.real_ids = results, real_ids
        (self.log,) = results.logs
        self.study = self.log.pseudonym("the study").replace("w-", "s-")
        self._primaries = results.batches["primary_outcome"].to_dict()
        after_tasks = [one for one in results.questions if one.when == "task" and one.is_outcome]
        self._asks_at_other_moments = any(map(_asks_at_other_moments, results.batches["settings"]))
        self._scales = {
            batch: {one.name: one.scores for one in after_tasks if batch in one.batches} for batch in self._primaries
        }

    def each(self, dialogues: pd.DataFrame) -> Iterator[Row]:
        """Give the log's row for each, with its `stages`, and with `worker` as it may be shown."""
        known = dialogues[["phase", "pilot", "excluded", "task_id"]].itertuples()
        for key, phase, pilot, excluded, task in tracked(known, len(dialogues), "Exporting"):
            row, stages = dialogue_row(self.log, key), stages_of(self.log, key)
            row |= {"phase": phase, "pilot": pilot, "excluded": excluded, "task": task, "study": self.study}
            row["stages"] = [stage | {"answer": json.loads(stage["answer"] or "null")} for stage in stages]
            row["other_answers"] = self._other_answers(row) if self._asks_at_other_moments else {}
            worker = row["worker"] if self.real_ids else self.log.pseudonym(row["worker"])
            yield row | {"worker": worker if self.results.has_workers else ""}

    def described(self, row: Row) -> Row:
        """Give all that the JSON formats say of a dialogue, apart from its words. `import` reads these keys back."""
        stages = [
            stage | {key: None if stage[key] is None else bool(stage[key]) for key in _VERDICTS}
            for stage in (row["stages"] if self.results.stage_names else [])
        ]
        spec = json.loads(row["spec"])
        if name := spec.get("name"):
            evidence = evidence_of(self.log, row["id"])
            for stage, plan in zip(stages, spec["stages"], strict=False):
                stage |= {"scenario": plan["scenario"], "evidence": evidence.get(stage["stage"])}
        calls = [  # those of a turn that failed were undone
            {"turn": turn, "stage": stage, "undone": bool(has_failed), "changes": []} | call
            for turn, stage, has_failed, stored in calls_of(self.log, row["id"])
            for call in json.loads(stored)
        ]
        return {key: row[key] for key in (*_LOGGED_KEYS, "pilot", "excluded", "task", "phase", "study")} | {
            "simulated": self.results.simulated,
            "control": self.results.controls.get(row["condition"], ""),
            "primary": self._primaries[row["batch"]],
            "task_name": name or None,
            "spec": spec,
            "calls": calls,
            "stages": stages,
            "survey": json.loads(row["survey"] or "null"),
            "scales": self._scales[row["batch"]],
            **row["other_answers"],
        }

    def as_csv(self) -> Iterator[str]:
        """Give a row for each stage of each dialogue that the report counts. The control comes first, for `report`."""
        is_known = {"worker": self.results.has_workers, "success": bool(self.results.stage_names)}
        columns = [column for column in _CSV_COLUMNS if is_known.get(column, True)]
        yield as_csv([columns])
        shared = {"primary": self.results.primary, "simulated": int(self.results.simulated)}
        for dialogues in self.results.by_condition.values():
            for row in self.each(dialogues):
                row |= shared | {"dialogue": row["id"]}
                stages = (
                    row
                    | stage
                    | {"answer": stage["answer"] and json.dumps(stage["answer"], ensure_ascii=False)}
                    | {"success": UNKNOWN if stage["success"] is None else stage["success"]}
                    for stage in row["stages"]
                )
                yield as_csv([stage[column] for column in columns] for stage in stages)

    def as_jsonl(self) -> Iterator[str]:
        """Give a line for each dialogue, unfinished ones too. Those of a worker who was erased have nothing left."""
        everyone = self.results.everyone
        for row in self.each(everyone[everyone["status"] != "withdrawn"]):
            turns = load_words(self.log, row["id"]).transcript()
            yield json.dumps({"id": row["id"], **self.described(row), "turns": turns}) + "\n"

    def _other_answers(self, row: Row) -> Row:
        """What a dialogue's worker answered `before` the work and at the `end`, and the `ratings` of its replies."""
        return {**answers_of(self.log, row["worker"], row["batch"]), "ratings": ratings_of(self.log, row["id"])}


def _asks_at_other_moments(settings: str) -> bool:
    return any(question.get("when", "task") != "task" for question in json.loads(settings)["questions"])
