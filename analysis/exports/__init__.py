"""A log's dialogues in forms that other tools load. Workers have pseudonyms, unless real IDs are asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from analysis.exports.convlab import convlab_files
from analysis.exports.records import Records
from analysis.exports.release import write_release
from analysis.files.folders import new_folder, write_folder
from analysis.log.database import Log
from analysis.log.runs import all_runs
from analysis.results.opening import open_results
from analysis.results.selection import Selection
from dm.errors import InputError


def export_lines(
    source: str | Path, form: str = "csv", *, real_ids: bool = False, rehearsal: bool | None = None, **selection: Any
) -> Iterator[str]:
    """Export the log of `source` as "csv" or "jsonl", and give the text a piece at a time.

    Workers have pseudonyms and their personal details are masked, unless `real_ids` is set. `rehearsal` and
    `selection` are as for `report`::

        Path("stages.csv").write_text("".join(export_lines("my-study", batches=["main"])))
    """
    if form == "jsonl":  # which leaves nothing out unasked
        selection["pilots"] = True
    with _records(source, real_ids, rehearsal, selection) as records:
        yield from records.as_csv() if form == "csv" else records.as_jsonl()


def export_convlab(
    source: str | Path, folder: Path, *, real_ids: bool = False, rehearsal: bool | None = None, **selection: Any
) -> None:
    """Write the log of `source` to `folder` as a dataset in ConvLab-3's unified format, named after that folder.

    The other arguments are as for `export_lines`::

        export_convlab("my-study", Path("my_study"))
    """
    with _records(source, real_ids, rehearsal, selection) as records:
        write_folder(folder, convlab_files(records, Path(folder).resolve().name))


def export_release(source: str | Path, folder: str | Path, *, rehearsal: bool | str | None = None) -> None:
    """Write the whole log of `source` to a new `folder`, as a data release that `import_log` reads back.

    It has pseudonyms and masked details, and no secrets, addresses, codes or IDs. `rehearsal` is as for `report`::

        export_release("my-study", "my-release")
    """
    if rehearsal is None:
        with Log.for_reading(Path(source), rehearsal=False) as log:
            if any(run.model or run.function for run in all_runs(log)):  # then one run cannot stand for the study
                rehearsal = False
    with Log.for_reading(Path(source), rehearsal) as log:
        if not log.conditions():
            raise InputError(f"{source} has no study in it yet. Open a batch with `crowdstage batch new`.")
        with new_folder(Path(folder)) as partial:
            write_release(log, partial, Path(source) if Path(source).is_dir() else Path(source).parent)


@contextmanager
def _records(
    source: str | Path, real_ids: bool, rehearsal: bool | None, selection: dict[str, Any]
) -> Iterator[Records]:
    with open_results([Path(source)], Selection(**selection), rehearsal, masked=not real_ids) as results:
        if not results.logs:
            raise InputError(f"{source} is not a log. Give a study's folder or its study.db.")
        yield Records(results, real_ids)
