"""Checking a platform's export against the log: who handed in which code."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from analysis.log.batches import Batch, prolific_study
from analysis.log.database import Log, Row
from analysis.log.submissions import SubmissionRecord, save_submissions
from analysis.log.visits import ended_visits
from dm.errors import InputError, suggest
from dm.files import MB
from dm.files.grids import SheetRow, require_small
from dm.files.sheets import Sheet, header_index, name_key, note_left_out, read_grid, rows_below, stray_cell
from webchat.platforms.links import way_back

LARGEST_FILE = 20 * MB
GUEST = "guest-"  # an ID that the page made up, which no platform knows
_NOBODY = re.compile(r"(?i)((grand )?totals?|sum)?\W*")  # in place of an ID, in a sheet's last rows
_ID_HEADER = re.compile(r"(worker|participant|contributor|user|student|prolific)p?(id)?|pid|surveycode")
_CODE_HEADER = re.compile(r".*(?<!country)(?<!zip)(?<!post)(?<!postal)code")
_LIKE_AN_ID = re.compile(r"(?=.*\d)[^\W_]{6,}|\S+@\S+")


class Claim(NamedTuple):
    """The code that a worker handed in, and whether it was theirs."""

    line: int | None
    worker: str
    code: str
    result: str  # ok, partial, missing, wrong, shared, repeated or not_submitted
    note: str = ""


def check_results(
    log: Log, batches: list[Batch], path: Path, id_column: str | None = None, code_column: str | None = None
) -> list[Claim]:
    """Check the codes in a platform's export, and record the good ones as submitted.

    `batches` are those whose codes count. The two columns are found by their values, unless they are named. Returns a
    claim for each row of `path`, and one for each worker who has a code that no row accounts for.

        claims = check_results(batches.log, [batches.get("main")], Path("results.csv"))
    """
    visits: list[Row] = [
        {**visit, "given": way_back(log, batch, visit)[0]}
        for batch in batches
        for visit in ended_visits(log, batch["name"])
    ]
    issued = IssuedCodes(visits)
    claims = read_claims(path, issued, id_column, code_column)
    _record(log, [visit for visit in issued.submitted.values() if not prolific_study(log, visit["batch"])])
    named = {_id(claim.worker) for claim in claims}
    posted = {visit["batch"] for visit in issued.submitted.values()} or {batch["name"] for batch in batches}
    absent = [v for v in visits if v["batch"] in posted and v["id"] not in issued.submitted]
    return claims + [
        Claim(None, visit["worker"], "", "not_submitted", f"{_work(visit)}, but is not in this file")
        for visit in absent
        if _id(visit["worker"]) not in named
    ]


def _record(log: Log, submitted: list[Row]) -> None:
    """Not for a batch on Prolific, whose submissions `sync` keeps."""
    save_submissions(
        log, (SubmissionRecord(one["worker"], one["batch"], "SUBMITTED", one["code"]) for one in submitted)
    )


class IssuedCodes:
    """The codes that were given out, and the visits whose codes have been handed in."""

    def __init__(self, visits: list[Row]) -> None:
        self._by_code: dict[str, list[Row]] = {}
        self._by_worker: dict[str, list[Row]] = {}
        self.submitted: dict[int, Row] = {}
        for visit in visits:
            self._by_code.setdefault(visit["given"], []).append(visit)
            self._by_worker.setdefault(_id(visit["worker"]), []).append(visit)

    def holders(self, cell: str) -> list[Row]:
        """Find the visits that were given a code, which may be in any case, with spaces in it or words around it."""
        readings = [re.sub(r"[\W_]", "", cell), *re.findall(r"\w+", cell)]
        return next(filter(None, (self._by_code.get(reading.upper()) for reading in readings)), [])

    def visits_of(self, worker: str) -> list[Row]:
        """Find a worker's visits."""
        return self._by_worker.get(_id(worker), [])

    def judge(self, rows: list[tuple[int, str, str]]) -> Iterator[Claim]:
        """Make a claim of each line, worker and code."""
        claimants = {
            (_id(worker) or line, held[0]["given"]) for line, worker, cell in rows if (held := self.holders(cell))
        }
        people_by_code = Counter(code for _, code in claimants)
        for line, worker, cell in rows:
            yield Claim(line, worker, cell, *self._result(worker, cell, people_by_code))

    def _result(self, worker: str, cell: str, people_by_code: Counter[str]) -> tuple[str, str]:
        holders, theirs = self.holders(cell), self.visits_of(worker)
        here = _work(theirs[-1]) if theirs else "did no work under this ID"
        if not holders:
            return "wrong" if cell else "missing", here
        visit = next((visit for visit in theirs if visit["given"] == holders[0]["given"]), None)
        if visit is None:
            # Where either side has no ID, the code is the only proof, and it is good for one person.
            is_anonymous = not worker or (holders[0]["worker"].startswith(GUEST) and not theirs)
            if not is_anonymous:
                return "shared", f"the code was given to {holders[0]['worker']}; this worker {here}"
            if (people := people_by_code[holders[0]["given"]]) > 1:
                return "shared", f"{people} people handed in the code of {holders[0]['worker']}"
            visit = holders[0]
        if visit["id"] in self.submitted:
            return "repeated", "an earlier row has the same worker and code"
        self.submitted[visit["id"]] = visit
        return ("ok", "") if visit["status"] == "done" else ("partial", _work(visit))


def read_claims(
    path: Path, issued: IssuedCodes, id_column: str | None = None, code_column: str | None = None
) -> list[Claim]:
    """Read a platform's export, and judge the code in each of its rows."""
    sheet = _read(path, issued, {name_key(name) for name in (id_column, code_column) if name})
    codes_at = _column(path, sheet, code_column, _CODE_HEADER, lambda cell: bool(issued.holders(cell)))
    ids_at = _column(path, sheet, id_column, _ID_HEADER, lambda cell: bool(issued.visits_of(cell)), besides=codes_at)
    if codes_at is None:
        raise InputError(f"{path}: no column holds completion codes. Name it with --code-column.")
    rows, nobodys = [], []
    for line, cells in sheet.rows:
        worker, code = "" if ids_at is None else cells[ids_at], cells[codes_at]
        stray = next(filter(None, cells[len(sheet.header) :]), "")
        if stray and not issued.holders(code) and any(map(issued.holders, cells)):
            raise stray_cell(path, line, stray)  # an unquoted separator has pushed the code out of its column
        if ids_at is None or code or not _NOBODY.fullmatch(worker):
            rows.append((line, worker, code))
        else:
            nobodys.append(SheetRow(line, cells))
    note_left_out(path, nobodys, "as having neither a worker nor a code")
    return list(issued.judge(rows))


def _read(path: Path, issued: IssuedCodes, named: set[str]) -> Sheet:
    """Read every column, named or not, from a file that may have no header. A row with a known code is always data."""

    def is_a_name(cell: str) -> bool:
        key = name_key(cell)
        return key in named or bool(_ID_HEADER.fullmatch(key) or (len(key) < 100 and _CODE_HEADER.fullmatch(key)))

    def is_a_workers(row: SheetRow) -> bool:
        return any(issued.visits_of(cell) and not cell.isdigit() and not is_a_name(cell) for cell in row.cells)

    def is_data(cell: str) -> bool:
        return bool(issued.visits_of(cell) or _LIKE_AN_ID.fullmatch(cell))

    grid = read_grid(path, lambda cell: is_a_name(cell) or issued.holders(cell), LARGEST_FILE)
    if not grid:
        return Sheet([], [])
    first_code = next((at for at, row in enumerate(grid) if any(map(issued.holders, row.cells))), len(grid))
    top = grid[: next((at for at, row in enumerate(grid[:first_code]) if is_a_workers(row)), first_code)]
    has_names = any(is_a_name(cell) for row in top for cell in row.cells)
    start = header_index(top, is_a_name) if has_names else header_index(grid, lambda _: False)
    if not has_names and (start >= len(top) or any(map(is_data, grid[start].cells))):
        start = min(len(top), next(at for at, row in enumerate(grid) if at == start or is_data(row.cells[0])))
        header, rows = [""] * max(len(row.cells) for row in grid), grid[start:]
    else:
        header, rows = grid[start].cells, rows_below(grid, start)
        if not has_names:
            note_left_out(path, [grid[start]], "as the header")
    note_left_out(path, grid[:start], "above the table")
    require_small(path, len(rows), len(header))
    return Sheet(header, [SheetRow(line, cells + [""] * (len(header) - len(cells))) for line, cells in rows])


def _column(
    path: Path,
    sheet: Sheet,
    named: str | None,
    usual_header: re.Pattern[str],
    is_known: Callable[[str], bool],
    besides: int | None = None,
) -> int | None:
    """Find the column that is `named`, or else has the most values that we know, or else has a usual header."""
    headers = [name_key(name) for name in sheet.header]
    if named:
        if name_key(named) not in headers:
            raise InputError(f"{path} has no column {named!r}. {suggest(named, filter(None, sheet.header))}")
        return headers.index(name_key(named))
    scores = {
        at: (sum(is_known(cells[at]) for _, cells in sheet.rows), bool(usual_header.fullmatch(header)))
        for at, header in enumerate(headers)
        if at != besides
    }
    return max((at for at in scores if any(scores[at])), key=scores.__getitem__, default=None)


def _work(visit: Row) -> str:
    return "finished here" if visit["status"] == "done" else f"did part of the work ({visit['status']})"


def _id(worker: str) -> str:
    """Reduce an ID to what survives a spreadsheet or a typist: no letter case, and no leading zeros."""
    folded = worker.strip().casefold()
    return number[1].lstrip("0") or "0" if (number := re.fullmatch(r"(\d+)([.,]0+)?", folded)) else folded
