"""What a study's settings name outside `study.toml`: its domain and its metadata."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dm.domain import Service
from dm.domains import load_domain
from simulator.goals import Goals
from simulator.loading import load_metadata
from simulator.metadata import Metadata
from webchat.study import Study


@dataclass(frozen=True)
class Materials:
    folder: Path
    study: Study

    @cached_property
    def service(self) -> Service:
        study = self.study
        files = {"timetable": self._path(study.timetable), "templates": self._path(study.templates)}
        weather = None if study.weather == "scenario" else study.weather
        return load_domain(study.domain, self.folder, **files, weather=weather)

    @cached_property
    def metadata(self) -> Metadata:
        return load_metadata(self.service, self._path(self.study.users), self.study.stages)

    @cached_property
    def goals(self) -> Goals:
        return Goals(self.service, self.metadata)

    @cached_property
    def design(self) -> dict[str, str]:
        """A hash of each thing that cannot change once workers have begun, or results would not be comparable."""
        metadata, timetable = self.metadata.model_dump(mode="json"), self._path(self.study.timetable)
        stages = {name: self.metadata.stages[name] for name in self.metadata.task.stages}
        parts = {
            "timetable": timetable and hashlib.sha256(timetable.read_bytes()).hexdigest(),
            "domain": [self.service.ontology.name, self.service.sketch().get("tables")],
            "stages": [metadata["task"], [plan.model_dump(exclude={"step", "title"}) for plan in stages.values()]],
            "the goals": [[metadata["goals"].get(plan.goal) for plan in stages.values()], metadata["values"]],
            "the noise": metadata["noise"],
            "the reward": metadata["reward"],
        }
        return {name: hashlib.sha256(json.dumps(part).encode()).hexdigest() for name, part in parts.items()}

    def _path(self, name: str | None) -> Path | None:
        return self.folder / name if name else None
