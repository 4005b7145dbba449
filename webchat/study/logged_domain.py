"""The domain that a log's turns were typed in, whether or not the study's folder is at hand."""

from collections.abc import Mapping
from pathlib import Path

from analysis.log.database import Log
from dm.domains import TRANSIT
from dm.domains.table.description import Description
from dm.domains.table.domain import TableDomain
from dm.errors import InputError
from dm.slot_domain import SlotDomain, with_slots
from webchat.study.resources import StudyResources
from webchat.study.study_file import SHIPPED_DOMAINS, STUDY_FILE, Study, load_study


def domain_of_log(log: Log, source: Path, files: Mapping[str, Path | None]) -> SlotDomain:
    """Load the domain from the study's folder beside the log, or else from the log itself.

    `files` replace the study's `domain`, `timetable` or `templates`.
    """
    folder = source if source.is_dir() else source.parent
    given = {
        key: str(path) if str(path) in SHIPPED_DOMAINS else str(path.resolve()) for key, path in files.items() if path
    }
    name = log.setting("domain") or TRANSIT
    beside = load_study(folder) if (folder / STUDY_FILE).exists() else None
    if beside and (source.is_dir() or beside.domain == name):
        return _with_an_slu(StudyResources.for_log(folder, beside.model_copy(update=given), log))

    if not given and (table := table_in(log)):
        return table
    if name not in SHIPPED_DOMAINS and "domain" not in given:
        raise InputError(
            f"{source} ran on the domain {name!r}, whose templates it does not hold. Give the study's folder."
        )
    resources = StudyResources(folder, Study(domain=name).model_copy(update=given))
    for key in ("timetable", "templates"):
        if key not in given and (log.setting("design") or {}).get(key) not in (None, resources.design.design[key]):
            raise InputError(f"{source} ran with its own {key}. Give --{key}, or the study's folder.")
    return _with_an_slu(resources)


def table_in(log: Log) -> TableDomain | None:
    """Rebuild a table domain from a log that holds the whole of it."""
    described = log.setting("domain_file")
    return TableDomain(Description.model_validate(described), log.setting("sketch")["tables"]) if described else None


def _with_an_slu(resources: StudyResources) -> SlotDomain:
    return with_slots(resources.domain, "Parsing", "Its turns went to a bot as they were typed.")
