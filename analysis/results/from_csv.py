"""Results from CSVs of outcomes: any with the five columns, or those that `export` wrote."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.files.spreadsheets import as_typed
from analysis.results.model import Results, require_one_kind, stage_column, with_success
from dm.errors import InputError
from dm.files.sheets import read_sheet

COLUMNS = ["dialogue", "worker", "condition", "stage", "success"]
DESIGN_COLUMNS = ["task", "position"]  # used if any file has them
EXPORTED_COLUMNS = [
    "batch",
    "status",
    "started_at",
    "phase",
    "primary",
    "simulated",
    "ending",
    "answer_right",
    "opinion",
    "study",
]
MAX_CONDITIONS, MAX_STAGES = 50, 50
UNKNOWN = "unknown"  # as `export` writes a verdict that the judge could not give

_TRUTH = dict.fromkeys(["1", "true", "yes", "y", "t", "success"], 1.0) | dict.fromkeys(
    ["0", "false", "no", "n", "f", "failure"], 0.0
)
_ZERO_DECIMALS = re.compile(r"[.,]0+$")
_NUMBER = re.compile(r"(?:stage ?)?(\d{1,3})")


def read_csvs(paths: Sequence[Path]) -> Results:
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("The same file is given twice, which would count its dialogues twice. Give it once.")
    rows = pd.concat(map(_rows, paths), ignore_index=True)
    is_simulated = _each(rows["simulated"], _truth) == 1
    firsts = rows.groupby(is_simulated).head(1)
    simulated = require_one_kind({_where(firsts.loc[[at]]): bool(is_simulated[at]) for at in firsts.index})
    rows["condition"] = rows.groupby(_each(rows["condition"], str))["condition"].transform("first").map(as_typed)
    rows["worker"] = pd.factorize(_each(rows["worker"], str))[0]
    rows["id"] = rows["dialogue"]
    # IDs and batches mean nothing outside their study. A file that names none is taken for a study of its own.
    rows["study"] = pd.factorize(rows["study"].mask(rows["study"] == "", rows["file"]))[0]
    rows["dialogue"] = rows.groupby(["study", _each(rows["id"], str), "worker", "condition"], sort=False).ngroup()
    _require_few(rows, "condition", MAX_CONDITIONS)
    _require_few(rows, "stage", MAX_STAGES)
    _require_whole_dialogues(rows)

    stages = rows[["dialogue", "stage", "success", "unknown", "ending"]].assign(
        **{verdict: _each(rows[verdict], _truth).astype(float) for verdict in ("answer_right", "opinion")}
    )
    numbers = sorted(map(int, rows["stage"].unique()))
    first = rows.drop_duplicates("dialogue").set_index("dialogue")
    names, is_pooled = first["batch"].map(as_typed), first["study"].nunique() > 1
    batches = names.mask(is_pooled & (names != ""), names + " (study " + (first["study"] + 1).astype(str) + ")")
    # Only in an export is a task known to be its study's own.
    tasks = (_each(first["task"], str).astype(str) + " in " + batches.astype(str)).mask(first["task"] == "")
    everyone = first[["worker", "condition", "status", "started_at", "phase"]].assign(
        batch=batches,
        task=pd.factorize(tasks)[0],
        position=_each(first["position"], _number).fillna(-1),
        counted=True,
        excluded=False,
        pilot=False,
    )
    named = set(first["primary"]) & set(map(stage_column, numbers))
    return Results(
        " + ".join(path.name for path in paths),
        simulated,
        dict.fromkeys(first["condition"].unique()),
        {number: f"stage {number}" for number in numbers},
        with_success(everyone, stages, numbers),
        stages,
        batches=pd.DataFrame({"name": names.groupby(batches).first()}).drop("", errors="ignore"),
        primary=min(named, default=Results.primary),
    )


def _rows(path: Path) -> pd.DataFrame:
    """The cells that are used, as text, except for `stage` and `success`."""
    sheet = read_sheet(path, lambda cell: cell.lower() in COLUMNS, allow_notes=True)
    header = [name.lower() for name in sheet.header]
    if missing := [name for name in COLUMNS if name not in header]:
        raise InputError(f"{path}: no column for {', '.join(missing)}. The header must name {', '.join(COLUMNS)}.")
    # In someone else's file, a column such as `phase` could mean anything.
    used = [*COLUMNS, *DESIGN_COLUMNS, *EXPORTED_COLUMNS * (set(EXPORTED_COLUMNS) <= set(header))]
    columns = {name: [cells[at] for _, cells in sheet.rows] for at, name in enumerate(header) if name in used}
    rows = pd.DataFrame(columns, dtype=object).reindex(
        columns=COLUMNS + DESIGN_COLUMNS + EXPORTED_COLUMNS, fill_value=""
    )
    rows = rows.assign(file=str(path), line=[line for line, _ in sheet.rows])
    for name in COLUMNS:
        if len(empty := rows[rows[name] == ""]):
            raise InputError(f"{_where(empty)}: {name} is empty. Fill it in, or remove the row.")
    rows["unknown"] = (rows["success"] == UNKNOWN) & (rows["ending"] != "")
    rows["success"] = rows["success"].mask(rows["unknown"], rows["opinion"].replace("", "0"))
    for name, read, fix in (
        ("stage", _number, "Number the stages 1, 2, 3."),
        ("success", _truth, "Write 1 or 0, true or false, or yes or no."),
    ):
        if len(unread := rows[(values := _each(rows[name], read)).isna()]):
            raise InputError(f"{_where(unread)}: {name} is {unread[name].iloc[0]!r:.60}. {fix}")
        rows[name] = values.astype(int)
    return rows


def _require_few(rows: pd.DataFrame, column: str, most: int) -> None:
    if len(extra := rows.drop_duplicates(column).iloc[most:]):
        raise InputError(
            f"{_where(extra)}: there are over {most} {column}s. Check that the columns are the right ones."
        )


def _require_whole_dialogues(rows: pd.DataFrame) -> None:
    if len(twice := rows[rows.duplicated(["dialogue", "stage"])]):
        row = twice.iloc[0]
        raise InputError(
            f"{_where(twice)}: dialogue {row['id']!r} has stage {row['stage']} twice. "
            "Remove one of the rows, or give files that do not overlap."
        )
    # A slip in one row would otherwise split its dialogue in two, and count the missing stages as failures.
    first_stage = rows["stage"].min()
    if len(split := rows[rows.groupby("dialogue")["stage"].transform("min") != first_stage]):
        raise InputError(
            f"{_where(split)}: dialogue {split['id'].iloc[0]!r} has no stage {first_stage} with this worker and "
            "condition. Add that row, or spell all three the same way in each of the dialogue's rows."
        )


def _each(cells: "pd.Series[str]", read: Callable[[str], object]) -> "pd.Series[Any]":
    """Read each different cell once, whatever its letter case."""
    return cells.map({cell: read(unicodedata.normalize("NFKC", as_typed(cell)).casefold()) for cell in cells.unique()})


def _truth(cell: str) -> float | None:
    return _TRUTH.get(_ZERO_DECIMALS.sub("", cell))


def _number(cell: str) -> int | None:
    return int(match[1]) if (match := _NUMBER.fullmatch(_ZERO_DECIMALS.sub("", cell))) else None


def _where(rows: pd.DataFrame) -> str:
    return f"{rows['file'].iloc[0]}, line {rows['line'].iloc[0]}"
