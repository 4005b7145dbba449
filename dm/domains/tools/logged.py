"""A tool domain as a log holds it: its database and tasks, and none of its code. That is enough to judge and report."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct, convert

from dm.domains.tools.database import changed
from dm.provider import Tables
from dm.slots import ActLevelDomain, Ontology
from dm.turn import Change, Json, ToolCall, Turn

KIND = "tools"


class ReplayedStage(Struct):
    """A stage, and what its calls do when all of its task's calls are made in order."""

    scenario: str
    calls: list[ToolCall]  # with their changes, and with no results but errors
    says: list[str]
    passes_idle: bool = False  # an agent that does nothing passes it


class ToolSnapshot(Struct):
    """All that the log keeps of a tool domain."""

    database: Any
    tasks: dict[str, list[ReplayedStage]]  # by ID
    tools: list[Json]
    instructions: str
    greeting: str
    now: str
    has_own_judge: bool
    code: dict[str, str]  # a hash of each of the researcher's source files
    kind: str = KIND


class LoggedToolDomain(ActLevelDomain):
    """A tool domain without its code. At act level it has no slots."""

    def __init__(self, database: Any, tasks: Mapping[str, list[ReplayedStage]], has_own_judge: bool) -> None:
        super().__init__(Ontology(KIND, {}), Tables({}))
        self.database, self._tasks, self.has_own_judge = database, tasks, has_own_judge

    @property
    def tasks(self) -> Mapping[str, list[ReplayedStage]]:
        """Each task's stages, by its ID."""
        return self._tasks

    def database_after(self, turns: Iterable[Turn]) -> Any:
        """Give a dialogue's own database: the shared one, with the changes of the turns that did not fail."""
        return changed(self.database, changes_of(calls_in(turns)))

    def ideal_database(self, task: str, stage: int) -> Any:
        """Give the database that a task's own calls make, up to the end of a stage."""
        return changed(self.database, changes_of(call for one in self.tasks[task][:stage] for call in one.calls))


def from_tool_snapshot(snapshot: Json) -> LoggedToolDomain:
    """Rebuild a domain from what `ToolDomain.snapshot` gave."""
    kept = convert(snapshot, ToolSnapshot)
    return LoggedToolDomain(kept.database, kept.tasks, kept.has_own_judge)


def calls_in(turns: Iterable[Turn]) -> list[ToolCall]:
    """List the calls that stand: those of the turns that did not fail."""
    return [call for turn in turns if not turn.fault for call in turn.calls]


def changes_of(calls: Iterable[ToolCall]) -> list[Change]:
    """List what some calls changed, in order."""
    return [change for call in calls for change in call.changes]


def design_parts(snapshot: Json) -> dict[str, object]:
    """Name what the researcher wrote of a domain, to tell if it has been edited. Other kinds have none of these."""
    if snapshot["kind"] != KIND:
        return {}
    tasks = [
        (task, stage["scenario"], stage["says"], [(call["tool"], call["arguments"]) for call in stage["calls"]])
        for task, stages in snapshot["tasks"].items()
        for stage in stages
    ]
    written = {key: snapshot[key] for key in ("database", "instructions", "greeting", "now")}
    written |= {"list of tasks": tasks, "list of tools": [tool["name"] for tool in snapshot["tools"]]}
    return {f"the domain's {name}": part for name, part in (written | snapshot["code"]).items()}
