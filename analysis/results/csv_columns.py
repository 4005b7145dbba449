"""What the columns of someone's table of outcomes are for: its design, its success, and its other outcomes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dm.errors import InputError, suggest
from dm.files.numbers import NotANumberError, is_missing, read_numbers
from dm.files.sheets import Sheet, name_key, note_left_out, read_sheet, require_distinct, without_footnotes

# The headers that a role's column is known by, the likeliest first.
ROLES = {
    "dialogue": ["dialogue", "dialogueid", "dialogid", "conversationid"],
    "worker": ["worker", "workerid", "participant", "participantid", "prolificpid", "prolificid"],
    "condition": ["condition", "conditionname", "conditionid"],
    "stage": ["stage", "stagenumber"],
    "success": ["success"],
    "task": ["task", "taskid"],
    "position": ["position"],
}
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
MAX_OUTCOMES = 50  # that are found unasked

_LABELS = re.compile(r"(?i:(.*[\W_])?(id|index)|prompt|item|trial|turn|order|seed|row|unnamed: 0)|.*[a-z]I[dD]")
_LIKE_A_NUMBER = re.compile(r"(?i)[-+\u2212'$€£.,]*\d[\d., '\u2019]*(e[-+]?\d+)?[%$€£]?")
_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|mean|average):?")
_YES_OR_NO = {"yes": "1", "true": "1", "no": "0", "false": "0"}


@dataclass
class OutcomeTable:
    """One file's columns, by what they are for."""

    lines: list[int]
    roles: dict[str, list[str]]  # the cells of those of ROLES and EXPORTED_COLUMNS that it has
    outcomes: dict[str, list[float]] = field(default_factory=dict)  # other than success; NaN where missing
    groups: list[str] = field(default_factory=list)  # the cells of the column that `--by` names
    notes: list[str] = field(default_factory=list)


def read_outcome_table(path: Path, columns: Mapping[str, str], primary: str = "", by: str = "") -> OutcomeTable:
    """Read a CSV or a workbook. `columns` gives the header of a role, or of an outcome under a name of its own."""
    keys = {*map(name_key, columns.values()), *(key for keys in ROLES.values() for key in keys)}
    sheet = _without_summaries(path, read_sheet(path, lambda cell: name_key(cell) in keys, allow_notes=True))
    places = _places(path, sheet.header, columns)
    if "condition" not in places:
        raise InputError(
            f"{path}: no column for condition. The header must name it, or --column condition=NAME say which it is. "
            + suggest("condition", sheet.header)
        )
    # In someone else's file, a column such as `phase` could mean anything.
    header = [name.lower() for name in sheet.header]
    is_export = set(EXPORTED_COLUMNS) <= set(header)
    if is_export:
        places |= {name: header.index(name) for name in [*EXPORTED_COLUMNS, "turns"] if name in header}
    table = OutcomeTable([row.line for row in sheet.rows], {})
    if by:
        keys_in_order = list(map(name_key, sheet.header))
        if name_key(by) not in keys_in_order:
            raise InputError(f"--by {by!r}: {path} has no such column. {suggest(by, sheet.header)}")
        table.groups = [row.cells[keys_in_order.index(name_key(by))] for row in sheet.rows]
    for name, at in places.items():
        cells = [row.cells[at] for row in sheet.rows]
        if name in ROLES or (is_export and name in EXPORTED_COLUMNS):
            table.roles[name] = cells
        else:
            _add_outcome(path, table, name, cells, is_asked_for=True)
    for at, name in enumerate(sheet.header):
        is_primary = name_key(name) == name_key(primary) != ""
        is_likely = (
            not (is_export or _LABELS.fullmatch(name) or name_key(name) == name_key(by) != "")
            and len(table.outcomes) < MAX_OUTCOMES
        )
        if at not in places.values() and (is_primary or is_likely):
            _add_outcome(path, table, name, [row.cells[at] for row in sheet.rows], is_primary)
    if "success" not in table.roles and not table.outcomes:
        remedy = "It needs a column of numbers, or one of successes: name that with --column success=NAME."
        raise InputError(" ".join([f"{path} has no outcome.", remedy, *table.notes]))
    return table


def _without_summaries(path: Path, sheet: Sheet) -> Sheet:
    header, rows = without_footnotes(path, sheet)
    if rows and _SUMMARY.fullmatch(label := rows[-1].cells[0]) and sum(row.cells[0] == label for row in rows) == 1:
        note_left_out(path, [rows.pop()], "as a total")
    return Sheet(header, rows)


def _places(path: Path, header: list[str], columns: Mapping[str, str]) -> dict[str, int]:
    """Find the column of each name in `columns`, and then of each other role that the header has."""
    keys = list(map(name_key, header))
    places = {}
    for name, written in columns.items():
        if name_key(written) not in keys:
            raise InputError(f"--column {name}={written}: {path} has no such column. {suggest(written, header)}")
        at = header.index(written) if written in header else keys.index(name_key(written))
        places[name.lower() if name.lower() in ROLES else name] = at
    for role, usual in ROLES.items():
        found = [keys.index(key) for key in usual if key in keys and keys.index(key) not in places.values()]
        if found and role not in places:
            places[role] = found[0]
    used = {keys[at] for at in places.values()}
    require_distinct(path, [name for name in header if name_key(name) in used])
    return places


def _add_outcome(path: Path, table: OutcomeTable, name: str, cells: list[str], is_asked_for: bool) -> None:
    """Add a column of numbers, or of yes and no. One of text is passed over, unless it was asked for."""
    written = {cell: _YES_OR_NO.get(cell.casefold(), cell) for cell in dict.fromkeys(cells)}
    filled = [written[cell] for cell in cells[:1000] if not is_missing(cell)]
    if not is_asked_for and 2 * sum(bool(_LIKE_A_NUMBER.fullmatch(cell)) for cell in filled) < len(filled):
        return
    try:
        values = read_numbers(written.values())
    except NotANumberError as error:
        problem = f"{path}, line {table.lines[cells.index(error.cell)]}: {name} is {error}."
        if is_asked_for:
            raise InputError(f"{problem} An outcome needs numbers; the other columns are {', '.join(ROLES)}.") from None
        table.notes.append(f"{problem} So it is not read as an outcome.")
        return
    if is_asked_for or not all(map(is_missing, written)):
        while name_key(name) in map(name_key, table.outcomes):
            name += " again"
        table.outcomes[name] = [values[written[cell]] for cell in cells]
