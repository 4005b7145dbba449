"""Results from tables of outcomes: anyone's CSV or workbook, or a CSV that `export` wrote."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.files.spreadsheets import as_typed
from analysis.results.csv_columns import EXPORTED_COLUMNS, ROLES, OutcomeTable, read_outcome_table
from analysis.results.measures import Measure
from analysis.results.model import Results, require_one_kind, stage_column, with_success
from dm.errors import InputError
from dm.files.sheets import name_key

MAX_CONDITIONS, MAX_STAGES = 50, 50
UNKNOWN = "unknown"  # as `export` writes a verdict that the judge could not give

_TRUTH = dict.fromkeys(["1", "true", "yes", "y", "t", "success"], 1.0) | dict.fromkeys(
    ["0", "false", "no", "n", "f", "failure"], 0.0
)
_ZERO_DECIMALS = re.compile(r"[.,]0+(e[-+]?0+)?$|\.$")
_NUMBER = re.compile(r"(?:stage ?)?(\d{1,3})")


def read_csvs(
    paths: Sequence[Path], columns: Mapping[str, str] | None = None, primary: str = "", by: str = ""
) -> Results:
    """Read and pool tables of outcomes. See `read_outcome_table` for the other arguments."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("The same file is given twice, which would count its dialogues twice. Give it once.")
    tables = {path: read_outcome_table(path, columns or {}, primary, by) for path in paths}
    if len(kinds := {"success" in table.roles: path for path, table in tables.items()}) > 1:
        raise InputError(
            f"{kinds[True]} has a column for success, and {kinds[False]} has none. Give them one at a time."
        )
    outcome_names = {name_key(name): name for table in reversed(tables.values()) for name in table.outcomes}
    rows = pd.concat([_rows(path, table, outcome_names) for path, table in tables.items()], ignore_index=True)
    notes = [note for table in tables.values() for note in table.notes]
    is_simulated = _each(rows["simulated"], _truth) == 1
    firsts = rows.groupby(is_simulated).head(1)
    simulated = require_one_kind({_where(firsts.loc[[at]]): bool(is_simulated[at]) for at in firsts.index})
    rows["condition"] = rows.groupby(_each(rows["condition"], str))["condition"].transform("first").map(as_typed)
    rows["worker"] = pd.factorize(_each(rows["worker"], str))[0]
    rows["id"] = rows["dialogue"]
    rows["is_export"] = rows["study"] != ""
    # IDs and batches mean nothing outside their study. A file that names none is taken for a study of its own.
    rows["study"] = pd.factorize(rows["study"].mask(rows["study"] == "", rows["file"]))[0]
    rows["dialogue"] = rows.groupby(["study", _each(rows["id"], str), "worker", "condition"], sort=False).ngroup()
    _require_few(rows, "condition", MAX_CONDITIONS)
    _require_few(rows, "stage", MAX_STAGES)
    if has_success := True in kinds:
        _require_whole_dialogues(rows)
        notes += _unreached_stages(rows[~rows["is_export"]]) if not rows["is_export"].all() else []

    judged = rows if has_success else rows.iloc[:0]
    stages = judged[["dialogue", "stage", "success", "unknown", "ending"]].assign(
        **{verdict: _each(judged[verdict], _truth).astype(float) for verdict in ("answer_right", "opinion")}
    )
    numbers = sorted(map(int, judged["stage"].unique()))
    first = rows.drop_duplicates("dialogue").set_index("dialogue")
    names, is_pooled = first["batch"].map(as_typed), first["study"].nunique() > 1
    batches = names.mask(is_pooled & (names != ""), names + " (study " + (first["study"] + 1).astype(str) + ")")
    # Only in an export is a task known to be its study's own.
    studies = first["study"].where(names != "", -1)
    tasks = (_each(first["task"], str).astype(str) + " in " + studies.astype(str)).mask(first["task"] == "")
    everyone = first[["worker", "condition", "status", "started_at", "phase", "by"]].assign(
        batch=batches,
        task=pd.factorize(tasks)[0],
        position=_each(first["position"], _number).fillna(-1),
        # An export has a row for every stage of a task, reached or not.
        length=rows.groupby("dialogue")["stage"].max().where(first["is_export"], MAX_STAGES),
        counted=True,
        excluded=False,
        pilot=False,
    )
    measures = [Measure.named(name) for name in outcome_names.values()]
    values = rows.groupby("dialogue")[[measure.column for measure in measures]]
    if (values.count() > 1).any(axis=None):
        notes.append("Where a dialogue has several rows, each outcome other than success is their mean.")
    everyone = everyone.join(values.mean())
    measures = [_with_scale(measure, everyone[measure.column]) for measure in measures]
    columns = {stage_column(number): stage_column(number) for number in numbers} | {m.name: m.column for m in measures}
    named = {columns[name] for name in set(first["primary"]) & columns.keys()}
    return Results(
        " + ".join(path.name for path in paths),
        simulated,
        dict.fromkeys(first["condition"].unique()),
        {number: f"stage {number}" for number in numbers},
        with_success(everyone, stages, numbers),
        stages,
        batches=pd.DataFrame({"name": names.groupby(batches).first()}).drop("", errors="ignore"),
        primary=min(named, default=Results.primary),
        notes=tuple(notes),
        measures=measures,
        has_workers=all("worker" in table.roles for table in tables.values()),
    )


def _rows(path: Path, table: OutcomeTable, outcome_names: Mapping[str, str]) -> pd.DataFrame:
    """Make a frame of a file's cells, as text except for `stage` and the outcomes, and fill in the roles it lacks."""
    rows = pd.DataFrame(table.roles, dtype=object).reindex(columns=[*ROLES, *EXPORTED_COLUMNS], fill_value="")
    rows = rows.assign(file=str(path), line=table.lines, by=table.groups or "")
    for name in ("dialogue", "worker", "condition", "stage", "success"):
        if name in table.roles and len(empty := rows[rows[name] == ""]):
            raise InputError(f"{_where(empty)}: {name} is empty. Fill it in, or remove the row.")
    if "dialogue" not in table.roles:
        # A worker's stages of one task belong together. Otherwise each row is a dialogue.
        is_staged = {"worker", "stage"} <= table.roles.keys()
        labels = ["worker", "task", "position"] if is_staged else ["line"]
        rows["dialogue"] = [" ".join(map(str, cells)).strip() for cells in rows[labels].itertuples(index=False)]
    if "worker" not in table.roles:
        rows["worker"] = [" ".join(cells) for cells in rows[["file", "condition", "dialogue"]].itertuples(index=False)]
    rows = rows.assign(**{role: "1" for role in ("stage", "success") if role not in table.roles})
    for name, numbers in table.outcomes.items():
        rows[Measure.named(outcome_names[name_key(name)]).column] = pd.Series(numbers, dtype=float)
    if "study" in table.roles and "turns" in table.outcomes:  # an export gives each stage's, so add them up
        turns, dialogue = Measure.named(outcome_names["turns"]).column, ["study", "dialogue"]
        rows[turns] = rows.groupby(dialogue)[turns].transform("sum").mask(rows.duplicated(dialogue))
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


def _with_scale(measure: Measure, values: "pd.Series[float]") -> Measure:
    is_rate = values.dropna().isin([0, 1]).all()
    return Measure.named(measure.name, bounds=(0, 1), is_rate=True) if is_rate else measure


def _unreached_stages(rows: pd.DataFrame) -> list[str]:
    """Note each stage that a whole condition failed to reach. Refuse one that it may just not have had."""
    notes = []
    numbers = sorted(rows["stage"].unique())
    for condition, own in rows.groupby("condition", sort=False):
        for stage in sorted(set(numbers) - set(own["stage"])):
            before = own[own["stage"] == numbers[numbers.index(stage) - 1]]
            is_export = (own["ending"] != "").any()
            if not is_export and len(passed := before[before["success"] == 1]):
                raise InputError(
                    f"{_where(passed)}: this dialogue passed stage {passed['stage'].iloc[0]}, but condition "
                    f"{condition!r} has no row at all for stage {stage}, so it would score 0% there. If that is right, "
                    f"add a row with a success of 0. Otherwise remove stage {stage} from the other conditions."
                )
            notes.append(f"No dialogue of {condition} reached stage {stage}, so each counts as failing it.")
    return notes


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
            "Remove one of the rows, give files that do not overlap, or name the right columns with --column."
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
