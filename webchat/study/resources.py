"""What a study's settings name outside `study.toml`: its domain, its metadata, its wording and its tasks."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from analysis.log.batches import started_batches
from analysis.log.database import LOG_NAME, Log
from dm.chance import stream
from dm.domains import AnyDomain, load_domain
from dm.domains.table.description import DOMAIN_FILE
from dm.files.settings import read_toml
from dm.saved_state import to_json
from dm.slot_domain import with_slots
from dm.system import System
from simulator.conditions import Condition
from simulator.metadata.schema import Metadata
from simulator.tasks.sources import TaskSource, task_source
from webchat.study.design import Design, logged_design
from webchat.study.kept_rows import table_as_begun, table_digests
from webchat.study.study_file import SHIPPED_DOMAINS, STUDY_FILE, Study, load_study
from webchat.study.task_list import TaskList
from webchat.study.wording import Wording, read_wording
from webchat.translation.catalogue import own_translation

if TYPE_CHECKING:
    from dm.bots.api import ToolsApi


class BatchFiles(NamedTuple):
    """The contents of the study's files that a batch keeps a copy of, so that edits cannot change it."""

    consent: str = ""  # Markdown
    instructions: str = ""
    tasks: Sequence[str] = ()  # each as JSON
    consent_images: Mapping[str, str] = {}  # the names of the log's copies, by the addresses in the text
    instructions_images: Mapping[str, str] = {}
    translation: str = ""  # the researcher's .po file, which may hold the consent text


@dataclass(frozen=True)
class StudyResources:
    """Loads what a study's settings name, each part when it is first needed::

    resources = StudyResources(Path("my-study"), load_study(Path("my-study")))
    print(resources.metadata.task.stages)
    """

    folder: Path
    study: Study
    begun: Design | None = None  # what workers began under
    _systems: dict[str, System] = field(default_factory=dict, compare=False)

    @classmethod
    def for_log(cls, folder: Path, study: Study, log: Log) -> Self:
        """Make the resources of a study that may have begun, so that its table has the rows that it began with."""
        return cls(folder, study, logged_design(log) if started_batches(log) else None)

    @classmethod
    def for_folder(cls, folder: Path) -> Self:
        """Make the resources of the study in a folder, as `for_log` does if it has a log."""
        study = load_study(folder)
        if not (folder / LOG_NAME).exists():
            return cls(folder, study)
        with Log.for_reading(folder, rehearsal=False) as log:
            return cls.for_log(folder, study, log)

    @cached_property
    def domain(self) -> AnyDomain:
        """The domain, with the study's own timetable and templates."""
        study = self.study
        if self.begun and self.begun.domain == study.domain and self._table_folder:
            return table_as_begun(self._table_folder, self.begun)
        files = {"timetable": self._path(study.timetable), "templates": self._path(study.templates)}
        weather = None if study.weather == "scenario" else study.weather
        return load_domain(study.domain, self.folder, **files, weather=weather)

    @property
    def metadata(self) -> Metadata:
        """The goals, stages, simulated users, noise and reward."""
        return self.tasks.metadata

    @cached_property
    def tasks(self) -> TaskSource:
        """The source of the tasks, their cards and their noise."""
        return task_source(self.domain, self._path(self.study.users), self.study.stages, self.folder / STUDY_FILE)

    @cached_property
    def tools_api(self) -> "ToolsApi":
        """The domain's tools over HTTP, for bots in other processes."""
        from dm.bots.api import ToolsApi  # only a server needs Flask, which is slow to load

        return ToolsApi()

    def system(self, condition: Condition) -> System:
        """Make a condition's system: once, so that editing its prompt or its code changes nothing under way."""
        if (key := condition.model_dump_json(exclude={"name"})) not in self._systems:
            self._systems[key] = condition.make_system(self.folder)
        return self._systems[key]

    def check(self) -> None:
        """Raise an InputError if no task can be drawn, or if a system cannot run here."""
        study = self.study
        if (study.timetable or study.domain != "transit") and not study.task_list:
            # With far fewer tries than a worker's task gets, so that thin data fails here, not there.
            self.tasks.draw(stream(study.seed, "trial"), tries=500)
        for condition in study.conditions:
            if not condition.is_built_in:  # those run as the log has them, whatever has become of their files
                self.system(condition).check(self.domain)

    @cached_property
    def files(self) -> BatchFiles:
        """The consent text, the instructions, the listed tasks and the translation."""
        tasks = []
        if listed := self._path(self.study.task_list):
            domain = with_slots(self.domain, f"{self.folder / STUDY_FILE}: task_list", "It has tasks of its own.")
            tasks = TaskList(listed, domain, self.metadata).read()
        consent, instructions = self._wordings
        return BatchFiles(
            consent=consent.text,
            instructions=instructions.text,
            tasks=[*map(to_json, tasks)],
            consent_images=consent.names,
            instructions_images=instructions.names,
            translation=own_translation(self.folder, self.study.language),
        )

    @property
    def images(self) -> dict[str, bytes]:
        """The images in the consent text and the instructions, by the names that `files` gives them."""
        return {name: data for wording in self._wordings for name, data in wording.images.items()}

    @cached_property
    def design(self) -> Design:
        """What cannot change once workers have begun, as the folder has it now."""
        study, metadata = self.study, self.metadata
        hashed = {
            "timetable": self.digest(study.timetable),
            "templates": self.digest(study.templates),
            "weather": study.weather,
            "the goals' data": [metadata.sources, metadata.tables and metadata.tables.columns],
        }
        table = self._table_folder
        return Design(
            study.domain,
            json.loads(json.dumps(self.domain.snapshot())),
            metadata.model_dump(mode="json"),
            {name: hashlib.sha256(json.dumps(part).encode()).hexdigest() for name, part in hashed.items()},
            read_toml(table / DOMAIN_FILE) if table else None,
            table_digests(table) if table else None,
        )

    def digest(self, name: str | None) -> str | None:
        """The SHA-256 of a file in the study's folder, if it is there."""
        path = self._path(name)
        return hashlib.sha256(path.read_bytes()).hexdigest() if path and path.is_file() else None

    @property
    def _table_folder(self) -> Path | None:
        folder = self.folder / self.study.domain
        return folder if self.study.domain not in SHIPPED_DOMAINS and (folder / DOMAIN_FILE).is_file() else None

    @cached_property
    def _wordings(self) -> list[Wording]:
        return [read_wording(self.folder, name) for name in (self.study.consent, self.study.instructions)]

    def _path(self, name: str | None) -> Path | None:
        return self.folder / name if name else None
