"""What a study's settings name outside `study.toml`: its domain, its metadata, its wording and its tasks."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dm.domains import load_domain
from dm.errors import InputError
from dm.files import MB, read_text
from dm.slots import SlotDomain
from simulator.dialogue.storage import to_json
from simulator.metadata.loading import load_metadata
from simulator.metadata.schema import Metadata
from simulator.tasks.goals import Goals
from webchat.study.study_file import STUDY_FILE, Study
from webchat.study.task_list import TaskList

if TYPE_CHECKING:
    from webchat.chat.bots import Bots

MAX_WORDING = 50_000  # characters


class BatchFiles(NamedTuple):
    """What a batch keeps a copy of, so that editing the files cannot change it."""

    consent: str = ""  # Markdown
    instructions: str = ""
    tasks: Sequence[str] = ()  # each as JSON


@dataclass(frozen=True)
class StudyResources:
    folder: Path
    study: Study

    @cached_property
    def domain(self) -> SlotDomain:
        study = self.study
        files = {"timetable": self._path(study.timetable), "templates": self._path(study.templates)}
        weather = None if study.weather == "scenario" else study.weather
        return load_domain(study.domain, self.folder, **files, weather=weather)

    @cached_property
    def metadata(self) -> Metadata:
        return load_metadata(self.domain, self._path(self.study.users), self.study.stages, self.folder / STUDY_FILE)

    @cached_property
    def goals(self) -> Goals:
        return Goals(self.domain, self.metadata)

    @cached_property
    def bots(self) -> "Bots":
        from webchat.chat.bots import Bots  # only a server needs gevent and Flask, which are slow to load

        return Bots(self.folder, self.domain, self.metadata.noise)

    @cached_property
    def files(self) -> BatchFiles:
        listed = self._path(self.study.task_list)
        tasks = TaskList(listed, self.domain, self.metadata).read() if listed else []
        return BatchFiles(
            self._wording(self.study.consent), self._wording(self.study.instructions), [*map(to_json, tasks)]
        )

    @cached_property
    def design(self) -> dict[str, str]:
        """A hash of each thing that cannot change once workers have begun, or results would not be comparable."""
        metadata = self.metadata.model_dump(mode="json")
        stages = {name: self.metadata.stages[name] for name in self.metadata.task.stages}
        parts = {
            "timetable": self.digest(self.study.timetable),
            "templates": self.digest(self.study.templates),
            "weather": self.study.weather,
            "domain": [self.domain.ontology.name, self.domain.snapshot().get("tables")],
            "stages": [metadata["task"], [plan.model_dump(exclude={"step", "title"}) for plan in stages.values()]],
            "the goals": [[metadata["goals"].get(plan.goal) for plan in stages.values()], metadata["values"]],
            "the goals' data": [metadata["sources"], self.metadata.tables and self.metadata.tables.columns],
            "the noise": metadata["noise"],
            "the reward": metadata["reward"],
        }
        return {name: hashlib.sha256(json.dumps(part).encode()).hexdigest() for name, part in parts.items()}

    def digest(self, name: str | None) -> str | None:
        path = self._path(name)
        return hashlib.sha256(path.read_bytes()).hexdigest() if path and path.is_file() else None

    def _wording(self, name: str | None) -> str:
        text = read_text(self.folder / name, limit=MB).strip() if name else ""
        if name and not 0 < len(text) <= MAX_WORDING:
            raise InputError(f"{self.folder / name} has {len(text)} characters. Write from 1 to {MAX_WORDING:,}.")
        return text

    def _path(self, name: str | None) -> Path | None:
        return self.folder / name if name else None
