"""A study's design: what cannot change once workers have begun, or their results would not be comparable.

The log keeps it as data. Both sides of a comparison are read by today's classes, so a key that a later release adds
takes the same default in each, and never looks like a change.
"""

from typing import Any, NamedTuple

from analysis.log.database import Log
from dm.domains.table.description import DOMAIN_FILE, Description
from dm.domains.tools.logged import design_parts
from simulator.metadata.schema import Metadata
from webchat.study.study_file import SHIPPED_DOMAINS


class Design(NamedTuple):
    """The design as JSON. Each field is a setting in the log."""

    domain: str
    sketch: dict[str, Any]  # the domain's snapshot
    metadata: dict[str, Any]
    design: dict[str, str]  # hashes of the researcher's files that the log has no copy of
    domain_file: dict[str, Any] | None  # a table's, as the researcher wrote it. Logs of 0.1.0 lack it
    table_files: list[str] | None  # hashes of a table's files of rows. Likewise

    def save(self, log: Log) -> None:
        """Record it as the study's design."""
        for key, value in self._asdict().items():
            log.set_setting(key, value)


def logged_design(log: Log) -> Design | None:
    """The design that the log records, if it has one yet."""
    return Design(*map(log.setting, Design._fields)) if log.setting("design") else None


def changed_design(log: Log, new: Design) -> str | None:
    """Name the first part of the study's design that differs from the log's record, if any does."""
    if not (old := logged_design(log)):
        return None
    is_ours = old.domain == new.domain and new.domain in SHIPPED_DOMAINS  # so only a release can have changed it
    before, now = (_parts(design, with_domain=not is_ours) for design in (old, new))
    return next((name for name, part in now.items() if before.get(name, part) != part), None)


def _parts(design: Design, with_domain: bool) -> dict[str, object]:
    """What is compared, by the name that a message gives it."""
    metadata = Metadata.model_validate(design.metadata)
    stages = [metadata.stages[name] for name in metadata.task.stages]
    parts: dict[str, object] = dict(design.design)
    if with_domain:
        slots = design.sketch.get("description", {}).get("slots", {})
        searched = [(name, slot["required"]) for name, slot in slots.items() if slot["search"]]
        parts["domain"] = [design.sketch["kind"], searched, design.sketch.get("tables")]
        parts |= design_parts(design.sketch)
    parts |= {
        "stages": [metadata.task, [stage.model_dump(exclude={"step", "title"}) for stage in stages]],
        "the goals": [[metadata.goals.get(stage.goal) for stage in stages], metadata.values],
        "the noise": metadata.noise,
        "the reward": metadata.reward,
    }
    if design.domain_file:
        # Where the rows come from does not matter: they are compared themselves.
        free = {"credit": True, "tables": {"__all__": {"file", "encoding"}}}
        described = Description.model_validate(design.domain_file).model_dump(exclude=free)  # type: ignore[arg-type]
        parts |= {f"slots.{name} in {DOMAIN_FILE}": slot for name, slot in described["slots"].items()}
        parts |= {f"{key} in {DOMAIN_FILE}": value for key, value in described.items()}
    return parts
