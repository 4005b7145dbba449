"""Our own JSON Lines, as `export --format jsonl` writes them, now or in an earlier release."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from analysis.log.importers.dialogues import ImportedDialogue, ImportedStage, as_turns, described_task
from analysis.log.importers.json_files import Finite, JsonRecord, parsed
from dm.errors import InputError
from dm.turn import Change, ToolCall
from simulator.tasks.task import Task

NAME, KEYS = "crowdstage's JSON Lines", {"condition", "turns", "stages"}


class _Line(Struct):
    speaker: Literal["user", "system"]
    text: str


class _NumberedCall(Struct):
    turn: int  # from 1
    tool: str
    arguments: dict[str, Any]
    result: Any = None
    changes: list[Change] = []
    undone: bool = False


class OwnKeys(Struct, kw_only=True):
    """What our JSON Lines and our ConvLab datasets both say of a dialogue."""

    condition: str
    stages: list[ImportedStage]
    simulated: bool
    worker: str = ""
    status: Literal["active", "finished", "expired", "abandoned", "spoiled"] = "finished"
    pilot: bool = False
    excluded: bool = False
    position: int = -1
    started_at: str = ""
    policy_version: int = 0
    phase: Literal["", "learning", "frozen", "changed"] | None = None
    control: str = ""
    primary: str = ""
    study: str = ""
    spec: Task | None = None
    calls: list[_NumberedCall] = []
    survey: dict[str, str] | None = None
    scales: dict[str, dict[str, Finite]] = {}

    def as_imported(
        self, where: str, identity: object, batch: str, lines: Sequence[tuple[str, str]], task: str
    ) -> ImportedDialogue:
        """Make the dialogue. `task` names its task, for an export that has no `spec`."""
        greeting, turns = as_turns(lines)
        ended = [stage.stage for stage in self.stages for _ in range(min(stage.turns, len(turns)))]
        for at, turn in enumerate(turns):
            turn.stage = ended[at] if at < len(ended) else len(self.stages) + 1
        for call in self.calls:
            if not 0 < call.turn <= len(turns):
                raise InputError(f"{where}: a call is in turn {call.turn}, of {len(turns)}. Write the file again.")
            turn = turns[call.turn - 1]
            turn.calls = [*turn.calls, ToolCall(call.tool, call.arguments, call.result, call.changes)]
            turn.fault = "The turn failed." if call.undone else None
        plain = ("worker", "status", "position", "started_at", "policy_version", "control", "primary", "survey")
        return ImportedDialogue(
            where,
            identity,
            self.condition,
            batch,
            self.spec or described_task(task, stages=[stage.name for stage in self.stages]),
            turns,
            self.stages,
            is_simulated=self.simulated,
            greeting=greeting,
            phase=self.phase or "",
            is_pilot=self.pilot,
            is_excluded=self.excluded,
            scales=self.scales,
            study=self.study,
            **{key: getattr(self, key) for key in plain},
        )


class _Dialogue(OwnKeys, kw_only=True):
    id: int
    batch: str
    turns: list[_Line]
    task: int | None = None


def read(records: Sequence[JsonRecord], path: Path) -> Iterator[ImportedDialogue]:
    """Read an export's dialogues. The first release did not say when a learner froze, so there it never does."""
    found = [parsed(data, _Dialogue, where) for where, data in records]
    learners = {one.condition for one in found if one.phase is None and one.policy_version}
    for (where, _), one in zip(records, found, strict=True):
        one.phase = "learning" if one.condition in learners else one.phase
        lines = [(line.speaker, line.text) for line in one.turns]
        task = f"{one.task or one.id} in {path.name}"
        yield one.as_imported(where, (one.id, one.worker, one.started_at, one.study), one.batch, lines, task)
