"""Opening results of any kind: studies, logs or CSVs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from analysis.log.database import LOG_NAME, Log
from analysis.log.released import MANIFEST
from analysis.results.from_csv import read_csvs
from analysis.results.from_logs import read_logs
from analysis.results.measuring import with_rating_scales, without_workers_traits
from analysis.results.model import Results
from analysis.results.privacy import mask_personal_details
from analysis.results.selection import Selection
from dm.errors import InputError, command_line

_SQLITE_MAGIC = b"SQLite format 3"


@contextmanager
def open_results(
    paths: Sequence[Path],
    selection: Selection,
    rehearsal: bool | str | None = None,
    masked: bool = True,
    columns: Mapping[str, str] | None = None,
) -> Iterator[Results]:
    """Read studies' folders, logs or CSVs. Logs stay open, each on one snapshot, until the block ends.

    If `masked`, no query on the logs shows the personal details that workers typed. `columns` names a CSV's columns.
    """
    if not paths:
        raise InputError("Give a study's folder, its study.db, or a CSV of outcomes.")
    if to_import := [path for path in paths if _needs_importing(path)]:
        command = command_line("import", *to_import, "--out", "results.db")
        raise InputError(f"{to_import[0]} is neither a log nor a table. Make a log of it first: {command}")
    csvs = [path for path in paths if _is_csv(path)]
    if 0 < len(csvs) < len(paths):
        raise InputError(
            f"{csvs[0]} cannot be pooled with a log. Run `crowdstage export` on the log, and give both CSVs."
        )
    if columns and not csvs:
        raise InputError("--column names the columns of a CSV, and a log has none. Leave it out.")
    primary = str(selection.primary or "")
    with ExitStack() as stack:
        logs = [] if csvs else [stack.enter_context(Log.for_reading(path, rehearsal)) for path in paths]
        results = selection.narrow(
            with_rating_scales(read_csvs(csvs, columns, primary, selection.by or ""))
            if csvs
            else read_logs(logs, list(map(str, paths)))
        )
        results = without_workers_traits(results) if csvs else results
        for log in logs if masked else ():
            mask_personal_details(log)
        if results.imported_from:
            yield replace(results, conditions=dict.fromkeys(results.conditions))
        else:
            yield replace(results, simulations=[log.simulation() for log in logs])


def _needs_importing(path: Path) -> bool:
    """Say whether this looks like what `import` takes: JSON, a ConvLab dataset or a release."""
    if path.is_dir():
        return not (path / LOG_NAME).exists() and any((path / name).is_file() for name in ("data.zip", MANIFEST))
    return path.name == "data.zip" or path.suffix.lower() in (".json", ".jsonl")


def _is_csv(path: Path) -> bool:
    if not path.is_file() or path.suffix == ".db":
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC)) != _SQLITE_MAGIC
