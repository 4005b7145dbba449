"""ConvLab-3's unified format (data/unified_datasets/README.md in that project): its words and its goals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from analysis.log.importers.dialogues import ImportedDialogue, as_turns, described_task
from analysis.log.importers.json_files import JsonRecord, parsed
from analysis.log.importers.json_lines import OwnKeys

NAME, KEYS = "ConvLab's unified format", {"dataset", "dialogue_id", "turns"}
MEMBER = "data/dialogues.json"  # in data.zip


class _Turn(Struct):
    speaker: Literal["user", "system"]
    utterance: str


class _Goal(Struct):
    description: str | None = None


class _Dialogue(Struct):
    dataset: str
    dialogue_id: str
    turns: list[_Turn]
    data_split: str = ""
    goal: _Goal = msgspec.field(default_factory=_Goal)


class _Exported(OwnKeys, kw_only=True):
    """The keys that `export` adds."""

    batch: str = ""


def read(records: Sequence[JsonRecord], path: Path) -> Iterator[ImportedDialogue]:
    """Read a dataset as a condition, with a batch for each split. Only one that we exported has verdicts."""
    for where, data in records:
        found = parsed(data, _Dialogue, where)
        lines = [(turn.speaker, turn.utterance) for turn in found.turns]
        batch = f"{found.dataset}-{found.data_split}"
        goal = found.goal.description or ""
        if parsed(data, dict[str, msgspec.Raw], where).keys() >= {"worker", "condition", "simulated", "stages"}:
            own = parsed(data, _Exported, where)
            exported = own.as_imported(where, (found.dialogue_id, own.study), own.batch or batch, lines, goal)
            yield replace(exported, dataset=found.dataset)
            continue
        greeting, turns = as_turns(lines)
        yield ImportedDialogue(
            where,
            identity=found.dialogue_id,
            condition=found.dataset,
            dataset=found.dataset,
            batch=batch,
            task=described_task("" if goal else found.dialogue_id, goal),
            turns=turns,
            is_simulated=found.data_split == "simulated",
            greeting=greeting,
        )
