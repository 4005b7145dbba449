"""Importing results, for Python: telling the files' format, and saving the log that they make."""

import os
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import Raw

from analysis.files.folders import make_folder
from analysis.log.database import Log
from analysis.log.importers import convlab, json_lines, tau_bench
from analysis.log.importers.dialogues import ImportedDialogue, origin, store
from analysis.log.importers.json_files import JsonRecord, json_records, parsed, read_json, read_member
from analysis.log.importers.release import DAMAGED, read_release
from analysis.log.records import load_dialogue
from analysis.log.released import MANIFEST
from analysis.log.tables import count_rows, new_log
from analysis.parallel import in_shares
from analysis.progress import tracked
from analysis.results.from_logs import read_logs
from dm.errors import InputError

# A line here registers a format: a module with its `NAME`, the `KEYS` that its records are known by, and `read`.
FORMATS = [tau_bench, convlab, json_lines]
_EXPECTED = "Give τ-bench's results, a ConvLab dataset, or what `export` wrote as jsonl or release."


def import_log(
    files: str | Path | Sequence[str | Path], out: str | Path, names: Sequence[str] = (), *, processes: int = 1
) -> int:
    """Make a log that `report` and `export` take, from results that you already have.

    Args:
        files: τ-bench's results, ConvLab datasets or our own JSON Lines, all of one kind; or one data release.
        out: A new file. It appears whole or not at all.
        names: A name for each file's condition, in place of its own. Files with the same name are pooled.
        processes: How many processes share the checking of a release.

    Returns:
        How many dialogues the log has.

    Example:
        >>> analysis.import_log(["gpt-4o-airline.json"], "airline.db")
    """
    paths = [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))
    out = Path(out)
    _require_new(out)
    if not paths or len(names) not in (0, len(paths)):
        raise InputError(f"There are {len(paths)} file(s) and {len(names)} name(s). Give --name for each, or for none.")
    releases = [path for path in paths if path.name == MANIFEST or (path / MANIFEST).is_file()]
    if releases and (len(paths) > 1 or names):
        raise InputError(f"{releases[0]} is a whole study. Import it alone, with no --name; `report` pools logs.")
    with read_release(paths[0] if paths[0].is_dir() else paths[0].parent) if releases else new_log() as log:
        if not releases:
            form, dialogues = _read_all(paths, names)
            store(log, dialogues, form, _sources(paths, form, dialogues))
        with _new_file(out) as unfinished:
            log.copy_to(unfinished)
            if releases:
                _require_readable(unfinished, paths[0], processes)
        return count_rows(log, "dialogues")


def _read_all(paths: Sequence[Path], names: Sequence[str]) -> tuple[str, list[ImportedDialogue]]:
    """Give the name of the files' format, and their dialogues."""
    forms: dict[str, Path] = {}
    agents: dict[str, Path] = {}
    dialogues: list[ImportedDialogue] = []
    for at, path in enumerate(paths):
        form, own = _read(path)
        forms.setdefault(form, path)
        if len(forms) > 1:
            kinds = " and ".join(f"{file} is {name}" for name, file in forms.items())
            raise InputError(f"{kinds}. Import them into two logs.")
        if names and len({dialogue.condition for dialogue in own}) > 1:
            raise InputError(f"{path} names several conditions, which --name would pool. Leave it out.")
        if names:
            own = [replace(dialogue, condition=names[at], control="") for dialogue in own]
        elif form == tau_bench.NAME and (other := agents.setdefault(own[0].condition, path)) != path:
            raise InputError(
                f"{other} and {path} would both be the condition {own[0].condition!r}. "
                "Give --name for each file: the same name to pool them, or different ones to compare them."
            )
        dialogues += own
    return next(iter(forms)), dialogues


def _read(path: Path) -> tuple[str, list[ImportedDialogue]]:
    if not (records := _records(path)):
        raise InputError(f"{path} has no dialogues. {_EXPECTED}")
    where, first = records[0]
    keys = parsed(first, dict[str, Raw], where).keys()
    for form in FORMATS:
        if keys >= form.KEYS:
            dialogues: Iterator[ImportedDialogue] = form.read(records, path)
            return form.NAME, list(tracked(dialogues, len(records), f"Reading {path.name}"))
    raise InputError(f"{where} has the keys {', '.join(keys) or 'none':.200}, which fit no format. {_EXPECTED}")


def _records(path: Path) -> list[JsonRecord]:
    if path.is_dir() and not (path := path / "data.zip").is_file():
        raise InputError(f"{path.parent} has neither {MANIFEST} nor data.zip. {_EXPECTED}")
    data = read_member(path, convlab.MEMBER) if path.suffix.lower() == ".zip" else read_json(path)
    if data[:1000].lstrip()[:1] not in b"[{":
        raise InputError(f"{path} is not JSON. {_EXPECTED} `report` reads a CSV or a log as it is.")
    return json_records(data, str(path))


def _sources(paths: Sequence[Path], form: str, dialogues: Sequence[ImportedDialogue]) -> list[str]:
    """Name what was imported, for the report's title. Every ConvLab dataset is a data.zip, so it goes by its name."""
    names = [one.dataset for one in dialogues] if form == convlab.NAME else [path.resolve().name for path in paths]
    return list(dict.fromkeys(names))


def _require_readable(path: Path, source: Path, processes: int) -> None:
    """Read what a report would of a release's log, so that a slip in an edited one shows now."""
    with Log.for_reading(path, rehearsal=False) as log, _reading(source, "its settings"):
        keys = read_logs([log], [str(source)]).everyone.index.tolist()
        if not origin(log):
            log.simulation()
    in_shares(partial(_load_each, path, source), keys, processes, "Checking")


def _load_each(path: Path, source: Path, dialogues: Iterable[int]) -> None:
    with Log.for_reading(path, rehearsal=False) as log:
        for dialogue in dialogues:
            with _reading(source, f"dialogue {dialogue}"):
                load_dialogue(log, dialogue)


@contextmanager
def _reading(source: Path, part: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, InputError, sqlite3.DatabaseError) as error:
        raise InputError(f"{source}: cannot read {part} ({error!s:.200}). {DAMAGED}") from None


def _require_new(out: Path) -> None:
    if os.path.lexists(out) or os.path.lexists(f"{out}-wal") or out.name.endswith(("-wal", "-shm", "-journal")):
        raise InputError(f"--out {out} already exists, or would be part of another log. Choose a new name.")


@contextmanager
def _new_file(out: Path) -> Iterator[Path]:
    """Give an empty, private file to fill. It takes the name `out` only once it is whole."""
    try:
        with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=make_folder(out.parent)) as scratch:
            (unfinished := Path(scratch, out.name)).touch(mode=0o600)
            yield unfinished
            _require_new(out)
            unfinished.rename(out)
    except OSError as error:
        raise InputError(f"{out}: cannot write it ({error.strerror}). Check the path and the free space.") from error
